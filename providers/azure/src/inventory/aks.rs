//! AKS clusters and pools, and the identities and registries that they use.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;
use willjoin_model::{Os, Version};
use willjoin_records::{Known, Written};

use super::{Address, Addresses};
use crate::environment::Feature;
use crate::id::Id;

/// How the security group and the route table that AKS makes are named.
pub(crate) const MADE_BY_AKS: &str = "aks-agentpool-";

#[derive(Debug, PartialEq)]
pub(crate) struct Cluster {
    pub(crate) region: Known<String>,
    pub(crate) version: Option<Version>,
    pub(crate) version_at: Written,
    /// The name of the pool that it is created with.
    pub(crate) first_pool: Option<String>,
    pub(crate) is_automatic: bool,
    /// Whether node auto-provisioning is known to be on.
    pub(crate) provisions_nodes: bool,
    pub(crate) api: ApiServer,
    pub(crate) network: NetworkProfile,
    pub(crate) identity: Known<ClusterIdentity>,
    pub(crate) proxy: Known<Option<Proxy>>,
    pub(crate) bootstrap: Known<Bootstrap>,
    pub(crate) features: BTreeSet<Feature>,
    pub(crate) is_long_term_support: bool,
    pub(crate) disk_encryption_set: Option<Id>,
    /// Whether azurerm makes it, which unlike azapi and Resource Manager registers no provider during apply.
    pub(crate) is_of_azurerm: bool,
}

/// What only Azure itself says of a cluster.
#[derive(Debug, PartialEq)]
pub(crate) struct ClusterState {
    /// Whether its last operation failed, so that it may not have got past any check.
    pub(crate) has_failed: bool,
    /// Whether it is up, so that everything which AKS makes for it should exist.
    pub(crate) is_running: bool,
    /// The resource group of its nodes, in lower case.
    pub(crate) node_group: String,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ApiServer {
    pub(crate) is_private: Known<bool>,
    pub(crate) is_vnet_integrated: Known<bool>,
    pub(crate) subnet: Known<Option<Id>>,
    pub(crate) zone: Known<ZoneMode>,
    pub(crate) zone_at: Written,
    pub(crate) has_public_name: Known<bool>,
    /// The names of an existing cluster.
    pub(crate) public_name: Option<String>,
    pub(crate) private_name: Option<String>,
    pub(crate) authorized_ranges: Addresses,
    pub(crate) authorized_ranges_at: Written,
}

/// Where a private cluster's record goes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ZoneMode {
    System,
    None,
    Supplied(Id),
}

#[derive(Debug, PartialEq)]
pub(crate) struct NetworkProfile {
    pub(crate) written: Written,
    pub(crate) plugin: Known<Plugin>,
    pub(crate) outbound: Known<Outbound>,
    pub(crate) outbound_at: Written,
    pub(crate) has_basic_load_balancer: bool,
    pub(crate) outbound_ports: Option<OutboundPorts>,
    /// Empty, or `None`, for Azure's default.
    pub(crate) service_ranges: Known<Vec<IpNet>>,
    pub(crate) service_ranges_at: Written,
    pub(crate) pod_ranges: Known<Vec<IpNet>>,
    pub(crate) pod_ranges_at: Written,
    pub(crate) dns_service: Known<Option<IpAddr>>,
    pub(crate) has_ipv6: bool,
    pub(crate) has_calico: bool,
}

/// A fixed number of the load balancer's ports for each node.
#[derive(Debug, PartialEq)]
pub(crate) struct OutboundPorts {
    pub(crate) per_node: u32,
    pub(crate) at: Written,
    pub(crate) addresses: Known<u64>,
    pub(crate) prefixes: Known<Vec<Id>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Plugin {
    /// Azure CNI with addresses from the node subnet or a pod subnet.
    Azure,
    Overlay,
    Kubenet,
    /// The user brings one.
    None,
    /// No profile was sent, and Azure picks kubenet or overlay.
    Default,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outbound {
    LoadBalancer,
    ManagedNatGateway,
    UserAssignedNatGateway,
    UserDefinedRouting,
    None,
    Block,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ClusterIdentity {
    /// With its principal, once it exists.
    SystemAssigned(Option<String>),
    UserAssigned(Vec<Id>),
    ServicePrincipal,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Proxy {
    pub(crate) written: Written,
    pub(crate) http: Known<Option<ProxyUrl>>,
    pub(crate) https: Known<Option<ProxyUrl>>,
    pub(crate) exceptions: Vec<String>,
}

/// A proxy's URL, without its credentials.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ProxyUrl {
    pub(crate) is_https: bool,
    pub(crate) has_credentials: bool,
    pub(crate) host: ProxyHost,
    pub(crate) port: u16,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ProxyHost {
    Name(String),
    Address(Address),
}

impl Proxy {
    /// The URLs that are given and known.
    pub(crate) fn urls(&self) -> impl Iterator<Item = &ProxyUrl> {
        [&self.http, &self.https].into_iter().flatten().flatten()
    }
}

/// Where nodes get their images and binaries.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bootstrap {
    Direct,
    /// From a private registry: this one, or one that AKS makes.
    Cache(Option<Id>),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Pool {
    pub(crate) os: Os,
    pub(crate) is_ubuntu: bool,
    pub(crate) vm_size: String,
    pub(crate) vm_size_at: Written,
    pub(crate) is_system: bool,
    pub(crate) is_spot: bool,
    pub(crate) zones: Vec<String>,
    /// Set if it asks for an ephemeral OS disk, to its size in GiB or to 0.
    pub(crate) ephemeral_disk: Option<u32>,
    pub(crate) version: Option<Version>,
    /// Whether Azure says that its nodes do not run that version yet, as after an upgrade that failed.
    pub(crate) is_mid_upgrade: bool,
    pub(crate) subnet: Known<Option<Id>>,
    pub(crate) pod_subnet: Known<Option<Id>>,
    pub(crate) has_static_pod_blocks: bool,
    pub(crate) count: Known<u32>,
    /// The autoscaler's maximum.
    pub(crate) max_count: Known<Option<u32>>,
    pub(crate) max_pods: Known<Option<u32>>,
    pub(crate) surge: Known<Option<Surge>>,
    pub(crate) has_public_ips: Known<bool>,
    pub(crate) public_ip_prefix: Known<Option<Id>>,
    pub(crate) application_groups: Known<Vec<Id>>,
    pub(crate) kubelet: Vec<(KubeletSetting, Written)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Surge {
    Nodes(u32),
    Percent(u32),
}

#[derive(Debug, PartialEq)]
pub(crate) enum KubeletSetting {
    Label(String, String),
    Taint(String),
    Field(&'static str, serde_json::Value),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Identity {
    pub(crate) principal: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct RoleAssignment {
    pub(crate) scope: Known<Id>,
    pub(crate) principal: Known<Principal>,
    /// Its name or its id's GUID, in lower case.
    pub(crate) role: Known<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Principal {
    Guid(String),
    /// That of this identity or cluster, which is yet to be made.
    Of(Id),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Registry {
    pub(crate) is_premium: Known<bool>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct CacheRule {
    pub(crate) source: Known<String>,
    pub(crate) target: Known<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct EncryptionSet {
    pub(crate) region: Known<String>,
    /// In lower case. A key's URL gives no more of its vault.
    pub(crate) vault_name: Option<String>,
    /// `None` unless it has an identity of its own.
    pub(crate) principal: Option<Principal>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Vault {
    pub(crate) region: Known<String>,
    pub(crate) has_purge_protection: Known<bool>,
    pub(crate) purge_protection_at: Written,
}
