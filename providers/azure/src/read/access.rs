//! Reads identities, their roles, and the registries that clusters pull from.

use willjoin_records::{Known, Node, Value};

use super::ids::Ids;
use super::loader::Read;
use crate::id;
use crate::inventory::{CacheRule, Identity, Principal, Registry, RoleAssignment};

impl Read for Identity {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self { principal: node.at("principal_id|output.principal_id").text().ok().flatten() }
    }
}

/// Whom a role or an access policy is for.
pub(super) fn principal<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<Principal> {
    match node.value()? {
        Value::Symbol(symbol) | Value::Derived(symbol)
            if !["kubelet_identity", "properties.identityProfile"]
                .iter()
                .any(|start| symbol.attribute.starts_with(start)) =>
        {
            ids.owner(node, symbol).map(Principal::Of)
        }
        Value::Symbol(symbol) | Value::Derived(symbol) => Ok(Principal::Guid(symbol.to_string())),
        _ => node.word_or("").map(Principal::Guid),
    }
}

impl Read for RoleAssignment {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        Self {
            scope: ids.required(&node.at("scope|parent_id"), ""),
            principal: principal(&node.at("principal_id"), ids),
            role: node
                .at("role_definition_name|role_definition_id")
                .word_or("")
                .map(|role| id::name(&role).to_owned()),
        }
    }
}

impl Read for Registry {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self { is_premium: node.at("sku.name|sku").word_or("").map(|sku| sku == "premium") }
    }
}

impl Read for CacheRule {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self {
            source: node.at("source_repo|source_repository").word_or(""),
            target: node.at("target_repo|target_repository").word_or(""),
        }
    }
}
