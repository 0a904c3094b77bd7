//! What a pool draws on the account's vCPU quota, and on the free addresses of its subnets.

use willjoin_model::shared_rules::QUOTA_EXHAUSTED;
use willjoin_model::{Draw, Growth, Quota};
use willjoin_records::Change;

use super::Outlook;
use crate::eks::{Pool, PoolKind};
use crate::observed::{Fields, calls, launch};
use crate::registry::SUBNET_EXHAUSTED;

pub(super) const SUBJECT: &str = "vCPU quota";

pub(super) fn instance_types<'i>(pool: &Pool<'i>) -> Vec<&'i str> {
    let own = pool.instance_types();
    let has_default =
        own.is_empty() && pool.group().is_some() && !pool.is_generated() && pool.template.is_ok();
    if has_default { vec![launch::DEFAULT_INSTANCE_TYPE] } else { own }
}

impl Outlook<'_, '_> {
    fn draw(&self, pool: &Pool<'_>, per_node: u64) -> Draw {
        let inventory = self.eks.inventory;
        let (before, maximum) = match pool.kind {
            PoolKind::Managed(group) => {
                (inventory.node_groups.before(&pool.id).and_then(|own| own.data.count), group.max_count)
            }
            PoolKind::SelfManaged(group) => {
                (inventory.machines.before(&pool.id).and_then(|own| own.data.count), group.max_count)
            }
            _ => (None, None),
        };
        let count = pool.count();
        let running = match pool.change {
            Change::None => count,
            Change::Create => 0,
            // A replaced group may be deleted first.
            _ => before.unwrap_or(count),
        };
        // EKS adds up to two nodes for each zone while it updates a group.
        let zones = self.zones_of(pool).map_or(1, |zones| u32::try_from(zones.len()).unwrap_or(1));
        let surge =
            pool.group().map_or(1, |group| group.max_unavailable.unwrap_or(1).max(zones.saturating_mul(2)));
        let growth = Growth {
            added: count.saturating_sub(running).into(),
            surge: surge.min(count).into(),
            needs_surge: false,
            to_maximum: maximum.unwrap_or(count).saturating_sub(count).into(),
        };
        let name = format!("{} of {}", pool.name, self.eks.cluster.name);
        Draw { cluster: self.eks.cluster.origin.clone(), pool: pool.origin.clone(), name, per_node, growth }
    }

    /// Auto Scaling falls back from one type to another, so the smallest counts.
    pub(super) fn vcpus(&mut self, pool: &Pool<'_>) -> Option<Quota> {
        let is_spot =
            pool.group().is_some_and(|own| own.is_spot) || pool.setting(|own| Ok(own.is_spot)) == Ok(true);
        let types = instance_types(pool);
        let mut codes: Vec<_> = types.iter().map(|kind| launch::quota_code(kind, is_spot)).collect();
        codes.dedup();
        let is_mixed = matches!(pool.kind, PoolKind::SelfManaged(own) if own.mixes_markets);
        let (&[Some(code)], false) = (codes.as_slice(), is_mixed) else {
            self.not_checked.insert(format!(
                "{SUBJECT} for {}, whose instances draw on no one quota that is known",
                pool.name
            ));
            return None;
        };
        let quota = self.answer(launch::QUOTA, Some(code), SUBJECT)?;
        let (limit, used) = (quota.one("Value").as_u64()?, quota.one(launch::RUNNING_VCPUS).as_u64()?);
        let sizes = types.iter().map(|kind| {
            Some(
                self.answer(launch::INSTANCE_TYPES, Some(kind), SUBJECT)?
                    .one("VCpuInfo.DefaultVCpus")
                    .as_u64(),
            )
        });
        let per_node = sizes.collect::<Option<Vec<_>>>()?.into_iter().flatten().min()?;
        Some(Quota {
            rule: &QUOTA_EXHAUSTED,
            name: format!("the quota {code} of {}", self.scope.name),
            unit: "vCPUs",
            free: limit.saturating_sub(used).saturating_add(self.released(code, is_spot)),
            symptom: "VcpuLimitExceeded",
            draws: vec![self.draw(pool, per_node)],
        })
    }

    /// The vCPUs of the groups that the plan deletes.
    fn released(&self, code: &str, is_spot: bool) -> u64 {
        let groups = self
            .eks
            .inventory
            .node_groups
            .deleted()
            .map(|group| &group.data)
            .filter(|own| own.is_spot == is_spot);
        let vcpus = groups.filter_map(|group| {
            let kind = group
                .instance_types
                .first()
                .filter(|kind| launch::quota_code(kind, is_spot) == Some(code))?;
            let each = self
                .scope
                .whole(launch::INSTANCE_TYPES, Some(kind))?
                .one("VCpuInfo.DefaultVCpus")
                .as_u64()?;
            Some(each.saturating_mul(group.count?.into()))
        });
        vcpus.fold(0, u64::saturating_add)
    }

    /// A new subnet is judged by its size instead.
    pub(super) fn addresses(&mut self, pool: &Pool<'_>) -> Option<Quota> {
        let mut ids: Vec<&str> = pool.subnets.as_ref().ok()?.iter().map(|id| &**id).collect();
        ids.sort_unstable();
        ids.dedup();
        let listed = self.scope.whole(calls::SUBNETS, None)?;
        let subnets = ids
            .iter()
            .map(|id| listed.iter().find(|own| own.text("SubnetId") == Some(id)))
            .collect::<Option<Vec<_>>>()?;
        let Some(free) =
            subnets.iter().map(|own| own.one("AvailableIpAddressCount").as_u64()).collect::<Option<Vec<_>>>()
        else {
            self.not_checked
                .insert(format!("free addresses in {}, which need a newer snapshot", self.scope.name));
            return None;
        };
        (!ids.is_empty()).then(|| Quota {
            rule: &SUBNET_EXHAUSTED,
            name: ids.join(" and "),
            unit: "addresses",
            free: free.into_iter().fold(0, u64::saturating_add),
            symptom: "InsufficientFreeAddresses",
            draws: vec![self.draw(pool, 1)],
        })
    }
}
