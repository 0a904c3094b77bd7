//! Terraform's standard functions, over values that may be partly unknown.
//!
//! Each family matches on the name and the shape of the arguments, and gives `None` for what is not its own.

mod collection;
mod encoding;
mod format;
mod mapping;
mod network;
mod numeric;
mod pattern;
mod string;
mod typing;

pub(crate) use encoding::digest;

use crate::term::{Outcome, Stop, Term};

type Family = fn(&str, &[Term]) -> Outcome<Option<Term>>;

const FAMILIES: [Family; 9] = [
    collection::call,
    mapping::call,
    typing::call,
    string::call,
    format::call,
    network::call,
    numeric::call,
    pattern::call,
    encoding::call,
];

pub(crate) fn call(name: &str, arguments: &[Term]) -> Outcome {
    if let Some(outcome) = FAMILIES.iter().find_map(|family| family(name, arguments).transpose()) {
        return outcome;
    }
    Err(Stop::unknown(match name {
        "timestamp" | "uuid" | "bcrypt" => format!("`{name}` gives its result only during apply"),
        _ => format!("willjoin does not evaluate this call of `{name}`"),
    }))
}
