//! Name resolution: who asks whom, and what each resolver answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Addr, Effect, Name, NamePattern, Origin, Source};

/// Names a resolver within its [`Network`](crate::Network).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResolverId(pub(crate) usize);

/// Something that sends queries over the network: a node, a proxy or a forwarder.
#[derive(Debug, PartialEq)]
pub struct DnsClient {
    /// Where its queries start.
    pub from: Arc<Source>,
    /// The servers that it is set to use.
    pub servers: Vec<DnsServer>,
    /// How it picks among them.
    pub choice: ServerChoice,
}

/// How a client picks among its servers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerChoice {
    /// The first that can be reached answers. A fault of another is a warning.
    InOrder,
    /// Any may be asked, so all must give the right answer.
    Random,
}

/// An address that takes queries on port 53.
#[derive(Clone, Debug, PartialEq)]
pub struct DnsServer {
    /// Where it listens. `None` when the way there is not to be walked, as when it is not known.
    pub addr: Option<Addr>,
    /// What it answers.
    pub resolver: ResolverId,
}

/// A view of the namespace: a recursive resolver, a private zone, a DNS firewall.
#[derive(Debug, PartialEq)]
pub struct Resolver {
    /// The object whose settings decide the view.
    pub origin: Origin,
    /// Answers for whole names, tried first.
    pub records: BTreeMap<Name, Answer>,
    /// Answers by pattern. The first match counts.
    pub rules: Vec<(NamePattern, Answer)>,
    /// The answer for every other name.
    pub otherwise: Answer,
}

impl Resolver {
    /// A resolver with one answer for every name.
    pub fn always(origin: &Origin, answer: Answer) -> Self {
        Self { origin: origin.clone(), records: BTreeMap::new(), rules: Vec::new(), otherwise: answer }
    }
}

/// What a resolver does with a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The line to show in a path.
    pub note: Option<Arc<str>>,
    /// What happens to the query.
    pub effect: Effect,
    /// Where the addresses come from.
    pub lookup: Lookup,
}

impl Answer {
    /// Ends the query without an address, for the reason that `effect` gives.
    pub fn none(effect: Effect) -> Self {
        Self::from(Lookup::Nothing).with(effect)
    }

    /// The same answer, with an effect.
    #[must_use]
    pub fn with(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// The same answer, with a line for the path.
    #[must_use]
    pub fn noted(self, note: impl Into<Arc<str>>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}

impl From<Lookup> for Answer {
    fn from(lookup: Lookup) -> Self {
        Self { note: None, effect: Effect::None, lookup }
    }
}

/// Where the addresses of an [`Answer`] come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup {
    /// These. A client may use any of them.
    Addresses(Vec<Addr>),
    /// Public DNS, whose answer the [`Target`](crate::Target) holds.
    Public,
    /// Another view, with no network in between.
    Ask(ResolverId),
    /// Other servers, over the network.
    Forward(Arc<DnsClient>),
    /// Nowhere: the resolver says that there is no such name, or we cannot tell what it says.
    Nothing,
    /// The server says nothing at all, so a client tries its next one.
    Timeout,
}
