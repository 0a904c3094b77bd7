//! What is known of a resource before its reader runs.

use willjoin_records::{Node, Record, Side, Value};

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
        (true, false) => {
            let body = node.at("body").decoded();
            let body = secret_body(record, &node, side).map_or(body.clone(), |secret| secret.over(body));
            if record.kind() == PATCH { body } else { body.over(node) }
        }
        (true, true) if exports_all(&node) => node.at("output").decoded().over(node),
        // It returns only the values that its author asked for, so absence proves nothing.
        (true, true) => record.unread().node(side),
    }
}

/// It is write-only, so only the sources show it.
fn secret_body<'a>(record: Record<'a>, node: &Node<'a>, side: Side) -> Option<Node<'a>> {
    let is_there = side == Side::After
        && record.reading.is_none()
        && record.has("sensitive_body")
        && record.source.is_plan();
    let written = is_there.then(|| record.configured("sensitive_body")).filter(|own| *own != Value::Null)?;
    Some(node.at("sensitive_body").holding(written))
}

fn exports_all(lookup: &Node<'_>) -> bool {
    let paths = lookup.at("response_export_values").each(|path| path.word_or(""));
    paths.is_ok_and(|paths| paths.iter().any(|path| matches!(&**path, "*" | "properties")))
}
