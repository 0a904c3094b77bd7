//! The API server's address, as join commands write it.

use std::net::IpAddr;

use willjoin_text::Authority;

use crate::place::is_known;
use crate::setup::{Bootstrap, Join};

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Endpoint {
    /// In lower case, and without an IPv6 address's brackets.
    pub(super) host: String,
    pub(super) port: u16,
}

impl Endpoint {
    pub(super) fn of(join: &Join) -> Option<Self> {
        let text = join.endpoint.as_deref().filter(|text| is_known(text))?;
        let is_kubeadm = join.bootstrap == Some(Bootstrap::Kubeadm) && !text.contains("://");
        Self::parse(text, if is_kubeadm { 6443 } else { 443 })
    }

    fn parse(text: &str, default_port: u16) -> Option<Self> {
        match text.parse::<IpAddr>() {
            Ok(address) => Some(Self { host: address.to_string(), port: default_port }),
            Err(_) => Authority::parse(text)
                .map(|own| Self { host: own.host, port: own.port.unwrap_or(default_port) }),
        }
    }

    pub(super) fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_pairs_and_bare_hosts_are_read() {
        let samples = [
            ("https://API.example.com/", "api.example.com", 443),
            ("10.0.0.1:6443", "10.0.0.1", 6443),
            ("[fd00::1]:6443", "fd00::1", 6443),
            ("fd00::1", "fd00::1", 443),
        ];
        for (text, host, port) in samples {
            assert_eq!(Endpoint::parse(text, 443), Some(Endpoint { host: host.to_owned(), port }));
        }
    }
}
