//! Hands Terraform's resources to each cloud's provider.

use willjoin_inventory::Entry;
use willjoin_kubernetes::Version;
use willjoin_model::Model;

/// One model for each cloud.
pub(crate) fn lower(entries: &[Entry<'_>], upgrade_to: Option<Version>) -> Vec<Model> {
    vec![willjoin_azure::lower(&willjoin_azure::Inventory::from_terraform(entries), upgrade_to)]
}

/// Whether two clusters have one address, as the units of a Terragrunt tree often do.
pub(super) fn share_an_id(models: &[Model]) -> bool {
    let mut ids = std::collections::HashSet::new();
    models.iter().flat_map(|model| &model.clusters).any(|cluster| !ids.insert(&cluster.origin.id))
}
