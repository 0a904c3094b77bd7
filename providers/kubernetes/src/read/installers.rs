//! The tools that start a kubelet from a file of their own: nodeadm, eksctl, k3s, kOps, Talos and kind.

use willjoin_model::{Os, Version};

use super::{Reader, bottlerocket, kubelet_config, parse_documents};
use crate::document::{Node, Shape};
use crate::error::Problem;
use crate::kubelet::{Distribution, Word};
use crate::place::Place;
use crate::service::split_arguments;
use crate::setup::{Bootstrap, Setup, given};
use crate::signs::Signs;

/// A NodeConfig. Its `featureGates` are nodeadm's own. Where there are several, the later wins.
pub(super) fn read_nodeadm(root: &Node, document: &Place, setup: &mut Setup) {
    setup.os = Some(Os::Linux);
    setup.made_by(Distribution::CloudImage);
    setup.host.is_outside_cloud |= !root.at("spec.hybrid").is_null();
    let cluster = root.at("spec.cluster");
    if !cluster.is_null() || setup.join.bootstrap != Some(Bootstrap::Nodeadm) {
        setup.joins_by(Bootstrap::Nodeadm, "spec.cluster", &cluster.or(root).place(document));
    }
    refuse_wrong_types(root, document, setup);
    for (service, variables) in root.at("spec.instance.environment").entries() {
        let variables = variables.entries().iter().map(|(name, value)| (name.as_str(), value.text()));
        setup.host.proxy.read_variables(variables, service == "default");
    }
    let containerd = root.at("spec.containerd.config");
    let text = Word::new(containerd.text(), &containerd.text_place(document));
    setup.host.image_store.follow_file("/etc/containerd/config.toml", &text, false);
    let join = &mut setup.join;
    join.has_certificate_authority |= !cluster.get("certificateAuthority").text().is_empty();
    let values = [
        ("name", &mut join.cluster_name),
        ("apiServerEndpoint", &mut join.endpoint),
        ("cidr", &mut join.service_cidr),
    ];
    for (key, value) in values {
        *value = given(cluster.get(key).text()).or(value.take());
    }
    let config = root.at("spec.kubelet.config");
    if config.text().is_empty() {
        kubelet_config::read_partial(config, document, setup);
    }
    // nodeadm joins the flags into one variable, which systemd splits again.
    for flag in root.at("spec.kubelet.flags").items() {
        setup.arguments.extend(split_arguments(&Word::new(flag.text(), &flag.text_place(document))));
    }
}

/// nodeadm decodes the whole document into typed fields, and stops at one that does not fit.
fn refuse_wrong_types(root: &Node, document: &Place, setup: &mut Setup) {
    let fields = [
        ("spec", Shape::Map),
        ("spec.cluster", Shape::Map),
        ("spec.cluster.name", Shape::Text),
        ("spec.cluster.apiServerEndpoint", Shape::Text),
        ("spec.cluster.cidr", Shape::Text),
        ("spec.containerd", Shape::Map),
        ("spec.containerd.config", Shape::Text),
        ("spec.featureGates", Shape::Map),
        ("spec.instance", Shape::Map),
        ("spec.kubelet", Shape::Map),
        ("spec.kubelet.config", Shape::Map),
        ("spec.kubelet.flags", Shape::List),
    ];
    let flags = root.at("spec.kubelet.flags").items().iter().map(|flag| ("a flag", flag, Shape::Text));
    for (name, node, shape) in
        fields.map(|(path, shape)| (path, root.at(path), shape)).into_iter().chain(flags)
    {
        if !node.is_null() && !node.fits(shape) {
            setup.refuse(
                "nodeadm",
                &Word::new(name, &node.place(document)),
                &format!("{name} must be {shape}"),
            );
        }
    }
}

/// The `config.yaml` of k3s or RKE2, which name flags without their dashes.
pub(super) fn read_k3s(root: &Node, document: &Place, setup: &mut Setup) {
    setup.made_by(Distribution::CloudImage);
    for (key, prefix) in
        [("kubelet-arg", "--"), ("node-label", "--node-labels="), ("node-taint", "--register-with-taints=")]
    {
        let values = root.get(key);
        for value in values.items().iter().chain([values]).filter(|value| !value.text().is_empty()) {
            let argument = format!("{prefix}{}", value.text().trim_start_matches("--"));
            setup.arguments.push(Word::new(argument, &value.place(document)));
        }
    }
}

/// A Cluster or an InstanceGroup of kOps, whose other kubelet fields are its own.
pub(super) fn read_kops(root: &Node, document: &Place, setup: &mut Setup) {
    setup.made_by(Distribution::Managed);
    setup.version = Version::parse(&root.at("spec.kubernetesVersion").scalar());
    for (gate, value) in root.at("spec.kubelet.featureGates").entries() {
        setup.push_flag(
            "feature-gates",
            &Word::new(format!("{gate}={}", value.scalar()), &value.place(document)),
        );
    }
    if !root.at("spec.kubelet").is_null() {
        setup.not_checked.push("kOps's kubelet settings other than featureGates".to_owned());
    }
}

impl Reader {
    /// Cluster API's EKSConfig, or its template.
    pub(super) fn eks_config(&mut self, root: &Node, document: &Place) -> Result<(), Problem> {
        let spec = root.at("spec.template.spec").or(root.get("spec"));
        self.setup.made_by(Distribution::CloudImage);
        self.write_files(spec, "files", document)?;
        self.commands(spec, &["preBootstrapCommands"], document)?;
        self.extra_arguments(spec.get("kubeletExtraArgs"), document);
        Ok(())
    }

    /// `machine.kubelet` of a Talos machine configuration.
    pub(super) fn talos(&mut self, kubelet: &Node, document: &Place) {
        self.setup.os = Some(Os::Linux);
        self.setup.made_by(Distribution::CloudImage);
        self.setup.version =
            kubelet.get("image").text().rsplit_once(':').and_then(|(_, tag)| Version::parse(tag));
        kubelet_config::read_partial(kubelet.get("extraConfig"), document, &mut self.setup);
        for (name, value) in
            kubelet.get("extraArgs").entries().iter().filter(|(_, value)| value.items().is_empty())
        {
            self.setup.push_flag(name, &Word::new(value.scalar(), &value.place(document)));
        }
    }

    /// The patches with which kind changes kubeadm's documents.
    pub(super) fn kind_cluster(&mut self, root: &Node, document: &Place) -> Result<(), Problem> {
        let owners = [root].into_iter().chain(root.get("nodes").items());
        for patch in owners.flat_map(|owner| owner.get("kubeadmConfigPatches").items()) {
            let place = patch.text_place(document);
            for root in parse_documents(patch.text())? {
                self.extra_arguments(root.at("nodeRegistration.kubeletExtraArgs"), &place);
                if root.get("kind").text() == "KubeletConfiguration" {
                    kubelet_config::read_partial(&root, &place, &mut self.setup);
                }
            }
        }
        Ok(())
    }

    /// One node group of eksctl's ClusterConfig.
    pub(super) fn eksctl_group(&mut self, group: &Node, document: &Place) -> Result<(), Problem> {
        self.setup.os =
            Some(if group.get("amiFamily").text().starts_with("Windows") { Os::Windows } else { Os::Linux });
        self.setup.made_by(Distribution::CloudImage);

        kubelet_config::read_partial(group.get("kubeletExtraConfig"), document, &mut self.setup);
        for (key, value) in group.get("labels").entries() {
            self.setup.push_flag(
                "node-labels",
                &Word::new(format!("{key}={}", value.scalar()), &value.place(document)),
            );
        }
        let settings = group.at("bottlerocket.settings");
        if !settings.is_null() {
            bottlerocket::read_settings(settings, document, &mut self.setup);
        }
        if self.setup.os == Some(Os::Linux) {
            self.commands(group, &["preBootstrapCommands"], document)?;
        }
        let command = group.get("overrideBootstrapCommand");
        self.setup.signs = Some(Signs::of(command.text()));
        self.wrapped(&Word::new(command.text(), &command.text_place(document)))
    }
}
