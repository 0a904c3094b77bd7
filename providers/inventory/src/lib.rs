//! What every cloud's inventory is made of: values that may be unread, a cursor to read them from
//! Terraform or a cloud, and tables that merge several sources.

mod entry;
mod harmless;
mod known;
mod node;
mod object;
mod place;
mod reading;
pub mod rules;
mod table;

pub use entry::{Entry, Side};
pub use harmless::Harmless;
pub use known::{Known, Unread, Written};
pub use node::{Node, from_json, object_of};
pub use object::{Change, Object, Rank};
pub use reading::Reading;
pub use table::Table;
