//! What lies in each VPC, found once, so that many VPCs do not cost the square of their number.

use std::collections::HashMap;

use willjoin_records::{Known, Object, Unread};

use crate::inventory::{AttachedVpc, Attachment, Endpoint, Inventory, Subnet};

/// Things by the key of their VPC, in the order that they were given.
pub(super) struct ByVpc<'i, T>(HashMap<&'i str, Vec<T>>);

impl<'i, T: Copy> ByVpc<'i, T> {
    /// One whose VPC is not known counts as in each.
    pub(super) fn new(inventory: &'i Inventory, things: impl Iterator<Item = (Option<&'i str>, T)>) -> Self {
        let mut lists: HashMap<_, _> = inventory.vpcs.iter().map(|vpc| (&*vpc.id, Vec::new())).collect();
        for (vpc, thing) in things {
            match vpc {
                Some(vpc) => lists.entry(vpc).or_default().push(thing),
                None => lists.values_mut().for_each(|list| list.push(thing)),
            }
        }
        Self(lists)
    }

    pub(super) fn of(&self, vpc: &str) -> impl Iterator<Item = T> + use<T> {
        self.0.get(vpc).cloned().unwrap_or_default().into_iter()
    }
}

type VpcAttachment<'i> = (&'i Object<Known<Attachment>>, &'i Attachment, &'i AttachedVpc);

pub(super) struct Contents<'i> {
    pub(super) subnets: ByVpc<'i, &'i Object<Subnet>>,
    /// The subnets whose VPC is not known, which are in none of `subnets`.
    pub(super) unplaced_subnets: Vec<(&'i Object<Subnet>, &'i Unread)>,
    pub(super) attachments: ByVpc<'i, VpcAttachment<'i>>,
    pub(super) endpoints: ByVpc<'i, &'i Object<Endpoint>>,
}

impl<'i> Contents<'i> {
    pub(super) fn of(inventory: &'i Inventory) -> Self {
        let subnets = inventory.subnets.iter().map(|subnet| (subnet.data.vpc.as_deref().ok(), subnet));
        let unplaced = |subnet: &'i Object<Subnet>| Some((subnet, subnet.data.vpc.as_ref().err()?));
        let attachments = inventory.vpc_attachments().map(|found @ (.., end)| (Some(&*end.vpc), found));
        let endpoints =
            inventory.endpoints.iter().map(|endpoint| (endpoint.data.vpc.as_deref().ok(), endpoint));
        Self {
            subnets: ByVpc::new(inventory, subnets.filter(|(vpc, _)| vpc.is_some())),
            unplaced_subnets: inventory.subnets.iter().filter_map(unplaced).collect(),
            attachments: ByVpc::new(inventory, attachments),
            endpoints: ByVpc::new(inventory, endpoints),
        }
    }
}
