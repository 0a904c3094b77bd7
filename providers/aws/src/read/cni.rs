//! The settings of the VPC CNI, from its add-on, its chart or its DaemonSet, and ENIConfigs.

use willjoin_kubernetes::manifests::{Manifest, decoded};
use willjoin_records::{Node, Value};

use super::cluster_objects::cluster_of;
use super::eks::waits_for;
use super::loader::Loader;
use super::node_classes::variable;
use crate::inventory::{CNI_VARIABLES, CniSettings, EniConfig, Id};

/// The add-on's configuration has the shape of the chart's values.
pub(super) fn addon(loader: &mut Loader<'_, '_>, cluster: Option<Id>) {
    let values = decoded(&loader.node.at("configuration_values"));
    if !matches!(values.value(), Ok(Value::Null | Value::String(_))) {
        chart(loader, cluster, |path| path.iter().fold(values.clone(), |node, key| node.get(key)));
    }
}

pub(super) fn chart<'a>(
    loader: &mut Loader<'_, 'a>,
    cluster: Option<Id>,
    value: impl Fn(&[&str]) -> Node<'a>,
) {
    settings(loader, &cluster, true, |name| Some(value(&["env", name])));
    if value(&["eniConfig", "create"]).flag_or(false) == Ok(true) {
        let subnets = value(&["eniConfig", "subnets"]);
        match subnets.entries() {
            Ok(all) => all.iter().for_each(|(name, own)| eni_config(loader, &cluster, Some(name), own, "id")),
            Err(_) => eni_config(loader, &cluster, None, &subnets, "id"),
        }
    }
}

pub(super) fn daemon_set<'a>(loader: &mut Loader<'_, 'a>, manifest: &Manifest<'a>) {
    settings(loader, &cluster_of(loader.record, loader.ids), false, |name| variable(&manifest.node, name));
}

pub(super) fn manifest<'a>(loader: &mut Loader<'_, 'a>, manifest: &Manifest<'a>) {
    let cluster = cluster_of(loader.record, loader.ids);
    eni_config(loader, &cluster, manifest.name.as_deref(), &manifest.node, "spec.subnet");
}

fn settings<'a>(
    loader: &mut Loader<'_, 'a>,
    cluster: &Option<Id>,
    has_defaults: bool,
    variable: impl Fn(&str) -> Option<Node<'a>>,
) {
    let (record, node) = (loader.record, loader.node.clone());
    let read = |name| {
        let node = variable(name).filter(|node| !node.is_absent())?;
        Some((name, (node.required(|text| Some(text.to_owned())), node.written())))
    };
    loader.applied(
        |all| &mut all.cni_settings,
        "the VPC CNI",
        &node,
        |_, ids| CniSettings {
            cluster: cluster.clone(),
            variables: CNI_VARIABLES.into_iter().filter_map(read).collect(),
            has_defaults,
            waits_for: waits_for(record, ids),
        },
    );
}

fn eni_config<'a>(
    loader: &mut Loader<'_, 'a>,
    cluster: &Option<Id>,
    name: Option<&str>,
    node: &Node<'a>,
    subnet: &str,
) {
    let record = loader.record;
    loader.applied(
        |all| &mut all.eni_configs,
        name.unwrap_or("ENIConfig"),
        node,
        |node, ids| EniConfig {
            cluster: cluster.clone(),
            name: name
                .map(str::to_owned)
                .ok_or_else(|| node.because("names an ENIConfig in a way that is not known")),
            subnet: ids.required(&node.at(subnet), ""),
            subnet_at: node.at(subnet).written(),
            waits_for: waits_for(record, ids),
        },
    );
}
