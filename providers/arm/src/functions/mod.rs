//! The functions whose result follows from their arguments alone.

mod addresses;
pub(crate) mod collections;
pub(crate) mod hashes;
pub(crate) mod ids;
mod numbers;
mod text;

use crate::json;
use crate::late::{self, Marks};
use crate::term::{Outcome, Term};

/// Of late text, these give text that is equal to itself and no more.
const OPAQUE: [&str; 13] = [
    "base64",
    "base64tostring",
    "datauri",
    "first",
    "guid",
    "last",
    "padleft",
    "skip",
    "substring",
    "take",
    "uniquestring",
    "uri",
    "uricomponent",
];

/// `None` for a function that is not one of them.
pub(crate) fn call(name: &str, arguments: &[Term], marks: &Marks) -> Option<Outcome> {
    let is_late = |own: &Term| own.text().is_ok_and(late::is_in);
    if OPAQUE.contains(&name) && arguments.iter().any(is_late) {
        let spelt = json::print(&Term::list(arguments.to_vec())).map(|all| marks.spelt(&all));
        return Some(spelt.map(|all| marks.opaque(hashes::unique_string(&format!("{name}{all}")))));
    }
    let families = [collections::call, text::call, numbers::call, hashes::call, addresses::call];
    families.iter().find_map(|family| family(name, arguments).transpose())
}
