//! The HTTPS proxy that user data sets, and the names that it leaves out.

use std::net::IpAddr;

use willjoin_kubernetes::UNKNOWN_TEXT;
use willjoin_model::{Holds, Name, NamePattern};
use willjoin_text::Authority;

use super::ImageFamily;
use crate::policy::any;

/// What shows that the variables reach nodeadm, and not only containerd and the kubelet.
const REACHES_NODEADM: [&str; 3] = ["nodeadm", "environment:", "DefaultEnvironment"];

/// It holds no part of the proxy's URL but its host and port, since the rest may be a password.
#[derive(Debug, PartialEq)]
pub(crate) struct Proxy {
    /// `None` when it is given by name, or is filled in later.
    pub(crate) address: Option<(IpAddr, u16)>,
    /// Set in place of that when it is given by name.
    pub(crate) name: Option<(String, u16)>,
    /// Whether the program that sets the node up uses it too.
    pub(crate) serves_bootstrap: bool,
    exceptions: Vec<String>,
}

impl Proxy {
    pub(crate) fn of(user_data: &str, family: Option<ImageFamily>) -> Option<Self> {
        let url = values(user_data, "https_proxy").into_iter().find(|value| !value.is_empty())?;
        let place = Authority::parse(&url).and_then(|own| Some((own.host, own.port?)));
        let address = place.as_ref().and_then(|(host, port)| Some((host.parse().ok()?, *port)));
        let name = place.filter(|_| address.is_none());
        let lists = values(user_data, "no_proxy");
        let exceptions = lists
            .iter()
            .flat_map(|list| list.split([',', ' ', '"', '\'', '\n']))
            .filter(|entry| !entry.is_empty());
        Some(Self {
            address,
            name,
            serves_bootstrap: family != Some(ImageFamily::AmazonLinux2023)
                || REACHES_NODEADM.iter().any(|sign| user_data.contains(sign)),
            exceptions: exceptions.map(str::to_owned).collect(),
        })
    }

    /// Whether requests for the host go straight there. A range never exempts a name.
    pub(crate) fn exempts(&self, host: &Name) -> Holds {
        any(self.exceptions.iter().map(|entry| match entry.contains([UNKNOWN_TEXT, '$']) {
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

    fn exempts(user_data: &str, host: &str) -> Holds {
        Proxy::of(user_data, None).unwrap().exempts(&Name::parse(host))
    }

    #[test]
    fn each_format_gives_the_address_and_never_the_password() {
        for text in [
            "export HTTPS_PROXY=http://me:secret@10.0.0.9:3128 OTHER=1",
            "Environment=\"https_proxy=http://10.0.0.9:3128/\"",
            "      HTTPS_PROXY: http://10.0.0.9:3128",
            "[settings.network]\nhttps-proxy = \"10.0.0.9:3128\"",
        ] {
            let proxy = Proxy::of(text, None).unwrap();
            assert_eq!(proxy.address, Some(([10, 0, 0, 9].into(), 3128)), "{text}");
            assert!(!format!("{proxy:?}").contains("secret"));
        }
        assert_eq!(Proxy::of("# HTTPS_PROXY=http://10.0.0.9:3128\nunset https_proxy\n", None), None);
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
        let serves = |text| Proxy::of(text, Some(ImageFamily::AmazonLinux2023)).unwrap().serves_bootstrap;
        assert!(!serves("cat >kubelet.service.d/proxy.conf\nEnvironment=HTTPS_PROXY=p:1"));
        assert!(serves("  instance:\n    environment:\n      default:\n        HTTPS_PROXY: p:1"));
    }
}
