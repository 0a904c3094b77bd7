//! Installations in files: OpenShift's `install-config.yaml`, and Cluster API's infrastructure clusters.

use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Claim, Contents, File, FileKind, Format};
use willjoin_text::Authority;

use super::{Infrastructure, Installation, Installer, RangeKind};
use crate::Error;
use crate::document::Node;
use crate::error::Problem;
use crate::place::Place;
use crate::read::parse_documents;
use crate::rules::NODE_SETTINGS_UNREAD;

const MARKS: [&str; 3] = ["baseDomain", "AWSCluster", "AzureCluster"];

/// Each range's list, the spelling that it replaced, and its default.
const RANGES: [(RangeKind, &str, &str, &str); 4] = [
    (RangeKind::Machine, "machineNetwork", "machineCIDR", "10.0.0.0/16"),
    (RangeKind::Pod, "clusterNetwork", "clusterNetworks", "10.128.0.0/14"),
    (RangeKind::Service, "serviceNetwork", "serviceCIDR", "172.30.0.0/16"),
    (RangeKind::Internal, "ovnKubernetesConfig.ipv4.internalJoinSubnet", "", "100.64.0.0/16"),
];

/// The format of installers' files.
#[derive(Default)]
pub struct InstallerFiles(Vec<Installation>);

impl Format for InstallerFiles {
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>> {
        let found = if file.only_quotes() { Vec::new() } else { Installation::read(&file.name, text)? };
        let claim = (!found.is_empty()).then_some(Claim::Part(FileKind::InstallerFile));
        self.0.extend(found);
        Ok(claim)
    }

    fn finish(&mut self, contents: &mut Contents) -> anyhow::Result<()> {
        self.0.sort_by(|a, b| a.origin.cmp(&b.origin));
        contents.platforms.extend(self.0.drain(..).map(|installation| Box::new(installation) as _));
        Ok(())
    }
}

impl Installation {
    /// The installations that a file describes, which for most files is none.
    pub fn read(name: &str, text: &str) -> Result<Vec<Self>, Error> {
        if !MARKS.iter().any(|mark| text.contains(mark)) {
            return Ok(Vec::new());
        }
        let is_install_config =
            ["baseDomain:", "platform:"].iter().all(|key| text.lines().any(|line| line.starts_with(key)));
        let is_cluster_api = ["kind: AWSCluster", "kind: AzureCluster"]
            .iter()
            .any(|kind| text.lines().any(|line| line == *kind));
        let roots = match parse_documents(text) {
            Err(problem) if is_install_config || is_cluster_api => return Err(Error(problem)),
            parsed => parsed.unwrap_or_default(),
        };
        let file = Place::start_of(name, text);
        let objects = roots.iter().flat_map(|root| root.get("items").items().iter().chain([root]));
        let found: Vec<_> = objects
            .filter_map(|object| install_config(object, &file).or_else(|| cluster_api(object, &file)))
            .collect();
        let installs_elsewhere =
            |root: &Node| root.get("apiVersion").text() == "v1" && !root.get("platform").entries().is_empty();
        match is_install_config && found.is_empty() && roots.iter().any(installs_elsewhere) {
            true => Err(Error(Problem::Platform)),
            false => Ok(found),
        }
    }

    /// Sets the proxy from its URL and its comma-separated exceptions. Credentials are left behind.
    pub fn set_proxy(&mut self, url: &str, exceptions: &str) {
        let exceptions = exceptions
            .split(',')
            .map(str::trim)
            .filter(|entry| !entry.is_empty())
            .map(str::to_owned)
            .collect();
        self.proxy = Authority::parse(url).map(|own| (own.host.clone(), own.port_or_default(), exceptions));
    }
}

fn gap(setting: &Origin, fault: &str) -> Finding {
    Finding::new(&NODE_SETTINGS_UNREAD, Severity::Unknown, format!("{} {fault}", setting.id)).cause(setting)
}

fn texts(list: &Node, key: &str) -> Vec<String> {
    let items = if list.items().is_empty() { std::slice::from_ref(list) } else { list.items() };
    items
        .iter()
        .map(|item| item.get(key).or(item).text().to_owned())
        .filter(|text| !text.is_empty())
        .collect()
}

fn install_config(root: &Node, file: &Place) -> Option<Installation> {
    let (aws, azure) = (root.at("platform.aws"), root.at("platform.azure"));
    let base =
        Some(root.get("baseDomain").text()).filter(|base| !base.is_empty() && !aws.or(azure).is_null())?;
    let name = root.at("metadata.name");
    let origin = name.place(file).origin(&format!("InstallConfig/{}", name.text()));
    let cloud = if aws.is_null() { Infrastructure::Azure } else { Infrastructure::Aws };
    let mut installation = Installation::new(name.text(), origin, Installer::OpenShift, cloud);

    let has_own_dns = aws.or(azure).get("userProvisionedDNS").text() == "Enabled";
    installation.domain = (!has_own_dns).then(|| format!("{}.{base}", name.text()));
    installation.has_private_api = root.get("publish").text() == "Internal";
    installation.has_mirror =
        !root.get("imageDigestSources").or(root.get("imageContentSources")).items().is_empty();
    let proxy = root.at("proxy.httpsProxy").or(root.at("proxy.httpProxy"));
    installation.set_proxy(proxy.text(), root.at("proxy.noProxy").text());
    if cloud == Infrastructure::Aws {
        let is_edge =
            |subnet: &&Node| texts(subnet.get("roles"), "type").iter().any(|role| role == "EdgeNode");
        let subnets =
            aws.at("vpc.subnets").or(aws.get("subnets")).items().iter().filter(|subnet| !is_edge(subnet));
        installation.subnets = subnets.flat_map(|subnet| texts(subnet, "id")).collect();
        let given = aws.at("vpc.subnets").or(aws.get("subnets"));
        if !given.text().is_empty() || !given.entries().is_empty() {
            installation.gaps.push(gap(&given.place(file).origin("platform.aws.subnets"), "is not a list"));
        }
    } else if !azure.get("virtualNetwork").is_null() {
        let with_role = |role: &str, old: &str| {
            let listed =
                azure.get("subnets").items().iter().filter(|subnet| subnet.get("role").text() == role);
            let names = listed.flat_map(|subnet| texts(subnet, "name")).chain(texts(azure.get(old), ""));
            names
                .map(|name| {
                    azure_subnet(azure.get("networkResourceGroupName"), azure.get("virtualNetwork"), &name)
                })
                .collect()
        };
        installation.subnets = with_role("node", "computeSubnet");
        installation.control_plane_subnets = with_role("control-plane", "controlPlaneSubnet");
    }
    installation.has_outbound_balancer &=
        !azure.get("outboundType").text().eq_ignore_ascii_case("UserDefinedRouting");
    networking(root.get("networking"), file, &mut installation);
    Some(installation)
}

fn networking(networking: &Node, file: &Place, installation: &mut Installation) {
    const VXLAN: u16 = 4789;
    let is_ovn = networking.get("networkType").text() != "OpenShiftSDN";
    if !is_ovn {
        installation.tunnel_port = VXLAN;
    }
    installation.has_ipsec = networking.at("ovnKubernetesConfig.ipsecConfig.mode").text() == "Full";
    for (kind, path, old, default) in
        RANGES.into_iter().filter(|(kind, ..)| is_ovn || *kind != RangeKind::Internal)
    {
        let setting = networking.at(path).or(networking.get(old));
        let field = format!("networking.{path}");
        let (ranges, origin): (_, Origin) = match setting.is_null() {
            true => (vec![default.to_owned()], Origin { id: field.into(), ..installation.origin.clone() }),
            false => (texts(setting, "cidr"), setting.place(file).origin(&field)),
        };
        for range in ranges {
            match range.parse() {
                Ok(range) => installation.ranges.push((kind, range, origin.clone())),
                Err(_) => installation.gaps.push(gap(&origin, "holds something that is not a range")),
            }
        }
    }
}

/// As much of the end of a subnet's id as is given.
fn azure_subnet(group: &Node, vnet: &Node, name: &str) -> String {
    let within = format!("virtualNetworks/{}/subnets/{name}", vnet.text());
    if group.is_null() { within } else { format!("{}/providers/Microsoft.Network/{within}", group.text()) }
}

/// A cluster without a network of the user's own is left out: its controller makes one that works.
fn cluster_api(root: &Node, file: &Place) -> Option<Installation> {
    let (kind, name, spec) = (root.get("kind").text(), root.at("metadata.name"), root.get("spec"));
    let origin = name.place(file).origin(&format!("{kind}/{}", name.text()));
    let new = |cloud| Installation::new(name.text(), origin, Installer::ClusterApi, cloud);
    let installation = match kind {
        "AWSCluster" if !spec.at("network.vpc.id").is_null() => Installation {
            subnets: texts(spec.at("network.subnets"), "id"),
            has_private_api: spec
                .at("controlPlaneLoadBalancer.scheme")
                .text()
                .eq_ignore_ascii_case("internal"),
            ..new(Infrastructure::Aws)
        },
        "AzureCluster" if !spec.at("networkSpec.vnet.resourceGroup").is_null() => {
            let network = spec.get("networkSpec");
            let with_role = |role: &str| {
                let subnets = network
                    .get("subnets")
                    .items()
                    .iter()
                    .filter(|subnet| [role, "cluster"].contains(&subnet.get("role").text()));
                subnets
                    .map(|subnet| {
                        azure_subnet(
                            network.at("vnet.resourceGroup"),
                            network.at("vnet.name"),
                            subnet.get("name").text(),
                        )
                    })
                    .collect()
            };
            Installation {
                subnets: with_role("node"),
                control_plane_subnets: with_role("control-plane"),
                has_private_api: network.at("apiServerLB.type").text() == "Internal",
                ..new(Infrastructure::Azure)
            }
        }
        _ => return None,
    };
    Some(installation).filter(|installation| !installation.subnets.is_empty())
}
