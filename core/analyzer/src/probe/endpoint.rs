//! A host and a port.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use willjoin_model::{Extent, Name, Proxied, Target};

const LONGEST_NAME: usize = 253;
const LONGEST_LABEL: usize = 63;

/// One address or one whole name, in lower case, and so safe to put in a request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Endpoint {
    host: String,
    port: u16,
}

impl Endpoint {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        let is_label = |label: &str| {
            (1..=LONGEST_LABEL).contains(&label.len())
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
        };
        let name = host.trim_end_matches('.');
        let host = match host.parse::<IpAddr>() {
            Ok(ip) => ip.to_string(),
            Err(_) if name.len() <= LONGEST_NAME && name.split('.').all(is_label) => {
                name.to_ascii_lowercase()
            }
            Err(_) => return None,
        };
        (port > 0).then_some(Self { host, port })
    }

    /// The destination of a need, unless its name is a wildcard or its address is not known.
    pub fn of(target: &Target, port: u16) -> Option<Self> {
        match target {
            Target::Name { name: Name::Known(name), .. } => Self::new(name, port),
            Target::Address(addr) if addr.extent == Extent::Each => {
                Self::new(&addr.range.single()?.to_string(), port)
            }
            Target::Name { .. } | Target::Address(_) => None,
        }
    }

    pub(crate) fn of_proxy(proxied: &Proxied) -> Option<Self> {
        proxied.address.as_ref().and_then(|(host, port)| Self::new(host, *port))
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// `None` when the host is a name.
    pub fn address(&self) -> Option<SocketAddr> {
        Some(SocketAddr::new(self.host.parse().ok()?, self.port))
    }
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: address.port() }
    }
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (host, port) = parse_endpoint(text)?;
        Self::new(&host, port).ok_or_else(|| "expected one whole host name or address, and a port".to_owned())
    }
}

impl TryFrom<String> for Endpoint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.address() {
            Some(address) => address.fmt(f),
            None => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

impl From<Endpoint> for String {
    fn from(endpoint: Endpoint) -> Self {
        endpoint.to_string()
    }
}

/// Reads `HOST:PORT` or `[IPV6]:PORT`.
pub fn parse_endpoint(text: &str) -> Result<(String, u16), String> {
    let (host, port) = text.rsplit_once(':').ok_or("expected HOST:PORT, such as mcr.microsoft.com:443")?;
    let host = host.trim_start_matches('[').trim_end_matches(']');
    if host.is_empty() || host.contains('/') {
        return Err("expected a host name or an address before the port".to_owned());
    }
    Ok((host.to_owned(), port.parse().map_err(|_| format!("`{port}` is not a port number"))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_host_has_one_spelling() {
        let shown = |text: &str| text.parse::<Endpoint>().unwrap().to_string();
        assert_eq!(shown("MCR.Microsoft.com.:443"), "mcr.microsoft.com:443");
        assert_eq!(shown("[fd00:0::1]:443"), "[fd00::1]:443");
    }

    #[test]
    fn what_cannot_be_dialled_or_could_split_a_request_is_refused() {
        for text in ["*.example.com:443", "a..b:443", "a\r\nb:443", "a b:443", "example.com:0", "example.com"]
        {
            assert!(text.parse::<Endpoint>().is_err(), "{text}");
        }
    }
}
