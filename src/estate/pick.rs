//! `--cluster`: narrows the models to one cluster.

use std::sync::Arc;

use anyhow::bail;
use willjoin_model::{Cluster, Model};

/// How many clusters an error lists.
const MOST_LISTED: usize = 20;

/// The id of the one cluster that has this name or id.
pub(super) fn find(models: &[Model], wanted: &str) -> anyhow::Result<Arc<str>> {
    let all = || models.iter().flat_map(|model| &model.clusters);
    let mut found: Vec<_> = all().filter(|cluster| cluster.origin.id.eq_ignore_ascii_case(wanted)).collect();
    if found.is_empty() {
        // A cluster that a plan holds goes by its address, so its cloud id is matched by the name in it.
        let name = wanted.rsplit('/').next().unwrap_or(wanted);
        let may_have_id =
            |cluster: &Cluster| name == wanted || !cluster.origin.id.ends_with(&format!("/{}", cluster.name));
        found =
            all().filter(|cluster| cluster.name.eq_ignore_ascii_case(name) && may_have_id(cluster)).collect();
    }
    let list = |names: Vec<&str>| match names.split_at_checked(MOST_LISTED) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    };
    match found.as_slice() {
        [only] => Ok(only.origin.id.clone()),
        [] if all().next().is_none() => bail!("no cluster is called {wanted}: none was found at all"),
        [] => bail!("no cluster is called {wanted}; there are {}", list(all().map(|c| &*c.name).collect())),
        _ => bail!(
            "several clusters are called {wanted}; give one of {}",
            list(found.iter().map(|cluster| &*cluster.origin.id).collect())
        ),
    }
}

/// Drops the other clusters, and the findings that concern only them.
pub(super) fn keep(models: &mut [Model], id: &Arc<str>) {
    for model in models {
        model.clusters.retain(|cluster| cluster.origin.id == *id);
        model.findings.retain(|finding| finding.clusters.is_empty() || finding.clusters.contains(id));
        model.findings.iter_mut().for_each(|finding| finding.clusters.retain(|cluster| cluster == id));
    }
}
