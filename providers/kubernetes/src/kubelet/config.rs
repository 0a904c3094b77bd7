//! The shape of a KubeletConfiguration. Unknown fields are ignored with a log line; wrong types are fatal.

use std::collections::HashSet;

use super::fault::{Build, Fault};
use super::settings::Config;
use super::tables::{FIELDS, Kind};
use crate::document::{Node, Value};
use crate::place::is_known;
use crate::rules::{KUBELET_CONFIG_MALFORMED, KUBELET_FIELD_IGNORED};
use crate::syntax;

const HEADER: [(&str, &str); 2] =
    [("apiVersion", "kubelet.config.k8s.io/v1beta1"), ("kind", "KubeletConfiguration")];

pub(super) fn check(config: &Config, build: Build, faults: &mut Vec<Fault>) {
    for (key, expected) in HEADER {
        let node = config.root.get(key);
        if config.is_file && node.text() != expected && !node.is_placeholder() {
            let place = node.or(&config.root).place(&config.document);
            let reason = format!("the {key} of its configuration file must be {expected}");
            faults.push(Fault::exit(&KUBELET_CONFIG_MALFORMED, key, &place, reason));
        }
    }
    Shape { config, minor: build.minor(), faults }.members(&config.root, "", "");
}

struct Shape<'a> {
    config: &'a Config,
    minor: u16,
    faults: &'a mut Vec<Fault>,
}

impl Shape<'_> {
    /// `path` names the object as the table does, and `shown` as the user wrote it.
    fn members(&mut self, object: &Node, path: &str, shown: &str) {
        let mut seen = HashSet::new();
        for (key, node) in object.entries() {
            if !is_known(key) || (path.is_empty() && HEADER.iter().any(|(name, _)| name == key)) {
                continue;
            }
            let (path, shown) = (format!("{path}{key}"), format!("{shown}{key}"));
            let place = node.place(&self.config.document);
            if !seen.insert(key) {
                let reason = format!("{shown} is set twice, and only the last counts");
                self.faults.push(Fault::exit(&KUBELET_FIELD_IGNORED, &shown, &place, reason).only_warning());
            }
            match FIELDS.get(&path, self.minor) {
                Ok(kind) => self.value(node, *kind, &path, &shown),
                // Tools that handle the file as a Kubernetes object add this.
                Err(_) if path == "metadata" => {}
                Err(absence) => self.faults.push(
                    Fault::absent(&KUBELET_FIELD_IGNORED, "field", &shown, &place, absence)
                        .suggesting(|| FIELDS.nearest(&path, self.minor).map(str::to_owned))
                        .logging("Using lenient decoding as strict decoding failed")
                        .only_warning(),
                ),
            }
        }
    }

    fn value(&mut self, node: &Node, kind: Kind, path: &str, shown: &str) {
        if !fits(node, kind) {
            let quotes = match (&node.value, kind) {
                (Value::Text(_), Kind::Bool | Kind::Int32 | Kind::Int64 | Kind::Float) => ", without quotes",
                (Value::Bool(_) | Value::Integer(_) | Value::Decimal(_), Kind::String) => ", in quotes",
                _ => "",
            };
            let reason = format!("{shown} must be {}{quotes}", kind.expectation());
            let place = node.place(&self.config.document);
            let fault = Fault::exit(&KUBELET_CONFIG_MALFORMED, shown, &place, reason);
            return self.faults.push(fault.logging("failed to load kubelet config file"));
        }
        if kind == Kind::Object {
            return self.members(node, &format!("{path}."), &format!("{shown}."));
        }
        let path = format!("{path}[]");
        let Ok(kind) = FIELDS.get(&path, self.minor) else { return };
        for item in node.items() {
            self.value(item, *kind, &path, &format!("{shown}[]"));
        }
        for (key, item) in node.entries() {
            self.value(item, *kind, &path, &format!("{shown}.{key}"));
        }
    }
}

fn fits(node: &Node, kind: Kind) -> bool {
    match (&node.value, kind) {
        _ if node.is_placeholder() => true,
        (Value::Null, _)
        | (_, Kind::Any)
        | (Value::Bool(_), Kind::Bool)
        | (Value::Integer(_), Kind::Int64 | Kind::Float)
        | (Value::Decimal(_), Kind::Float)
        | (Value::Text(_), Kind::String)
        | (Value::List(_), Kind::List)
        | (Value::Map(_), Kind::Map | Kind::Object) => true,
        (Value::Integer(value), Kind::Int32) => i32::try_from(*value).is_ok(),
        // The file is turned into JSON first, which writes 110.0 as 110.
        (Value::Decimal(text), Kind::Int32 | Kind::Int64) => {
            text.parse::<f64>().is_ok_and(|n| n.fract() == 0.0)
        }
        (Value::Text(text), Kind::Duration) => syntax::duration(text).is_some(),
        _ => false,
    }
}
