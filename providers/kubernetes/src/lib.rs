//! Whether a node will start and stay: kubelet settings in all their wrappers, the host's own network,
//! and the manifests that decide when a machine is rebuilt.
//!
//! Loose files go through [`NodeFile`] and [`lower`]. A cloud's provider uses [`Settings`] and
//! [`check`] for what its plans hold, and [`UserData`] for a machine's user data. An
//! [`Installation`] puts an OpenShift or kubeadm cluster into any cloud's model.

mod document;
mod error;
mod files;
mod fleet;
mod host;
mod kubelet;
mod place;
mod platform;
mod read;
mod rules;
mod service;
mod setup;
mod syntax;
mod upgrade;
mod user_data;
mod version;

pub use error::Error;
pub use files::{NodeFile, Options, lower};
pub use kubelet::{Settings, check};
pub use place::UNKNOWN_TEXT;
pub use platform::{Cloud, Installation, Installer, RangeKind};
pub use rules::RULES;
pub use setup::{Bootstrap, Join};
pub use upgrade::{skipped_minor, upgrade_defects, version_skew};
pub use user_data::UserData;
pub use version::{Version, VersionError};
