//! The file that a probe writes. Every later release must open what an earlier one wrote.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Endpoint;

pub const VERSION: u64 = 1;
pub const VERSION_KEY: &str = "willjoin_probe";

/// What one run tried, and what came of it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub willjoin_probe: u64,
    pub taken_at: Timestamp,
    /// The machine's host name.
    pub machine: String,
    /// The subnet or address that the user says it ran at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stated_place: Option<String>,
    pub lookups: Vec<Lookup>,
    pub connections: Vec<Connection>,
}

/// One name, asked of one server.
#[derive(Debug, Serialize, Deserialize)]
pub struct Lookup {
    pub name: String,
    pub server: SocketAddr,
    /// Whether the machine itself is set to use this server.
    pub is_own_server: bool,
    /// The machine's address towards the server. It has none where there is no route.
    pub from: Option<IpAddr>,
    pub milliseconds: u64,
    pub reply: Reply,
    pub addresses: Vec<IpAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reply {
    Addresses,
    NoSuchName,
    /// Such as SERVFAIL or REFUSED.
    Error,
    Silence,
}

/// One connection, to one address of a host or of its proxy.
#[derive(Debug, Serialize, Deserialize)]
pub struct Connection {
    pub to: Endpoint,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy: Option<Endpoint>,
    /// What was dialled.
    pub address: SocketAddr,
    /// Whether an override chose that address. Such a connection says nothing of where nodes would go.
    pub is_redirected: bool,
    pub from: Option<IpAddr>,
    pub milliseconds: u64,
    /// The last stage that it came to.
    pub stage: Stage,
    pub result: Ending,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<Certificate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Tcp,
    Proxy,
    Tls,
    Http,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Completed,
    /// It ended in a way that a node's connection need not.
    Unclear,
    Failed,
}

/// What the other end of a handshake showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Certificate {
    pub issuer: String,
    pub trust: Trust,
    pub names_host: bool,
    /// An API server asks for the client's certificate, and a device that decrypts cannot.
    pub asks_for_client: bool,
}

/// The roots that a chain is valid under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    Public,
    /// Those of `--ca-file`.
    Given,
    None,
}

impl Record {
    /// The addresses that the machine sent from.
    pub fn addresses(&self) -> BTreeSet<IpAddr> {
        let lookups = self.lookups.iter().filter_map(|lookup| lookup.from);
        lookups.chain(self.connections.iter().filter_map(|connection| connection.from)).collect()
    }
}
