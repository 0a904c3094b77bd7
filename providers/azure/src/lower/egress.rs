//! The hosts outside the cluster that nodes need: directly, through a proxy, or from a private registry.

use willjoin_inventory::rules::OPAQUE_HOP;
use willjoin_inventory::{Known, Unread};
use willjoin_model::{
    Addr, Blame, Exit, Holds, HopKind, IpSet, Name, NamePattern, Need, NeedKind, PublicAnswer, Target,
};

use super::Lowering;
use super::addresses::{public_services, tagged};
use super::needs::Nodes;
use super::next_hop::Found;
use super::private_names::managed_registry;
use super::zones::registry_names;
use crate::cloud::{Feature, Host};
use crate::id::{self, Id};
use crate::inventory::{Address, Bootstrap, Proxy, find};
use crate::registry::ZONE_NOT_LINKED;

const REGISTRY: &str = "their private registry";

impl<'i> Lowering<'i> {
    /// The look-up that shows whether DNS works, then the registry, then the rest.
    pub(super) fn egress_needs(&mut self, nodes: &Nodes<'_, 'i>) -> Known<Vec<Need>> {
        let (aks, region) = (nodes.aks, nodes.aks.region()?);
        let bootstrap = aks.settings().bootstrap.clone()?;
        let is_needed = |host: &&Host| match (host.feature, &bootstrap) {
            // The cache stands in for the registry and the packages. Isolation ends the need for the APIs too.
            (Feature::Bootstrap, Bootstrap::Cache(_)) => {
                !aks.is_isolated() && ["management.", "login."].iter().any(|api| host.name.starts_with(api))
            }
            (feature, _) => nodes.features.contains(&feature),
        };
        let mut needs = match &bootstrap {
            Bootstrap::Cache(registry) => self.registry_needs(nodes, registry.as_ref())?,
            Bootstrap::Direct => Vec::new(),
        };
        for host in aks.cloud().hosts().iter().filter(is_needed) {
            let target = |name: &str| {
                let name = Name::parse(&name.replace("{region}", region));
                Target::public(name.clone(), tagged(Addr::service(name.to_string()), host.tags, region))
            };
            let symptom = match (needs.is_empty(), host.feature) {
                (true, _) => Some(nodes.bootstrap_failure("50")),
                (false, Feature::Bootstrap) => Some("creation or system pods will probably fail".to_owned()),
                _ => None,
            };
            let need = Need::fatal(NeedKind::Egress, host.purpose, &nodes.from, target(host.name), host.port);
            needs.push(Need {
                impact: host.impact,
                fallback: host.fallback.map(target),
                symptom: symptom.map(Into::into),
                ..need
            });
        }
        if let Some(proxy) = aks.settings().proxy.clone()? {
            needs.retain(|need| need.purpose.as_ref() == REGISTRY || is_exception(&proxy, &need.to));
            needs.splice(0..0, self.proxy_need(nodes, &proxy)?);
        }
        let lookup = needs.iter().find(|need| matches!(need.to, Target::Name { .. }));
        needs.splice(
            0..0,
            lookup
                .filter(|need| need.purpose.as_ref() != REGISTRY)
                .map(|need| Need { kind: NeedKind::Dns, ..need.clone() }),
        );
        Ok(needs)
    }

    fn registry_needs(&mut self, nodes: &Nodes<'_, 'i>, registry: Option<&Id>) -> Known<Vec<Need>> {
        let (aks, inventory) = (nodes.aks, self.inventory);
        let need = |to| {
            Need::fatal(NeedKind::Egress, REGISTRY, &nodes.from, to, 443)
                .symptom(nodes.bootstrap_failure("211"))
        };
        let Some(home) = aks.home.clone()? else {
            return Ok(vec![need(Target::Address(Addr::one(REGISTRY, IpSet::private())))]);
        };
        let Some(registry) = registry else {
            let (name, addr) = managed_registry(self.map, aks, home);
            let blame = Blame::new(
                &ZONE_NOT_LINKED,
                &aks.cluster.origin,
                "AKS links its registry's zone only to the nodes' VNet, whose DNS is elsewhere",
            );
            return Ok(vec![need(Target::Name {
                name,
                public: PublicAnswer::Missing(blame.into()),
                places: vec![addr],
            })]);
        };
        let mut endpoints = Vec::new();
        for endpoint in inventory.private_endpoints.iter() {
            if endpoint.data.service.clone()?.as_ref() == Some(registry) {
                endpoint.data.subnet.clone()?;
                endpoints.extend(self.map.residents.find(&endpoint.id));
            }
        }
        let object = find(&inventory.registries, registry, "registry", &aks.cluster.origin);
        let blame = match (endpoints.first(), object) {
            (Some(endpoint), _) => Blame::new(
                &ZONE_NOT_LINKED,
                endpoint.tenant.identity().2,
                "no zone that the nodes' DNS sees has this endpoint's records",
            )
            .fix(format!(
                "register the endpoint in privatelink.{}, and link that zone to the DNS server's VNet",
                aks.cloud().registry_domain()
            )),
            (None, Ok(object)) if object.is_managed() => {
                Blame::new(&ZONE_NOT_LINKED, &object.origin, "it has no private endpoint")
                    .fix("give the registry a private endpoint with a private DNS zone group")
            }
            (None, _) => {
                return Err(Unread::object(
                    &aks.cluster.origin,
                    &format!("the private endpoint of {}", id::name(registry)),
                    registry,
                ));
            }
        };
        let public = PublicAnswer::Missing(blame.cause(&aks.cluster.origin).into());
        let places: Vec<_> = endpoints.into_iter().map(|endpoint| self.addr_of(endpoint)).collect();
        let names = registry_names(registry, aks.region().ok(), aks.cloud().registry_domain());
        Ok(names
            .map(|name| need(Target::Name { name, public: public.clone(), places: places.clone() }))
            .collect())
    }

    /// The way to the proxy. What it passes is not known.
    fn proxy_need(&mut self, nodes: &Nodes<'_, 'i>, proxy: &Proxy) -> Known<Option<Need>> {
        let Some(url) = proxy.https.clone()?.or(proxy.http.clone()?) else { return Ok(None) };
        let gap = Blame::new(&OPAQUE_HOP, &proxy.written, "what the proxy passes cannot be read")
            .fix("check that the proxy allows AKS's required hosts");
        let otherwise = Exit::unknown(gap.clone()).then(self.outside);
        let door =
            self.network.add(&proxy.written, HopKind::Filter { rules: Vec::new(), otherwise, replies: None });
        let vnet = nodes.aks.home.clone()?.and_then(|home| self.inventory.vnet_of(&home.id));
        let to = match IpSet::parse(&url.host) {
            Some(ip) => Target::Address(
                match vnet.map(|vnet| self.locate(vnet, &Ok(Address::Literal(ip.clone())), &proxy.written)) {
                    Some(Found::Resident(resident, _)) => self.addr_of(resident).behind(door),
                    _ => Addr::each(url.host, ip).behind(door),
                },
            ),
            // The name may be a private one that we cannot place, so no drop on the way there is certain.
            None => Target::public(
                Name::parse(&url.host),
                Addr::one(url.host, public_services().union(&IpSet::private())).behind(door),
            ),
        };
        Ok(Some(
            Need::fatal(NeedKind::Egress, "the Internet through their proxy", &nodes.from, to, url.port)
                .symptom(nodes.bootstrap_failure("50")),
        ))
    }
}

fn is_exception(proxy: &Proxy, target: &Target) -> bool {
    let Target::Name { name, .. } = target else { return false };
    proxy
        .exceptions
        .iter()
        .any(|entry| NamePattern::domain(entry.trim_start_matches(['*', '.'])).holds(name) == Holds::Yes)
}
