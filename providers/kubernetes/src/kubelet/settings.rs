//! What a kubelet is started with.

use willjoin_model::Origin;

use crate::document::Node;
use crate::host::Kernel;
use crate::place::Place;

/// A kubelet's arguments and configuration. Made with `default`, they are those of a managed pool,
/// whose cloud adds reservations and feature gates of its own.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub(crate) arguments: Vec<Word>,
    /// Whether `arguments` are the command itself, rather than some that are added to it.
    pub(crate) has_whole_command: bool,
    /// In the order that they apply.
    pub(crate) configs: Vec<Config>,
    pub(crate) distribution: Distribution,
    /// The names of the variables in the kubelet's environment.
    pub(crate) variables: Vec<String>,
    /// What shows that the host uses cgroup v1.
    pub(crate) cgroup_v1: Option<Word>,
    /// What shows that the host has swap.
    pub(crate) swap: Option<Word>,
    pub(crate) kernel: Kernel,
    /// Whether the image turns `protectKernelDefaults` on, as all of EKS's do.
    pub(crate) protects_kernel: bool,
}

/// Some text and where it is written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub(crate) text: String,
    pub(crate) place: Place,
}

impl Word {
    pub(crate) fn new(text: impl Into<String>, place: &Place) -> Self {
        Self { text: text.into(), place: place.clone() }
    }

    /// The text, as something to change.
    pub(crate) fn origin(&self) -> Origin {
        self.place.origin(&self.text)
    }
}

/// A KubeletConfiguration.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub(crate) root: Node,
    pub(crate) document: Place,
    /// The kubelet reads this very file, so it needs its own `kind` and `apiVersion`.
    pub(crate) is_file: bool,
}

/// Whose kubelet it is, which decides what is set without the user's seeing it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Distribution {
    /// Nothing is set but what the user wrote.
    Upstream,
    /// The image reserves resources and names the cgroups, as those of EKS and AKS do.
    CloudImage,
    /// The vendor also turns on any gate that a setting needs.
    #[default]
    Managed,
    /// Red Hat's patched kubelet.
    OpenShift,
}

impl Settings {
    /// Adds a flag, named with or without its dashes.
    pub fn flag(&mut self, name: &str, value: &str, origin: &Origin) -> &mut Self {
        self.push_flag(name, value, &Place::within(origin));
        self
    }

    /// Adds a KubeletConfiguration field, such as `imageGCHighThresholdPercent` or `memorySwap.swapBehavior`.
    pub fn field(&mut self, path: &str, value: &serde_json::Value, origin: &Origin) -> &mut Self {
        self.push_field(path, value.into(), Place::within(origin));
        self
    }

    /// Adds a label that the kubelet gives its node.
    pub fn label(&mut self, key: &str, value: &str, origin: &Origin) -> &mut Self {
        self.flag("node-labels", &format!("{key}={value}"), origin)
    }

    /// Adds a taint that the kubelet gives its node, written `key=value:Effect`.
    pub fn taint(&mut self, taint: &str, origin: &Origin) -> &mut Self {
        self.flag("register-with-taints", taint, origin)
    }

    pub(crate) fn push_flag(&mut self, name: &str, value: &str, place: &Place) {
        self.arguments.push(Word::new(format!("--{}={value}", name.trim_start_matches('-')), place));
    }

    pub(crate) fn push_field(&mut self, path: &str, value: Node, place: Place) {
        self.configs.push(Config {
            root: Node::nested(path, value),
            document: place.packed(),
            is_file: false,
        });
    }
}
