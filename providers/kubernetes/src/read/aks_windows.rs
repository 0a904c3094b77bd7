//! `C:\k\kubeclusterconfig.json`, from which an AKS Windows node starts its kubelet.

use willjoin_model::{Os, Version};

use crate::document::Node;
use crate::kubelet::{Distribution, Word};
use crate::place::Place;
use crate::service::split_arguments;
use crate::setup::{Setup, given};

pub(super) fn read(root: &Node, document: &Place, setup: &mut Setup) {
    let kubernetes = root.get("Kubernetes");
    setup.os = Some(Os::Windows);
    setup.made_by(Distribution::CloudImage);
    setup.version = Version::parse(kubernetes.at("Source.Release").text());
    setup.join.endpoint = given(kubernetes.at("ControlPlane.IpAddress").text());

    // The arguments are joined into one command line, so quotes inside them are taken off. PowerShell
    // writes a list of one as a string.
    let arguments = kubernetes.at("Kubelet.ConfigArgs");
    for argument in arguments.items().iter().chain([arguments]) {
        setup.arguments.extend(split_arguments(&Word::new(argument.text(), &argument.place(document))));
    }
    let labels = kubernetes.at("Kubelet.NodeLabels");
    setup.push_flag("node-labels", &Word::new(labels.text(), &labels.place(document)));
}
