//! Terraform plans, states and sources as resources with resolved values. It knows no cloud.
//!
//! Every value that a plan knows is taken from the plan. The rest are worked out from the sources, as far
//! as `Symbol`s: "attribute `id` of that subnet". What cannot be worked out is `Value::Unknown`.

mod config;
mod document;
mod error;
mod eval;
mod format;
mod functions;
mod limits;
mod plan;
mod recognise;
mod resource;
mod root_module;
mod saved_plan;
mod syntax;
mod term;
mod variables;

pub use config::{Declared, Sources, declared_in, is_source};
pub use document::Document;
pub use error::Error;
pub use format::TerraformFiles;
pub use limits::Limit;
pub use plan::Action;
pub use recognise::{Kind, find_json, recognise};
pub use resource::Resource;
pub use root_module::{RootModule, RootSources, Surroundings};
pub use saved_plan::{Marks, SavedChanges, is_saved_plan, show_saved_plan};
pub use syntax::realigned;
pub use variables::Variables;
