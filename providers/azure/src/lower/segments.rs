//! Subnets and public hosts, for flows and clusters that are not AKS's.

use willjoin_model::{Addr, Holds, Name, NamePattern, Segment};
use willjoin_records::Object;

use super::Lowering;
use super::addresses::tagged;
use crate::environment::Environment;
use crate::id;
use crate::inventory::Subnet;

/// A host below one of these is Microsoft's, so any service tag may hold it.
const MICROSOFT_DOMAINS: [&str; 8] = [
    "azure.com",
    "azure.net",
    "azurecr.io",
    "azureedge.net",
    "azurewebsites.net",
    "microsoft.com",
    "microsoftonline.com",
    "windows.net",
];
/// These are served from other clouds.
const FOREIGN_DOMAINS: [&str; 5] =
    ["amazonaws.com", "googleapis.com", "openshift.com", "quay.io", "redhat.com"];
/// Any other host may run in Azure, or behind its content network.
const HOSTED: &[(&str, Holds)] = &[
    ("azurecloud", Holds::Maybe),
    ("azurecloud.{region}", Holds::Maybe),
    ("azurefrontdoor.frontend", Holds::Maybe),
];
const STORAGE: &[(&str, Holds)] = &[
    ("storage", Holds::Yes),
    ("storage.{region}", Holds::Yes),
    ("azurecloud", Holds::Yes),
    ("azurecloud.{region}", Holds::Yes),
];

impl<'i> Lowering<'i> {
    pub(super) fn segment(&mut self, subnet: &'i Object<Subnet>) -> Segment {
        let vnet = id::parent(&subnet.id);
        let region = self.inventory.vnets.get(vnet).and_then(|vnet| vnet.data.region.as_deref().ok());
        let link = self.inventory.security_group_links.below(&subnet.id).next();
        Segment {
            id: subnet.id.clone(),
            source: self.source(subnet, self.map.addr_of_subnet(subnet)),
            network: Some(vnet.into()),
            region: region.map(Into::into),
            zone: None,
            resolver: Some(self.map.vnet(vnet).resolver),
            refuses_private_zones: None,
            is_public: None,
            has_filter: link.map(|_| true).or(self.inventory.security_group_of(subnet).ok().map(|_| false)),
            may_hold_unseen_nodes: subnet.read.is_ok()
                && !subnet.is_new()
                && subnet.data.can_hold_nodes(&subnet.id)
                && (!subnet.is_observed || self.inventory.clusters.gap(&subnet.id).is_some()),
        }
    }
}

/// A host, in the service tags that hold it or may.
pub(super) fn public_host(name: &Name, region: Option<&str>) -> Addr {
    let (addr, region) = (Addr::service(name.to_string()), region.unwrap_or_default());
    let matches = |pattern: NamePattern| pattern.holds(name) == Holds::Yes;
    let mut catalogue = Environment::of_region(region).hosts().iter();
    match catalogue.find(|host| matches(NamePattern::glob(&host.name.replace("{region}", region)))) {
        Some(host) => tagged(addr, host.tags, region),
        None if matches(NamePattern::domain("blob.core.windows.net")) => tagged(addr, STORAGE, region),
        None if MICROSOFT_DOMAINS.into_iter().map(NamePattern::domain).any(matches) => addr.uncatalogued(),
        None if FOREIGN_DOMAINS.into_iter().map(NamePattern::domain).any(matches) => addr,
        None => tagged(addr, HOSTED, region),
    }
}
