//! The rights that a new cluster's identity needs. They may be granted where no plan shows it, so
//! their absence is a warning.

use std::collections::{BTreeSet, HashMap};

use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::Object;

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
        let of = |principal| self.0.get(principal).into_iter().flatten();
        match principals {
            Some(principals) => principals.iter().chain([&Self::ANYONE]).flat_map(of).any(gives),
            None => self.0.values().flatten().any(gives),
        }
    }
}

/// A role that the identity needs on an object.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Right<'a> {
    role: &'static str,
    target: &'a str,
    origin: Option<&'a Origin>,
}

impl<'a> Right<'a> {
    fn on_network<T>(object: &'a Object<T>) -> Self {
        Self { role: NETWORK, target: &object.id, origin: Some(&object.origin) }
    }
}

pub(super) fn check<'a>(inventory: &'a Inventory, grants: &Grants<'_>, aks: &Aks<'a>) -> Option<Finding> {
    let principals = principals(inventory, aks, aks.settings().identity.as_ref().ok()?);
    let mut lacking = needed(inventory, aks);
    lacking.retain(|right| !grants.may_give(principals.as_deref(), right.role, right.target));
    let named: Vec<_> = lacking
        .iter()
        .map(|right| format!("{} on {}", right.role, id::readable(id::name(right.target))))
        .collect();
    let message =
        format!("nothing in the inputs gives the identity of {} {}", aks.name(), named.join(", or "));
    let finding = aks.finding(&ROLE_MISSING, Severity::Warning, message).cause(&aks.cluster.origin);
    let finding = lacking.iter().filter_map(|right| right.origin).fold(finding, Finding::cause);
    (!lacking.is_empty())
        .then(|| finding.symptom("LinkedAuthorizationFailed, unless the role is granted elsewhere"))
}

/// Every name that a grant may know the identity by, or `None` when that is not known.
fn principals<'a>(
    inventory: &'a Inventory,
    aks: &Aks<'a>,
    identity: &'a ClusterIdentity,
) -> Option<Vec<&'a str>> {
    let mut names = Vec::new();
    match identity {
        ClusterIdentity::SystemAssigned(guid) => {
            names.extend(guid.as_deref().into_iter().chain([&*aks.cluster.id]))
        }
        ClusterIdentity::UserAssigned(ids) => {
            for id in ids {
                names.extend(
                    inventory.identities.get(id)?.data.principal.as_deref().into_iter().chain([&**id]),
                );
            }
        }
        ClusterIdentity::ServicePrincipal => return None,
    }
    Some(names)
}

fn needed<'a>(inventory: &'a Inventory, aks: &Aks<'a>) -> BTreeSet<Right<'a>> {
    let settings = aks.settings();
    let mut rights = BTreeSet::new();
    for pool in aks.pools.iter().filter(|pool| pool.is_new()) {
        for subnet in aks.subnet_of(pool).into_iter().flatten().filter(|subnet| !aks.has_made(subnet)) {
            // AKS makes a pool's scale set by its own rights. Karpenter acts as the cluster.
            rights.extend(settings.provisions_nodes.then(|| Right::on_network(subnet)));
            if let (Ok(Plugin::Kubenet), Ok(Some(table))) =
                (&settings.network.plugin, inventory.route_table_of(subnet))
            {
                rights.insert(Right::on_network(table.object));
            }
        }
    }
    if !aks.cluster.is_new() {
        return rights;
    }
    rights.extend(aks.api_subnet().ok().flatten().map(Right::on_network));
    if let (Ok(true), Ok(ZoneMode::Supplied(zone))) = (&settings.api.is_private, &settings.api.zone) {
        rights.insert(Right {
            role: ZONE,
            target: zone,
            origin: inventory.zones.get(zone).map(|zone| &zone.origin),
        });
        // AKS links the zone to the nodes' VNet unless that is done already.
        let mut linked = inventory.zone_links.below(zone).map(|link| &link.data.target);
        let unlinked =
            aks.vnet().filter(|vnet| linked.all(|target| target.as_ref().is_ok_and(|id| *id != vnet.id)));
        rights.extend(unlinked.map(Right::on_network));
    }
    rights
}
