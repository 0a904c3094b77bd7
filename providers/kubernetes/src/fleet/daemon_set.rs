//! DaemonSets: which are security agents or log shippers, and which nodes they run on.

use std::fmt;

use crate::document::Node;
use crate::read::Object;

/// Words in the image's name of the common log shippers.
const LOG_SHIPPERS: [&str; 14] = [
    "alloy",
    "datadog",
    "dynatrace",
    "elastic-agent",
    "filebeat",
    "fluent-bit",
    "fluentbit",
    "fluentd",
    "oneagent",
    "opentelemetry-collector",
    "otel-collector",
    "promtail",
    "splunk",
    "vector",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Taint {
    key: String,
    value: String,
    effect: String,
}

impl Taint {
    pub(super) fn control_plane() -> Self {
        Self::parse("node-role.kubernetes.io/control-plane:NoSchedule")
    }

    pub(super) fn parse(text: &str) -> Self {
        let (pair, effect) = text.split_once(':').unwrap_or((text, ""));
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Self { key: key.to_owned(), value: value.to_owned(), effect: effect.to_owned() }
    }

    pub(super) fn of(taint: &Node) -> Self {
        let part = |key| taint.get(key).scalar();
        Self { key: part("key"), value: part("value"), effect: part("effect") }
    }

    /// Whether it keeps a DaemonSet's new pods away. Those tolerate Kubernetes's own taints unasked.
    pub(super) fn repels(&self) -> bool {
        matches!(self.effect.as_str(), "NoSchedule" | "NoExecute")
            && !self.key.starts_with("node.kubernetes.io/")
    }

    pub(super) fn evicts(&self) -> bool {
        self.effect == "NoExecute"
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{separator}{}:{}", self.key, self.value, self.effect)
    }
}

#[derive(Clone, Copy)]
pub(super) struct DaemonSet<'o>(pub(super) &'o Object);

impl DaemonSet<'_> {
    fn pod(&self) -> &Node {
        self.0.root.at("spec.template.spec")
    }

    /// Each image's path without its tag. Images are mirrored, so only the end of a path tells anything.
    fn images(&self) -> impl Iterator<Item = &str> {
        self.pod().get("containers").items().iter().map(|container| {
            let image = container.get("image").text().split('@').next().unwrap_or_default();
            image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(path, _)| path)
        })
    }

    /// The product's name, if this is one of the agents that are known to stall a kubelet.
    pub(super) fn security_agent(&self) -> Option<&'static str> {
        let has_label = |key: &str, value: &str| {
            ["metadata.labels", "spec.template.metadata.labels"]
                .iter()
                .any(|path| self.0.root.at(path).get(key).text() == value)
        };
        let containers = self.pod().get("containers").items();
        let variables = containers.iter().flat_map(|container| container.get("env").items());
        let mut names = variables.chain(containers).map(|item| item.get("name").text());
        let is_prisma = has_label("app", "twistlock-defender")
            || self.0.name().starts_with("twistlock-defender")
            || self.images().any(|image| image.ends_with("twistlock/defender"))
            || containers.iter().any(|container| container.get("image").text().contains(":defender_"))
            || names.any(|name| name == "DEFENDER_TYPE" || name == "twistlock-defender");

        let is_enforcer =
            |image: &str| matches!(image.rsplit('/').next(), Some("enforcer" | "windows-enforcer"));
        let mentions_aqua = self.images().any(|image| image.contains("aqua"))
            || self.0.name().contains("aqua")
            || self
                .pod()
                .get("volumes")
                .items()
                .iter()
                .any(|volume| volume.get("name").text().contains("aquasec"));
        let shares_pids = self.pod().get("hostPID").boolean() == Some(true);
        // NeuVector gives its own agent the same name.
        let is_neuvector = self.images().chain([self.0.name()]).any(|name| name.contains("neuvector"));
        let is_aqua = has_label("aqua.component", "enforcer")
            || ["aqua-agent", "aqua-windows-agent"].contains(&self.0.name())
            || (self.images().any(is_enforcer) && (mentions_aqua || (shares_pids && !is_neuvector)));
        [(is_prisma, "Prisma Cloud Defender"), (is_aqua, "Aqua Enforcer")]
            .into_iter()
            .find(|(is, _)| *is)
            .map(|(_, name)| name)
    }

    pub(super) fn ships_logs(&self) -> bool {
        let mut names = self.images().chain([self.0.name()]);
        names.any(|name| LOG_SHIPPERS.iter().any(|shipper| name.contains(shipper)))
    }

    pub(super) fn tolerates(&self, taint: &Taint) -> bool {
        !taint.repels()
            || self.pod().get("tolerations").items().iter().any(|toleration| {
                let Taint { key, value, effect } = Taint::of(toleration);
                let matches = match toleration.get("operator").text() {
                    "Exists" => key.is_empty() || key == taint.key,
                    _ => key == taint.key && value == taint.value,
                };
                matches && (effect.is_empty() || effect == taint.effect)
            })
    }

    /// Whether its node selector takes this Node.
    pub(super) fn selects(&self, node: &Object) -> bool {
        let labels = node.root.at("metadata.labels");
        self.pod()
            .get("nodeSelector")
            .entries()
            .iter()
            .all(|(key, value)| labels.get(key).scalar() == value.scalar())
    }
}
