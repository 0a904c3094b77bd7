//! KubeletConfiguration files and drop-ins.

use willjoin_model::{Finding, Severity};

use super::format::file_name;
use crate::document::Node;
use crate::kubelet::{Config, Word, is_field};
use crate::place::Place;
use crate::rules::KUBELET_FIELD_IGNORED;
use crate::setup::Setup;

/// Whether this is meant as a KubeletConfiguration, even if its header is wrong or missing.
pub(super) fn is_one(root: &Node, path: &str) -> bool {
    let (kind, api) = (root.get("kind").text(), root.get("apiVersion").text());
    let keys = || root.entries().iter().map(|(key, _)| key);
    let fields = keys().filter(|key| is_field(key)).count();
    match kind {
        _ if kind.eq_ignore_ascii_case("KubeletConfiguration") => true,
        _ if api.starts_with("kubelet.config.k8s.io") => kind.is_empty() || kind.starts_with("Kubelet"),
        "" if is_in_drop_in_directory(path) || is_kubeadm_patch(path) => {
            fields > 0 && (fields == keys().count() || path.contains("kubelet"))
        }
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

/// kubeadm merges `kubeletconfiguration[suffix][+type].yaml` into the file that it writes.
fn is_kubeadm_patch(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("kubeletconfiguration") && (name.contains('+') || path.contains("patch"))
}

pub(super) fn is_drop_in(path: &str) -> bool {
    is_kubeadm_patch(path)
        || is_in_drop_in_directory(path)
        || (path.ends_with(".conf") && !file_name(path).starts_with("kubelet"))
}

pub(super) fn read(root: &Node, document: &Place, path: &str, setup: &mut Setup) {
    setup.suggests_windows |= root.get("containerRuntimeEndpoint").text().starts_with("npipe:");
    let config = Config { root: root.clone(), document: document.clone(), is_file: !is_kubeadm_patch(path) };
    if !is_drop_in(path) {
        setup.config_paths.push((path.to_owned(), setup.configs.len()));
        setup.configs.push(config);
    } else if path.ends_with(".conf") || !config.is_file {
        setup.drop_ins.push((file_name(path).to_owned(), config));
    } else {
        setup.findings.push(skipped(path, document));
    }
}

fn skipped(path: &str, document: &Place) -> Finding {
    let message = format!("the kubelet skips {path}, since a drop-in's name must end in .conf");
    document
        .blame(path, Finding::new(&KUBELET_FIELD_IGNORED, Severity::Warning, message).fix("rename the file"))
}

/// Takes an empty file for the configuration if `--config` names it. Nothing in such a file says what it is.
pub(super) fn read_empty(paths: &[Word], setup: &mut Setup) {
    let arguments = if paths.is_empty() { Vec::new() } else { setup.settings().arguments };
    let main = arguments.iter().rev().find_map(|word| word.text.strip_prefix("--config="));
    if let Some(path) = paths.iter().find(|path| Some(&*path.text) == main) {
        setup.configs.push(Config { root: Node::default(), document: path.place.clone(), is_file: true });
    }
}

/// Drops the misnamed files of `--config-dir`, which is known only once everything has been read.
pub(super) fn settle_drop_ins(setup: &mut Setup) {
    let paths = std::mem::take(&mut setup.config_paths);
    let arguments = if paths.is_empty() { Vec::new() } else { setup.settings().arguments };
    let value = |flag| arguments.iter().rev().find_map(|word| word.text.strip_prefix(flag));
    let Some(directory) = value("--config-dir=").map(|path| path.trim_end_matches('/')) else { return };
    for (path, at) in paths.iter().rev() {
        let is_inside = path.rsplit_once('/').is_some_and(|(parent, _)| parent == directory);
        // The main file may share the directory, and may be named by a unit that is not at hand.
        let may_be_main = value("--config=").map_or(file_name(path).contains("config"), |main| main == path);
        if is_inside && !may_be_main && !path.ends_with(".conf") && *at < setup.configs.len() {
            let config = setup.configs.remove(*at);
            setup.findings.push(skipped(path, &config.document));
        }
    }
}

/// Adds some fields that a tool writes into the kubelet's file.
pub(super) fn read_partial(fields: &Node, document: &Place, setup: &mut Setup) {
    setup.refuse_text(fields, "the kubelet's configuration", "a map", document);
    if !fields.entries().is_empty() {
        setup.configs.push(Config { root: fields.clone(), document: document.clone(), is_file: false });
    }
}
