//! The shape of `willjoin.toml`. The doc comments here are the descriptions in its schema.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;
use toml::value::Datetime;

use crate::proposal::Platform;

/// The only format so far.
pub(super) const VERSION: u32 = 1;

/// willjoin's configuration.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, schemars(rename = "willjoin.toml"))]
pub(super) struct File {
    /// The format of this file: 1.
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// A central file to lay this one over, relative to this one.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub(super) extends: Option<Spanned<PathBuf>>,
    /// Ignore the waivers, assumptions and lowered severities of the files that are laid over this one.
    #[serde(default)]
    pub(super) forbid_local_waivers: bool,
    /// The severity of each rule's findings, by rule id.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Level>"))]
    pub(super) severity: BTreeMap<Spanned<String>, Level>,
    /// Findings that are accepted.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Vec<Waiver>"))]
    pub(super) waiver: Vec<Spanned<Waiver>>,
    /// What is true of devices and objects that the inputs do not show.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Vec<Assumption>"))]
    pub(super) assumption: Vec<Spanned<Assumption>>,
    /// Further hosts that nodes must reach.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Vec<Need>"))]
    pub(super) need: Vec<Spanned<Need>>,
    /// Clusters that are not in the inputs, to try in subnets that are.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Vec<Cluster>"))]
    pub(super) cluster: Vec<Spanned<Cluster>>,
    /// Bicep and ARM templates, each with where it is deployed. Together they form one estate.
    #[serde(default)]
    pub(super) deployment: Vec<Deployment>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Error,
    Warning,
    Note,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Waiver {
    /// A rule id. `*` stands for any text.
    pub(super) rule: String,
    /// The id of the finding's first cause, such as a Terraform address. `*` stands for any text.
    pub(super) resource: String,
    /// Only for clusters with this name or id. `*` stands for any text.
    pub(super) cluster: Option<String>,
    /// Why it is accepted. Reports show this.
    pub(super) reason: String,
    /// The last day on which it holds, in UTC.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub(super) expires: Option<Day>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Assumption {
    /// The device's address, or the id of a cause of the unknown.
    pub(super) at: String,
    /// What it lets through, each as HOST, *.DOMAIN, PREFIX or *, with an optional :PORT.
    #[serde(default)]
    pub(super) passes: Vec<String>,
    /// The public addresses that traffic leaves it from.
    #[serde(default)]
    pub(super) leaves_from: Vec<String>,
    /// Where it sends DNS queries: "public", or a VNet or VPC whose own resolver answers.
    pub(super) forwards_to: Option<String>,
    /// Names that it resolves correctly, each as HOST or *.DOMAIN.
    #[serde(default)]
    pub(super) resolves: Vec<String>,
    /// How this is known. Reports show it.
    pub(super) reason: String,
    /// The last day on which it holds, in UTC.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub(super) expires: Option<Day>,
}

/// A TOML date, or the same in quotes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a date such as 2027-03-31")]
pub(super) enum Day {
    Date(Datetime),
    Text(String),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Need {
    /// A host name or an address.
    pub(super) host: String,
    /// The default is 443.
    pub(super) port: Option<u16>,
    /// The default is tcp.
    pub(super) protocol: Option<Transport>,
    /// Completes "nodes cannot reach ...". The default is the host.
    pub(super) purpose: Option<String>,
    /// What a block is reported as. The default is error.
    pub(super) severity: Option<Level>,
    /// Only for clusters with this name or id. `*` stands for any text.
    pub(super) cluster: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum Transport {
    Tcp,
    Udp,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Cluster {
    /// What reports call it.
    pub(super) name: Option<String>,
    pub(super) platform: Platform,
    /// The nodes' subnets, each by Terraform address, cloud id or name.
    pub(super) subnets: Vec<String>,
    /// The control plane's subnets. The default is the nodes'.
    #[serde(default)]
    pub(super) control_plane_subnets: Vec<String>,
    /// Whether nodes reach the API server at a private address only.
    #[serde(default)]
    pub(super) private_api: bool,
    /// For aks: "system", "none", or the address or id of a private zone.
    pub(super) private_dns_zone: Option<String>,
    /// For kubeadm: the API server's HOST:PORT, when it is not in the control plane's subnets.
    pub(super) api_endpoint: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Deployment {
    /// A .bicep, .bicepparam or .json file, relative to this one. It counts when it is among the inputs.
    pub(super) template: PathBuf,
    /// A file of parameters, relative to this one.
    pub(super) parameters: Option<PathBuf>,
    /// Parameters that take the place of that file's.
    #[serde(default)]
    pub(super) values: BTreeMap<String, serde_json::Value>,
    /// The subscription's id.
    pub(super) subscription: Option<String>,
    pub(super) resource_group: Option<String>,
    /// The region of that group, or of a subscription's deployment.
    pub(super) location: Option<String>,
}

#[test]
fn the_published_schema_is_current() {
    crate::generated::assert_schema::<File>("docs/schemas/willjoin.toml.json");
}
