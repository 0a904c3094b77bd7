//! Disks, KMS keys, and the account's defaults for disk encryption.

use willjoin_records::{Node, Side};

use super::iam::document;
use super::ids::Ids;
use super::loader::Loader;
use super::network::regional;
use super::text::spelt;
use crate::inventory::{Disk, Key, KeyGrant, Link, key_name};
use crate::observed::KeyFacts;

/// The disks of a launch template, a launch configuration, an instance or an EC2NodeClass's `spec`.
pub(super) fn disks<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Vec<Disk> {
    let mapped = node.at("block_device_mappings").items().unwrap_or_default();
    let mapped = mapped.iter().filter(|own| !own.at("ebs").is_absent()).map(|own| {
        let is_root = own.at("root_volume").flag_or(false) == Ok(true) || own.at("device_name").is_absent();
        let device = own.at("device_name").known_text().unwrap_or_default();
        Disk { device: (!is_root).then_some(device), ..disk(&own.at("ebs"), "volume_size", ids) }
    });
    let root = node.at("root_block_device").items().unwrap_or_default();
    mapped.chain(root.iter().map(|own| disk(own, "volume_size", ids))).collect()
}

pub(super) fn disk<'a>(node: &Node<'a>, size: &str, ids: &Ids<'a>) -> Disk {
    let (size, key) = (node.at(size), node.at("kms_key_id"));
    Disk {
        device: None,
        gibibytes: size
            .known_text()
            .and_then(|text| text.trim_end_matches("Gi").parse().ok())
            .filter(|own| *own > 0),
        size_at: size.written(),
        is_encrypted: node.at("encrypted").flag_or(false) == Ok(true),
        key: ids.optional(&key, ""),
        key_at: key.written(),
    }
}

pub(super) fn key(loader: &mut Loader<'_, '_>) {
    let facts = loader.record.fact::<KeyFacts>();
    loader.object(
        |all| &mut all.keys,
        |node, _| Key {
            policy: Some(node.at("policy"))
                .filter(|own| !own.is_absent())
                .map(|own| document(&own))
                .transpose(),
            is_enabled: node.at("is_enabled").flag_or(true) != Ok(false),
            is_symmetric: node
                .at("customer_master_key_spec")
                .known_text()
                .is_none_or(|own| own == "SYMMETRIC_DEFAULT"),
            is_managed_by_aws: facts.is_some_and(|own| own.is_managed_by_aws),
            shows_grants: facts.is_none_or(|own| own.shows_grants),
        },
    );
}

/// It goes by its name, and while it is new also by its address.
pub(super) fn alias(loader: &mut Loader<'_, '_>) {
    let by_name = loader
        .node
        .at("name")
        .known_text()
        .filter(|_| loader.side == Side::After)
        .map(|name| Ok(name.into()));
    for id in by_name.into_iter().chain([loader.own()]) {
        loader.object_as(
            |all| &mut all.key_aliases,
            id,
            |node, ids| ids.required(&node.at("target_key_id"), ""),
        );
    }
}

fn key_of(loader: &Loader<'_, '_>) -> Link {
    loader.link("key_id").map(|reference| key_name(&reference).into())
}

pub(super) fn policy(loader: &mut Loader<'_, '_>) {
    loader.setting(|all| &mut all.key_policies, &key_of(loader), document(&loader.node.at("policy")));
}

pub(super) fn grant(loader: &mut Loader<'_, '_>) {
    let node = loader.node.clone();
    let grant = spelt(&node.at("grantee_principal"))
        .and_then(|grantee| Ok(KeyGrant { grantee, operations: node.at("operations").each(spelt)? }));
    loader.child(|all| &mut all.key_grants, &key_of(loader), node.at("grant_id").known_text(), &node, grant);
}

pub(super) fn encryption_by_default(loader: &mut Loader<'_, '_>) {
    loader.object_as(
        |all| &mut all.disk_encryption,
        regional(loader),
        |node, _| node.at("enabled").flag_or(true),
    );
}

pub(super) fn default_key(loader: &mut Loader<'_, '_>) {
    loader.object_as(
        |all| &mut all.default_disk_keys,
        regional(loader),
        |node, ids| ids.required(&node.at("key_arn"), ""),
    );
}
