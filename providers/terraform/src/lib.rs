//! Terraform plans, states and sources as resources with resolved values. It knows no cloud.
//!
//! Every value that a plan knows is taken from the plan. The rest are worked out from the sources, as far
//! as [`Symbol`]s: "attribute `id` of that subnet". What cannot be worked out is [`Value::Unknown`].

mod document;
mod error;
mod limits;
#[expect(dead_code, reason = "the evaluator reads the rest")]
mod plan;
mod recognise;
mod resource;
mod saved_plan;
mod value;

pub use document::{Document, Remark, Sources};
pub use error::Error;
pub use plan::Action;
pub use recognise::{Kind, recognise};
pub use resource::{Resource, Step};
pub use saved_plan::{is_json_of, show_saved_plan};
pub use value::{Encoding, Part, Symbol, Unknown, Value};
