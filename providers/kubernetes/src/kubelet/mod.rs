//! Whether a kubelet starts with its settings, now and in later releases.

mod arguments;
mod combinations;
mod config;
mod fault;
mod gates;
mod labels;
mod merged;
mod platform;
mod release;
mod resources;
mod settings;
mod tables;
mod values;
mod verdict;

pub(crate) use platform::CGROUP_V1_REFUSED_FROM;
pub use settings::Settings;
pub(crate) use settings::{Config, Distribution, Word};
pub use tables::known_minors;
pub(crate) use tables::{is_field, parse_minor, rows};
pub use verdict::check;
