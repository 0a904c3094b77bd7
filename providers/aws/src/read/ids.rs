//! Turns references into keys, whether they are ids, names, ARNs or values that only apply settles.

use std::collections::BTreeMap;

use willjoin_records::{Change, Known, Node, Record, Side, Symbol, Value};

use super::text::{region, spell};
use crate::inventory::Id;

pub(super) const CLUSTER: &str = "aws_eks_cluster";
pub(super) const ROLE: &str = "aws_iam_role";
pub(super) const PROFILE: &str = "aws_iam_instance_profile";
pub(super) const TEMPLATE: &str = "aws_launch_template";
pub(super) const LAUNCH_CONFIGURATION: &str = "aws_launch_configuration";
pub(super) const POLICY: &str = "aws_iam_policy";

/// The kinds that are referred to by name. Names recur across accounts, so ARNs are their keys.
const NAMED: [&str; 6] = [CLUSTER, ROLE, PROFILE, TEMPLATE, LAUNCH_CONFIGURATION, POLICY];

/// The computed attributes that stand for their resource.
const IDENTITIES: [&str; 9] = [
    "id",
    "arn",
    "key_id",
    "name",
    "allocation_id",
    "zone_id",
    "primary_network_interface_id",
    "transit_gateway_attachment_id",
    "cluster_id",
];

/// The computed attributes that name an object which AWS makes along with the resource.
const PARTS: [(&str, &str); 8] = [
    ("main_route_table_id", "table"),
    ("default_route_table_id", "table"),
    ("association_default_route_table_id", "table"),
    ("propagation_default_route_table_id", "table"),
    ("route_table_id", "table"),
    ("default_network_acl_id", "acl"),
    ("default_security_group_id", "group"),
    ("vpc_config[0].cluster_security_group_id", "group"),
];

/// The resources that take over an object, and the attribute that names it.
const ADOPTERS: [(&str, &str); 5] = [
    ("aws_default_route_table", "default_route_table_id"),
    ("aws_default_network_acl", "default_network_acl_id"),
    ("aws_vpc_peering_connection_accepter", "vpc_peering_connection_id"),
    ("aws_ec2_transit_gateway_vpc_attachment_accepter", "transit_gateway_attachment_id"),
    ("aws_ec2_transit_gateway_peering_attachment_accepter", "transit_gateway_attachment_id"),
];

pub(super) struct Ids<'a> {
    by_kind: BTreeMap<&'a str, Vec<Record<'a>>>,
    by_name: BTreeMap<&'a str, BTreeMap<String, Vec<Record<'a>>>>,
    /// By the id of anything, and by the other ids that stand for it.
    by_id: BTreeMap<String, Record<'a>>,
}

impl<'a> Ids<'a> {
    pub(super) fn new(records: &[Record<'a>]) -> Self {
        let mut ids = Self { by_kind: BTreeMap::new(), by_name: BTreeMap::new(), by_id: BTreeMap::new() };
        for &record in records {
            let kind = record.kind();
            ids.by_kind.entry(kind).or_default().push(record);
            if NAMED.contains(&kind)
                && let Some(name) =
                    spell(&record.exported("name"), record).or_else(|| text(record.before("name")))
            {
                ids.by_name.entry(kind).or_default().entry(name).or_default().push(record);
            }
            let aliases: &[&str] = match kind {
                _ if record.is_lookup() => &[],
                "aws_instance" => &["primary_network_interface_id"],
                "aws_vpn_connection" => &["transit_gateway_attachment_id"],
                "aws_ec2_transit_gateway" | "aws_route53_resolver_rule" => &["arn"],
                "aws_ec2_managed_prefix_list" => &["arn"],
                "aws_vpc" | TEMPLATE => &["id"],
                _ => &[],
            };
            for alias in aliases.iter().filter_map(|alias| text(record.after(alias))) {
                if record.reading.is_none() || !ids.by_id.contains_key(&alias) {
                    ids.by_id.insert(alias, record);
                }
            }
        }
        ids
    }

    /// The resources and data sources of a kind.
    pub(super) fn of_kind(&self, kind: &str) -> impl Iterator<Item = Record<'a>> + use<'_, 'a> {
        self.by_kind.get(kind).into_iter().flatten().copied()
    }

    /// The same, in the document of `entry`.
    pub(super) fn beside(
        &self,
        record: Record<'a>,
        kind: &str,
    ) -> impl Iterator<Item = Record<'a>> + use<'_, 'a> {
        self.of_kind(kind).filter(move |other| other.source_number == record.source_number)
    }

    /// The key of the object that a resource defines.
    pub(super) fn own(&self, record: Record<'a>, side: Side) -> Known<Id> {
        let (node, kind) = (record.as_given().node(side), record.kind());
        let is_named_by_id = NAMED.contains(&kind) && kind != TEMPLATE || kind == "aws_autoscaling_group";
        let attribute = if is_named_by_id { "arn" } else { "id" };
        if let Some(id) = node.at(attribute).known_text() {
            return Ok(id.into());
        }
        if let Some((_, attribute)) = ADOPTERS.iter().find(|(adopter, _)| *adopter == kind) {
            return self.required(&node.at(attribute), "");
        }
        if kind == "aws_default_security_group" {
            let vpc = node.at("vpc_id");
            return match vpc.value()? {
                Value::Symbol(symbol) | Value::Derived(symbol) => record.sibling(&symbol.resource),
                other => other.as_str().and_then(|id| self.by_id.get(id)).copied(),
            }
            .map_or(Ok(made_up(record)), |vpc| self.part(&vpc.node(side), "default_security_group_id"));
        }
        Ok(made_up(record))
    }

    /// The key of an object that AWS makes along with the resource at `node`. `path` is a computed attribute.
    pub(super) fn part(&self, node: &Node<'a>, path: &str) -> Known<Id> {
        let value = node.at(path);
        let last = path.rsplit('.').next().unwrap_or(path);
        match (value.text()?, node.record(), PARTS.iter().find(|(attribute, _)| attribute.ends_with(last))) {
            (Some(id), ..) => Ok(id.into()),
            (None, Some(record), Some((_, part))) => Ok(format!("{}#{part}", made_up(record)).into()),
            _ => Err(value.because("has no value")),
        }
    }

    /// The key that a value names. `kind` is that of an object which may be given by name, else empty.
    pub(super) fn optional(&self, node: &Node<'a>, kind: &str) -> Known<Option<Id>> {
        let value = node.value()?;
        let Some(record) = node.record().filter(|_| !node.is_absent()) else { return Ok(None) };
        let by_symbol = || match value {
            Value::Symbol(symbol) | Value::Derived(symbol) => self.of_symbol(record, symbol),
            _ => None,
        };
        let by_text = || self.of_text(record, &spell(value, record)?, kind);
        by_symbol().or_else(by_text).map(Some).ok_or_else(|| node.not_known())
    }

    pub(super) fn required(&self, node: &Node<'a>, kind: &str) -> Known<Id> {
        self.optional(node, kind)?.ok_or_else(|| node.because("has no value"))
    }

    pub(super) fn list(&self, node: &Node<'a>) -> Known<Vec<Id>> {
        node.each(|item| self.required(item, ""))
    }

    /// The key that a computed attribute stands for.
    pub(super) fn of_symbol(&self, record: Record<'a>, symbol: &Symbol) -> Option<Id> {
        let owner = record.sibling(&symbol.resource)?;
        match PARTS.iter().find(|(attribute, _)| **attribute == *symbol.attribute) {
            Some((_, part)) if !owner.is_lookup() => Some(format!("{}#{part}", made_up(owner)).into()),
            _ => self.owner(record, symbol).filter(|_| IDENTITIES.contains(&&*symbol.attribute)),
        }
    }

    /// The key of the AWS object that a symbol is an attribute of.
    pub(super) fn owner(&self, record: Record<'a>, symbol: &Symbol) -> Option<Id> {
        let owner = record.sibling(&symbol.resource).filter(|owner| owner.kind().starts_with("aws_"))?;
        if owner.is_deferred() {
            // A look-up that waits for apply still says what it looks for.
            if let Value::Symbol(id) = owner.after("id")
                && owner.sibling(&id.resource).is_some_and(|sought| !sought.is_lookup())
            {
                return self.of_symbol(owner, id);
            }
            let kind = NAMED.into_iter().find(|kind| *kind == owner.kind())?;
            return self.of_text(owner, &spell(owner.after("name"), owner)?, kind);
        }
        // One adopter never names another, so this cannot go round.
        let is_adopter = |record: Record<'_>| ADOPTERS.iter().any(|(kind, _)| *kind == record.kind());
        match is_adopter(record) && is_adopter(owner) {
            true => None,
            false => self.own(owner, Side::After).ok(),
        }
    }

    /// The key for an id, an ARN or a name, as [`spell`] gives it.
    pub(super) fn of_text(&self, record: Record<'a>, text: &str, kind: &str) -> Option<Id> {
        let name = if text.starts_with("arn:") { text.rsplit('/').next().unwrap_or(text) } else { text };
        let is_arn_of = |other: &Record<'a>| other.after("arn").as_str().map(|arn| arn == text);
        let named = self.by_name.get(kind).and_then(|names| names.get(name));
        let nearest = named.into_iter().flatten().filter(|other| {
            !other.is_deferred()
                // What exists cannot refer to a namesake that a plan is about to make.
                && (record.reading.is_none() || other.reading.is_some())
                && (text == name
                    || is_arn_of(other) != Some(false)
                    || kind == ROLE && same_account(text, other))
        });
        let nearest = nearest.max_by_key(|other| {
            let is_beside = other.source_number == record.source_number;
            let stays = other.change() != Change::Delete;
            (
                stays,
                !other.is_lookup() && other.reading.is_none(),
                is_beside,
                other.reading.is_some() && region(**other) == region(record),
                other.provider() == record.provider(),
            )
        });
        match nearest.or(self.by_id.get(text)) {
            Some(other) if other.change() == Change::Delete => self.own(*other, Side::Before).ok(),
            Some(other) => self.own(*other, Side::After).ok(),
            None => (!text.contains("${")).then(|| text.into()),
        }
    }
}

/// Whether an ARN is in the account of an existing resource. It may differ from the resource's by its path.
fn same_account(arn: &str, other: &Record<'_>) -> bool {
    other.after("arn").as_str().is_some_and(|own| own.split(':').nth(4) == arn.split(':').nth(4))
}

/// A key for a resource that has no id yet.
pub(super) fn made_up(record: Record<'_>) -> Id {
    [&record.address().replace('/', "%2F"), "@", &record.source_number.to_string()].concat().into()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
