//! Lays the plans over what a cloud reported.

mod gaps;
mod stale;

use willjoin_records::{Provenance, Reading};

use super::Ids;
use crate::inventory::Inventory;

pub(super) fn apply(inventory: &mut Inventory, ids: &Ids<'_>, readings: &[Reading]) {
    let readings: Vec<_> = readings.iter().filter(|reading| reading.scope.cloud == crate::NAME).collect();
    inventory.is_read_live = readings.iter().any(|reading| reading.scope.source == Provenance::Live);
    if !readings.is_empty() {
        stale::drop_all(inventory, &readings);
        gaps::add(inventory, ids, &readings);
    }
}
