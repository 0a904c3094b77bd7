//! What `data.aws_subnets` will find, when it waits for subnets that the same plan makes.

use wildmatch::WildMatch;
use willjoin_records::{Change, Known, Node, Record, Side, Value};

use super::ids::Ids;
use super::text::spelt;
use crate::inventory::Id;

/// A list of subnets, or the `ids` of such a look-up.
pub(super) fn subnets<'a>(list: &Node<'a>, ids: &Ids<'a>) -> Known<Vec<Id>> {
    let lookup = match (list.value()?, list.record()) {
        (Value::Symbol(symbol), Some(record)) if &*symbol.attribute == "ids" => {
            record.sibling(&symbol.resource)
        }
        _ => None,
    };
    let found = lookup.filter(|own| own.kind() == "aws_subnets").and_then(|own| found_by(own, ids));
    found.filter(|all| !all.is_empty()).map_or_else(|| ids.list(list), Ok)
}

fn found_by<'a>(lookup: Record<'a>, ids: &Ids<'a>) -> Option<Vec<Id>> {
    let node = lookup.node(Side::After);
    let mut filters = node.at("filter").each(|own| Ok((spelt(&own.at("name"))?, own.at("values")))).ok()?;
    filters.extend(
        node.at("tags").entries().ok()?.into_iter().map(|(key, value)| (format!("tag:{key}"), value)),
    );
    let mut take = |name: &str| {
        let (_, values) = filters.remove(filters.iter().position(|(own, _)| own == name)?);
        ids.list(&values).ok()
    };
    let (listed, vpcs) = (take("subnet-id"), take("vpc-id"));
    let of_plan =
        |kind| ids.beside(lookup, kind).filter_map(|own| Some((own, ids.own(own, Side::After).ok()?)));
    if let Some(mut listed) = listed {
        // A filter that cannot be judged leaves some of these, so each is checked.
        let is_left_out =
            |(own, _): &(Record<'a>, Id)| filters.iter().any(|filter| passes(*own, filter) == Some(false));
        of_plan("aws_subnet").filter(is_left_out).for_each(|(_, id)| listed.retain(|own| *own != id));
        return Some(listed);
    }
    // Only a new VPC is known to hold no other subnets.
    let is_new = |vpc: &Id| of_plan("aws_vpc").any(|(own, id)| id == *vpc && own.change() == Change::Create);
    let vpcs = vpcs.filter(|all| all.iter().all(is_new))?;
    let mut found = Vec::new();
    for (subnet, id) in of_plan("aws_subnet").filter(|(own, _)| own.is_kept()) {
        if vpcs.contains(&ids.required(&subnet.node(Side::After).at("vpc_id"), "").ok()?)
            && filters.iter().try_fold(true, |so_far, filter| Some(so_far && passes(subnet, filter)?))?
        {
            // One that is made later is not found.
            lookup.depends_on(subnet).filter(|waits| *waits)?;
            found.push(id);
        }
    }
    Some(found)
}

fn passes(subnet: Record<'_>, (name, values): &(String, Node<'_>)) -> Option<bool> {
    let node = subnet.node(Side::After);
    let own = match name.strip_prefix("tag:") {
        Some(key) => node.at("tags_all|tags").get(key),
        None => Some(node.at(&name.replace('-', "_"))).filter(|own| !own.is_absent())?,
    };
    let (own, patterns) =
        (own.text().ok()?, values.each(|value| value.required(|text| Some(WildMatch::new(text)))).ok()?);
    Some(own.is_some_and(|own| patterns.iter().any(|pattern| pattern.matches(&own))))
}
