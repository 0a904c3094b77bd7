//! Version skew, and upgrades that cannot work or are known to go wrong.

use willjoin_model::{Finding, Origin, Os, Severity, Version};

use crate::kubelet::{parse_minor, rows};
use crate::rules::{KNOWN_UPGRADE_DEFECT, MINOR_VERSION_SKIPPED, VERSION_SKEW};

/// A warning if a kubelet lies outside the skew policy. Nothing in Kubernetes enforces the policy; a
/// caller whose cloud does raises the severity.
pub fn version_skew(control_plane: Version, kubelet: Version, nodes: &Origin) -> Option<Finding> {
    let allowed = if kubelet.minor() < 25 { 2 } else { 3 };
    let breach = match control_plane.minor().checked_sub(kubelet.minor()) {
        None => "newer than".to_owned(),
        Some(behind) if behind > allowed => {
            format!("{behind} minor versions, where {allowed} are supported, behind")
        }
        Some(_) => return None,
    };
    let message =
        format!("the kubelet of {} ({kubelet}) is {breach} the control plane ({control_plane})", nodes.id);
    Some(Finding::new(&VERSION_SKEW, Severity::Warning, message).cause(nodes))
}

/// An error if a control plane is to move up by more than one minor, or down.
pub fn skipped_minor(from: Version, to: Version, cluster: &Origin) -> Option<Finding> {
    let (complaint, fix) = match to.minor().checked_sub(from.minor()) {
        None => ("go back", format!("stay at {from}, or build a new cluster")),
        Some(2..) => ("skip a minor version", format!("upgrade to 1.{} first", from.minor() + 1)),
        Some(_) => return None,
    };
    let message = format!("the control plane of {} cannot {complaint}, from {from} to {to}", cluster.id);
    Some(Finding::new(&MINOR_VERSION_SKIPPED, Severity::Error, message).cause(cluster).fix(fix))
}

/// A warning for each known defect of `platform`, such as `aks`, that a pool's upgrade runs into.
pub fn upgrade_defects(platform: &str, os: Os, from: Version, to: Version, pool: &Origin) -> Vec<Finding> {
    let os = if os == Os::Windows { "windows" } else { "linux" };
    let defects = rows(include_str!("../data/upgrade-defects.tsv")).filter(|(name, _)| *name == platform);
    defects
        .filter_map(|(_, columns)| {
            let [on, minor, setting, effect, fix, source, _date] = columns.as_slice() else { return None };
            let minor = parse_minor(minor)?;
            let message = format!("upgrading {} from {from} to {to} has stopped nodes before", pool.id);
            (*on == os && from.minor() < minor && minor <= to.minor()).then(|| {
                Finding::new(&KNOWN_UPGRADE_DEFECT, Severity::Warning, message)
                    .cause(pool)
                    .cause(&Origin::new(*setting))
                    .note(format!("source: {source}"))
                    .symptom(format!("{setting} {effect}"))
                    .fix(*fix)
            })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn a_kubelet_may_be_three_minors_old_or_two_before_1_25() {
        let breaches =
            |plane, kubelet| version_skew(version(plane), version(kubelet), &Origin::new("n")).is_some();
        assert!(!breaches("1.28", "1.25") && breaches("1.29", "1.25"));
        assert!(!breaches("1.26", "1.24") && breaches("1.27", "1.24"));
        assert!(!breaches("1.30.1", "1.30.9") && breaches("1.30", "1.31"));
    }

    #[test]
    fn a_control_plane_moves_up_one_minor_at_a_time() {
        let refused = |from, to| skipped_minor(version(from), version(to), &Origin::new("c")).is_some();
        assert!(!refused("1.29.9", "1.29.2") && !refused("1.29", "1.30"));
        assert!(refused("1.29", "1.31") && refused("1.30", "1.29"));
    }

    #[test]
    fn the_dynamic_config_defect_needs_aks_windows_and_a_move_into_1_22() {
        let count = |platform, os, from, to| {
            upgrade_defects(platform, os, version(from), version(to), &Origin::new("pool")).len()
        };
        assert_eq!(count("aks", Os::Windows, "1.21.7", "1.22.4"), 1);
        assert_eq!(count("aks", Os::Windows, "1.22.4", "1.23.3"), 0);
        assert_eq!(count("aks", Os::Linux, "1.21.7", "1.22.4"), 0);
        assert_eq!(count("eks", Os::Windows, "1.21", "1.22"), 0);
    }
}
