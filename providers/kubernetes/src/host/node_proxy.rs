//! The HTTPS proxy that user data gives the programs which join the node, and the names that it leaves out.

use std::net::IpAddr;

use willjoin_model::{Holds, Name, NamePattern};
use willjoin_text::Authority;

use crate::place::UNKNOWN_TEXT;

/// What shows that the variables reach nodeadm, and not only containerd and the kubelet.
const REACHES_NODEADM: [&str; 3] = ["nodeadm", "environment:", "DefaultEnvironment"];
/// Parts of the paths of files that only other tools read.
const OTHER_TOOLS: [&str; 12] = [
    "/apt/",
    "/dnf/",
    "/home/",
    "/root/",
    "/yum",
    "amazon-ssm",
    "bashrc",
    "curlrc",
    "gitconfig",
    "npmrc",
    "pip.conf",
    "wgetrc",
];

/// It holds no part of the proxy's URL but its host and port, since the rest may be a password.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeProxy {
    /// `None` when it is given by name, or is filled in later.
    pub address: Option<(IpAddr, u16)>,
    /// Set in place of that when it is given by name.
    pub name: Option<(String, u16)>,
    /// Whether nodeadm uses it too.
    pub reaches_nodeadm: bool,
    pub(crate) is_set: bool,
    exceptions: Vec<String>,
}

impl NodeProxy {
    /// Takes in a file that the node is given, unless no program that joins the node reads it.
    pub(crate) fn read_file(&mut self, path: &str, text: &str) {
        if !text.starts_with("#!") && !OTHER_TOOLS.iter().any(|tool| path.contains(tool)) {
            self.read(text, path.contains("nodeadm"));
        }
    }

    /// Takes in what a text assigns to the variables.
    pub(crate) fn read(&mut self, text: &str, is_for_nodeadm: bool) {
        if let Some(url) = values(text, "https_proxy").into_iter().find(|value| !value.is_empty()) {
            self.reaches_nodeadm |= is_for_nodeadm || REACHES_NODEADM.iter().any(|sign| text.contains(sign));
            if !std::mem::replace(&mut self.is_set, true) {
                let place = Authority::parse(&url).and_then(|own| Some((own.host, own.port?)));
                self.address = place.as_ref().and_then(|(host, port)| Some((host.parse().ok()?, *port)));
                self.name = place.filter(|_| self.address.is_none());
            }
        }
        for list in values(text, "no_proxy") {
            let entries = list.split([',', ' ', '"', '\'', '\n']).filter(|entry| !entry.is_empty());
            self.exceptions.extend(entries.map(str::to_owned));
        }
    }

    /// Takes in the variables of a program or a service.
    pub(crate) fn read_variables<'v>(
        &mut self,
        variables: impl Iterator<Item = (&'v str, &'v str)>,
        is_for_nodeadm: bool,
    ) {
        for (name, value) in variables.filter(|(name, _)| name.to_ascii_lowercase().ends_with("proxy")) {
            self.read(&format!("{name}={value}"), is_for_nodeadm);
        }
    }

    /// Whether requests for the host go straight there. A range never exempts a name.
    pub fn exempts(&self, host: &Name) -> Holds {
        Holds::any(self.exceptions.iter().map(|entry| match entry.contains([UNKNOWN_TEXT, '$']) {
            true => Holds::Maybe,
            false => NamePattern::no_proxy(entry).holds(host),
        }))
    }
}

/// What the text assigns to a variable, in shell, systemd, YAML or TOML, in lower case.
fn values(text: &str, variable: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let text = lines.join("\n").to_ascii_lowercase().replace(&variable.replace('_', "-"), variable);
    let value = |rest: &str| {
        let rest = rest
            .trim_start_matches(['"', ' '])
            .strip_prefix(['=', ':'])?
            .trim_start_matches([' ', '"', '\'']);
        match rest.strip_prefix('[') {
            Some(list) => list.split(']').next().map(str::to_owned),
            None => rest.replace(", ", ",").split(['"', '\'', '\n', ' ']).next().map(str::to_owned),
        }
    };
    text.split(variable).skip(1).filter_map(value).collect()
}
#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> NodeProxy {
        let mut proxy = NodeProxy::default();
        proxy.read(text, false);
        proxy
    }

    fn exempts(user_data: &str, host: &str) -> Holds {
        of(user_data).exempts(&Name::parse(host))
    }

    #[test]
    fn each_format_gives_the_address_and_never_the_password() {
        for text in [
            "export HTTPS_PROXY=http://me:secret@10.0.0.9:3128 OTHER=1",
            "Environment=\"https_proxy=http://10.0.0.9:3128/\"",
            "      HTTPS_PROXY: http://10.0.0.9:3128",
            "[settings.network]\nhttps-proxy = \"10.0.0.9:3128\"",
        ] {
            let proxy = of(text);
            assert_eq!(proxy.address, Some(([10, 0, 0, 9].into(), 3128)), "{text}");
            assert!(!format!("{proxy:?}").contains("secret"));
        }
        assert!(!of("# HTTPS_PROXY=http://10.0.0.9:3128\nunset https_proxy\n").is_set);
    }

    #[test]
    fn names_are_exempt_by_domain_and_never_by_range() {
        let shell = "HTTPS_PROXY=p:1\nNO_PROXY=10.0.0.0/8,.internal, eks.amazonaws.com";
        assert_eq!(exempts(shell, "a.eu-west-1.eks.amazonaws.com"), Holds::Yes);
        assert_eq!(exempts(shell, "ec2.eu-west-1.amazonaws.com"), Holds::No);
        let toml = "https-proxy = \"p:1\"\nno-proxy = [\n  \"localhost\",\n  \".amazonaws.com\",\n]";
        assert_eq!(exempts(toml, "ec2.eu-west-1.amazonaws.com"), Holds::Yes);
        assert_eq!(exempts("HTTPS_PROXY=p:1\nNO_PROXY=$LIST", "a.com"), Holds::Maybe);
    }

    #[test]
    fn a_proxy_for_the_kubelet_alone_does_not_serve_nodeadm() {
        let serves = |text| of(text).reaches_nodeadm;
        assert!(!serves("cat >kubelet.service.d/proxy.conf\nEnvironment=HTTPS_PROXY=p:1"));
        assert!(serves("  instance:\n    environment:\n      default:\n        HTTPS_PROXY: p:1"));
    }
}
