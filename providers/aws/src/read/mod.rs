//! Reads Terraform resources into the inventory. One reader serves versions 5 and 6 of the provider.

mod class_faults;
mod cluster_objects;
mod cni;
mod compute;
mod dns;
mod eks;
mod endpoints;
mod exclusive;
mod firewall;
mod iam;
mod ids;
mod implicit;
mod keys;
mod kinds;
mod loader;
mod lookups;
mod network;
mod node_classes;
mod overlay;
mod relaunch;
mod routes;
mod security;
mod tags;
mod text;
mod transit;
mod user_data;
mod values;

use willjoin_kubernetes::manifests::{self, Kind, Manifest};
use willjoin_records::{Reading, Record, Side};

pub(crate) use self::compute::GroupTemplate;
pub(crate) use self::eks::ByEksctl;
use self::ids::Ids;
pub(crate) use self::kinds::is_modelled;
use self::loader::Loader;
pub(crate) use self::node_classes::family_named;
pub(crate) use self::text::region;
pub(crate) use self::user_data::decode as decode_user_data;
use crate::inventory::Inventory;

impl Inventory {
    /// Reads the AWS resources among the entries. Those of the readings come last among them.
    pub(crate) fn read(records: &[Record<'_>], readings: &[Reading]) -> Self {
        let mut inventory = Self::default();
        let manifests: Vec<_> =
            records.iter().flat_map(|record| manifests::of(*record, Side::After)).collect();
        if !records.iter().any(|record| record.kind().starts_with("aws_"))
            && !manifests.iter().any(is_for_eks)
        {
            return inventory;
        }
        let has_classes =
            manifests.iter().any(|own| matches!(own.kind, Kind::Ec2NodeClass | Kind::AutoModeNodeClass));
        inventory.mentions_karpenter = records.iter().any(|record| mentions_karpenter(*record));
        inventory.planned_at = Record::planned_at(records).map(str::to_owned);
        let ids = Ids::new(records);
        // A data source that is read during apply shows nothing yet.
        for &record in records.iter().filter(|record| !record.is_deferred()) {
            let Some(load) = kinds::loader(record) else { continue };
            for &side in record.sides() {
                let (node, rank) = (record.node(side), record.rank());
                let loader = &mut Loader {
                    inventory: &mut inventory,
                    ids: &ids,
                    record,
                    side,
                    rank,
                    node,
                    name: None,
                };
                load(loader);
                if has_classes {
                    tags::load(loader);
                }
            }
        }
        overlay::apply(&mut inventory, &ids, readings);
        implicit::add(&mut inventory, &ids);
        inventory.unapplied = exclusive::gaps(&inventory, records, &ids);
        inventory
    }
}

pub(crate) fn is_for_eks(manifest: &Manifest<'_>) -> bool {
    let kind = if manifest.kind == Kind::NodePool { manifest.class_kind() } else { Ok(Some(manifest.kind)) };
    !matches!(kind, Ok(None | Some(Kind::AksNodeClass | Kind::Karpenter)))
}

fn mentions_karpenter(record: Record<'_>) -> bool {
    let is_tagged =
        || record.kind() == "aws_subnet" && record.after("tags").get("karpenter.sh/discovery").is_some();
    record.is_kept() && record.reading.is_none() && (record.address().contains("karpenter") || is_tagged())
}
