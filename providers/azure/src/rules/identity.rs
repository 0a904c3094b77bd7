//! The rights that a new cluster's identity needs. They may be granted where no plan shows it, so
//! their absence is a warning, unless the identity is new too.

use std::collections::{BTreeSet, HashMap};

use willjoin_model::{Finding, Origin, Prerequisite, Severity};
use willjoin_records::Object;

use crate::aks::Aks;
use crate::id;
use crate::inventory::{ClusterIdentity, Inventory, Plugin, Principal, RoleAssignment, ZoneMode};
use crate::registry::ROLE_MISSING;

const NETWORK: &str = "Network Contributor";
const ZONE: &str = "Private DNS Zone Contributor";
const ZONE_REFUSAL: &str = "CustomPrivateDNSZoneMissingPermissionError";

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
    pub(super) fn giving(
        &self,
        principals: Option<&[&str]>,
        role: &str,
        target: &str,
    ) -> Vec<&'i Object<RoleAssignment>> {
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
            Some(principals) => {
                principals.iter().chain([&Self::ANYONE]).flat_map(of).copied().filter(gives).collect()
            }
            None => self.0.values().flatten().copied().filter(gives).collect(),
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
    if let Some(zone) =
        lacking.iter().find(|right| right.role == ZONE).filter(|_| new_identity(inventory, aks).is_some())
    {
        let givers = grants.giving(principals.as_deref(), ZONE, zone.target);
        let doubts =
            givers.iter().map(|grant| grant.data.principal.as_ref().err()).collect::<Option<Vec<_>>>();
        if let Some(unread) = doubts.unwrap_or_default().first() {
            return Some(aks.undecided(
                unread,
                &format!("the new identity of {} may write to its private zone", aks.name()),
            ));
        }
    }
    lacking.retain(|right| grants.giving(principals.as_deref(), right.role, right.target).is_empty());
    let named: Vec<_> = lacking
        .iter()
        .map(|right| format!("{} on {}", right.role, id::readable(id::name(right.target))))
        .collect();
    let message =
        format!("nothing in the inputs gives the identity of {} {}", aks.name(), named.join(", or "));
    if let Some(zone) = lacking.iter().find(|right| right.role == ZONE)
        && let Some(identity) = new_identity(inventory, aks)
    {
        let finding = aks
            .finding(&ROLE_MISSING, Severity::Error, message)
            .cause(identity)
            .label("is new, so nothing else can have given it a role");
        return Some(
            zone.origin
                .into_iter()
                .fold(finding, Finding::cause)
                .cause(&aks.cluster.origin)
                .symptom(ZONE_REFUSAL),
        );
    }
    let finding = aks.finding(&ROLE_MISSING, Severity::Warning, message).cause(&aks.cluster.origin);
    let finding = lacking.iter().filter_map(|right| right.origin).fold(finding, Finding::cause);
    (!lacking.is_empty())
        .then(|| finding.symptom("LinkedAuthorizationFailed, unless the role is granted elsewhere"))
}

fn new_identity<'a>(inventory: &'a Inventory, aks: &Aks<'_>) -> Option<&'a Origin> {
    let Ok(ClusterIdentity::UserAssigned(ids)) = &aks.settings().identity else { return None };
    let [id] = ids.as_slice() else { return None };
    let is_all_seen = !inventory.may_grant_unseen && inventory.role_assignments.complete().is_ok();
    inventory.identities.get(id).filter(|own| own.is_new() && is_all_seen).map(|own| &own.origin)
}

/// AKS tests the right on a supplied zone before it makes anything.
pub(super) fn prerequisite(
    inventory: &Inventory,
    grants: &Grants<'_>,
    aks: &Aks<'_>,
) -> Option<Prerequisite> {
    let principals = principals(inventory, aks, aks.settings().identity.as_ref().ok()?);
    let zone = needed(inventory, aks).into_iter().find(|right| right.role == ZONE)?;
    let any_of = grants
        .giving(principals.as_deref(), ZONE, zone.target)
        .iter()
        .map(|grant| grant.origin.clone())
        .collect();
    Some(Prerequisite {
        cluster: aks.cluster.origin.clone(),
        of: aks.cluster.origin.clone(),
        any_of,
        symptom: ZONE_REFUSAL,
    })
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
