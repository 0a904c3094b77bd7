//! Requests that proxy variables send where they cannot be answered.

use ipnet::IpNet;
use willjoin_model::{Finding, Holds, IpSet, Name, NamePattern, Severity};

use super::endpoint::Endpoint;
use super::{Host, METADATA};
use crate::kubelet::Word;
use crate::place::is_known;
use crate::rules::{PRIVATE_API_SERVER_PROXIED, PROXY_HIDES_METADATA};
use crate::service::Service;
use crate::setup::{Bootstrap, Join};
use crate::syntax::is_in_domain;

/// Names under these resolve only inside a private network.
const PRIVATE_DOMAINS: [&str; 4] = ["internal", "lan", "local", "localdomain"];

/// Whose rules apply to the variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Client {
    Curl,
    Go,
}

/// The proxy variables that one program starts with.
#[derive(Clone, Debug)]
pub(crate) struct Proxies {
    client: Client,
    /// The names of the variables in force. Their values may hold a password, and are not kept.
    http: Option<Word>,
    https: Option<Word>,
    /// The variable's name, and its value.
    exceptions: Option<(Word, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exempt {
    No,
    /// Only a range covers it, and curl ignores those before 7.86.
    InNewCurl,
    Unknown,
    Yes,
}

impl Proxies {
    pub(crate) fn of<'v>(client: Client, variable: impl Fn(&str) -> Option<&'v Word>) -> Self {
        let first = |names: &[&str]| {
            names.iter().find_map(|name| {
                let value = variable(name).filter(|value| !value.text.is_empty())?;
                Some((Word::new(*name, &value.place), value.text.clone()))
            })
        };
        // curl ignores HTTP_PROXY in capitals, since a CGI request can set it.
        let (http, https, exceptions): (&[_], &[_], &[_]) = match client {
            Client::Curl => (&["http_proxy", "all_proxy", "ALL_PROXY"], &[], &["no_proxy", "NO_PROXY"]),
            Client::Go => {
                (&["HTTP_PROXY", "http_proxy"], &["HTTPS_PROXY", "https_proxy"], &["NO_PROXY", "no_proxy"])
            }
        };
        let name = |names| first(names).map(|(name, _)| name);
        Self { client, http: name(http), https: name(https), exceptions: first(exceptions) }
    }

    fn exempts(&self, to: &Endpoint) -> Exempt {
        let list = self.exceptions.as_ref().map(|(_, list)| list.to_lowercase()).unwrap_or_default();
        let entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
        entries.map(|entry| self.entry_exempts(entry, to)).max().unwrap_or(Exempt::No)
    }

    fn entry_exempts(&self, entry: &str, to: &Endpoint) -> Exempt {
        let is_go = self.client == Client::Go;
        let name = entry.strip_suffix(&format!(":{}", to.port)).filter(|_| is_go).unwrap_or(entry);
        let covers = match (entry.parse::<IpNet>(), to.address()) {
            _ if !is_known(entry) => return Exempt::Unknown,
            _ if entry == "*" => true,
            (Ok(range), Some(address)) if range.contains(&address) && !is_go => return Exempt::InNewCurl,
            (Ok(range), address) => address.is_some_and(|address| range.contains(&address)),
            (Err(_), Some(_)) => name.trim_matches(['[', ']']) == to.host,
            (Err(_), None) => NamePattern::no_proxy(name).holds(&Name::parse(&to.host)) == Holds::Yes,
        };
        if covers { Exempt::Yes } else { Exempt::No }
    }

    /// Blames the list of exceptions if there is one, then the proxy, then the address.
    fn blame(&self, proxy: &Word, to: &Endpoint, finding: Finding) -> Finding {
        let names = self.exceptions.iter().map(|(name, _)| name).chain([proxy]);
        let finding = names.fold(finding, |finding, name| name.place.blame(&name.text, finding));
        proxy.place.blame(&to.host, finding)
    }

    pub(super) fn may_hide_metadata(&self) -> bool {
        self.check_metadata().is_some_and(|finding| finding.severity < Severity::Warning)
    }

    fn check_metadata(&self) -> Option<Finding> {
        let (proxy, to) = (self.http.as_ref()?, Endpoint { host: METADATA.to_string(), port: 80 });
        let (severity, message) = match (self.client, self.exempts(&to)) {
            (_, Exempt::Yes) | (Client::Go, Exempt::Unknown) => return None,
            (Client::Go, _) => {
                (Severity::Warning, "the kubelet's helpers may ask a proxy for instance metadata")
            }
            (_, Exempt::No) => (Severity::Error, "bootstrap.sh asks a proxy for instance metadata"),
            (_, Exempt::InNewCurl) => {
                (Severity::Warning, "only a range exempts instance metadata, which old curl ignores")
            }
            (_, Exempt::Unknown) => {
                (Severity::Unknown, "cannot tell whether instance metadata is exempt from the proxy")
            }
        };
        let finding = Finding::new(&PROXY_HIDES_METADATA, severity, message)
            .symptom("the node cannot read its own identity, and never joins");
        Some(self.blame(proxy, &to, finding))
    }

    fn check_api(&self, to: &Endpoint) -> Option<Finding> {
        let is_private = match to.address() {
            Some(address) => IpSet::private().covers(&address.into()),
            None => {
                to.host.contains(".privatelink.")
                    || PRIVATE_DOMAINS.iter().any(|end| is_in_domain(&to.host, end))
            }
        };
        let proxy = self.https.as_ref().filter(|_| is_private && self.exempts(to) == Exempt::No)?;
        let message = format!("requests for the private API server {} go to a proxy", to.host);
        let finding = Finding::new(&PRIVATE_API_SERVER_PROXIED, Severity::Warning, message);
        Some(self.blame(proxy, to, finding.fix(format!("add {} to NO_PROXY", to.host))))
    }
}

pub(crate) fn check_proxies(host: &Host, service: &Service, join: &Join) -> Vec<Finding> {
    let variables = service.variables();
    let kubelet = Proxies::of(Client::Go, |name| variables.get(name).copied());
    let reads_metadata =
        matches!(join.bootstrap, Some(Bootstrap::EksScript | Bootstrap::Nodeadm)) && !host.is_outside_cloud;
    let endpoint = Endpoint::of(join);
    let programs = host.proxies.iter().chain([&kubelet]);
    let findings = programs.flat_map(|proxies| {
        [
            proxies.check_metadata().filter(|_| reads_metadata),
            endpoint.as_ref().and_then(|to| proxies.check_api(to)),
        ]
    });
    findings.flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exempts(client: Client, list: &str, host: &str) -> Exempt {
        let value = Word { text: list.to_owned(), ..Word::default() };
        Proxies::of(client, |_| Some(&value)).exempts(&Endpoint { host: host.to_owned(), port: 6443 })
    }

    #[test]
    fn go_matches_names_by_domain_and_addresses_by_range() {
        for (list, host) in [
            ("example.com", "example.com"),
            ("a, .example.com", "api.example.com"),
            ("10.0.0.0/8", "10.1.2.3"),
            ("10.1.2.3:6443", "10.1.2.3"),
            ("*", "anything"),
        ] {
            assert_eq!(exempts(Client::Go, list, host), Exempt::Yes, "{list}");
        }
        for (list, host) in [
            (".example.com", "example.com"),
            ("example.com", "notexample.com"),
            ("10.0.0.0/8", "api.internal"),
            ("10.1.2.3:443", "10.1.2.3"),
            ("10.*", "10.1.2.3"),
        ] {
            assert_eq!(exempts(Client::Go, list, host), Exempt::No, "{list}");
        }
    }

    #[test]
    fn only_a_new_curl_reads_ranges() {
        assert_eq!(exempts(Client::Curl, "169.254.0.0/16", "169.254.169.254"), Exempt::InNewCurl);
    }
}
