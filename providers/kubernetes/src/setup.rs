//! Everything that has been read about one kind of node.

use willjoin_model::{Finding, Os, Severity, Version};

use crate::document::Node;
use crate::error::Problem;
use crate::host::Host;
use crate::kubelet::{self, Config, Distribution, Settings, Word};
use crate::place::{Place, UNKNOWN_TEXT, is_known};
use crate::rules::{NODE_SETTINGS_UNREAD, USER_DATA_REFUSED};
use crate::service::Service;
use crate::signs::Signs;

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
    /// The call or the setting that joins the node.
    pub(crate) joined_at: Option<Word>,
    /// Those of the outermost text.
    pub(crate) signs: Option<Signs>,
    pub(crate) mime_defects: Vec<MimeDefect>,
    /// Whether the node's own parser refuses all of it.
    pub(crate) is_refused: bool,
    /// Whether the node is known to be EKS's, whatever joins it.
    pub(crate) is_for_eks: bool,
    pub(crate) host: Host,
    pub(crate) cgroup_v1: Option<Word>,
    pub(crate) swap: Option<Word>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) not_checked: Vec<String>,
}

/// What Go's parser stops at, which nodeadm and Karpenter use. cloud-init's goes on.
#[derive(Clone, Debug)]
pub(crate) struct MimeDefect {
    pub(crate) at: Word,
    pub(crate) reason: &'static str,
    /// Whether the part that it is in could not be read here either.
    pub(crate) hides_part: bool,
}

/// Text that is given, as an optional value.
pub(crate) fn given(text: &str) -> Option<String> {
    Some(text.to_owned()).filter(|text| !text.is_empty())
}

pub(crate) fn refusal(parser: &str, what: &Word, reason: &str) -> Finding {
    let message = format!("{parser} refuses the user data: {}", reason.replace(UNKNOWN_TEXT, "*"));
    let finding = Finding::new(&USER_DATA_REFUSED, Severity::Error, message)
        .symptom("the node starts with none of its settings, and never registers");
    what.place.blame_file(what.place.blame(&what.text, finding))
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
            && self.mime_defects.iter().all(|defect| !defect.hides_part)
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

    pub(crate) fn joins_by(&mut self, bootstrap: Bootstrap, name: &str, place: &Place) {
        (self.join.bootstrap, self.joined_at) = (Some(bootstrap), Some(Word::new(name, place)));
    }

    /// Records that the node's own parser stops at `what`.
    pub(crate) fn refuse(&mut self, parser: &str, what: &Word, reason: &str) {
        self.is_refused = true;
        self.findings.push(refusal(parser, what, reason));
    }

    /// The same for text that does not parse. Where a part of it is not known, that may be the cause.
    pub(crate) fn refuse_syntax(
        &mut self,
        parser: &str,
        name: &str,
        text: &Word,
        problem: Problem,
    ) -> Result<(), Problem> {
        let Problem::Syntax { format, line, detail } = &problem else { return Err(problem) };
        let is_gap = |line: &str| !is_known(line) && (*format != "TOML" || !line.contains('"'));
        if text.text.lines().any(is_gap) {
            return Err(problem);
        }
        let at = Word::new(name, &text.place.line(u32::try_from(*line).unwrap_or(u32::MAX)));
        self.refuse(parser, &at, &format!("it is not valid {format}: {detail}"));
        Ok(())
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
        self.mime_defects.extend(later.mime_defects);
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
            joined_at: later.joined_at.or(self.joined_at),
            signs: later.signs.or(self.signs),
            is_refused: self.is_refused || later.is_refused,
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
            kernel: self.host.kernel.clone(),
            protects_kernel: self.is_for_eks
                || self.join.bootstrap.is_some_and(|own| own != Bootstrap::Kubeadm),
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
