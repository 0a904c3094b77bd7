//! The command line, parsed as the kubelet's flag library parses it.

use std::net::IpAddr;

use willjoin_model::Os;

use super::fault::{Build, Fault};
use super::settings::{Distribution, Word};
use super::tables::{FLAGS, Flag, Kind};
use crate::document::{Node, Value};
use crate::place::{Place, UNKNOWN_TEXT, is_known, mask_all};
use crate::rules::{KUBELET_ARGUMENT_MALFORMED, KUBELET_FLAG_UNKNOWN};
use crate::syntax::{self, comma_list};

/// A flag that this release has, with a value of the right type.
pub(super) struct Argument {
    /// With two dashes in front, and none of the underscores that may stand for the inner ones.
    pub(super) name: String,
    pub(super) flag: &'static Flag,
    pub(super) value: Node,
    pub(super) place: Place,
}

pub(super) fn parse(words: &[Word], build: Build, faults: &mut Vec<Fault>) -> Vec<Argument> {
    let mut arguments = Vec::new();
    let mut words = words.iter().peekable();
    let mut previous: Option<&Word> = None;
    while let Some(word) = words.next() {
        let place = &word.place;
        let before = previous.replace(word);
        let Some((bare, inline)) = split_flag(&word.text) else {
            // What follows an unknown stretch may be the value of a flag inside it.
            if word.text != "--" && is_known(&word.text) && before.is_none_or(|word| is_known(&word.text)) {
                faults.push(stray(word, before));
            }
            continue;
        };
        let name = format!("--{bare}");
        let found = FLAGS.get(&bare, build.minor());
        let Some(flag) = found.ok().filter(|flag| flag.only_on.is_none_or(|os| os == build.os)) else {
            if inline.is_none() {
                words.next_if(|next| !next.text.starts_with('-'));
            }
            let is_red_hats =
                build.distribution == Distribution::OpenShift && bare == "max-housekeeping-interval";
            if is_known(&bare) && !is_red_hats {
                let fault = match found {
                    Ok(_) => other_os(&name, place, build.os),
                    Err(absence) => Fault::absent(&KUBELET_FLAG_UNKNOWN, "flag", &name, place, absence),
                };
                let nearest = || FLAGS.nearest(&bare, build.minor()).map(|flag| format!("--{flag}"));
                faults.push(fault.suggesting(nearest).logging(format!("unknown flag: {name}")));
            }
            continue;
        };
        let text = match flag.kind {
            Kind::Bool => inline.or(Some("true")),
            _ => inline.or_else(|| words.next().map(|next| next.text.as_str())),
        };
        let malformed = |reason| Fault::exit(&KUBELET_ARGUMENT_MALFORMED, &name, place, reason);
        match text.map(|text| typed(flag.kind, &mask_all(text))) {
            Some(Some(value)) => {
                arguments.push(Argument { name, flag, value: value.into(), place: place.clone() })
            }
            Some(None) => {
                let fault = malformed(format!("the value of {name} must be {}", flag.kind.expectation()));
                let gate = text.filter(|_| flag.kind == Kind::Gates).and_then(malformed_gate);
                faults.push(gate.into_iter().fold(fault, |fault, gate| fault.with(gate, place)));
            }
            None => faults.push(malformed(format!("{name} has no value"))),
        }
    }
    arguments
}

/// A flag's name and, if it is in the same word, its value.
fn split_flag(word: &str) -> Option<(String, Option<&str>)> {
    if let Some(long) = word.strip_prefix("--").filter(|long| !long.is_empty()) {
        let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
        // A space here means that two arguments were passed as one; the second may be a secret.
        let name = name.split_once(' ').map_or(name.to_owned(), |(first, _)| format!("{first} ..."));
        return Some((name.replace('_', "-"), value));
    }
    let level = word.strip_prefix("-v")?;
    Some(("v".to_owned(), Some(level.trim_start_matches('=')).filter(|level| !level.is_empty())))
}

/// The first gate of a list that is not set to a boolean.
fn malformed_gate(list: &str) -> Option<&str> {
    let item = comma_list(list).find(|item| typed(Kind::Gates, item).is_none())?;
    item.split(['=', ':']).next().filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric()))
}

fn other_os(name: &str, place: &Place, os: Os) -> Fault {
    let other = if os == Os::Windows { "Linux" } else { "Windows" };
    Fault::exit(&KUBELET_FLAG_UNKNOWN, name, place, format!("the flag {name} exists only on {other}"))
}

/// A word that is no flag and no flag's value. It is not quoted, since it could be anything.
fn stray(word: &Word, before: Option<&Word>) -> Fault {
    let name_in = |word: &Word| word.text.split(['=', ' ']).next().unwrap_or_default().to_owned();
    let fault = |name: &str, reason| Fault::exit(&KUBELET_ARGUMENT_MALFORMED, name, &word.place, reason);
    if word.text.starts_with('-') {
        let name = format!("-{}", name_in(word));
        return fault(&name, format!("{name} is written with one dash")).logging("unknown shorthand flag");
    }
    let what = if word.text.is_empty() { "an empty argument" } else { "a word that is no flag" };
    let fault = match before.filter(|before| before.text.starts_with('-')).map(name_in) {
        Some(flag) if syntax::boolean(&word.text).is_some() => {
            fault(&flag, format!("{flag} is a switch, so its value needs \"=\" and not a space"))
        }
        Some(flag) => fault(&flag, format!("{what} follows {flag}")),
        None => fault("kubelet", format!("its arguments hold {what}")),
    };
    fault.logging("unknown command")
}

/// A flag's value as its configuration field would hold it, or `None` if it is not of that type.
fn typed(kind: Kind, text: &str) -> Option<Value> {
    let as_text = |text: &str| Value::Text(text.to_owned());
    let checked = |is_valid: bool| is_valid.then(|| as_text(text));
    match kind {
        Kind::List | Kind::Taints => {
            // Lists are read as CSV, where a field may be quoted.
            let items =
                comma_list(text).map(|item| if kind == Kind::List { item.trim_matches('"') } else { item });
            Some(Value::List(items.map(|item| as_text(item).into()).collect()))
        }
        Kind::Labels => pairs(text, '=', |value| Some(as_text(value.unwrap_or_default()))),
        Kind::Map => pairs(text, '=', |value| value.map(as_text)),
        Kind::Pair => match text.split_once('=') {
            Some((key, value)) => Some(Value::Map(vec![(key.to_owned(), as_text(value).into())])),
            None => (!is_known(text)).then(|| as_text(text)),
        },
        Kind::Thresholds => pairs(text, '<', |value| value.map(as_text)),
        Kind::Gates => pairs(text, '=', |value| typed(Kind::Bool, value?)),
        _ if !is_known(text) => Some(as_text(text)),
        Kind::Bool => syntax::boolean(text).map(Value::Bool),
        Kind::Int32 => {
            syntax::integer(text).filter(|value| i32::try_from(*value).is_ok()).map(Value::Integer)
        }
        Kind::Int64 => syntax::integer(text).map(Value::Integer),
        Kind::Float => checked(text.parse::<f64>().is_ok()),
        Kind::Duration => checked(syntax::duration(text).is_some()),
        Kind::Quantity => checked(syntax::quantity(text).is_some()),
        Kind::Ip => checked(text.is_empty() || text.parse::<IpAddr>().is_ok()),
        Kind::Any | Kind::Object | Kind::String => Some(as_text(text)),
    }
}

fn pairs(text: &str, separator: char, value: impl Fn(Option<&str>) -> Option<Value>) -> Option<Value> {
    let entries = comma_list(text).map(|item| match item.split_once(separator) {
        Some((key, text)) => Some((key.trim().to_owned(), value(Some(text.trim()))?.into())),
        None if is_known(item) => Some((item.to_owned(), value(None)?.into())),
        None => Some((item.to_owned(), Value::Text(UNKNOWN_TEXT.to_string()).into())),
    });
    entries.collect::<Option<_>>().map(Value::Map)
}
