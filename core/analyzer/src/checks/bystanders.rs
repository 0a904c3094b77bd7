//! Clusters that only the cloud shows, when a plan is checked. They count only for what the plan does to them.

use std::collections::HashSet;
use std::sync::Arc;

use super::Analysis;
use super::history::Before;

impl Analysis {
    /// Drops what was wrong with the bystanders before the plan, and those that have nothing else.
    pub fn drop_unaffected(&mut self, bystanders: &HashSet<Arc<str>>, before: &Self) {
        let before = Before::new(before, self);
        self.issues.retain(|issue| {
            let clusters = &issue.finding.clusters;
            let is_theirs =
                !clusters.is_empty() && clusters.iter().all(|cluster| bystanders.contains(cluster));
            !is_theirs || !before.had(issue)
        });
        let affected: HashSet<_> = self.issues.iter().flat_map(|issue| &issue.finding.clusters).collect();
        self.clusters.retain(|cluster| !bystanders.contains(&cluster.id) || affected.contains(&cluster.id));
        self.unaffected = bystanders.iter().filter(|cluster| !affected.contains(cluster)).count();
        self.settle();
    }
}
