//! kubeadm's configuration, alone and inside Cluster API's bootstrap objects.

use willjoin_model::Version;

use super::Reader;
use crate::document::Node;
use crate::error::Problem;
use crate::kubelet::Word;
use crate::place::Place;
use crate::service::split_arguments;
use crate::setup::{Bootstrap, given};

impl Reader {
    /// An InitConfiguration or a JoinConfiguration.
    pub(super) fn kubeadm_node(&mut self, root: &Node, document: &Place) {
        let registration = root.get("nodeRegistration");
        self.extra_arguments(registration.get("kubeletExtraArgs"), document);
        self.setup.suggests_windows |= registration.get("criSocket").text().starts_with("npipe:");
        let join = &mut self.setup.join;
        join.bootstrap = Some(Bootstrap::Kubeadm);
        join.endpoint =
            given(root.at("discovery.bootstrapToken.apiServerEndpoint").text()).or(join.endpoint.take());
    }

    /// Flags without their dashes: a map, or from kubeadm's v1beta4 a list of names and values.
    pub(super) fn extra_arguments(&mut self, arguments: &Node, document: &Place) {
        self.setup.refuse_text(arguments, "kubeletExtraArgs", "a map or a list", document);
        let from_map = arguments.entries().iter().map(|(name, value)| (name.as_str(), value, value));
        let from_list =
            arguments.items().iter().map(|item| (item.get("name").text(), item.get("value"), item));
        for (name, value, written) in from_map.chain(from_list) {
            self.setup.suggests_windows |= name.starts_with("windows-");
            // kubeadm joins the flags into one variable, which systemd splits again.
            let flag = Word::new(format!("--{name}={}", value.scalar()), &written.place(document).packed());
            self.setup.arguments.extend(split_arguments(&flag));
        }
    }

    /// A ClusterConfiguration. Its gates and arguments are kubeadm's and the control plane's.
    pub(super) fn kubeadm_cluster(&mut self, root: &Node) {
        let version = root.get("kubernetesVersion").scalar();
        self.setup.version = Version::parse(version.trim_start_matches("stable-")).or(self.setup.version);
        let join = &mut self.setup.join;
        join.cluster_name = given(root.get("clusterName").text());
        join.endpoint = join.endpoint.take().or(given(root.get("controlPlaneEndpoint").text()));
    }

    /// A KubeadmConfig, a KubeadmControlPlane, or a template of either.
    pub(super) fn kubeadm_config(
        &mut self,
        root: &Node,
        document: &Place,
        node: &str,
    ) -> Result<(), Problem> {
        let outer = root.at("spec.template.spec").or(root.get("spec"));
        let spec = outer.get("kubeadmConfigSpec").or(outer);
        self.setup.version = Version::parse(&outer.get("version").scalar());
        self.write_files(spec, "files", document)?;
        self.commands(spec, &["bootCommands", "preKubeadmCommands"], document)?;
        self.kubeadm_node(spec.get(node), document);
        self.commands(spec, &["postKubeadmCommands"], document)
    }
}
