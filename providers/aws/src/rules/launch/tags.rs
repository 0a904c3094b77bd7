//! Tags in instance metadata, whose keys must be fit for a URL's path.

use crate::eks::{Eks, Pool, PoolKind};
use crate::observed::CLUSTER_TAG;
use crate::registry::LAUNCH_REFUSED;
use crate::rules::{Findings, error};

fn is_refused(key: &str) -> bool {
    key.contains(['/', ' ']) || matches!(key, "." | ".." | "_index")
}

pub(in crate::rules) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let Ok(Some(template)) = &pool.template else { return Ok(Vec::new()) };
    let own = template.data.metadata.as_ref().ok().and_then(|options| options.serves_tags);
    let (serves_tags, key) = match pool.kind {
        PoolKind::Managed(_) => (own, Some(format!("{CLUSTER_TAG}{}, which EKS adds", eks.cluster.name))),
        PoolKind::SelfManaged(machines) => {
            let key = machines.tags.iter().chain(&template.data.tags).find(|key| is_refused(key));
            (eks.metadata_of(pool).ok().and_then(|(options, _)| options.serves_tags), key.cloned())
        }
        _ => return Ok(Vec::new()),
    };
    let refusal = |key| {
        error(
            &LAUNCH_REFUSED,
            &template.data.metadata_at,
            format!("EC2 will not launch the nodes of {} with their tags in instance metadata", pool.name),
        )
        .label(format!("such tags cannot have the key {key}"))
        .cause(pool.origin)
        .symptom("is not a valid tag key")
        .fix("set instance_metadata_tags = \"disabled\"")
        .wants("metadata tags", "disabled")
    };
    Ok(key.filter(|_| serves_tags == Some(true)).map(refusal).into_iter().collect())
}
