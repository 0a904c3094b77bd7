//! The rights that a new cluster's identity needs. They may be granted where no plan shows it, so
//! their absence is a warning.

use std::collections::HashMap;

use willjoin_inventory::Object;
use willjoin_model::{Finding, Origin, Severity};

use crate::aks::Aks;
use crate::id;
use crate::inventory::{ClusterIdentity, Inventory, Plugin, Principal, RoleAssignment, ZoneMode};
use crate::registry::ROLE_MISSING;

const NETWORK: &str = "Network Contributor";
const ZONE: &str = "Private DNS Zone Contributor";

/// Built-in roles that are often granted to a cluster and give no right on a network. Any other role may.
const UNRELATED_ROLES: [&str; 5] = [
    "reader",
    "acrpull",
    "managed identity operator",
    "monitoring metrics publisher",
    "key vault secrets user",
];

/// The role assignments, by principal.
pub(super) struct Grants<'i>(HashMap<&'i str, Vec<&'i Object<RoleAssignment>>>);

impl<'i> Grants<'i> {
    /// The key of those whose principal is not known.
    const ANYONE: &'static str = "";

    pub(super) fn new(inventory: &'i Inventory) -> Self {
        let mut grants: HashMap<&str, Vec<_>> = HashMap::new();
        for grant in inventory.role_assignments.iter() {
            let principal = match &grant.data.principal {
                Ok(Principal::Guid(guid)) => guid,
                Ok(Principal::Of(owner)) => &**owner,
                Err(_) => Self::ANYONE,
            };
            grants.entry(principal).or_default().push(grant);
        }
        Self(grants)
    }

    /// `principals` is `None` when any principal may be the cluster's.
    fn may_give(&self, principals: Option<&[&str]>, role: &str, target: &str) -> bool {
        let gives = |grant: &&Object<RoleAssignment>| {
            let is_other = |name: &String| {
                UNRELATED_ROLES.contains(&&**name)
                    || [NETWORK, ZONE].iter().any(|other| *other != role && other.eq_ignore_ascii_case(name))
            };
            !grant.data.role.as_ref().is_ok_and(is_other)
                && grant.data.scope.as_ref().map_or(true, |scope| id::may_cover(scope, target))
        };
        match principals {
            Some(principals) => principals
                .iter()
                .chain([&Self::ANYONE])
                .filter_map(|principal| self.0.get(principal))
                .flatten()
                .any(|grant| gives(&grant)),
            None => self.0.values().flatten().any(|grant| gives(&grant)),
        }
    }
}

pub(super) fn check(inventory: &Inventory, grants: &Grants<'_>, aks: &Aks<'_>) -> Vec<Finding> {
    let settings = aks.settings();
    let principals: Option<Vec<&str>> = match &settings.identity {
        Ok(ClusterIdentity::SystemAssigned(guid)) => {
            Some(guid.as_deref().into_iter().chain([&*aks.cluster.id]).collect())
        }
        Ok(ClusterIdentity::UserAssigned(ids)) => {
            let both = |id| {
                inventory
                    .identities
                    .get(id)
                    .map(|identity| identity.data.principal.as_deref().into_iter().chain([&*identity.id]))
            };
            ids.iter()
                .map(|id| both(id))
                .collect::<Option<Vec<_>>>()
                .map(|all| all.into_iter().flatten().collect())
        }
        Ok(ClusterIdentity::ServicePrincipal) => None,
        Err(_) => return Vec::new(),
    };
    let mut needed: Vec<(&str, &str, Option<&Origin>)> = Vec::new();
    for pool in aks.pools.iter().filter(|pool| pool.is_new()) {
        for subnet in [aks.subnet_of(pool), aks.pod_subnet_of(pool)].into_iter().flatten().flatten() {
            needed.push((NETWORK, &subnet.id, Some(&subnet.origin)));
            let table = inventory
                .route_table_of(subnet)
                .ok()
                .flatten()
                .filter(|_| settings.network.plugin == Ok(Plugin::Kubenet));
            needed.extend(table.map(|table| (NETWORK, &*table.object.id, Some(&table.object.origin))));
        }
    }
    if aks.cluster.is_new() {
        needed.extend(
            aks.api_subnet().ok().flatten().map(|subnet| (NETWORK, &*subnet.id, Some(&subnet.origin))),
        );
    }
    if let (true, Ok(true), Ok(ZoneMode::Supplied(zone))) =
        (aks.cluster.is_new(), &settings.api.is_private, &settings.api.zone)
    {
        needed.push((ZONE, zone, inventory.zones.get(zone).map(|zone| &zone.origin)));
        // AKS links the zone to the nodes' VNet unless that is done already.
        let vnet = aks.home.clone().ok().flatten().and_then(|home| inventory.vnet_of(&home.id));
        let is_linked = |vnet: &str| {
            inventory
                .zone_links
                .below(zone)
                .any(|link| link.data.target.as_deref().map_or(true, |target| target == vnet))
        };
        needed.extend(
            vnet.filter(|vnet| !is_linked(&vnet.id)).map(|vnet| (NETWORK, &*vnet.id, Some(&vnet.origin))),
        );
    }
    needed.sort_by_key(|(role, target, _)| (*role, *target));
    needed.dedup_by_key(|(role, target, _)| (*role, *target));
    needed.retain(|(role, target, _)| !grants.may_give(principals.as_deref(), role, target));
    let finding = |(role, target, origin): (&str, &str, Option<&Origin>)| {
        let message = format!(
            "nothing in the inputs gives the identity of {} {role} on {}",
            aks.name(),
            id::name(target)
        );
        let finding = aks.finding(&ROLE_MISSING, Severity::Warning, message).cause(&aks.cluster.origin);
        origin
            .into_iter()
            .fold(finding, Finding::cause)
            .symptom("LinkedAuthorizationFailed, unless the role is granted elsewhere")
    };
    needed.into_iter().map(finding).collect()
}
