//! Everything that has been read about one kind of node.

use willjoin_model::{Finding, Os, Severity, Version};

use crate::document::Node;
use crate::host::Host;
use crate::kubelet::{self, Config, Distribution, Settings, Word};
use crate::place::{Place, is_known};
use crate::rules::NODE_SETTINGS_UNREAD;
use crate::service::Service;

/// Words that only OpenShift's units and files have. Flatcar and Fedora CoreOS use Ignition too.
const OPENSHIFT_MARKS: [&str; 3] = ["node.openshift.io/os_id", "kubenswrapper", "machine-config-daemon"];

/// The program that joins a node to its cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bootstrap {
    /// `/etc/eks/bootstrap.sh`, of Amazon Linux 2 and Ubuntu.
    EksScript,
    /// nodeadm, of Amazon Linux 2023.
    Nodeadm,
    /// Bottlerocket's settings.
    Bottlerocket,
    /// `Start-EKSBootstrap.ps1`.
    EksWindows,
    /// `kubeadm join` or `kubeadm init`.
    Kubeadm,
}

/// How a node is told to join. A value may hold [`UNKNOWN_TEXT`](crate::UNKNOWN_TEXT).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Join {
    /// The program, if one is called or configured.
    pub bootstrap: Option<Bootstrap>,
    /// The cluster's name.
    pub cluster_name: Option<String>,
    /// The API server, as a URL or as `host:port`.
    pub endpoint: Option<String>,
    /// Whether the cluster's certificate authority is given.
    pub has_certificate_authority: bool,
    /// The range of the cluster's services.
    pub service_cidr: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Setup {
    /// Arguments that reach the kubelet other than through its service's variables.
    pub(crate) arguments: Vec<Word>,
    /// Whether a script starts the kubelet itself.
    pub(crate) runs_kubelet: bool,
    pub(crate) configs: Vec<Config>,
    /// While a file is being read, the path and index of each of `configs` that has a path.
    pub(crate) config_paths: Vec<(String, usize)>,
    /// Applied after `configs`, in order of path.
    pub(crate) drop_ins: Vec<(String, Config)>,
    pub(crate) service: Service,
    pub(crate) distribution: Option<Distribution>,
    pub(crate) version: Option<Version>,
    /// Set when the format belongs to one system.
    pub(crate) os: Option<Os>,
    /// Some value, such as a named pipe, suggests Windows.
    pub(crate) suggests_windows: bool,
    pub(crate) join: Join,
    pub(crate) host: Host,
    pub(crate) cgroup_v1: Option<Word>,
    pub(crate) swap: Option<Word>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) not_checked: Vec<String>,
}

/// Text that is given, as an optional value.
pub(crate) fn given(text: &str) -> Option<String> {
    Some(text.to_owned()).filter(|text| !text.is_empty())
}

impl Setup {
    pub(crate) fn has_kubelet_settings(&self) -> bool {
        !(self.arguments.is_empty()
            && self.configs.is_empty()
            && self.drop_ins.is_empty()
            && self.service.is_empty())
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.has_kubelet_settings()
            && self.host.is_empty()
            && self.join == Join::default()
            && self.findings.is_empty()
            && self.version.is_none()
            && self.cgroup_v1.is_none()
    }

    /// Notes whose kubelet it is. A more particular vendor wins.
    pub(crate) fn made_by(&mut self, distribution: Distribution) {
        self.distribution = self.distribution.max(Some(distribution));
    }

    pub(crate) fn look_for_openshift(&mut self, text: &str) {
        if OPENSHIFT_MARKS.iter().any(|mark| text.contains(mark)) {
            self.made_by(Distribution::OpenShift);
        }
    }

    pub(crate) fn push_flag(&mut self, name: &str, value: &Word) {
        self.arguments.push(Word::new(format!("--{name}={}", value.text), &value.place));
    }

    /// Records that settings lie in `what`, which was not given.
    pub(crate) fn unread(&mut self, what: &Word, message: &str) {
        let finding = Finding::new(&NODE_SETTINGS_UNREAD, Severity::Unknown, message);
        self.findings.push(what.place.blame(&what.text, finding));
    }

    /// The items of a setting that must be a list.
    pub(crate) fn items_of<'n>(&mut self, owner: &'n Node, key: &str, document: &Place) -> &'n [Node] {
        let list = owner.get(key);
        if !list.entries().is_empty() {
            self.misshapen(list, key, "a list", document);
        }
        self.refuse_text(list, key, "a list", document);
        list.items()
    }

    /// Records a setting that is text where it must be `shape`.
    pub(crate) fn refuse_text(&mut self, node: &Node, name: &str, shape: &str, document: &Place) {
        if !node.text().trim().is_empty() {
            self.misshapen(node, name, shape, document);
        }
    }

    pub(crate) fn misshapen(&mut self, node: &Node, name: &str, shape: &str, document: &Place) {
        if !node.is_placeholder() {
            self.unread(
                &Word::new(name, &node.place(document)),
                &format!("{name} cannot be read, as it is not {shape}"),
            );
        }
    }

    /// This setup with another applied after it.
    pub(crate) fn then(mut self, later: &Self) -> Self {
        let later = later.clone();
        self.arguments.extend(later.arguments);
        self.configs.extend(later.configs);
        self.drop_ins.extend(later.drop_ins);
        self.service.extend(later.service);
        self.host.extend(later.host);
        self.findings.extend(later.findings);
        self.not_checked.extend(later.not_checked);
        Self {
            distribution: self.distribution.max(later.distribution),
            runs_kubelet: self.runs_kubelet || later.runs_kubelet,
            version: later.version.or(self.version),
            os: later.os.or(self.os),
            suggests_windows: self.suggests_windows || later.suggests_windows,
            join: Join {
                bootstrap: later.join.bootstrap.or(self.join.bootstrap),
                cluster_name: later.join.cluster_name.or(self.join.cluster_name),
                endpoint: later.join.endpoint.or(self.join.endpoint),
                ..later.join
            },
            cgroup_v1: later.cgroup_v1.or(self.cgroup_v1),
            swap: later.swap.or(self.swap),
            ..self
        }
    }

    /// The format's own system, else the one asked for, else a guess from the values.
    pub(crate) fn os(&self, asked: Option<Os>) -> Os {
        self.os.or(asked).unwrap_or(if self.suggests_windows { Os::Windows } else { Os::Linux })
    }

    pub(crate) fn settings(&self) -> Settings {
        let mut drop_ins: Vec<_> = self.drop_ins.iter().collect();
        drop_ins.sort_by_key(|(path, _)| path);
        let arguments = [self.service.arguments(), self.arguments.clone()].concat();
        let has_command = self.runs_kubelet || !self.service.commands.is_empty();
        Settings {
            has_whole_command: has_command && arguments.iter().all(|word| is_known(&word.text)),
            arguments,
            configs: self
                .configs
                .iter()
                .chain(drop_ins.into_iter().map(|(_, config)| config))
                .cloned()
                .collect(),
            distribution: self.distribution.unwrap_or(Distribution::Upstream),
            variables: self.service.variables().into_keys().map(str::to_owned).collect(),
            cgroup_v1: self.cgroup_v1.clone(),
            swap: self.swap.clone(),
        }
    }

    /// What the rules that need no packet find.
    pub(crate) fn check(&self, version: Option<Version>, os: Os) -> Vec<Finding> {
        let kubelet = kubelet::check(&self.settings(), version, os);
        [self.findings.clone(), kubelet, crate::host::check_proxies(&self.host, &self.service, &self.join)]
            .concat()
    }

    /// What was seen and could not be judged.
    pub(crate) fn not_checked(&self) -> Vec<String> {
        let has_gaps = self.settings().arguments.iter().any(|word| !is_known(&word.text));
        let gaps = has_gaps.then(|| "kubelet arguments that are filled in later".to_owned());
        self.not_checked.iter().cloned().chain(gaps).collect()
    }
}
