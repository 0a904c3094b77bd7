//! "Would a cluster work in this subnet?", as the command line or `willjoin.toml` asks it.

use anyhow::{Context, anyhow, bail, ensure};
use clap::ValueEnum;
use serde::Deserialize;
use willjoin_analyzer::probe::parse_endpoint;
use willjoin_kubernetes::{Installation, Installer};
use willjoin_model::{Model, Origin, Segment};
use willjoin_records::{Cloud, Definitions, Record, Trial};

/// The kinds of cluster that can be tried in a subnet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Platform {
    Aks,
    Eks,
    Openshift,
    Kubeadm,
}

#[derive(Debug, Default, clap::Args)]
pub(crate) struct ProposalArgs {
    /// Try a cluster of this kind in the subnets of --subnet
    #[arg(long, value_enum, requires = "subnet")]
    platform: Option<Platform>,

    /// A subnet for its nodes, by Terraform address, cloud id or name (repeatable)
    #[arg(long, value_name = "ID", requires = "platform")]
    subnet: Vec<String>,

    /// A subnet for its control plane (repeatable) [default: the nodes']
    #[arg(long, value_name = "ID", requires = "platform")]
    control_plane_subnet: Vec<String>,

    /// Give its API server a private address only
    #[arg(long, requires = "platform")]
    private_api: bool,

    /// For aks: system, none, or a zone's Terraform address or id [default: system]
    #[arg(long, value_name = "ZONE", requires = "private_api")]
    private_dns_zone: Option<String>,

    /// For kubeadm: the API server, when it is not in these subnets
    #[arg(long, value_name = "HOST:PORT", requires = "platform", value_parser = parse_endpoint)]
    api_endpoint: Option<(String, u16)>,
}

/// A cluster that is not in the inputs, in subnets that are.
#[derive(Clone, Debug)]
pub(crate) struct Proposal {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) platform: Platform,
    pub(crate) subnets: Vec<String>,
    pub(crate) control_plane_subnets: Vec<String>,
    pub(crate) has_private_api: bool,
    pub(crate) private_dns_zone: Option<String>,
    pub(crate) api_endpoint: Option<(String, u16)>,
}

/// A proposal in the form that can be checked.
pub(crate) enum Proposed {
    /// The plan that would create a managed cluster, so that every rule of its cloud applies.
    Plan(Definitions),
    Installation(Box<Installation>),
}

impl ProposalArgs {
    pub(crate) fn proposal(&self) -> Option<Proposal> {
        let name = self.platform?.default_name();
        Some(Proposal {
            origin: Origin::new(name.as_str()),
            name,
            platform: self.platform?,
            subnets: self.subnet.clone(),
            control_plane_subnets: self.control_plane_subnet.clone(),
            has_private_api: self.private_api,
            private_dns_zone: self.private_dns_zone.clone(),
            api_endpoint: self.api_endpoint.clone(),
        })
    }
}

impl Platform {
    pub(crate) fn default_name(self) -> String {
        format!("new-{}", self.name())
    }

    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

impl Proposal {
    pub(crate) fn trial(
        &self,
        clouds: &[&dyn Cloud],
        models: &[Model],
        records: &[Record<'_>],
    ) -> anyhow::Result<Proposed> {
        let place =
            self.origin.location.as_ref().map_or_else(|| "--platform".to_owned(), ToString::to_string);
        self.work_out(clouds, models, records).context(place)
    }

    fn work_out(
        &self,
        clouds: &[&dyn Cloud],
        models: &[Model],
        records: &[Record<'_>],
    ) -> anyhow::Result<Proposed> {
        let find_all = |names: &[String]| {
            names.iter().map(|name| find(models, name)).collect::<anyhow::Result<Vec<_>>>()
        };
        let (nodes, control_plane) = (find_all(&self.subnets)?, find_all(&self.control_plane_subnets)?);
        let Some(&(model, _)) = nodes.first() else { bail!("a cluster needs at least one subnet") };
        ensure!(
            nodes.iter().chain(&control_plane).all(|(other, _)| other.cloud == model.cloud),
            "the subnets are in different clouds"
        );
        ensure!(
            self.private_dns_zone.is_none() || self.platform == Platform::Aks,
            "a private DNS zone is a setting of aks"
        );
        ensure!(
            self.api_endpoint.is_none() || self.platform == Platform::Kubeadm,
            "an API endpoint is a setting of kubeadm"
        );
        let [nodes, control_plane] =
            [nodes, control_plane].map(|all| all.into_iter().map(|(_, segment)| segment).collect());
        let trial = Trial {
            name: &self.name,
            origin: &self.origin,
            model,
            nodes,
            control_plane,
            has_private_api: self.has_private_api,
            private_dns_zone: self.private_dns_zone.as_deref(),
            api_endpoint: self.api_endpoint.as_ref(),
        };
        let installed = |installer| {
            Installation::of_trial(installer, &trial).map(|own| Proposed::Installation(own.into()))
        };
        let serves = |cloud: &&&dyn Cloud| {
            model.cloud == Some(cloud.name()) && cloud.service() == Some(&self.platform.name())
        };
        let proposed = match (self.platform, clouds.iter().find(serves)) {
            (Platform::Openshift, _) => installed(Installer::OpenShift),
            (Platform::Kubeadm, _) => installed(Installer::Kubeadm),
            (_, Some(cloud)) => {
                Some(Proposed::Plan(Definitions::planned(&self.name, cloud.trial(&trial, records)?)))
            }
            (_, None) => None,
        };
        proposed.context("the subnets are in another cloud")
    }
}

fn find<'m>(models: &'m [Model], name: &str) -> anyhow::Result<(&'m Model, &'m Segment)> {
    const SHOWN: usize = 20;
    let all = || models.iter().flat_map(|model| model.segments.iter().map(move |segment| (model, segment)));
    let found: Vec<_> = all().filter(|(_, segment)| segment.is_called(name)).collect();
    let list = |segments: Vec<(&Model, &Segment)>| {
        Vec::from_iter(segments.iter().take(SHOWN).map(|(_, segment)| &*segment.source.origin.id)).join(", ")
    };
    match found.as_slice() {
        [only] => Ok(*only),
        [] if all().next().is_none() => Err(anyhow!("the inputs hold no subnet")),
        [] => Err(anyhow!("the inputs hold no subnet {name}, but {}", list(all().collect()))),
        _ => Err(anyhow!("the subnet {name} could be any of {}", list(found))),
    }
}
