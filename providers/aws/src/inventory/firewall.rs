//! Network Firewall.

use std::collections::BTreeMap;

use willjoin_model::{PortSet, Protocol};
use willjoin_records::{Known, Written};

use super::{Address, Id, Link};

#[derive(Debug, PartialEq)]
pub(crate) struct Firewall {
    pub(crate) vpc: Link,
    pub(crate) policy: Link,
    pub(crate) subnets: Known<Vec<Id>>,
    /// Each endpoint that exists, and its subnet.
    pub(crate) endpoints: Vec<(Id, Id)>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct FirewallPolicy {
    pub(crate) stateless_default: StatelessAction,
    /// In order of priority.
    pub(crate) stateless_groups: Vec<Id>,
    /// In order of priority.
    pub(crate) stateful_groups: Vec<Id>,
    pub(crate) has_strict_order: bool,
    pub(crate) stateful_default: StatefulDefault,
    pub(crate) variables: Variables,
    pub(crate) inspects_tls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StatelessAction {
    Pass,
    Drop,
    Forward,
}

/// What strict order does with a flow that no rule matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StatefulDefault {
    Pass,
    /// Lets the handshake finish, so that rules can see a host name.
    DropEstablished,
    DropAll,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Variables {
    pub(crate) addresses: BTreeMap<String, Vec<Address>>,
    pub(crate) ports: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct RuleGroup {
    pub(crate) variables: Variables,
    pub(crate) rules: Rules,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Rules {
    /// In order of priority.
    Stateless(Vec<StatelessRule>),
    /// Suricata's text, which 5-tuple rules are written as too.
    Suricata(Vec<(String, Written)>),
    Domains(DomainList),
}

/// An empty list of addresses matches any.
#[derive(Debug, PartialEq)]
pub(crate) struct StatelessRule {
    pub(crate) action: StatelessAction,
    pub(crate) protocols: Option<Vec<Protocol>>,
    pub(crate) sources: Vec<Address>,
    pub(crate) destinations: Vec<Address>,
    pub(crate) source_ports: PortSet,
    pub(crate) ports: PortSet,
    pub(crate) tests_tcp_flags: bool,
    pub(crate) written: Written,
}

#[derive(Debug, PartialEq)]
pub(crate) struct DomainList {
    /// `None` when it only alerts.
    pub(crate) allows: Option<bool>,
    pub(crate) covers_tls: bool,
    pub(crate) covers_http: bool,
    pub(crate) domains: Vec<Known<String>>,
    pub(crate) written: Written,
}
