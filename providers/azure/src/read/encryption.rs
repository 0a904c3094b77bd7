//! Reads disk encryption sets, and the vaults that hold their keys.

use willjoin_records::{Known, Node, Side, Value};

use super::access::principal;
use super::ids::Ids;
use super::loader::{Loader, Read};
use super::values;
use crate::id::{self, Id};
use crate::inventory::{EncryptionSet, Principal, Vault};

impl Read for EncryptionSet {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let identity = node.at("identity");
        let own = || match identity.at("principal_id").known_text() {
            Some(guid) => Some(Principal::Guid(guid.to_ascii_lowercase())),
            None => ids.of_record(node.record()?).ok().map(Principal::Of),
        };
        Self {
            region: values::region(node, ids),
            vault_name: vault_name(&node.at("key_vault_key_id|active_key.key_url"), ids),
            principal: identity
                .at("type")
                .word_or("")
                .is_ok_and(|kind| kind == "systemassigned")
                .then(own)
                .flatten(),
        }
    }
}

fn vault_name<'a>(key: &Node<'a>, ids: &Ids<'a>) -> Option<String> {
    let Ok(Value::Symbol(symbol) | Value::Derived(symbol)) = key.value() else {
        return Some(key.known_text()?.strip_prefix("https://")?.split('.').next()?.to_ascii_lowercase());
    };
    let key = key.record()?.sibling(&symbol.resource)?.node(Side::After);
    Some(id::name(&ids.reference(&key.at("key_vault_id|parent_id"), "vaults").ok()??).to_owned())
}

impl Read for Vault {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let protection = node.at("purge_protection_enabled|enable_purge_protection");
        Self {
            region: values::region(node, ids),
            has_purge_protection: protection.flag_or(false),
            purge_protection_at: protection.written(),
        }
    }
}

impl Read for Known<Principal> {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        principal(&node.at("object_id"), ids)
    }
}

pub(super) fn vault<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.vaults, &id, node);
    loader.children(&id, &node, "access_policy|access_policies", "accesspolicies", into!(vault_policies));
}
