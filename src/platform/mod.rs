//! Clusters and needs that no cloud resource in the inputs describes.

mod extra;

use clap::ValueEnum;
use serde::Deserialize;
use willjoin_model::Origin;

pub(crate) use self::extra::{ExtraNeed, add_needs};

/// The kinds of cluster that can be tried in a subnet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Platform {
    Aks,
    Eks,
    Openshift,
    Kubeadm,
}

/// A cluster that is not in the inputs, in subnets that are.
#[derive(Clone, Debug)]
pub(crate) struct Proposal {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) platform: Platform,
    pub(crate) subnets: Vec<String>,
    pub(crate) control_plane_subnets: Vec<String>,
    pub(crate) has_private_api: bool,
    pub(crate) private_dns_zone: Option<String>,
    pub(crate) api_endpoint: Option<(String, u16)>,
}

impl Platform {
    pub(crate) fn default_name(self) -> String {
        format!("new-{}", self.to_possible_value().as_ref().map_or("cluster", |value| value.get_name()))
    }
}

/// Reads `HOST:PORT` or `[IPV6]:PORT`.
pub(crate) fn parse_endpoint(text: &str) -> Result<(String, u16), String> {
    let (host, port) = text.rsplit_once(':').ok_or("expected HOST:PORT, such as mcr.microsoft.com:443")?;
    let host = host.trim_start_matches('[').trim_end_matches(']');
    if host.is_empty() || host.contains('/') {
        return Err("expected a host name or an address before the port".to_owned());
    }
    Ok((host.to_owned(), port.parse().map_err(|_| format!("`{port}` is not a port number"))?))
}
