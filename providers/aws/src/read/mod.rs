//! Reads Terraform resources into the inventory. One reader serves versions 5 and 6 of the provider.

mod cluster_objects;
mod compute;
mod dns;
mod eks;
mod endpoints;
mod exclusive;
mod firewall;
mod iam;
mod ids;
mod implicit;
mod kinds;
mod loader;
mod network;
mod overlay;
mod relaunch;
mod routes;
mod security;
mod text;
mod transit;
mod user_data;
mod values;

use willjoin_records::{Reading, Record};

use self::ids::Ids;
pub(crate) use self::kinds::is_modelled;
use self::loader::Loader;
pub(crate) use self::text::region;
pub(crate) use self::user_data::decode as decode_user_data;
use crate::inventory::Inventory;

impl Inventory {
    /// Reads the AWS resources among the entries. Those of the readings come last among them.
    pub(crate) fn read(records: &[Record<'_>], readings: &[Reading]) -> Self {
        let mut inventory = Self::default();
        if !records.iter().any(|record| record.kind().starts_with("aws_")) {
            return inventory;
        }
        let ids = Ids::new(records);
        // A data source that is read during apply shows nothing yet.
        for &record in records.iter().filter(|record| !record.is_deferred()) {
            let Some(load) = kinds::loader(record) else { continue };
            for &side in record.sides() {
                let (node, rank) = (record.node(side), record.rank());
                load(&mut Loader { inventory: &mut inventory, ids: &ids, record, side, rank, node });
            }
        }
        overlay::apply(&mut inventory, &ids, readings);
        implicit::add(&mut inventory, &ids);
        inventory.unapplied = exclusive::gaps(&inventory, records, &ids);
        inventory
    }
}
