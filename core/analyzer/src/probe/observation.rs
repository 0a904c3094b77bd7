//! What the attempts at one destination add up to.

use std::net::IpAddr;

use serde::Serialize;

use super::record::{Certificate, Connection, Ending, Lookup, Reply, Stage, Trust};

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Seen {
    Reached,
    Unclear,
    /// Something answered with a certificate that nodes may refuse.
    Untrusted,
    Failed,
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub seen: Seen,
    pub detail: String,
    /// `None` when it went no further than the look-up.
    pub stage: Option<Stage>,
    /// What the name resolved to.
    pub answers: Vec<IpAddr>,
}

impl Observation {
    /// What a client makes of its servers' replies. It moves on only from silence or an error.
    pub fn of_lookups(in_order: &[&Lookup]) -> Option<Self> {
        let is_final = |lookup: &&&Lookup| matches!(lookup.reply, Reply::Addresses | Reply::NoSuchName);
        let lookup = in_order.iter().find(is_final).or(in_order.first())?;
        let seen = if lookup.is_answered() { Seen::Reached } else { Seen::Failed };
        Some(Self { seen, detail: lookup.describe(), stage: None, answers: lookup.addresses.clone() })
    }

    /// What the connections to each of a host's addresses show.
    pub fn of_connections(all: &[&Connection], is_api_server: bool) -> Option<Self> {
        let seen = |connection: &Connection| connection.seen(is_api_server);
        let worst = all.iter().rev().max_by_key(|connection| seen(connection))?;
        let failed = all.iter().filter(|connection| seen(connection) == Seen::Failed).count();
        // Most clients try a name's next address, but not all.
        let (seen, detail) = match (1..all.len()).contains(&failed) {
            true => (Seen::Unclear, format!("{} ({failed} of {} addresses)", worst.describe(), all.len())),
            false => (seen(worst), worst.describe()),
        };
        Some(Self { seen, detail, stage: Some(worst.stage), answers: Vec::new() })
    }
}

impl Lookup {
    pub fn is_answered(&self) -> bool {
        self.reply == Reply::Addresses && !self.addresses.is_empty()
    }

    pub fn describe(&self) -> String {
        let Self { name, milliseconds, .. } = self;
        let server = self.server.ip();
        match self.reply {
            Reply::Addresses => format!("{server} resolved {name} in {milliseconds} ms"),
            Reply::NoSuchName => format!("{server} has no address for {name}"),
            Reply::Error => format!("{server} answered with an error for {name}"),
            Reply::Silence => format!("{server} did not answer for {name}"),
        }
    }
}

impl Connection {
    fn seen(&self, is_api_server: bool) -> Seen {
        match (self.result, &self.certificate) {
            (Ending::Failed, _) => Seen::Failed,
            (Ending::Unclear, _) => Seen::Unclear,
            (Ending::Completed, Some(certificate)) if !certificate.satisfies(is_api_server) => {
                Seen::Untrusted
            }
            (Ending::Completed, _) => Seen::Reached,
        }
    }

    fn describe(&self) -> String {
        let stage = match self.stage {
            Stage::Tcp => "TCP connection",
            Stage::Proxy => "tunnel",
            Stage::Tls => "TLS handshake",
            Stage::Http => "HTTP request",
        };
        let way = if self.proxy.is_some() && self.stage != Stage::Tcp { "through" } else { "to" };
        let took = format!("{} ms", self.milliseconds);
        let issuer = self.certificate.as_ref().map(|certificate| {
            let trust = match (certificate.trust, certificate.names_host) {
                (_, false) => "for another host",
                (Trust::Public, _) => "a public CA",
                (Trust::Given, _) => "trusted by --ca-file",
                (Trust::None, _) => "not a public CA",
            };
            format!(", certificate from {} ({trust})", certificate.issuer)
        });
        let ending = self.detail.as_deref().unwrap_or(&took);
        format!("{stage} {way} {}: {ending}{}", self.address, issuer.unwrap_or_default())
    }
}

impl Certificate {
    /// A kubelet trusts only its cluster's own CA, which no device in between holds.
    fn satisfies(&self, is_api_server: bool) -> bool {
        self.names_host
            && match self.trust {
                Trust::Public => true,
                Trust::Given | Trust::None if is_api_server => self.asks_for_client,
                Trust::Given => true,
                Trust::None => false,
            }
    }
}
