//! A team's own needs, such as its registry, added to every pool.

use std::collections::HashMap;
use std::sync::Arc;

use wildmatch::WildMatch;
use willjoin_model::{Impact, Model, Need, NeedKind, Origin, Protocol};

use super::query;

#[derive(Clone, Debug)]
pub struct ExtraNeed {
    pub origin: Origin,
    pub host: String,
    pub port: u16,
    pub protocol: Protocol,
    pub purpose: String,
    pub impact: Impact,
    pub cluster: Option<WildMatch>,
}

/// `extras` gives the needs that govern a cluster.
pub fn add_needs<'e>(models: &mut [Model], extras: impl Fn(&Origin) -> Vec<&'e ExtraNeed>) {
    // Only a cloud's model has a network beyond the node.
    models.iter_mut().filter(|model| model.cloud.is_some()).for_each(|model| add_to(model, &extras));
}

fn add_to<'e>(model: &mut Model, extras: impl Fn(&Origin) -> Vec<&'e ExtraNeed>) {
    let mut clusters = std::mem::take(&mut model.clusters);
    for cluster in &mut clusters {
        let is_for_it = |extra: &&ExtraNeed| {
            extra
                .cluster
                .as_ref()
                .is_none_or(|pattern| pattern.matches(&cluster.name) || pattern.matches(&cluster.origin.id))
        };
        let extras: Vec<_> = extras(&cluster.origin).into_iter().filter(is_for_it).collect();
        // Pools that share a list go on sharing one. The old list is kept so that its address stays its own.
        let mut extended: HashMap<*const [Need], [Arc<[Need]>; 2]> = HashMap::new();
        for pool in cluster.pools.iter_mut().filter(|_| !extras.is_empty()) {
            let [_, needs] = extended
                .entry(Arc::as_ptr(&pool.needs))
                .or_insert_with(|| [pool.needs.clone(), extend(model, &pool.needs, &extras)]);
            pool.needs = needs.clone();
        }
    }
    model.clusters = clusters;
}

fn extend(model: &Model, needs: &[Need], extras: &[&ExtraNeed]) -> Arc<[Need]> {
    let mut all = needs.to_vec();
    for source in query::node_sources(needs) {
        all.extend(extras.iter().map(|extra| {
            let to = query::target(model, &source, needs.iter(), &extra.host);
            let need = Need::fatal(NeedKind::Egress, &*extra.purpose, &source, to, extra.port);
            Need { protocol: extra.protocol, impact: extra.impact, ..need }
        }));
    }
    all.into()
}
