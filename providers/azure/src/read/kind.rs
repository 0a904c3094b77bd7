//! What is known of a resource before its reader runs.

use willjoin_records::{Node, Record, Side};

use crate::schemas::{PATCH, is_arm};

pub(super) struct Kind {
    /// Without `azurerm_`.
    pub(super) azurerm: &'static str,
    /// The namespace and each level's type, in lower case.
    pub(super) arm: &'static str,
    pub(super) parent: Parent,
}

/// How an azurerm resource says what it belongs to.
#[derive(Clone, Copy)]
pub(super) enum Parent {
    ResourceGroup,
    /// By an id in the first attribute, or else by a name in the second.
    Named(&'static str, &'static str),
    /// It is no object of its own, but a setting of the object whose id is in this attribute.
    Setting(&'static str),
    /// It belongs to nothing that matters here.
    Nothing,
}

/// A resource's settings. Those of azapi are its body, over the few that stand beside it.
pub(super) fn settings(record: Record<'_>, side: Side) -> Node<'_> {
    let node = record.node(side);
    match (is_arm(record), record.is_lookup()) {
        (false, _) => node,
        (true, false) if record.kind() == PATCH => node.at("body").decoded(),
        (true, false) => node.at("body").decoded().over(node),
        // It returns only the values that its author asked for, so absence proves nothing.
        (true, true) => record.unread().node(side),
    }
}
