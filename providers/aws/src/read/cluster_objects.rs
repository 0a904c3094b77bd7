//! What other providers put into a cluster that nodes depend on: aws-auth, network plugins and node classes.

use serde::Deserialize;
use willjoin_kubernetes::UNKNOWN_TEXT;
use willjoin_kubernetes::manifests::{self, Kind, Release};
use willjoin_records::{Change, Known, Node, Record, Side, Symbol, Value};

use super::eks::waits_for;
use super::ids::{CLUSTER, Ids, PROFILE, ROLE, made_up};
use super::loader::Loader;
use super::text::render;
use super::{cni, node_classes};
use crate::inventory::{AuthMap, AuthRow, Id, MappingCommand, PluginInstaller};

const VPC_CNI: [&str; 2] = ["vpc-cni", "vpc_cni"];
/// The values by which Calico and Cilium are told to leave addresses to the VPC CNI.
const BESIDE_VPC_CNI: [&str; 2] = ["AmazonVPC", "aws-cni"];
const OTHER_PLUGINS: [&str; 7] = ["cilium", "calico", "tigera", "flannel", "antrea", "weave-net", "kube-ovn"];

pub(super) fn loader(kind: &str) -> Option<fn(&mut Loader<'_, '_>)> {
    match kind {
        "kubernetes_config_map" | "kubernetes_config_map_v1" | "kubernetes_config_map_v1_data" => {
            Some(config_map)
        }
        "helm_release" | "kubectl_manifest" | "kubernetes_manifest" => Some(applied),
        "cilium" => Some(|loader| installer(loader, false)),
        "null_resource" | "terraform_data" => Some(|loader| {
            installer(loader, false);
            command(loader);
        }),
        _ => None,
    }
}

fn applied(loader: &mut Loader<'_, '_>) {
    let (record, all) = (loader.record, manifests::of(loader.record, loader.side));
    for manifest in &all {
        let name = manifest.name.as_deref().unwrap_or(record.address());
        match manifest.kind {
            Kind::Ec2NodeClass | Kind::AutoModeNodeClass => node_classes::class(loader, manifest, name),
            Kind::NodePool => node_classes::pool(loader, manifest, name),
            Kind::Karpenter => node_classes::deployment(loader, manifest),
            Kind::EniConfig => cni::manifest(loader, manifest),
            Kind::VpcCni => cni::daemon_set(loader, manifest),
            Kind::AwsAuth => auth_map(loader, &manifest.node),
            Kind::AksNodeClass | Kind::ClusterConfig => {}
        }
    }
    match Release::of(record, loader.side) {
        Some(release) if release.chart == "karpenter" => node_classes::release(loader, &release),
        Some(release) if release.chart == "aws-vpc-cni" => {
            cni::chart(loader, cluster_of(record, loader.ids), |path| release.value(path))
        }
        Some(release) => loader.inventory.has_agent_chart |= release.chart.contains("pod-identity-agent"),
        None => {}
    }
    if all.iter().all(|manifest| manifest.kind == Kind::VpcCni) || record.kind() == "helm_release" {
        installer(loader, all.iter().any(|manifest| manifest.kind == Kind::VpcCni));
    }
}

/// The cluster that a resource's provider talks to, or else the only one beside it.
pub(super) fn cluster_of<'a>(record: Record<'a>, ids: &Ids<'a>) -> Option<Id> {
    if record.reading.is_some() {
        return record.after("cluster_name").as_str().map(Into::into);
    }
    let host = record.provider_setting("host");
    let is_host = |cluster: &Record<'a>| host != Value::Null && cluster.exported("endpoint") == host;
    let mut clusters: Vec<_> = match ids.beside(record, CLUSTER).find(is_host) {
        Some(cluster) => vec![cluster],
        None => ids.beside(record, CLUSTER).filter(|cluster| !cluster.is_lookup()).collect(),
    };
    if clusters.len() > 1 {
        clusters.retain(|cluster| record.depends_on(*cluster) == Some(true));
    }
    ids.own(clusters.pop().filter(|_| clusters.is_empty())?, Side::After).ok()
}

/// What a command or a manifest installs cannot be read, so its name has to tell.
fn installer(loader: &mut Loader<'_, '_>, holds_vpc_cni: bool) {
    let (record, node) = (loader.record, loader.record.as_given().node(loader.side));
    let name = node.at("chart").known_text().unwrap_or_else(|| record.address().to_owned()).to_lowercase();
    let is_named = holds_vpc_cni || VPC_CNI.iter().any(|word| name.contains(word));
    let values = ["values", "set"]
        .map(|path| {
            node.at(path).value().map(|value| render(value, &mut |_| String::new())).unwrap_or_default()
        })
        .concat();
    // On EKS, Calico's operator does so unless it is told otherwise.
    let is_default =
        name.ends_with("tigera-operator") && ["values", "set"].iter().all(|path| node.at(path).is_absent());
    let is_vpc_cni = is_named || is_default || BESIDE_VPC_CNI.iter().any(|word| values.contains(word));
    if is_named || OTHER_PLUGINS.iter().any(|word| name.contains(word)) {
        loader.object_as(
            |all| &mut all.plugin_installers,
            Ok(made_up(record)),
            |node, ids| PluginInstaller {
                cluster: cluster_of(record, ids),
                is_vpc_cni,
                waits_for: node.value().and_then(|_| waits_for(record, ids)),
            },
        );
    }
}

/// Notes a provisioner that may map roles. Without the sources, only its name and its inputs show.
pub(super) fn command(loader: &mut Loader<'_, '_>) {
    let record = loader.record;
    let written = [&record.configured("provisioner"), record.after("input"), record.after("triggers")];
    let text = written.map(|value| render(value, &mut |_| String::new())).concat() + record.address();
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let makes_entries = has_any(&["access-entry", "accessentry", "access_entry"]);
    let may_write_map = has_any(&["aws-auth", "aws_auth", "iamidentitymapping"])
        || has_any(&["kubectl"]) && has_any(&[" apply", " patch"]);
    if record.is_kept() && (makes_entries || may_write_map) {
        loader.inventory.mapping_commands.push(MappingCommand { origin: record.origin(), makes_entries });
    }
}

fn config_map(loader: &mut Loader<'_, '_>) {
    let node = loader.record.as_given().node(loader.side);
    if node.at("metadata.name").known_text().is_some_and(|name| name == "aws-auth") {
        auth_map(loader, &node);
    }
}

fn auth_map<'a>(loader: &mut Loader<'_, 'a>, map: &Node<'a>) {
    let record = loader.record;
    if (loader.side == Side::After || record.change() == Change::Delete)
        && !map.at("data.mapRoles").is_absent()
    {
        loader.object_as(
            |all| &mut all.auth_maps,
            Ok(made_up(record)),
            |node, ids| AuthMap {
                cluster: cluster_of(record, ids),
                rows: node.value().and_then(|_| rows(&map.at("data.mapRoles"), record, ids)),
                waits_for: waits_for(record, ids),
            },
        );
    }
}

#[derive(Deserialize)]
struct WrittenRow {
    #[serde(default, alias = "roleARN", alias = "roleArn")]
    rolearn: String,
    #[serde(default)]
    username: String,
    groups: Option<Vec<String>>,
}

fn rows<'a>(node: &Node<'a>, record: Record<'a>, ids: &Ids<'a>) -> Known<Vec<AuthRow>> {
    const MARK: &str = "symbol-";
    let mut symbols: Vec<Symbol> = Vec::new();
    let text = render(node.value()?, &mut |symbol| {
        symbols.extend(symbol.cloned());
        symbol.map_or_else(|| UNKNOWN_TEXT.to_string(), |_| format!("{MARK}{}", symbols.len() - 1))
    });
    let written: Vec<WrittenRow> =
        serde_saphyr::from_str(&text).map_err(|_| node.because("cannot be read as a list of roles"))?;
    let row = |row: WrittenRow| {
        let arn = row.rolearn;
        let symbol = arn.strip_prefix(MARK).and_then(|number| symbols.get(number.parse::<usize>().ok()?));
        let name = arn.rsplit('/').next().unwrap_or_default();
        let named = name.strip_prefix(MARK).and_then(|number| symbols.get(number.parse::<usize>().ok()?));
        let principal = match named {
            Some(symbol) => ids.of_symbol(record, symbol),
            None if arn.contains(UNKNOWN_TEXT) || name.contains(MARK) => None,
            None => {
                ids.of_text(record, &arn, if arn.contains(":instance-profile/") { PROFILE } else { ROLE })
            }
        };
        AuthRow {
            principal: principal.ok_or_else(|| node.because("has a role that is known only after apply")),
            has_path: symbol.is_none().then(|| arn.matches('/').count() > 1),
            user: row.username,
            groups: row.groups.unwrap_or_default(),
        }
    };
    Ok(written.into_iter().map(row).collect())
}
