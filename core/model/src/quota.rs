//! Allowances that pools share, such as vCPUs, and whether they cover the machines that are yet to come.

use crate::shared_rules::ROOM_TO_GROW;
use crate::{Finding, Origin, Rule, Severity};

/// One allowance of a subscription, an account or some subnets.
#[derive(Debug)]
pub struct Quota {
    pub rule: &'static Rule,
    /// Such as "the standardDSv5Family quota in westeurope".
    pub name: String,
    /// Such as "vCPUs".
    pub unit: &'static str,
    /// What is left, with what the plan gives back.
    pub free: u64,
    pub symptom: &'static str,
    pub draws: Vec<Draw>,
}

/// What one pool takes from a quota.
#[derive(Clone, Debug)]
pub struct Draw {
    pub cluster: Origin,
    pub pool: Origin,
    /// Such as "pool system of shop".
    pub name: String,
    pub per_node: u64,
    pub growth: Growth,
}

/// Numbers of nodes beyond those that run, which the usage already counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Growth {
    /// What the plan adds.
    pub added: u64,
    /// What an upgrade adds for a while.
    pub surge: u64,
    /// Whether the plan upgrades the pool, and the cloud refuses to without room for the surge.
    pub needs_surge: bool,
    /// What the autoscaler may add to all that.
    pub to_maximum: u64,
}

impl Draw {
    fn amount(&self, nodes: fn(&Growth) -> u64) -> u64 {
        nodes(&self.growth).saturating_mul(self.per_node)
    }
}

impl Quota {
    /// Adds a draw to the quota of this name, which is listed if it is new.
    pub fn draw_on(self, all: &mut Vec<Self>) {
        match all.iter_mut().find(|own| own.name == self.name) {
            Some(own) => own.draws.extend(self.draws),
            None => all.push(self),
        }
    }

    /// The gravest shortfall of each quota. An audit also names the clusters that meet none.
    pub fn judge_all(all: &[Self], is_audit: bool) -> Vec<Finding> {
        let mut findings: Vec<_> = all.iter().filter_map(Self::judge).collect();
        let mut sound: Vec<_> =
            all.iter().flat_map(|own| &own.draws).map(|draw| draw.cluster.id.clone()).collect();
        sound.sort();
        sound.dedup();
        sound.retain(|cluster| findings.iter().all(|finding| !finding.clusters.contains(cluster)));
        if is_audit && !sound.is_empty() {
            let subject = if sound.len() == 1 {
                "1 cluster has".to_owned()
            } else {
                format!("{} clusters have", sound.len())
            };
            let message = format!(
                "{subject} room to replace a node, to upgrade, and to reach the autoscaler's maximum"
            );
            findings
                .push(Finding { clusters: sound, ..Finding::new(&ROOM_TO_GROW, Severity::Note, message) });
        }
        findings
    }

    fn judge(&self) -> Option<Finding> {
        let total = |nodes| self.draws.iter().map(|draw| draw.amount(nodes)).fold(0, u64::saturating_add);
        let added = total(|own| own.added);
        // Pools are upgraded one at a time, so only the largest counts.
        let one_pool =
            |nodes| added.saturating_add(self.draws.iter().map(|draw| draw.amount(nodes)).max().unwrap_or(0));
        type Nodes = fn(&Growth) -> u64;
        let planned_surge: Nodes = |own| if own.needs_surge { own.surge } else { 0 };
        let steps: [(Severity, &str, u64, Nodes); 5] = [
            (Severity::Error, "get its new nodes", added, |own| own.added),
            (Severity::Error, "get the surge nodes of its upgrade", one_pool(planned_surge), planned_surge),
            (Severity::Warning, "replace a node", one_pool(|_| 1), |_| 1),
            (Severity::Warning, "get the surge nodes of an upgrade", one_pool(|own| own.surge), |own| {
                own.surge
            }),
            (
                Severity::Warning,
                "reach its maximum",
                added.saturating_add(total(|own| own.to_maximum)),
                |own| own.to_maximum,
            ),
        ];
        let (severity, goal, needed, nodes) =
            steps.into_iter().find(|(_, _, needed, _)| *needed > self.free)?;
        let mut short: Vec<_> = self.draws.iter().filter(|draw| draw.amount(nodes) > 0).collect();
        short.sort_by_key(|draw| std::cmp::Reverse(draw.amount(nodes)));
        let message = format!("{} cannot {goal} within {}", short.first()?.name, self.name);
        let mut finding = Finding::new(self.rule, severity, message)
            .label(format!("{needed} {} are needed, and {} are free", self.unit, self.free))
            .symptom(self.symptom);
        for draw in short {
            finding = finding.cause(&draw.pool);
            if !finding.clusters.contains(&draw.cluster.id) {
                finding = finding.in_cluster(&draw.cluster);
            }
        }
        Some(finding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shared_rules::QUOTA_EXHAUSTED;

    fn outcome(free: u64, pools: &[Growth]) -> Vec<(Severity, String)> {
        let origin = Origin::new("shop");
        let draw = |growth: &Growth| Draw {
            cluster: origin.clone(),
            pool: origin.clone(),
            name: "it".to_owned(),
            per_node: 4,
            growth: *growth,
        };
        let quota = Quota {
            rule: &QUOTA_EXHAUSTED,
            name: "quota".to_owned(),
            unit: "vCPUs",
            free,
            symptom: "",
            draws: pools.iter().map(draw).collect(),
        };
        Quota::judge_all(&[quota], false)
            .into_iter()
            .map(|finding| (finding.severity, finding.message))
            .collect()
    }

    #[test]
    fn pools_add_up_but_for_their_surge() {
        let pool = Growth { added: 2, surge: 3, needs_surge: true, to_maximum: 4 };
        let says = |severity, goal: &str| [(severity, format!("it cannot {goal} within quota"))];
        assert_eq!(outcome(15, &[pool, pool]), says(Severity::Error, "get its new nodes"));
        assert_eq!(outcome(27, &[pool, pool]), says(Severity::Error, "get the surge nodes of its upgrade"));
        assert_eq!(outcome(28, &[pool, pool]), says(Severity::Warning, "reach its maximum"));
        assert_eq!(outcome(48, &[pool, pool]), []);
        assert_eq!(outcome(0, &[Growth::default()]), says(Severity::Warning, "replace a node"));
    }
}
