//! Which subnets and security groups the terms of a node class select.

use wildmatch::WildMatch;
use willjoin_records::{Known, Object, Unread};

use super::Eks;
use crate::inventory::{Borrowed, Find, Id, Inventory, Selector, Tags, Term, whole};

/// What EKS puts after the cluster's name in that of the cluster's group.
const GROUP_NUMBER: &str = "000000000";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Selected {
    Subnets,
    Groups,
}

/// Whether an EC2 filter matches. Text with a symbol in it is sure to match only itself.
fn matches(pattern: &str, value: &Known<String>, selector: &Selector) -> Known<bool> {
    if pattern == "*" {
        return Ok(true);
    }
    let value = value.known()?;
    let is_match = pattern == value || WildMatch::new(pattern).matches(value);
    match pattern.contains("${") || value.contains("${") {
        true if !is_match => Err(Unread::value(&selector.at, "whether it matches is known only after apply")),
        _ => Ok(is_match),
    }
}

/// `wanted` if any answer is that, whatever is not known of the others.
fn settled_by(wanted: bool, answers: impl Iterator<Item = Known<bool>>) -> Known<bool> {
    let mut rest = Ok(!wanted);
    for answer in answers {
        if answer == Ok(wanted) {
            return answer;
        }
        rest = rest.and(answer);
    }
    rest
}

pub(super) fn selects(inventory: &Inventory, selector: &Selector, id: &str, own: &Tags) -> Known<bool> {
    let has_tag = |(key, pattern): &(String, String)| {
        let added = inventory
            .added_tags
            .all_below(id)?
            .into_iter()
            .map(|tag| tag.data.known())
            .collect::<Known<Vec<_>>>()?;
        match added.into_iter().chain(&own.tags).find(|(own, _)| own == key) {
            Some((_, value)) => matches(pattern, value, selector),
            None => own.rest.clone().map(|()| false),
        }
    };
    let answers = selector.terms.known()?.iter().map(|term| match term {
        Term::Id(wanted) => Ok(**wanted == *id),
        Term::Name(pattern) => matches(pattern, &own.name, selector),
        Term::Tags(tags) => settled_by(false, tags.iter().map(has_tag)),
    });
    settled_by(true, answers)
}

impl<'i> Eks<'i> {
    /// What the selector finds in the cluster's VPC, or names by its id.
    pub(super) fn select(&self, selector: &Selector, what: Selected) -> Known<Vec<Id>> {
        let (inventory, terms) = (self.inventory, selector.terms.known()?);
        let mut found: Vec<Id> = terms
            .iter()
            .filter_map(|term| if let Term::Id(id) = term { Some(id.clone()) } else { None })
            .collect();
        if found.len() == terms.len() {
            return Ok(found);
        }
        let vpc = self.vpc()?;
        inventory.tags.complete()?;
        let is_here = |own: &&Object<Tags>| own.data.vpc.as_ref().is_none_or(|id| *id == vpc.id);
        let candidates = self.tagged(what).filter(is_here).map(|own| (&own.id, &own.data));
        let own_group = self.own_group_tags().filter(|_| what == Selected::Groups).transpose()?;
        for (id, tags) in candidates.chain(own_group.iter().map(|(id, tags)| (id, tags))) {
            if !found.contains(id) && selects(inventory, selector, id, tags)? {
                found.push(id.clone());
            }
        }
        let unread = match what {
            Selected::Subnets => inventory.subnets.gap("subnet-"),
            Selected::Groups => inventory.security_groups.gap("sg-"),
        };
        unread.map_or(Ok(()), Err)?;
        // Groups for nodes are made along with the cluster, which may be in another state than its VPC.
        if found.is_empty()
            && (whole(vpc).is_err()
                || what == Selected::Groups && !vpc.is_observed && whole(self.cluster).is_err())
        {
            return Err(Unread::part(&selector.at, "what it selects is not in the inputs"));
        }
        Ok(found)
    }

    /// A subnet of another VPC that the selector finds too, since it searches the whole region.
    pub(super) fn selected_elsewhere(&self, selector: &Selector) -> Option<&'i Object<Tags>> {
        let (inventory, own) = (self.inventory, self.vpc().ok()?);
        let is_near = |tags: &Tags| {
            let vpc = tags.vpc.as_ref().and_then(|id| inventory.vpcs.get(id));
            vpc.is_some_and(|vpc| {
                vpc.id != own.id
                    && (&vpc.data.region, &vpc.data.account) == (&own.data.region, &own.data.account)
            })
        };
        self.tagged(Selected::Subnets).find(|other| {
            is_near(&other.data) && selects(inventory, selector, &other.id, &other.data) == Ok(true)
        })
    }

    fn tagged(&self, what: Selected) -> impl Iterator<Item = &'i Object<Tags>> + use<'i> {
        let inventory = self.inventory;
        inventory
            .tags
            .iter()
            .filter(move |own| inventory.subnets.get(&own.id).is_some() == (what == Selected::Subnets))
    }

    /// The group that EKS makes, unless a cloud has shown it.
    fn own_group_tags(&self) -> Option<Known<(Id, Tags)>> {
        let id = match &self.settings().own_group {
            Ok(id) if self.inventory.tags.get(id).is_some() => return None,
            Ok(id) => id.clone(),
            Err(unread) => return Some(Err(unread.clone())),
        };
        let name = self
            .settings()
            .name
            .clone()
            .ok_or_else(|| Unread::value(&self.cluster.origin, "its name is known only after apply"));
        let group = name.clone().map(|name| format!("eks-cluster-sg-{name}-{GROUP_NUMBER}"));
        let owned = name.iter().map(|name| (format!("kubernetes.io/cluster/{name}"), Ok("owned".to_owned())));
        let tags = owned
            .chain([("Name".to_owned(), group.clone()), ("aws:eks:cluster-name".to_owned(), name.clone())]);
        Some(Ok((id, Tags { tags: tags.collect(), rest: name.clone().map(drop), name: group, vpc: None })))
    }
}
