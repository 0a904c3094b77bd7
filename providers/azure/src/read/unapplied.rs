//! What a plan does to networks and clusters that the inventory cannot show.

use std::collections::HashSet;

use willjoin_records::{Change, Node, Object, Rank, Record, Side, Unread, Value};

use super::ids::Ids;
use super::{aks, kind, kinds};
use crate::id::{self, Id};
use crate::inventory::{Access, Inventory, MADE_BY_AKS};
use crate::schemas;

const ACTION: &str = "azapi_resource_action";
/// The actions that change nothing, by the start of their name.
const READING_ACTIONS: [&str; 4] = ["check", "get", "list", "runcommand"];
const NAMESPACES: [&str; 2] = ["microsoft.network/", "microsoft.containerservice/"];

impl Inventory {
    /// `patched` are the objects that an update resource was laid over.
    pub(super) fn add_unapplied<'a>(&mut self, records: &[Record<'a>], ids: &Ids<'a>, patched: &HashSet<Id>) {
        let managed = records.iter().filter(|record| record.is_kept());
        for &record in managed {
            let kind = schemas::arm_type(record).unwrap_or_default();
            let is_sent = record.change() != Change::None;
            let bears_on_nodes =
                NAMESPACES.iter().any(|namespace| kind.starts_with(namespace)) && kinds::is_arm_type(&kind);
            let why = match record.kind() {
                ACTION if is_sent && bears_on_nodes => action(record),
                schemas::PATCH if is_sent && bears_on_nodes => patch(record, ids, patched),

                _ => None,
            };
            self.unapplied.extend(why.or_else(|| late_version(record)));
        }
        // In a VNet that the inputs manage, the walk of a query meets the link.
        let is_elsewhere = |vnet: &Id| !self.vnets.get(vnet).is_some_and(Object::is_managed);
        let links = self.dns_policy_links.iter().filter(|link| link.rank == Rank::Planned);
        let links = links.filter(|link| link.data.target.as_ref().ok().is_none_or(is_elsewhere));
        self.unapplied.extend(links.map(|link| {
            Unread::part(&link.origin, "it links a DNS security policy to a VNet that is not in the inputs")
        }));

        let is_linked_elsewhere = |policy: &str| {
            let mut linked = self.dns_policy_links.below(policy).map(|link| link.data.target.as_ref().ok());
            self.dns_policies.get(policy).is_none() || linked.any(|vnet| vnet.is_none_or(is_elsewhere))
        };
        let blocks = self.dns_security_rules.iter().filter(|rule| rule.data.blocks != Ok(false));
        let is_changed =
            |list: &Id| self.domain_lists.get(list).is_some_and(|own| own.change != Change::None);
        let blocks = blocks
            .filter(|rule| rule.change != Change::None || rule.data.lists.iter().flatten().any(is_changed));
        let blocks = blocks.filter(|rule| is_linked_elsewhere(id::parent(&rule.id)));
        self.unapplied.extend(
            blocks.map(|rule| {
                Unread::part(&rule.origin, "it blocks names in VNets that are not in the inputs")
            }),
        );

        let denials = self.security_rules.iter().filter(|rule| rule.data.access != Ok(Access::Allow));
        let denials = denials.filter(|rule| {
            self.security_groups.get(id::parent(&rule.id)).is_none_or(|own| own.read.is_err())
        });
        let routes = self
            .routes
            .iter()
            .filter(|route| self.route_tables.get(id::parent(&route.id)).is_none_or(|own| own.read.is_err()));
        let strays = denials
            .map(|rule| (&rule.id, &rule.origin))
            .chain(routes.map(|route| (&route.id, &route.origin)));
        let in_aks_own = strays.filter(|(id, _)| {
            id::name(id::parent(id)).starts_with(MADE_BY_AKS) || id.contains("node_resource_group}")
        });
        let label = "it is added to an object that AKS makes, which is not in the inputs";
        let gaps: Vec<_> = in_aks_own.map(|(_, origin)| Unread::part(origin, label)).collect();
        self.unapplied.extend(gaps);
    }
}

fn part(record: Record<'_>, label: &str) -> Unread {
    Unread::part(&record.origin(), label)
}

fn action(record: Record<'_>) -> Option<Unread> {
    let word = |path| record.node(Side::After).at(path).word_or("").unwrap_or_default();
    let only_reads = ["get", "head"].contains(&&*word("method"))
        || READING_ACTIONS.iter().any(|start| word("action").starts_with(start));
    (!only_reads && word("when") != "destroy")
        .then(|| part(record, "what an action does to its object is not modelled"))
}

fn patch<'a>(record: Record<'a>, ids: &Ids<'a>, patched: &HashSet<Id>) -> Option<Unread> {
    let body = kind::settings(record, Side::After);
    if matches!(body.value(), Ok(Value::Object(fields)) if fields.keys().all(|key| &**key == "tags")) {
        return None;
    }
    match ids.of_record(record) {
        Err(unread) => Some(unread),
        Ok(id) if !patched.contains(&id) => {
            Some(Unread::object(&record.origin(), &format!("{}, which it updates,", id::name(&id)), &id))
        }
        Ok(id) if id::kind(&id) == "virtualnetworks" && !body.at("subnets").is_absent() => {
            Some(part(record, "an update of a VNet's list of subnets is not modelled"))
        }
        Ok(_) => None,
    }
}

/// An upgrade cannot be judged, or even seen, without the new version.
fn late_version(record: Record<'_>) -> Option<Unread> {
    let is_of_cluster =
        kinds::of(record).is_some_and(|kind| kind.arm.starts_with("microsoft.containerservice/"));
    if record.change() != Change::Update || !is_of_cluster {
        return None;
    }
    let settings = kind::settings(record, Side::After);
    let late = |node: &Node<'_>| node.at("kubernetes_version|orchestrator_version").text().err();
    late(&settings).or_else(|| aks::pools(&settings).iter().find_map(late))
}
