//! KubeletConfiguration files and drop-ins.

use willjoin_model::{Finding, Severity};

use super::format::file_name;
use crate::document::Node;
use crate::kubelet::{Config, is_field};
use crate::place::Place;
use crate::rules::KUBELET_FIELD_IGNORED;
use crate::setup::Setup;

/// Whether this is meant as a KubeletConfiguration, even if its header is wrong or missing.
pub(super) fn is_one(root: &Node) -> bool {
    let (kind, api) = (root.get("kind").text(), root.get("apiVersion").text());
    let keys = || root.entries().iter().map(|(key, _)| key);
    let fields = keys().filter(|key| is_field(key)).count();
    match kind {
        _ if kind.eq_ignore_ascii_case("KubeletConfiguration") => true,
        _ if api.starts_with("kubelet.config.k8s.io") => kind.is_empty() || kind.starts_with("Kubelet"),
        // `port` and `address` could be anyone's, so some field must have a longer name.
        "" => {
            fields >= 2 && fields + 1 >= keys().count() && keys().any(|key| key.len() > 12 && is_field(key))
        }
        _ => false,
    }
}

/// Whether the path is in a directory such as `kubelet.conf.d`.
fn is_in_drop_in_directory(path: &str) -> bool {
    path.rsplit(['/', '\\']).nth(1).is_some_and(|name| name.ends_with(".conf.d") || name.ends_with(".json.d"))
}

pub(super) fn is_drop_in(path: &str) -> bool {
    is_in_drop_in_directory(path) || (path.ends_with(".conf") && !file_name(path).starts_with("kubelet"))
}

pub(super) fn read(root: &Node, document: &Place, path: &str, setup: &mut Setup) {
    setup.suggests_windows |= root.get("containerRuntimeEndpoint").text().starts_with("npipe:");
    let config = Config { root: root.clone(), document: document.clone(), is_file: true };
    if !is_drop_in(path) {
        setup.configs.push(config);
    } else if path.ends_with(".conf") {
        setup.drop_ins.push((file_name(path).to_owned(), config));
    } else {
        let message = format!("the kubelet skips {path}, since a drop-in's name must end in .conf");
        let finding = Finding::new(&KUBELET_FIELD_IGNORED, Severity::Warning, message).fix("rename the file");
        setup.findings.push(document.blame(path, finding));
    }
}

/// Adds some fields that a tool writes into the kubelet's file.
pub(super) fn read_partial(fields: &Node, document: &Place, setup: &mut Setup) {
    if !fields.entries().is_empty() {
        setup.configs.push(Config { root: fields.clone(), document: document.clone(), is_file: false });
    }
}
