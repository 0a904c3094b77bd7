//! What was read of each subscription and region, and what an audit cannot claim for that reason.

use jiff::{SignedDuration, Timestamp};
use willjoin_model::shared_rules::{CLUSTERS_NOT_LISTED, NO_CLUSTER_SEEN, SNAPSHOT_TOO_OLD};
use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Cloud, Gap, Provenance, Scope};

/// One subscription or region.
#[derive(Clone, Debug)]
pub(crate) struct Coverage {
    pub(crate) cloud: &'static str,
    /// What a report puts before `scope`.
    pub(crate) title: &'static str,
    pub(crate) scope: String,
    pub(crate) source: Provenance,
    pub(crate) taken_at: Option<Timestamp>,
    pub(crate) age: Option<SignedDuration>,
    /// False for a snapshot that is too old.
    pub(crate) is_used: bool,
    /// `None` where only the network was read.
    pub(crate) clusters: Option<usize>,
    pub(crate) gaps: Vec<Gap>,
    /// Why there may be more clusters.
    pub(crate) unlisted: Option<Gap>,
}

impl Coverage {
    pub(crate) fn of(cloud: &dyn Cloud, scope: &Scope, now: Timestamp, is_used: bool) -> Self {
        let listing = cloud.cluster_call().and_then(|call| scope.listing(call, None));
        Self {
            cloud: cloud.name(),
            title: cloud.scope_title(),
            scope: scope.name.clone(),
            source: scope.source,
            taken_at: scope.taken_at,
            age: scope.taken_at.map(|taken| now.duration_since(taken)),
            is_used,
            clusters: listing.map(|listing| listing.items.len()),
            gaps: scope.gaps(|call| !cloud.is_launch_call(call)).into_iter().cloned().collect(),
            unlisted: listing.and_then(|listing| listing.gap.clone()),
        }
    }
}

/// What keeps the run from a pass, or limits it. `is_audit` says that every cluster there was asked for.
pub(crate) fn findings(all: &[Coverage], is_audit: bool, has_clusters: bool) -> Vec<Finding> {
    let severity = if is_audit { Severity::Unknown } else { Severity::Warning };
    let finding = |coverage: &Coverage| {
        let scope = &coverage.scope;
        let finding = match &coverage.unlisted {
            _ if !coverage.is_used => Finding::new(
                &SNAPSHOT_TOO_OLD,
                severity,
                format!("the snapshot of {scope} is too old to use"),
            )
            .label(coverage.taken_at.map(|time| format!("taken at {time:.0}")).unwrap_or_default()),
            Some(Gap { permission, reason }) if is_audit => {
                Finding::new(&CLUSTERS_NOT_LISTED, severity, format!("cannot list the clusters of {scope}"))
                    .label(format!("the read that needs {permission} failed: {reason}"))
            }
            _ => return None,
        };
        Some(finding.cause(&Origin::new(scope.as_str())))
    };
    let mut findings: Vec<_> = all.iter().filter_map(finding).collect();
    if is_audit && !has_clusters && findings.is_empty() {
        let none =
            Finding::new(&NO_CLUSTER_SEEN, Severity::Unknown, "no cluster was found, so none was checked");
        findings
            .push(all.iter().fold(none, |none, coverage| none.cause(&Origin::new(coverage.scope.as_str()))));
    }
    findings
}
