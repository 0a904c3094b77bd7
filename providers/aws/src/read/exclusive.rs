//! The resources that take away every rule or policy which they do not list.

use willjoin_records::{Change, Known, Record, Side, Unread};

use super::ids::{Ids, ROLE};
use crate::inventory::{Direction, Grant, Inventory};

/// A gap for each that the plan sends, if it lists fewer than the inputs hold. Which ones go is not modelled.
pub(super) fn gaps<'a>(inventory: &Inventory, records: &[Record<'a>], ids: &Ids<'a>) -> Vec<Unread> {
    let is_sent = |record: &&Record<'_>| {
        !matches!(record.change(), Change::None | Change::Delete) && record.kind().ends_with("_exclusive")
    };
    let takes_away = |record: &&Record<'a>| lists_fewer(inventory, **record, ids) == Ok(true);
    let gap = |record: &Record<'_>| {
        Unread::part(
            &record.origin(),
            "it takes away what it does not list, and the inputs hold more than it lists",
        )
    };
    records.iter().filter(is_sent).filter(takes_away).map(gap).collect()
}

fn lists_fewer<'a>(inventory: &Inventory, record: Record<'a>, ids: &Ids<'a>) -> Known<bool> {
    let node = record.node(Side::After);
    let listed = |path| node.at(path).items().map(|items| items.len());
    let policies = |is_inline: bool| -> Known<usize> {
        let role = ids.required(&node.at("role_name"), ROLE)?;
        Ok(inventory
            .grants
            .below(&role)
            .filter(|grant| matches!(grant.data, Ok(Grant::Inline(_))) == is_inline)
            .count())
    };
    let rules = |direction: Direction| -> Known<usize> {
        let group = ids.required(&node.at("security_group_id"), "")?;
        Ok(inventory.group_rules.below(&direction.of(&group)).count())
    };
    Ok(match record.kind() {
        "aws_iam_role_policy_attachments_exclusive" => listed("policy_arns")? < policies(false)?,
        "aws_iam_role_policies_exclusive" => listed("policy_names")? < policies(true)?,
        "aws_vpc_security_group_rules_exclusive" => {
            listed("ingress_rule_ids")? < rules(Direction::In)?
                || listed("egress_rule_ids")? < rules(Direction::Out)?
        }
        _ => false,
    })
}
