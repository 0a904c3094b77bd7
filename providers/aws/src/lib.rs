//! AWS networks and EKS.
//!
//! Readers fill an [`Inventory`] in AWS's own words. [`lower`] turns it into the neutral model, and
//! holds all of AWS's quirks. `docs/aws.md` says what is modelled and what is not.

mod eks;
mod inventory;
mod lower;
pub mod observed;
mod policy;
mod read;
mod registry;
mod rules;
mod service;
mod stand_in;
mod suricata;

pub use inventory::Inventory;
pub use read::is_modelled;
pub use registry::RULES;
pub use stand_in::stand_ins;
use willjoin_kubernetes::Version;
use willjoin_model::{CLUSTERS_FOR_A_THREAD, Model, side_by_side};

/// The model of an inventory. With `upgrade_to`, every cluster is checked as if it moved to that version.
pub fn lower(inventory: &Inventory, upgrade_to: Option<Version>) -> Model {
    let (clusters, strays) = eks::Eks::all(inventory, upgrade_to);
    let (mut model, (findings, changes_shared)) = side_by_side(
        clusters.len() >= CLUSTERS_FOR_A_THREAD,
        || lower::lower(inventory, &clusters),
        || (rules::check(inventory, &clusters), rules::changes_shared(inventory)),
    );
    model.findings.extend(findings);
    model.findings.extend(
        strays.iter().map(|gap| gap.finding("cannot tell whether these nodes can join").hiding_nodes()),
    );
    model.not_checked.extend(rules::not_checked(&clusters));
    Model { changes_shared, ..model }
}
