//! A cluster passes only once some of its nodes have been walked.

use willjoin_model::{Cluster, Finding, Model, Severity};

willjoin_model::rules! {
    pub(crate) const;

    NODES_UNSEEN: "cluster-nodes-unseen",
    "The inputs hold a cluster and none of its nodes",
    "Another state, eksctl or a controller may add them, and nothing has been checked for those. Only a cloud's own \
    lists show that a cluster has no nodes.",
    "add the plan or state that holds its nodes, or --live";
}

/// An unknown for each cluster without a pool, unless another finding already says why it has none.
pub(super) fn findings(model: &Model) -> impl Iterator<Item = Finding> {
    let is_explained = |cluster: &Cluster| {
        model
            .findings
            .iter()
            .any(|finding| finding.hides_nodes && finding.clusters.contains(&cluster.origin.id))
    };
    let unwalked = model.clusters.iter().filter(|cluster| cluster.pools.is_empty() && !cluster.needs_no_pool);
    unwalked.filter(move |cluster| !is_explained(cluster)).map(|cluster| {
        let message = format!("cannot tell whether nodes of {} can join", cluster.name);
        let finding = Finding::new(&NODES_UNSEEN, Severity::Unknown, message).cause(&cluster.origin);
        finding.label("no node pool of it is in the inputs").in_cluster(&cluster.origin).hiding_nodes()
    })
}
