//! The tools that start a kubelet from a file of their own: nodeadm, eksctl, k3s, kOps, Talos and kind.

use willjoin_model::{Os, Version};

use super::{Reader, kubelet_config, parse_documents};
use crate::document::Node;
use crate::error::Problem;
use crate::kubelet::{Distribution, Word};
use crate::place::Place;
use crate::service::split_arguments;
use crate::setup::{Bootstrap, Setup, given};

/// A NodeConfig. Its `featureGates` are nodeadm's own. Where there are several, the later wins.
pub(super) fn read_nodeadm(root: &Node, document: &Place, setup: &mut Setup) {
    setup.os = Some(Os::Linux);
    setup.made_by(Distribution::CloudImage);
    setup.host.is_outside_cloud |= !root.at("spec.hybrid").is_null();
    let (cluster, join) = (root.at("spec.cluster"), &mut setup.join);
    join.bootstrap = Some(Bootstrap::Nodeadm);
    join.has_certificate_authority |= !cluster.get("certificateAuthority").text().is_empty();
    let values = [
        ("name", &mut join.cluster_name),
        ("apiServerEndpoint", &mut join.endpoint),
        ("cidr", &mut join.service_cidr),
    ];
    for (key, value) in values {
        *value = given(cluster.get(key).text()).or(value.take());
    }
    kubelet_config::read_partial(root.at("spec.kubelet.config"), document, setup);
    // nodeadm joins the flags into one variable, which systemd splits again.
    for flag in setup.items_of(root.at("spec.kubelet"), "flags", document) {
        if !flag.entries().is_empty() {
            setup.misshapen(flag, "a flag", "text", document);
        }
        setup.arguments.extend(split_arguments(&Word::new(flag.text(), &flag.text_place(document))));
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
        self.setup.made_by(Distribution::CloudImage);
        self.setup.suggests_windows = group.get("amiFamily").text().starts_with("Windows");
        kubelet_config::read_partial(group.get("kubeletExtraConfig"), document, &mut self.setup);
        for (key, value) in group.get("labels").entries() {
            self.setup.push_flag(
                "node-labels",
                &Word::new(format!("{key}={}", value.scalar()), &value.place(document)),
            );
        }
        if !self.setup.suggests_windows {
            self.commands(group, &["preBootstrapCommands"], document)?;
        }
        self.embedded(group.get("overrideBootstrapCommand"), document, "").map(drop)
    }
}
