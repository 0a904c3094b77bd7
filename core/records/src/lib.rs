//! The seam between what is read and what is analysed. It names no cloud and no file format.
//!
//! A [`Format`] turns files into [`Source`]s of [`Record`]s. A [`Cloud`] reads records through [`Node`]s into ranked
//! [`Table`]s, and lowers those to the model. A [`Platform`] then adds the clusters that are built on it.

mod cloud;
mod cloud_files;
mod definitions;
mod drafts;
mod failure;
mod fault;
mod fields;
mod file;
mod format;
mod harmless;
mod json;
mod known;
mod log;
mod node;
mod object;
mod reading;
mod record;
mod remedy;
mod schemas;
mod scope;
pub mod snapshot;
mod source;
mod table;
mod trial;
mod value;
mod value_at;

pub use cloud::{Cloud, Platform, UnplannedBlock};
pub use cloud_files::CloudFiles;
pub use definitions::{Definition, Definitions, Fact};
pub use drafts::{Drafts, Rewritten};
pub use failure::{Clue, Failure, Reporter};
pub use fault::{Fault, Proposer, Proposers, Remedies, free_priority, private_destinations};
pub use fields::Fields;
pub use file::{File, FileKind};
pub use format::{Claim, Contents, Format};
pub use harmless::Harmless;
pub use json::{Parser, from_json};
pub use known::{Known, Unread, Written};
pub use log::{HOST, Log};
pub use node::Node;
pub use object::{Change, Object, Rank};
pub use reading::Reading;
pub use record::Record;
pub use remedy::{Action, Body, Code, Edit, Operation, Remedy, Substitution};
pub use schemas::{GenericResource, Schemas};
pub use scope::{Export, Gap, Listing, Progress, Provenance, Scope, merge};
pub use source::{Header, PartType, Remark, Side, Source, Step};
pub use table::Table;
pub use trial::Trial;
pub use value::{Encoding, Part, Symbol, Unknown, Value};
