//! A cluster passes only once some of its nodes have been walked.

use std::collections::HashSet;

use willjoin_model::{Finding, Model, Severity};

use crate::rules::NODES_UNSEEN;

/// An unknown for each cluster without a pool, unless another finding already says why it has none.
pub(super) fn findings(models: &[Model]) -> impl Iterator<Item = Finding> {
    let hiding = models.iter().flat_map(|model| &model.findings).filter(|finding| finding.hides_nodes);
    let explained: HashSet<_> = hiding
        .flat_map(|finding| finding.clusters.iter().chain(finding.causes.first().map(|cause| &cause.id)))
        .collect();
    let unwalked = models
        .iter()
        .flat_map(|model| &model.clusters)
        .filter(|cluster| cluster.pools.is_empty() && !cluster.needs_no_pool);
    unwalked.filter(move |cluster| !explained.contains(&cluster.origin.id)).map(|cluster| {
        let message = format!("cannot tell whether nodes of {} can join", cluster.name);
        let finding = Finding::new(&NODES_UNSEEN, Severity::Unknown, message).cause(&cluster.origin);
        finding.label("no node pool of it is in the inputs").in_cluster(&cluster.origin).hiding_nodes()
    })
}
