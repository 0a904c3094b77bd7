//! How to probe, and what to try in place of the defaults.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, ensure};

use willjoin_analyzer::probe::Endpoint;
use willjoin_analyzer::probe::targets::HTTP;
use willjoin_text::Authority;

/// It has no `Debug`, as it may hold a password.
pub(crate) struct Settings {
    /// When there are any, no other server is asked.
    pub(crate) dns_servers: Vec<SocketAddr>,
    /// The first that matches counts.
    pub(crate) redirects: Vec<Redirect>,
    pub(crate) ca_files: Vec<PathBuf>,
    /// `USER:PASSWORD`.
    pub(crate) proxy_credentials: Option<String>,
    /// For each stage of each attempt.
    pub(crate) timeout: Duration,
    pub(crate) stated_place: Option<String>,
}

/// An address to dial in place of a host's own.
#[derive(Clone, Debug)]
pub(crate) struct Redirect {
    /// `None` is every host.
    pub(crate) from: Option<Endpoint>,
    pub(crate) to: SocketAddr,
}

pub(crate) struct ProxyUrl {
    pub(crate) endpoint: Endpoint,
    pub(crate) credentials: Option<String>,
}

impl Settings {
    pub(crate) fn redirect(&self, endpoint: &Endpoint) -> Option<SocketAddr> {
        let matches = |redirect: &&Redirect| redirect.from.as_ref().is_none_or(|from| from == endpoint);
        self.redirects.iter().find(matches).map(|redirect| redirect.to)
    }
}

impl FromStr for Redirect {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once('=').ok_or("expected HOST:PORT=IP:PORT, or *=IP:PORT")?;
        let to = to.parse().map_err(|_| "expected an IP address and a port after the =")?;
        Ok(Self { from: (from != "*").then(|| from.parse()).transpose()?, to })
    }
}

impl ProxyUrl {
    /// No error quotes the URL.
    pub(crate) fn parse(url: &str) -> anyhow::Result<Self> {
        const EXPECTED: &str = "expected http://[USER:PASSWORD@]HOST:PORT";
        let url = Authority::parse(url).context(EXPECTED)?;
        ensure!(url.scheme.is_none_or(|scheme| scheme == "http"), "only an http:// proxy can be used");
        let endpoint = Endpoint::new(&url.host, url.port.unwrap_or(HTTP)).context(EXPECTED)?;
        Ok(Self { endpoint, credentials: url.credentials })
    }
}
