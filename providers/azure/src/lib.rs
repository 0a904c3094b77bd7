//! Azure networks and AKS.
//!
//! Readers fill an [`Inventory`] in Azure's own words. [`lower`] turns it into the neutral model, and
//! holds all of Azure's quirks. `docs/azure.md` says what is modelled and what is not.

mod aks;
mod cloud;
mod id;
mod inventory;
mod links;
mod lower;
pub mod observed;
mod read;
mod registry;
mod rules;
mod stand_in;

pub use inventory::Inventory;
pub use read::is_modelled;
pub use registry::RULES;
pub use stand_in::stand_ins;
use willjoin_kubernetes::Version;
use willjoin_model::{CLUSTERS_FOR_A_THREAD, Model, side_by_side};

/// The model of an inventory. With `upgrade_to`, every cluster is checked as if it moved to that version.
pub fn lower(inventory: &Inventory, upgrade_to: Option<Version>) -> Model {
    let clusters = aks::Aks::all(inventory, upgrade_to);
    let links = links::Links::new(inventory);
    let (mut model, findings) = side_by_side(
        clusters.len() >= CLUSTERS_FOR_A_THREAD,
        || lower::lower(inventory, &links, &clusters),
        || rules::check(inventory, &links, &clusters),
    );
    model.findings.extend(findings);
    let changes = rules::Changes::new(inventory, &links);
    model.findings.extend(changes.findings());
    model.changes_shared = changes.is_any_shared;
    model
}
