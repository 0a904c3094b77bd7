//! Transit gateways and their attachments.

use willjoin_records::{Known, Object};

use super::{Id, Inventory};

#[derive(Debug, PartialEq)]
pub(crate) struct TransitGateway {
    /// The table that new attachments are associated with, unless that is turned off.
    pub(crate) association_table: Known<Option<Id>>,
    /// The table that new attachments propagate to, unless that is turned off.
    pub(crate) propagation_table: Known<Option<Id>>,
    pub(crate) has_group_references: Known<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Attachment {
    pub(crate) gateway: Id,
    pub(crate) far_end: FarEnd,
    pub(crate) defaults: DefaultTables,
}

/// Whether an attachment uses each of its gateway's default route tables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DefaultTables {
    pub(crate) association: bool,
    pub(crate) propagation: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum FarEnd {
    Vpc(AttachedVpc),
    /// Another transit gateway. The attachment belongs to both.
    Peer(Id),
    /// A VPN, Connect or firewall attachment, whose routes are learnt.
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AttachedVpc {
    pub(crate) vpc: Id,
    pub(crate) subnets: Known<Vec<Id>>,
    pub(crate) has_appliance_mode: bool,
    pub(crate) has_ipv6: bool,
    pub(crate) has_group_references: bool,
}

impl Inventory {
    /// The same peering, as a table of `gateway` is associated with it. Within a region each side has its own id.
    pub(crate) fn peering_in(
        &self,
        gateway: &str,
        peering: &Object<Known<Attachment>>,
    ) -> Option<&Object<Known<Attachment>>> {
        let own = peering.data.as_ref().ok()?;
        let is_of_gateway = |table: &Id| {
            self.transit_tables.get(table).is_some_and(|table| table.data.as_deref() == Ok(gateway))
        };
        self.attachments.iter().find(|other| {
            other
                .data
                .as_ref()
                .is_ok_and(|other| (&other.gateway, &other.far_end) == (&own.gateway, &own.far_end))
                && self.transit_associations.below(&other.id).flat_map(|link| &link.data).any(is_of_gateway)
        })
    }

    /// The attachments that are known to be of a VPC.
    pub(crate) fn vpc_attachments(
        &self,
    ) -> impl Iterator<Item = (&Object<Known<Attachment>>, &Attachment, &AttachedVpc)> {
        self.attachments.iter().filter_map(|object| match &object.data {
            Ok(attachment @ Attachment { far_end: FarEnd::Vpc(end), .. }) => Some((object, attachment, end)),
            _ => None,
        })
    }
}
