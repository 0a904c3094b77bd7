//! "Would a cluster work in this subnet?", as the command line or `willjoin.toml` asks it.

use anyhow::{anyhow, bail};
use clap::ValueEnum;
use serde::Deserialize;
use willjoin_kubernetes::{Cloud, Installation, Installer};
use willjoin_model::{Model, Origin, Segment};
use willjoin_terraform::Document;

use super::trial_plan;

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
pub(crate) enum Trial {
    /// The plan that would create a managed cluster, so that every rule of its cloud applies.
    Plan(Box<Document>),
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
        format!("new-{}", self.to_possible_value().as_ref().map_or("cluster", |value| value.get_name()))
    }
}

impl Proposal {
    pub(crate) fn trial(&self, models: &[(Cloud, Model)], documents: &[Document]) -> anyhow::Result<Trial> {
        let place =
            self.origin.location.as_ref().map_or_else(|| "--platform".to_owned(), ToString::to_string);
        self.work_out(models, documents).map_err(|error| error.context(place))
    }

    fn work_out(&self, models: &[(Cloud, Model)], documents: &[Document]) -> anyhow::Result<Trial> {
        let find_all = |names: &[String]| {
            names.iter().map(|name| find(models, name)).collect::<anyhow::Result<Vec<_>>>()
        };
        let (nodes, control_plane) = (find_all(&self.subnets)?, find_all(&self.control_plane_subnets)?);
        let Some(&(cloud, model, _)) = nodes.first() else { bail!("a cluster needs at least one subnet") };
        if nodes.iter().chain(&control_plane).any(|(other, ..)| *other != cloud) {
            bail!("the subnets are in different clouds");
        }
        if self.private_dns_zone.is_some() && self.platform != Platform::Aks {
            bail!("a private DNS zone is a setting of aks");
        }
        if self.api_endpoint.is_some() && self.platform != Platform::Kubeadm {
            bail!("an API endpoint is a setting of kubeadm");
        }
        let segments = |found: Vec<(Cloud, &Model, &'_ Segment)>| {
            found.into_iter().map(|(.., segment)| segment.clone()).collect::<Vec<_>>()
        };
        let (nodes, control_plane) = (segments(nodes), segments(control_plane));
        let plan = match (self.platform, cloud) {
            (Platform::Aks, Cloud::Azure) => trial_plan::aks(self, model, &nodes, &control_plane, documents)?,
            (Platform::Eks, Cloud::Aws) => trial_plan::eks(self, model, &nodes, &control_plane),
            (Platform::Aks | Platform::Eks, _) => bail!("the subnets are in another cloud"),
            (Platform::Openshift | Platform::Kubeadm, _) => {
                return Ok(Trial::Installation(self.installation(cloud, &nodes, &control_plane).into()));
            }
        };
        Ok(Trial::Plan(
            Document::parse(&self.name, plan.to_string(), willjoin_terraform::Sources::None)?.into(),
        ))
    }

    fn installation(&self, cloud: Cloud, nodes: &[Segment], control_plane: &[Segment]) -> Installation {
        let is_openshift = self.platform == Platform::Openshift;
        let installer = if is_openshift { Installer::OpenShift } else { Installer::Kubeadm };
        let ids = |segments: &[Segment]| segments.iter().map(|segment| segment.id.to_string()).collect();
        let new = Installation::new(&self.name, self.origin.clone(), installer, cloud);
        Installation {
            subnets: ids(nodes),
            control_plane_subnets: ids(control_plane),
            has_private_api: self.has_private_api,
            api_endpoint: self.api_endpoint.clone(),
            domain: is_openshift.then(|| format!("{}.example.com", self.name)),
            has_outbound_balancer: new.has_outbound_balancer && is_openshift,
            ..new
        }
    }
}

fn find<'m>(models: &'m [(Cloud, Model)], name: &str) -> anyhow::Result<(Cloud, &'m Model, &'m Segment)> {
    const SHOWN: usize = 20;
    let all = || {
        models
            .iter()
            .flat_map(|(cloud, model)| model.segments.iter().map(move |segment| (*cloud, model, segment)))
    };
    let found: Vec<_> = all().filter(|(.., segment)| segment.is_called(name)).collect();
    let list = |segments: Vec<(Cloud, &Model, &Segment)>| {
        segments
            .iter()
            .take(SHOWN)
            .map(|(.., segment)| &*segment.source.origin.id)
            .collect::<Vec<_>>()
            .join(", ")
    };
    match found.as_slice() {
        [only] => Ok(*only),
        [] if all().next().is_none() => Err(anyhow!("the inputs hold no subnet")),
        [] => Err(anyhow!("the inputs hold no subnet {name}, but {}", list(all().collect()))),
        _ => Err(anyhow!("the subnet {name} could be any of {}", list(found))),
    }
}

/// Reads `HOST:PORT` or `[IPV6]:PORT`.
pub(crate) fn parse_endpoint(text: &str) -> Result<(String, u16), String> {
    let (host, port) = text.rsplit_once(':').ok_or("expected HOST:PORT, such as mcr.microsoft.com:443")?;
    let host = host.trim_start_matches('[').trim_end_matches(']');
    if host.is_empty() || host.contains('/') {
        return Err("expected a host name or an address before the port".to_owned());
    }
    Ok((host.to_owned(), port.parse().map_err(|_| format!("`{port}` is not a port number"))?))
}
