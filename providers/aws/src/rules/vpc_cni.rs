//! The settings with which the VPC CNI does not start: custom networking and prefix mode.

use willjoin_model::{Finding, Holds, Origin, Os};
use willjoin_records::{Known, Object, Unread};

use super::permissions::faults_first;
use super::{Findings, error, warning};
use crate::eks::{Eks, Pool};
use crate::inventory::{
    Borrowed, CONFIG_LABEL, CUSTOM_NETWORKING, CniSettings, EniConfig, IP_TARGETS, PREFIX_MODE, Subnet,
    WARM_PREFIXES, Zone,
};
use crate::registry::CNI_MISCONFIGURED;

const ZONE_LABELS: [&str; 2] = ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];
const DEFAULT_LABEL: &str = "k8s.amazonaws.com/eniConfig";
const EXTERNAL_LABEL: &str = "vpc.amazonaws.com/externalEniConfig";
/// The instance families that still run on Xen.
const NOT_NITRO: [&str; 15] =
    ["c3", "c4", "d2", "f1", "g3", "h1", "i2", "m3", "m4", "p2", "p3", "r3", "r4", "t2", "x1"];
/// AWS keeps addresses at both ends of a subnet, so a smaller one has no free /28.
const SMALLEST_FOR_PREFIXES: u8 = 26;

struct Plugin<'a, 'i> {
    eks: &'a Eks<'i>,
    pool: &'a Pool<'i>,
    settings: &'i CniSettings,
}

pub(super) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    if !pool.is_ec2() || pool.os() != Os::Linux || !eks.uses_vpc_cni() {
        return Ok(Vec::new());
    }
    let mut answers = Vec::new();
    if eks.settings().is_ipv6 == Ok(true) {
        let is_on_xen =
            |kind: &&str| kind.split_once('.').is_some_and(|(family, _)| NOT_NITRO.contains(&family));
        let finding = |kind| {
            fault(pool, pool.origin, &format!("has the type {kind}, and IPv6 needs a Nitro one"))
                .fix("choose a current instance type")
        };
        answers.push(Ok(pool.instance_types().into_iter().find(is_on_xen).map(finding)));
    }
    for settings in eks.inventory.cni_settings.iter().filter(|own| eks.holds(&own.data.cluster)) {
        let plugin = Plugin { eks, pool, settings: &settings.data };
        answers.extend([plugin.prefix_mode(), plugin.custom_networking()]);
    }
    faults_first(answers)
}

/// Whether custom networking is on, and the ENIConfigs that the cluster has are in no input.
pub(super) fn has_unseen_configs(eks: &Eks<'_>) -> bool {
    let is_on = |own: &CniSettings| {
        own.variables.get(CUSTOM_NETWORKING).is_some_and(|(value, _)| value.as_deref() == Ok("true"))
    };
    eks.inventory.cni_settings.iter().any(|own| eks.holds(&own.data.cluster) && is_on(&own.data))
        && configs(eks).is_empty()
}

fn configs<'i>(eks: &Eks<'i>) -> Vec<&'i Object<EniConfig>> {
    eks.inventory.eni_configs.iter().filter(|own| eks.holds(&own.data.cluster)).collect()
}

fn fault(pool: &Pool<'_>, cause: &Origin, label: &str) -> Finding {
    let message = format!("the VPC CNI will not start on the nodes of {}", pool.name);
    error(&CNI_MISCONFIGURED, cause, message)
        .label(label)
        .cause(pool.origin)
        .symptom("nodes stay NotReady, with `cni plugin not initialized`")
}

impl Plugin<'_, '_> {
    fn variable(&self, name: &str) -> Known<Option<(&str, &Origin)>> {
        self.settings.variables.get(name).map(|(value, at)| Ok((&**value.known()?, &at.0))).transpose()
    }

    /// Where a switch is set to this.
    fn switched(&self, name: &str, is_on: bool) -> Known<Option<&Origin>> {
        Ok(self
            .variable(name)?
            .filter(|(value, _)| value.eq_ignore_ascii_case("true") == is_on)
            .map(|(_, at)| at))
    }

    fn subnets(&self) -> impl Iterator<Item = &Object<Subnet>> {
        self.pool.subnets.iter().flatten().filter_map(|id| self.eks.inventory.subnets.get(id))
    }

    fn prefix_mode(&self) -> Known<Option<Finding>> {
        if self.eks.settings().is_ipv6.clone()? {
            let finding = |at| {
                fault(self.pool, at, "turns prefix mode off, which IPv6 needs")
                    .fix(format!("remove {PREFIX_MODE}"))
            };
            return Ok(self.switched(PREFIX_MODE, false)?.map(finding));
        }
        let Some(at) = self.switched(PREFIX_MODE, true)? else { return Ok(None) };
        let is_zero =
            |name, if_unset| self.variable(name).map(|own| own.map_or(if_unset, |(value, _)| value == "0"));
        if is_zero(WARM_PREFIXES, !self.settings.has_defaults)?
            && is_zero(IP_TARGETS[0], true)?
            && is_zero(IP_TARGETS[1], true)?
        {
            return Ok(Some(
                fault(self.pool, at, "turns prefix mode on, with every warm target at zero")
                    .fix(format!("set {WARM_PREFIXES} to 1")),
            ));
        }
        let is_small = |subnet: &&Object<Subnet>| {
            subnet
                .data
                .ipv4
                .iter()
                .filter_map(|own| own.literal())
                .any(|own| own.prefix_len() > SMALLEST_FOR_PREFIXES)
        };
        let small =
            self.subnets().find(is_small).filter(|_| self.switched(CUSTOM_NETWORKING, true) == Ok(None));
        Ok(small.map(|subnet| {
            let message =
                format!("pods get no address in {}, which has no free /28 for prefix mode", subnet.name);
            warning(&CNI_MISCONFIGURED, &subnet.origin, message)
                .cause(at)
                .fix("use a subnet of /26 or larger")
        }))
    }

    fn custom_networking(&self) -> Known<Option<Finding>> {
        let Some(at) = self.switched(CUSTOM_NETWORKING, true)? else { return Ok(None) };
        if self.eks.settings().is_ipv6.clone()? {
            return Ok(Some(
                fault(self.pool, at, "turns custom networking on, which IPv6 does not take")
                    .fix(format!("remove {CUSTOM_NETWORKING}")),
            ));
        }
        let configs = configs(self.eks);
        if configs.is_empty() {
            let is_new =
                self.eks.inventory.cni_settings.changes().next().is_some() || self.eks.makes_nodes(self.pool);
            let label = "turns custom networking on, and no ENIConfig is in the inputs; give their manifests, or `kubectl get eniconfigs -o yaml`";
            return if is_new { Err(Unread::part(at, label)) } else { Ok(None) };
        }
        Ok(faults_first(self.subnets().map(|subnet| self.in_subnet(subnet, &configs, at)))?
            .into_iter()
            .next())
    }

    fn in_subnet(
        &self,
        subnet: &Object<Subnet>,
        configs: &[&Object<EniConfig>],
        at: &Origin,
    ) -> Known<Option<Finding>> {
        let (name, is_certain) = self.config_name(subnet)?;
        let Some(config) = configs.iter().find(|own| own.data.name.as_ref() == Ok(&name)) else {
            configs.iter().try_for_each(|own| own.data.name.known().map(drop))?;
            if !is_certain {
                return Err(Unread::part(
                    at,
                    format!(
                        "which ENIConfig the nodes of {} are labelled or annotated with is not in the inputs",
                        self.pool.name
                    ),
                ));
            }
            let finding = fault(
                self.pool,
                at,
                &format!("turns custom networking on, and there is no ENIConfig {name}"),
            );
            return Ok(Some(finding.cause(&subnet.origin).fix(format!("add an ENIConfig named {name}"))));
        };
        let is_late = |waits_for| self.eks.is_after(waits_for, self.pool);
        if is_late(&config.data.waits_for) == Ok(true) && is_late(&self.settings.waits_for) == Ok(false) {
            let finding = fault(self.pool, &config.origin, "is made only after the nodes that need it");
            return Ok(Some(finding.fix("have it depend on the cluster, and not on its nodes")));
        }
        let pods = self.eks.inventory.subnet(config.data.subnet.known()?, &config.data.subnet_at)?;
        let label = if pods.data.vpc.known()? != subnet.data.vpc.known()? {
            format!("names {}, which is not in the nodes' VPC", pods.name)
        } else if pods.data.zone.known()?.is(subnet.data.zone.known()?) == Holds::No {
            format!(
                "names {}, which is not in the nodes' zone {}",
                pods.name,
                subnet.data.zone.known()?.label()
            )
        } else {
            return Ok(None);
        };
        Ok(Some(
            fault(self.pool, &config.data.subnet_at, &label)
                .cause(&pods.origin)
                .fix("name a subnet of the nodes' VPC and zone"),
        ))
    }

    /// The ENIConfig that nodes in a subnet look for, and whether nothing unseen is likely to name another.
    fn config_name(&self, subnet: &Object<Subnet>) -> Known<(String, bool)> {
        let key = self.variable(CONFIG_LABEL)?.map_or(DEFAULT_LABEL, |(key, _)| key);
        let of_group =
            self.pool.group().into_iter().flat_map(|group| &group.labels).map(|(key, value, _)| (key, value));
        let of_pools = self
            .pool
            .node_pools(self.eks.inventory)
            .into_iter()
            .flat_map(|pool| &pool.data.labels)
            .map(|(key, value)| (key, value));
        let labels: Vec<_> = of_group.chain(of_pools).collect();
        let label =
            [EXTERNAL_LABEL, key].into_iter().find_map(|key| labels.iter().find(|(own, _)| *own == key));
        match (label, &subnet.data.zone) {
            (Some((_, name)), _) => Ok(((*name).clone(), true)),
            _ if !ZONE_LABELS.contains(&key) => Ok(("default".to_owned(), false)),
            (None, Ok(Zone::Name(name))) => Ok((name.clone(), true)),
            (None, zone) => Err(zone
                .clone()
                .err()
                .unwrap_or_else(|| Unread::value(&subnet.origin, "the name of its zone is not known"))),
        }
    }
}
