//! ARM templates and Bicep as records.
//!
//! A template is evaluated as Resource Manager would, and each object that it writes becomes the `azapi_resource`
//! that would write it. What only the deployment settles, such as a firewall's address, stays a symbol.

mod bicep;
mod deploy;
mod embedded;
mod estate;
mod eval;
mod format;
mod functions;
mod json;
mod late;
mod lines;
mod render;
mod rewrite;
mod source;
mod syntax;
mod term;
mod writes;

pub use deploy::Deployment;
pub use embedded::add_embedded;
pub use format::TemplateFiles;
