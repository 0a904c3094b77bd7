//! OpenShift and kubeadm, as lists of needs that fit the subnets of any cloud.

mod hosts;
mod installer_rules;
mod needs;
mod read;
mod resources;

use ipnet::IpNet;
use willjoin_model::{Cluster, Finding, Model, Origin, Segment, Severity};
use willjoin_records::{Platform, Record, Trial};

pub use self::read::InstallerFiles;
pub use self::resources::ManagedOpenShift;
pub(crate) use self::resources::is_installed;
use crate::rules::INSTALLATION_SUBNET_UNREAD;

/// What installs the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Installer {
    /// `openshift-install`.
    OpenShift,
    /// ROSA with its control plane in your account.
    RosaClassic,
    /// ROSA with a hosted control plane.
    RosaHosted,
    /// The same, pulling from ECR instead of the Internet.
    RosaZeroEgress,
    /// Azure Red Hat OpenShift.
    Aro,
    /// kubeadm by itself.
    Kubeadm,
    /// kubeadm under Cluster API.
    ClusterApi,
}

/// The cloud whose APIs the nodes call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infrastructure {
    /// Amazon Web Services.
    Aws,
    /// Microsoft Azure.
    Azure,
}

impl Infrastructure {
    fn of(model: &Model) -> Option<Self> {
        match model.cloud? {
            "aws" => Some(Self::Aws),
            "azure" => Some(Self::Azure),
            _ => None,
        }
    }
}

/// A cluster that an installer or a service builds in subnets that it is given.
#[derive(Clone, Debug)]
pub struct Installation {
    /// What its users call it.
    pub name: String,
    /// Where it is defined.
    pub origin: Origin,
    /// What installs it.
    pub installer: Installer,
    /// Where.
    pub cloud: Infrastructure,
    /// Whether new nodes will have to join it.
    pub makes_nodes: bool,
    /// The subnets that it is given, by [`Segment::is_called`]. With none, the installer makes its own.
    pub subnets: Vec<String>,
    /// The control plane's, when they are others.
    pub control_plane_subnets: Vec<String>,
    /// Whether its API server has only a private address.
    pub has_private_api: bool,
    /// Where nodes find the API server, when that is not in its subnets.
    pub api_endpoint: Option<(String, u16)>,
    /// The domain of the private zone that the installer makes. `None` when nodes need no zone.
    pub domain: Option<String>,
    /// Whether it gets a load balancer for outbound traffic.
    pub has_outbound_balancer: bool,
    /// The proxy's host and port, and the names that go around it.
    pub proxy: Option<(String, u16, Vec<String>)>,
    /// Whether images come from a mirror.
    pub has_mirror: bool,
    /// Whether nodes talk over IPsec.
    pub has_ipsec: bool,
    /// The UDP port of the pod network's tunnels.
    pub tunnel_port: u16,
    /// For ARO: whether the subnets must have security groups already, rather than none.
    pub keeps_filters: bool,
    /// Its address ranges, each with its setting.
    pub ranges: Vec<(RangeKind, IpNet, Origin)>,
    /// An unknown for each setting that could not be read.
    pub gaps: Vec<Finding>,
}

/// What a range of an [`Installation`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeKind {
    /// The nodes.
    Machine,
    /// The pods.
    Pod,
    /// The services.
    Service,
    /// OVN's own use.
    Internal,
}

/// The subnets of an installation, as found in a model.
struct Layout {
    /// Every subnet that it was given, those for load balancers too.
    all: Vec<Segment>,
    workers: Vec<Segment>,
    control_plane: Vec<Segment>,
}

impl Installation {
    /// An installation with the installer's defaults, and no subnet yet.
    pub fn new(name: impl Into<String>, origin: Origin, installer: Installer, cloud: Infrastructure) -> Self {
        const GENEVE: u16 = 6081;
        Self {
            name: name.into(),
            origin,
            installer,
            cloud,
            makes_nodes: true,
            subnets: Vec::new(),
            control_plane_subnets: Vec::new(),
            has_private_api: false,
            api_endpoint: None,
            domain: None,
            has_outbound_balancer: cloud == Infrastructure::Azure,
            proxy: None,
            has_mirror: false,
            has_ipsec: false,
            tunnel_port: GENEVE,
            keeps_filters: false,
            ranges: Vec::new(),
            gaps: Vec::new(),
        }
    }

    /// The cluster that a user wants to try, unless the installer does not serve that cloud.
    pub fn of_trial(installer: Installer, trial: &Trial<'_>) -> Option<Self> {
        let is_openshift = installer == Installer::OpenShift;
        let ids = |segments: &[&Segment]| segments.iter().map(|segment| segment.id.to_string()).collect();
        let new = Self::new(trial.name, trial.origin.clone(), installer, Infrastructure::of(trial.model)?);
        Some(Self {
            subnets: ids(&trial.nodes),
            control_plane_subnets: ids(&trial.control_plane),
            has_private_api: trial.has_private_api,
            api_endpoint: trial.api_endpoint.cloned(),
            domain: is_openshift.then(|| format!("{}.example.com", trial.name)),
            has_outbound_balancer: new.has_outbound_balancer && is_openshift,
            ..new
        })
    }

    fn install(&self, model: &mut Model) {
        let mut findings = Vec::new();
        let mut pools = Vec::new();
        let mut layout = None;
        let mut needs_no_pool = false;
        match self.layout(model) {
            Ok(found) if found.all.is_empty() && !self.gaps.is_empty() => {}
            Ok(found) if found.all.is_empty() => {
                model.not_checked.push(format!("the network of {}, which its installer makes", self.name));
                // That network works, but says nothing of what a proxy passes.
                needs_no_pool = self.proxy.is_none();
            }
            Ok(found) => {
                pools = needs::pools(self, &found, model);
                layout = Some(found);
            }

            Err(message) => findings.push(
                Finding::new(&INSTALLATION_SUBNET_UNREAD, Severity::Unknown, message)
                    .cause(&self.origin)
                    .hiding_nodes(),
            ),
        }
        findings.extend(self.gaps.iter().cloned());
        findings.extend(installer_rules::check(self, layout.as_ref()));
        model.findings.extend(findings.into_iter().map(|finding| finding.in_cluster(&self.origin)));
        model.clusters.push(Cluster {
            name: self.name.as_str().into(),
            origin: self.origin.clone(),
            pools,
            needs_no_pool,
            version: None,
        });
    }

    fn is_openshift(&self) -> bool {
        !matches!(self.installer, Installer::Kubeadm | Installer::ClusterApi)
    }

    fn is_hosted(&self) -> bool {
        matches!(self.installer, Installer::RosaHosted | Installer::RosaZeroEgress)
    }

    fn layout(&self, model: &Model) -> Result<Layout, String> {
        let find = |name: &String| {
            let mut found = model.segments.iter().filter(|segment| segment.is_called(name));
            match (found.next(), found.next()) {
                (Some(only), None) => Ok(only.clone()),
                (None, _) => Err(format!("the subnet {name} of {} is not in the inputs", self.name)),
                (Some(_), Some(_)) => {
                    Err(format!("the subnet {name} of {} could be one of several", self.name))
                }
            }
        };
        let given: Vec<_> = self.subnets.iter().map(find).collect::<Result<_, _>>()?;
        let control_plane: Vec<_> = self.control_plane_subnets.iter().map(find).collect::<Result<_, _>>()?;
        // Given both kinds, an installer puts only load balancers in the public subnets.
        let mut workers: Vec<_> =
            given.iter().filter(|segment| segment.is_public != Some(true)).cloned().collect();
        if workers.is_empty() || self.installer == Installer::Kubeadm {
            workers.clone_from(&given);
        }
        Ok(Layout {
            all: [given, control_plane.clone()].concat(),
            control_plane: if control_plane.is_empty() { workers.clone() } else { control_plane },
            workers,
        })
    }
}

impl Platform for Installation {
    fn add_to(&self, models: &mut Vec<Model>, _: &[Record<'_>]) {
        models
            .iter_mut()
            .filter(|model| Infrastructure::of(model) == Some(self.cloud))
            .for_each(|model| self.install(model));
    }
}
