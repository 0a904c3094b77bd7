//! What a pool draws on the vCPU quotas of its region and of its family.

use serde_json::Value as Json;
use willjoin_model::shared_rules::QUOTA_EXHAUSTED;
use willjoin_model::{Draw, Growth, Quota};
use willjoin_records::{Change, Object};

use super::Outlook;
use crate::id;
use crate::inventory::Pool;
use crate::observed::arm::{at, text};
use crate::observed::launch::{USAGES, capability};

impl<'a> Outlook<'a> {
    /// A machine's vCPUs, and the usages that they count toward.
    fn charge(&mut self, pool: &Pool) -> Option<(u64, Vec<&'a str>)> {
        let sku = self.sku(&pool.vm_size)??;
        let names = if pool.is_spot { vec!["lowPriorityCores"] } else { vec![text(sku, "family"), "cores"] };
        Some((capability(sku, "vCPUs")?.parse().ok()?, names))
    }

    pub(super) fn quotas(&mut self, pool: &Object<Pool>) -> Vec<Quota> {
        let usages = self.answer(&USAGES, self.region()).unwrap_or_default();
        let (Some((scope, region)), Some((per_node, names))) = (self.scope, self.charge(&pool.data)) else {
            return Vec::new();
        };
        let name = format!("pool {} of {}", pool.name, self.aks.name());
        let draw = Draw {
            cluster: self.aks.cluster.origin.clone(),
            pool: pool.origin.clone(),
            name,
            per_node,
            growth: self.growth(pool),
        };
        let quota = |name: &str| {
            let usage = usages.iter().find(|own| text(own, "name.value").eq_ignore_ascii_case(name))?;
            let free = number(at(usage, "limit"))?.saturating_sub(number(at(usage, "currentValue"))?);
            Some(Quota {
                rule: &QUOTA_EXHAUSTED,
                name: format!("the quota {name} of {} in {region}", scope.name),
                unit: "vCPUs",
                free: free.saturating_add(self.released(name)),
                symptom: "ErrCode_InsufficientVCPUQuota",
                draws: vec![draw.clone()],
            })
        };
        names.into_iter().filter_map(quota).collect()
    }

    fn growth(&self, pool: &Object<Pool>) -> Growth {
        let count = pool.data.count.clone().unwrap_or(0);
        let before = self.inventory.pools.before(&pool.id).map(|own| &own.data);
        let running = match pool.change {
            Change::None => count,
            // For a new size, azurerm first makes a whole second pool.
            Change::Update => before
                .filter(|own| own.vm_size == pool.data.vm_size)
                .and_then(|own| own.count.clone().ok())
                .unwrap_or(0),
            _ => 0,
        };
        Growth {
            added: count.saturating_sub(running).into(),
            surge: self.aks.surge(pool, count.into()),
            needs_surge: self.aks.upgrade_of(pool).is_some(),
            to_maximum: pool.data.max_count.clone().ok().flatten().unwrap_or(0).saturating_sub(count).into(),
        }
    }

    /// The vCPUs of the pools in the region that the plan deletes or replaces.
    fn released(&mut self, usage: &str) -> u64 {
        let (inventory, region) = (self.inventory, self.region());
        let is_here = |pool: &&Object<Pool>| {
            let cluster = inventory
                .clusters
                .before(id::parent(&pool.id))
                .or_else(|| inventory.clusters.get(id::parent(&pool.id)));
            cluster.is_some_and(|own| own.data.region.as_deref().ok() == region)
        };
        let replaced = inventory
            .pools
            .iter()
            .filter(|pool| pool.is_new())
            .filter_map(|pool| inventory.pools.before(&pool.id));
        let vcpus = |pool: &Object<Pool>| {
            let (each, _) = self.charge(&pool.data).filter(|(_, names)| names.contains(&usage))?;
            Some(each.saturating_mul(pool.data.count.clone().ok()?.into()))
        };
        inventory
            .pools
            .deleted()
            .chain(replaced)
            .filter(is_here)
            .filter_map(vcpus)
            .fold(0, u64::saturating_add)
    }
}

/// Some API versions put numbers in quotes.
fn number(value: &Json) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}
