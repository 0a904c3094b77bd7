//! Kubernetes versions.

use std::fmt;
use std::str::FromStr;

/// A version of Kubernetes 1, to the minor or to the patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    minor: u16,
    patch: Option<u16>,
}

/// Text that is not a Kubernetes version.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a Kubernetes version such as 1.31 or v1.31.4, or an OpenShift version such as 4.18")]
pub struct VersionError;

impl Version {
    /// Reads `1.29`, `v1.29.4-eks-1a2b` or `1.27.6+f67aeb3`. An OpenShift version from 4.3 on gives
    /// the minor that it ships.
    pub fn parse(text: &str) -> Option<Self> {
        match dotted_numbers(text).as_slice() {
            [1, minor] => Some(Self { minor: *minor, patch: None }),
            [1, minor, patch] => Some(Self { minor: *minor, patch: Some(*patch) }),
            [4, openshift @ 3..=23] | [4, openshift @ 3..=23, _] => {
                Some(Self { minor: openshift + 13, patch: None })
            }
            _ => None,
        }
    }

    /// The 29 of 1.29.4.
    pub fn minor(self) -> u16 {
        self.minor
    }

    /// The 4 of 1.29.4.
    pub fn patch(self) -> Option<u16> {
        self.patch
    }

    pub fn of_minor(minor: u16) -> Self {
        Self { minor, patch: None }
    }
}

/// The dotted numbers that a version starts with.
pub fn dotted_numbers(text: &str) -> Vec<u16> {
    let text = text.trim().trim_start_matches(['v', 'V']);
    let core = text.split(['-', '+', '_', ' ']).next().unwrap_or_default();
    core.split('.').map_while(|part| part.parse().ok()).collect()
}

impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        Self::parse(text).ok_or(VersionError)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Option<String> {
        Version::parse(text).map(|version| version.to_string())
    }

    #[test]
    fn vendor_suffixes_are_dropped() {
        for text in ["1.29.4", "v1.29.4-eks-1a2b", "v1.29.4+7bee54d", " v1.29.4+vmware.1\n"] {
            assert_eq!(shown(text).as_deref(), Some("1.29.4"), "{text}");
        }
        assert_eq!(shown("1.29.x").as_deref(), Some("1.29"));
    }

    #[test]
    fn openshift_versions_give_the_minor_that_they_ship() {
        assert_eq!(shown("4.3").as_deref(), Some("1.16"));
        assert_eq!(shown("4.14.12").as_deref(), Some("1.27"));
    }

    #[test]
    fn other_text_is_no_version() {
        for text in ["", "1", "latest", "2.1", "1.x", "${KUBERNETES_VERSION}"] {
            assert_eq!(shown(text), None, "{text}");
        }
    }

    #[test]
    fn order_is_numeric() {
        assert!(Version::parse("1.9.11") < Version::parse("1.10"));
    }
}
