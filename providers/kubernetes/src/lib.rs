//! Whether a node will start and stay: kubelet settings in all their wrappers, the host's own network,
//! and the manifests that decide when a machine is rebuilt.
//!
//! [`NodeFiles`], [`InstallerFiles`] and [`manifests::ManifestFiles`] are its formats. A cloud uses [`Settings`] and
//! [`check`] for what its plans hold, and [`UserData`] for a machine's user data.

pub mod cluster_kinds;
mod document;
mod error;
mod files;
mod fleet;
mod host;
mod kubelet;
pub mod manifests;
mod place;
mod platform;
mod read;
mod remedies;
mod rules;
mod service;
mod setup;
mod signs;
mod support;
mod symptoms;
mod syntax;
mod troubles;
mod unmodelled;
mod upgrade;
mod user_data;

pub use error::Error;
pub use files::{NodeFile, NodeFiles, Options, lower};
pub use host::NodeProxy;
pub use kubelet::{Settings, check, known_minors};
pub use place::UNKNOWN_TEXT;
pub use platform::{Installation, Installer, InstallerFiles, ManagedOpenShift};
pub use remedies::NodeRemedies;
pub use rules::{RULES, VERSION_OUT_OF_SUPPORT};
pub use setup::{Bootstrap, Join};
pub use support::VersionRequest;
pub use symptoms::failures;
pub use unmodelled::Unmodelled;
pub use upgrade::{skipped_minor, upgrade_defects, version_skew};
pub use user_data::{ClusterDetails, ImageFamily, Joiner, Launch, Summary, UserData};
