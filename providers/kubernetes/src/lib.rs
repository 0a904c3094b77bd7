//! Whether a node will start and stay: kubelet settings in all their wrappers, the host's own network,
//! and the manifests that decide when a machine is rebuilt.

#![allow(dead_code, unused_imports)]

mod document;
mod error;
mod kubelet;
mod place;
mod rules;
mod syntax;
mod upgrade;
mod version;

pub use error::Error;
pub use kubelet::{Settings, check};
pub use place::UNKNOWN_TEXT;
pub use rules::RULES;
pub use upgrade::{skipped_minor, upgrade_defects, version_skew};
pub use version::{Version, VersionError};
