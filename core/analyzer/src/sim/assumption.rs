//! What a user states about something that the inputs do not show. The walk goes through it.

use std::sync::{Arc, LazyLock};

use willjoin_model::shared_rules::{OBJECT_NOT_READ, OPAQUE_HOP, READ_FAILED};
use willjoin_model::{Addr, Blame, Holds, IpSet, Name, NamePattern, Origin};

/// What is still taken on trust when a probe settles a gap.
pub(crate) const AS_PROBED: &str = "the probe's machine has no public address of its own, and what it got through \
    treats every node of its subnet as it treated the probe";

static PROBED: LazyLock<Assumption> = LazyLock::new(|| Assumption {
    at: "what the probe went through".to_owned(),
    passes: Vec::new(),
    leaves_from: Vec::new(),
    forwards_to: None,
    resolves: Vec::new(),
    text: AS_PROBED.into(),
});

/// Settles the gaps that one device or object leaves.
#[derive(Clone, Debug)]
pub struct Assumption {
    /// An address, or the id of one of a gap's causes.
    pub at: String,
    /// The flows that get through, and their replies.
    pub passes: Vec<Destination>,
    /// The public addresses that they leave from, if it translates and they are known.
    pub leaves_from: Vec<IpSet>,
    /// Whose answers it gives to DNS queries.
    pub forwards_to: Option<DnsView>,
    /// The names that it resolves to where they are known to live.
    pub resolves: Vec<NamePattern>,
    /// The sentence that a report prints when it was used.
    pub text: Arc<str>,
}

#[derive(Clone, Debug)]
pub enum DnsView {
    Public,
    /// The cloud's own resolver in the network with this id or name.
    Network(String),
}

#[derive(Clone, Debug)]
pub struct Destination {
    pub host: Host,
    /// `None` is any port.
    pub port: Option<u16>,
}

#[derive(Clone, Debug)]
pub enum Host {
    Any,
    Name(NamePattern),
    Addresses(IpSet),
}

/// Where a flow goes, as its sender sees it.
pub(super) struct Goal {
    pub(super) name: Option<Name>,
    pub(super) addr: Addr,
    pub(super) port: u16,
}

impl Assumption {
    /// What a probe can vouch for: an opaque device, or an unread object where the model ends.
    ///
    /// An unread filter is no such end. Its rules may name the nodes' addresses or groups, which a probe lacks.
    pub(super) fn of_probe(gap: &Blame, is_end: bool) -> Option<&'static Self> {
        let is_unread = [OBJECT_NOT_READ.id, READ_FAILED.id].contains(&gap.rule.id);
        (gap.rule.id == OPAQUE_HOP.id || is_unread && is_end).then(|| &*PROBED)
    }

    pub(super) fn is_about(&self, gap: &Blame) -> bool {
        gap.causes.iter().any(|cause| is_named(&cause.id, &self.at))
    }

    /// Whether the flow gets past the gap. To say what a DNS server answers is to say that it can be reached.
    pub(super) fn lets_through(&self, gap: &Blame, goal: &Goal) -> bool {
        let is_query = goal.port == super::dns::DNS_PORT
            && (self.forwards_to.is_some() || !self.resolves.is_empty())
            && IpSet::parse(&self.at).is_some_and(|server| server == goal.addr.range);
        is_query || self.is_about(gap) && self.passes.iter().any(|destination| destination.covers(goal))
    }
}

impl Destination {
    fn covers(&self, goal: &Goal) -> bool {
        self.port.is_none_or(|port| port == goal.port)
            && match &self.host {
                Host::Any => true,
                Host::Name(pattern) => {
                    goal.name.as_ref().is_some_and(|name| pattern.holds(name) == Holds::Yes)
                }
                Host::Addresses(addresses) => addresses.covers(&goal.addr.range),
            }
    }
}

/// Whether a user means the object `id` by `name`: the whole id, or a cloud id's last name.
pub(super) fn is_named(id: &str, name: &str) -> bool {
    id.eq_ignore_ascii_case(name)
        || Origin::unqualified(id).eq_ignore_ascii_case(name)
        || id.starts_with('/') && id.rsplit('/').next().is_some_and(|last| last.eq_ignore_ascii_case(name))
}
