//! Whether a managed service still offers a version.

use willjoin_model::{Finding, Origin, Severity, Version};

use crate::rules::VERSION_OUT_OF_SUPPORT;

const CALENDAR: &str = include_str!("../data/support.tsv");
/// An input without a date, or with an earlier one, is judged as of this month. The same input then gives the same report.
const LAST_REVIEWED: &str = "2026-12";

/// A cluster that is to be made at a version, or moved to it.
pub struct VersionRequest<'a> {
    /// `aks` or `eks`.
    pub service: &'a str,
    pub version: Version,
    /// Whether it has asked for long-term support.
    pub is_long_term: bool,
    /// When it was planned, in RFC 3339.
    pub planned_at: Option<&'a str>,
}

impl VersionRequest<'_> {
    pub fn judge(&self, at: &Origin) -> Option<Finding> {
        let month = self
            .planned_at
            .and_then(|time| time.get(..LAST_REVIEWED.len()))
            .unwrap_or_default()
            .max(LAST_REVIEWED);
        let (service, minor) = (self.service.to_uppercase(), self.version.minor());
        let row = |line: &'static str| match line.split('\t').collect::<Vec<_>>()[..] {
            [own, minor, standard, extended] if own == self.service => {
                Some((Version::parse(minor)?.minor(), standard, extended))
            }
            _ => None,
        };
        let rows: Vec<_> = CALENDAR.lines().filter_map(row).collect();
        let finding =
            |severity, message: String| Finding::new(&VERSION_OUT_OF_SUPPORT, severity, message).cause(at);
        let retired = finding(Severity::Error, format!("{service} no longer offers Kubernetes 1.{minor}"));
        let oldest_supported =
            rows.iter().filter(|(_, standard, _)| *standard >= month).map(|(minor, ..)| *minor).min();
        let retired = oldest_supported
            .into_iter()
            .fold(retired, |own, minor| own.wants("version", Version::of_minor(minor)));
        let retired = retired.symptom(if self.service == "aks" {
            "K8sVersionNotSupported"
        } else {
            "unsupported Kubernetes version"
        });
        match rows.iter().find(|(own, ..)| *own == minor) {
            Some((_, _, extended)) if *extended < month => Some(retired.label(format!("its last support ended in {extended}"))),
            Some((_, standard, _)) if *standard < month && !self.is_long_term => {
                let label = match self.service {
                    "aks" => "AKS then offers it only with long-term support",
                    _ => "EKS then offers it only with extended support, at a higher price",
                };
                Some(finding(Severity::Warning, format!("Kubernetes 1.{minor} left {service}'s standard support in {standard}")).label(label))
            }
            Some(_) => None,
            None if rows.iter().all(|(own, ..)| *own > minor) => Some(retired.label("its last support has ended")),
            None => Some(
                finding(Severity::Note, format!("whether {service} offers Kubernetes 1.{minor} is not known, as it is newer than willjoin's calendar"))
                    .fix("upgrade willjoin"),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_supported_through_its_last_month() {
        let severity = |service, minor, is_long_term, planned_at| {
            let request =
                VersionRequest { service, version: Version::of_minor(minor), is_long_term, planned_at };
            request.judge(&Origin::new("cluster")).map(|finding| finding.severity)
        };
        assert_eq!(severity("eks", 32, false, Some("2027-03-31T23:00:00Z")), Some(Severity::Warning));
        assert_eq!(severity("eks", 32, false, Some("2027-04-01T00:00:00Z")), Some(Severity::Error));
        assert_eq!(severity("eks", 31, false, Some("2025-01-01T00:00:00Z")), Some(Severity::Error));
        assert_eq!(severity("eks", 35, false, None), None);
        assert_eq!(severity("aks", 33, true, None), None);
        assert_eq!(severity("aks", 27, true, None), Some(Severity::Error));
        assert_eq!(severity("aks", 50, false, None), Some(Severity::Note));
    }
}
