//! What the text of user data shows without being parsed.

use crate::place::UNKNOWN_TEXT;

/// Signs that a script runs something which is not in it, and which may join the node.
const RUNS_MORE: [&str; 9] =
    ["bootstrap", "Bootstrap", "nodeadm", "kubelet", "curl ", "wget ", "aws s3", "ansible", "/opt/"];
/// The setting as YAML, `yamlencode`, JSON and Bottlerocket's TOML spell it.
const NAMES_BY_INSTANCE: [&str; 4] = [
    "InstanceIdNodeName: true",
    "\"InstanceIdNodeName\": true",
    "\"InstanceIdNodeName\":true",
    "\"instance-id\"",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Signs {
    pub(crate) is_blank: bool,
    pub(crate) is_multipart: bool,
    pub(crate) is_cloud_config: bool,
    pub(crate) may_be_toml: bool,
    /// Whether a stretch that is not known may hold whole statements.
    pub(crate) has_gaps: bool,
    pub(crate) runs_more: bool,
    pub(crate) runs_nodeadm: bool,
    pub(crate) has_node_config: bool,
    pub(crate) names_nodes_by_instance: bool,
    pub(crate) has_karpenter_taint: bool,
}

impl Signs {
    pub(crate) fn of(text: &str) -> Self {
        let text = text.trim_start();
        let statements =
            || text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mentions = |texts: &[&str]| statements().any(|line| texts.iter().any(|text| line.contains(text)));
        let mut headers = text.lines().take_while(|line| !line.trim().is_empty());
        let is_toml = |line: &str| {
            line.starts_with(['[', UNKNOWN_TEXT])
                || line.split_once('=').is_some_and(|(key, _)| !key.contains(':'))
        };
        Self {
            is_blank: text.is_empty(),
            is_multipart: text.starts_with(UNKNOWN_TEXT)
                || headers.any(|line| line.to_ascii_lowercase().contains("multipart/")),
            is_cloud_config: text.starts_with("#cloud-config"),
            may_be_toml: !text.starts_with("#!") && statements().next().is_none_or(is_toml),
            has_gaps: statements().any(|line| line.starts_with(UNKNOWN_TEXT)),
            runs_more: mentions(&RUNS_MORE),
            runs_nodeadm: mentions(&["nodeadm init"]),
            has_node_config: mentions(&["NodeConfig"]),
            names_nodes_by_instance: mentions(&NAMES_BY_INSTANCE),
            has_karpenter_taint: mentions(&["karpenter.sh/unregistered"]),
        }
    }
}
