//! The hosts that AKS nodes need in each Azure cloud.
//!
//! Source: "Outbound network and FQDN rules for AKS clusters" (`outbound-rules-control-egress.md` in
//! MicrosoftDocs/azure-aks-docs) and the bootstrap scripts in Azure/AgentBaker, as of August 2026.

use willjoin_model::{Holds, Impact, Protocol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Environment {
    Global,
    UsGovernment,
    China,
}

/// What makes a cluster need a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    Bootstrap,
    UbuntuUpdates,
    Gpu,
    Windows,
    Monitor,
    Defender,
    AzurePolicy,
    KeyVault,
    Extensions,
}

/// A host that nodes need.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Host {
    /// `{region}` stands for the cluster's, and `*` for any labels.
    pub(crate) name: &'static str,
    pub(crate) port: u16,
    pub(crate) feature: Feature,
    pub(crate) impact: Impact,
    pub(crate) purpose: &'static str,
    /// The service tags that hold it, or may. `{region}` may occur here too.
    pub(crate) tags: &'static [(&'static str, Holds)],
    /// An older name that nodes fall back to.
    pub(crate) fallback: Option<&'static str>,
}

/// Served through a content network, which may lie outside Azure's own ranges.
const EDGE: &[(&str, Holds)] = &[
    ("azurecloud", Holds::Maybe),
    ("azurefrontdoor.frontend", Holds::Maybe),
    ("azurefrontdoor.firstparty", Holds::Maybe),
];
const MCR: &[(&str, Holds)] = &[
    ("microsoftcontainerregistry", Holds::Maybe),
    ("microsoftcontainerregistry.{region}", Holds::Maybe),
    ("azurefrontdoor.firstparty", Holds::Yes),
    ("azurecloud", Holds::Maybe),
];
const ARM: &[(&str, Holds)] = &[
    ("azureresourcemanager", Holds::Yes),
    ("azurecloud", Holds::Yes),
    ("azurecloud.{region}", Holds::Maybe),
];
const ENTRA: &[(&str, Holds)] = &[
    ("azureactivedirectory", Holds::Yes),
    ("azurecloud", Holds::Yes),
    ("azurecloud.{region}", Holds::Maybe),
];
const MONITOR: &[(&str, Holds)] =
    &[("azuremonitor", Holds::Yes), ("azurecloud", Holds::Yes), ("azurecloud.{region}", Holds::Maybe)];
const VAULT: &[(&str, Holds)] = &[
    ("azurekeyvault", Holds::Yes),
    ("azurekeyvault.{region}", Holds::Yes),
    ("azurecloud", Holds::Yes),
    ("azurecloud.{region}", Holds::Yes),
];
pub(crate) const API_SERVER_TAGS: &[(&str, Holds)] =
    &[("azurecloud", Holds::Yes), ("azurecloud.{region}", Holds::Yes)];

const fn required(name: &'static str, purpose: &'static str, tags: &'static [(&str, Holds)]) -> Host {
    Host {
        name,
        port: 443,
        feature: Feature::Bootstrap,
        impact: Impact::Fatal,
        purpose,
        tags,
        fallback: None,
    }
}

const fn optional(feature: Feature, name: &'static str, port: u16) -> Host {
    let (purpose, tags) = match feature {
        Feature::Bootstrap => ("the registry's content network", MCR),
        Feature::UbuntuUpdates => ("Ubuntu's updates", EDGE),
        Feature::Gpu => ("the GPU drivers", EDGE),
        Feature::Windows => ("Windows' updates and packages", EDGE),
        Feature::Monitor => ("Azure Monitor", MONITOR),
        Feature::Defender => ("Microsoft Defender", MONITOR),
        Feature::AzurePolicy => ("Azure Policy", EDGE),
        Feature::KeyVault => ("Key Vault", VAULT),
        Feature::Extensions => ("the cluster extension service", EDGE),
    };
    Host { name, port, feature, impact: Impact::Degrading, purpose, tags, fallback: None }
}

pub(crate) const REGISTRY: Host = required("mcr.microsoft.com", "the container registry", MCR);
const LAYERS: Host = required("*.data.mcr.microsoft.com", "the registry's image layers", MCR);
const PACKAGES: Host = required("packages.microsoft.com", "the OS packages", EDGE);
const BINARIES: Host = Host {
    fallback: Some("acs-mirror.azureedge.net"),
    ..required("packages.aks.azure.com", "the Kubernetes binaries", EDGE)
};

const GLOBAL: &[Host] = &[
    REGISTRY,
    LAYERS,
    required("management.azure.com", "Azure Resource Manager", ARM),
    required("login.microsoftonline.com", "Entra ID", ENTRA),
    PACKAGES,
    BINARIES,
    // Listed as required, but nodes only meet it as the target of the registry's CNAME record.
    optional(Feature::Bootstrap, "mcr-0001.mcr-msedge.net", 443),
    optional(Feature::UbuntuUpdates, "security.ubuntu.com", 80),
    optional(Feature::UbuntuUpdates, "azure.archive.ubuntu.com", 80),
    optional(Feature::UbuntuUpdates, "changelogs.ubuntu.com", 80),
    optional(Feature::UbuntuUpdates, "snapshot.ubuntu.com", 443),
    optional(Feature::Gpu, "nvidia.github.io", 443),
    optional(Feature::Gpu, "us.download.nvidia.com", 443),
    optional(Feature::Gpu, "download.docker.com", 443),
    optional(Feature::Windows, "onegetcdn.azureedge.net", 443),
    optional(Feature::Windows, "go.microsoft.com", 443),
    optional(Feature::Windows, "*.mp.microsoft.com", 80),
    optional(Feature::Windows, "www.msftconnecttest.com", 80),
    optional(Feature::Windows, "ctldl.windowsupdate.com", 80),
    optional(Feature::Monitor, "*.ods.opinsights.azure.com", 443),
    optional(Feature::Monitor, "*.oms.opinsights.azure.com", 443),
    optional(Feature::Monitor, "dc.services.visualstudio.com", 443),
    optional(Feature::Monitor, "*.monitoring.azure.com", 443),
    optional(Feature::Monitor, "global.handler.control.monitor.azure.com", 443),
    optional(Feature::Monitor, "{region}.handler.control.monitor.azure.com", 443),
    optional(Feature::Monitor, "*.ingest.monitor.azure.com", 443),
    optional(Feature::Monitor, "*.metrics.ingest.monitor.azure.com", 443),
    optional(Feature::Monitor, "*.in.applicationinsights.azure.com", 443),
    optional(Feature::Defender, "*.ods.opinsights.azure.com", 443),
    optional(Feature::Defender, "*.oms.opinsights.azure.com", 443),
    optional(Feature::Defender, "*.cloud.defender.microsoft.com", 443),
    optional(Feature::AzurePolicy, "data.policy.core.windows.net", 443),
    optional(Feature::AzurePolicy, "store.policy.core.windows.net", 443),
    optional(Feature::AzurePolicy, "dc.services.visualstudio.com", 443),
    optional(Feature::KeyVault, "*.vault.azure.net", 443),
    optional(Feature::Extensions, "{region}.dp.kubernetesconfiguration.azure.com", 443),
];

const US_GOVERNMENT: &[Host] = &[
    REGISTRY,
    LAYERS,
    required("management.usgovcloudapi.net", "Azure Resource Manager", ARM),
    required("login.microsoftonline.us", "Entra ID", ENTRA),
    PACKAGES,
    BINARIES,
];

const CHINA: &[Host] = &[
    required("gcr.azk8s.cn", "the container registry", EDGE),
    REGISTRY,
    LAYERS,
    required("mcr.azure.cn", "the container registry", EDGE),
    required("*.data.mcr.azure.cn", "the registry's image layers", EDGE),
    required("management.chinacloudapi.cn", "Azure Resource Manager", ARM),
    required("login.chinacloudapi.cn", "Entra ID", ENTRA),
    PACKAGES,
    required("*.azk8s.cn", "the Kubernetes binaries", EDGE),
];

impl Host {
    /// Whether it is Resource Manager or Entra ID, which no registry can stand in for.
    pub(crate) fn is_cloud_api(&self) -> bool {
        [ARM, ENTRA].contains(&self.tags)
    }
}

impl Environment {
    pub(crate) const ALL: [Self; 3] = [Self::Global, Self::UsGovernment, Self::China];

    pub(crate) fn of_region(region: &str) -> Self {
        match region {
            _ if region.starts_with("usgov") || region.starts_with("usdod") => Self::UsGovernment,
            _ if region.starts_with("china") => Self::China,
            _ => Self::Global,
        }
    }

    /// The first is the one that the bootstrap script probes.
    pub(crate) fn hosts(self) -> &'static [Host] {
        match self {
            Self::Global => GLOBAL,
            Self::UsGovernment => US_GOVERNMENT,
            Self::China => CHINA,
        }
    }

    /// API servers are named `*.hcp.REGION.` and this.
    pub(crate) fn api_domain(self) -> &'static str {
        match self {
            Self::Global => "azmk8s.io",
            Self::UsGovernment => "cx.aks.containerservice.azure.us",
            Self::China => "cx.prod.service.azk8s.cn",
        }
    }

    /// The sovereign clouds' tables still list the ports of the tunnel that konnectivity replaced.
    pub(crate) fn tunnel(self) -> &'static [(Protocol, u16)] {
        match self {
            Self::Global => &[],
            Self::UsGovernment => &[(Protocol::Udp, 1194), (Protocol::Tcp, 9000)],
            Self::China => &[(Protocol::Udp, 1194), (Protocol::Tcp, 9000), (Protocol::Tcp, 22)],
        }
    }

    pub(crate) fn registry_domain(self) -> &'static str {
        match self {
            Self::Global => "azurecr.io",
            Self::UsGovernment => "azurecr.us",
            Self::China => "azurecr.cn",
        }
    }
}
