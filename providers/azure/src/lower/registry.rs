//! The private registry that a network-isolated cluster bootstraps from.

use willjoin_model::{Addr, Blame, IpSet, Need, NeedKind, PublicAnswer, Target};
use willjoin_records::{Known, Unread};

use super::needs::Nodes;
use super::private_names::managed_registry;
use super::residents::Resident;
use super::zones::registry_names;
use super::{Lowering, blame_all};
use crate::aks::Aks;
use crate::id::{self, Id};
use crate::inventory::find;
use crate::registry::ZONE_NOT_LINKED;

const PURPOSE: &str = "their private registry";

impl<'i> Lowering<'i> {
    /// Without a `registry`, AKS makes one.
    pub(super) fn registry_needs(
        &mut self,
        nodes: &Nodes<'_, 'i>,
        registry: Option<&Id>,
    ) -> Known<Vec<Need>> {
        let aks = nodes.aks;
        let need = |to| {
            Need::fatal(NeedKind::Egress, PURPOSE, &nodes.from, to, 443)
                .symptom(nodes.bootstrap_failure("211"))
        };
        let Some(home) = aks.home.clone()? else {
            return Ok(vec![need(Target::Address(Addr::one(PURPOSE, IpSet::private())))]);
        };
        let Some(registry) = registry else {
            let (name, addr) = managed_registry(self.map, aks, home);
            let label = "AKS links its registry's zone only to the nodes' VNet, whose DNS is elsewhere";
            let public =
                PublicAnswer::Missing(Blame::new(&ZONE_NOT_LINKED, &aks.cluster.origin, label).into());
            return Ok(vec![need(Target::Name { name, public, places: vec![addr] })]);
        };
        let mut endpoints = Vec::new();
        for endpoint in self.names.endpoints.possibly_of(registry) {
            endpoint.data.service.clone().and(endpoint.data.subnet.clone())?;
            endpoints.extend(self.map.residents.find(&endpoint.id));
        }
        let blame = match endpoints.first() {
            Some(endpoint) => self.unregistered(aks, endpoint)?,
            None => self.without_endpoint(aks, registry)?,
        };
        let public = PublicAnswer::Missing(blame.cause(&aks.cluster.origin).into());
        let places: Vec<_> = endpoints.into_iter().map(|endpoint| self.addr_of(endpoint)).collect();
        let names = registry_names(registry, aks.region().ok(), aks.cloud().registry_domain());
        Ok(names
            .map(|name| need(Target::Name { name, public: public.clone(), places: places.clone() }))
            .collect())
    }

    fn unregistered(&self, aks: &Aks<'_>, endpoint: &Resident<'i>) -> Known<Blame> {
        let (id, _, origin) = endpoint.occupant.identity();
        let mut causes = Vec::new();
        for group in self.inventory.zone_groups.below(id) {
            for zone in group.data.zones.clone()? {
                causes.extend(self.inventory.zone_links.deleted_below(&zone).map(|link| &link.origin));
                causes.extend(self.inventory.zones.get(&zone).map(|zone| &zone.origin));
            }
        }
        let label = "no zone that the nodes' DNS sees has the registry's records".to_owned();
        let zone = format!("privatelink.{}", aks.cloud().registry_domain());
        let fix = format!("register the endpoint in {zone}, and link that zone to the DNS server's VNet");
        Ok(blame_all(&ZONE_NOT_LINKED, causes, label).cause(origin).fix(fix))
    }

    fn without_endpoint(&self, aks: &Aks<'_>, registry: &str) -> Known<Blame> {
        let referrer = &aks.cluster.origin;
        let object = find(&self.inventory.registries, registry, "registry", referrer)?;
        if !object.is_managed() {
            let what = format!("the private endpoint of {}", id::name(registry));
            return Err(Unread::object(referrer, &what, registry));
        }
        self.inventory.private_endpoints.whole_for(&aks.cluster.id)?;
        let blame = Blame::new(&ZONE_NOT_LINKED, &object.origin, "it has no private endpoint");
        Ok(blame.fix("give the registry a private endpoint with a private DNS zone group"))
    }
}
