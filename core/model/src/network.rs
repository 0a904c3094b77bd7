//! The forwarding graph. A packet enters at a hop, and each hop picks the exit to the next one.

use std::fmt;
use std::sync::Arc;

use ipnet::IpNet;

use crate::{
    Addr, Addresses, Answer, Blame, DnsClient, Effect, Index, IpSet, Name, NamePattern, Origin, PortSet,
    Resolver, ResolverId,
};

/// The hops and resolvers of one model.
#[derive(Debug, Default, PartialEq)]
pub struct Network {
    hops: Vec<Option<Box<Hop>>>,
    sites: Vec<Option<Arc<Site>>>,
    resolvers: Vec<Option<Resolver>>,
}

/// A subnet or a device, for drawing a path. It has no bearing on a verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// The name of the network that holds it, if one does.
    pub network: Option<Arc<str>>,
    /// `subnet`, `firewall` and so on.
    pub kind: &'static str,
    /// What its owner calls it.
    pub name: Arc<str>,
}

/// Names a hop within its [`Network`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HopId(usize);

impl Network {
    /// Names a hop that [`define`](Self::define) fills in later, since the graph has cycles.
    pub fn reserve(&mut self) -> HopId {
        self.hops.push(None);
        self.sites.push(None);
        HopId(self.hops.len() - 1)
    }

    /// Fills in a reserved hop.
    pub fn define(&mut self, id: HopId, origin: &Origin, mut kind: HopKind) {
        match &mut kind {
            HopKind::Router { routes, .. } => {
                routes.sort_by_key(|route| std::cmp::Reverse(route.length));
                routes.shrink_to_fit();
            }
            HopKind::Filter { rules, .. } => rules.shrink_to_fit(),
            _ => {}
        }
        if let Some(slot) = self.hops.get_mut(id.0) {
            *slot = Some(Box::new(Hop { origin: origin.clone(), index: Index::of(&kind), kind }));
        }
    }

    /// Adds a hop.
    pub fn add(&mut self, origin: &Origin, kind: HopKind) -> HopId {
        let id = self.reserve();
        self.define(id, origin, kind);
        id
    }

    /// Says where these hops lie. Any other hop lies where the packet last was.
    pub fn place(&mut self, hops: &[HopId], site: Site) {
        let site = Arc::new(site);
        for hop in hops {
            if let Some(slot) = self.sites.get_mut(hop.0) {
                *slot = Some(site.clone());
            }
        }
    }

    /// Where a hop lies, if it was placed.
    pub fn site(&self, id: HopId) -> Option<&Arc<Site>> {
        self.sites.get(id.0)?.as_ref()
    }

    /// The hop, unless it was only reserved.
    pub fn hop(&self, id: HopId) -> Option<&Hop> {
        self.hops.get(id.0)?.as_deref()
    }

    /// Names a resolver that [`define_resolver`](Self::define_resolver) fills in later.
    pub fn reserve_resolver(&mut self) -> ResolverId {
        self.resolvers.push(None);
        ResolverId(self.resolvers.len() - 1)
    }

    /// Fills in a reserved resolver.
    pub fn define_resolver(&mut self, id: ResolverId, resolver: Resolver) {
        if let Some(slot) = self.resolvers.get_mut(id.0) {
            *slot = Some(resolver);
        }
    }

    /// Adds a resolver.
    pub fn add_resolver(&mut self, resolver: Resolver) -> ResolverId {
        let id = self.reserve_resolver();
        self.define_resolver(id, resolver);
        id
    }

    /// Gives a resolver the answer for one more name.
    pub fn add_record(&mut self, id: ResolverId, name: Name, answer: Answer) {
        if let Some(Some(resolver)) = self.resolvers.get_mut(id.0) {
            resolver.records.insert(name, answer);
        }
    }

    /// Every resolver, in the order that they were named.
    pub fn resolvers(&self) -> impl Iterator<Item = (ResolverId, &Resolver)> {
        self.resolvers
            .iter()
            .enumerate()
            .filter_map(|(index, resolver)| Some((ResolverId(index), resolver.as_ref()?)))
    }

    /// The resolver, unless it was only reserved.
    pub fn resolver(&self, id: ResolverId) -> Option<&Resolver> {
        self.resolvers.get(id.0)?.as_ref()
    }
}

/// One decision on a packet's way.
#[derive(Debug, PartialEq)]
pub struct Hop {
    /// The object that makes it.
    pub origin: Origin,
    /// How it is made.
    pub kind: HopKind,
    /// Which parts of its table a packet can pass over.
    pub index: Index,
}

/// The kinds of decision.
#[derive(Debug, PartialEq)]
pub enum HopKind {
    /// Takes the longest route to the destination; among equals, the first listed.
    Router {
        /// The table.
        routes: Vec<Route>,
        /// Taken when no route matches.
        otherwise: Exit,
    },
    /// Takes the first rule that matches.
    Filter {
        /// The rules, in order.
        rules: Vec<FilterRule>,
        /// Taken when no rule matches.
        otherwise: Exit,
        /// Where a stateful filter sends replies, unjudged. A stateless one has `None`.
        replies: Option<HopId>,
    },
    /// Always takes this exit.
    Pass(Exit),
    /// Takes one of the exits, we do not know which. The likeliest comes last.
    Either {
        /// What is not known.
        gap: Arc<Blame>,
        /// The possibilities.
        exits: Vec<Exit>,
    },
    /// Replaces a request's source address. Its reply, once delivered there, is translated back.
    Nat {
        /// The new source. Connections are spread over all of these.
        addresses: Vec<Addr>,
        /// The new source ports, if they change.
        ports: Option<PortSet>,
        /// Where the request goes on. A reply that is routed through here goes on untouched.
        next: HopId,
        /// Where the reply goes on. `None` hands it straight to the sender.
        back: Option<HopId>,
    },
    /// A device that follows connections, and so must see both directions or neither.
    Tracker {
        /// Where both go on.
        next: HopId,
    },
    /// Hides from later hops which of some groups a request's sender is in.
    Mask {
        /// How the names of those groups start.
        groups: Arc<str>,
        /// Where both directions go on.
        next: HopId,
    },
    /// Looks the request's host name up again, and sends it to the answer.
    Proxy {
        /// How the proxy resolves names.
        dns: Arc<DnsClient>,
        /// Where the request goes on.
        next: HopId,
    },
    /// Delivers the packet.
    Host {
        /// Where replies start. `None` returns them straight to the last translation, or the sender.
        reply: Option<HopId>,
    },
}

/// A way out of a hop.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exit {
    /// The line to show in a path. An exit with neither this nor an effect is not shown.
    pub note: Option<Arc<str>>,
    /// The route or rule, when a user wrote it.
    pub origin: Option<Origin>,
    /// What happens to the flow.
    pub effect: Effect,
    /// The next hop. A drop may have one too, so that faults behind it are found in the same run.
    pub next: Option<HopId>,
}

impl Exit {
    /// Goes on to a hop.
    pub fn to(next: HopId) -> Self {
        Self { next: Some(next), ..Self::default() }
    }

    /// Drops the flow.
    pub fn drop(blame: impl Into<Arc<Blame>>) -> Self {
        Self::default().with(Effect::Drop(blame.into()))
    }

    /// Leads where we cannot see.
    pub fn unknown(gap: impl Into<Arc<Blame>>) -> Self {
        Self::default().with(Effect::Unknown(gap.into()))
    }

    /// The same exit, with an effect.
    #[must_use]
    pub fn with(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// The same exit, going on to a hop.
    #[must_use]
    pub fn then(self, next: HopId) -> Self {
        Self { next: Some(next), ..self }
    }

    /// The same exit, with a line for the path.
    #[must_use]
    pub fn noted(self, note: impl Into<Arc<str>>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    /// The same exit, as written by a user.
    #[must_use]
    pub fn written_at(self, origin: &Origin) -> Self {
        Self { origin: Some(origin.clone()), ..self }
    }
}

/// An entry of a route table.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// The destinations that it serves.
    pub to: Addresses,
    /// Its prefix length. For a group, the length that its members are taken to have.
    pub length: u8,
    /// Where it leads.
    pub exit: Exit,
}

impl Route {
    /// The route for a prefix.
    pub fn new(prefix: IpNet, exit: Exit) -> Self {
        Self { to: IpSet::from(prefix).into(), length: prefix.prefix_len(), exit }
    }
}

/// An entry of a filter.
#[derive(Clone, Debug, PartialEq)]
pub struct FilterRule {
    /// The packets that it applies to.
    pub when: Match,
    /// What it does with them.
    pub exit: Exit,
}

/// Conditions on a packet, all of which must hold. The default matches every packet.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    /// The sender.
    pub source: Addresses,
    /// The receiver.
    pub destination: Addresses,
    /// `None` is any protocol.
    pub protocols: Option<Vec<Protocol>>,
    /// The sender's port.
    pub source_ports: PortSet,
    /// The receiver's port.
    pub ports: PortSet,
    /// The host name that the flow carries must match one of these. A flow without a name does not.
    pub names: Option<Arc<[NamePattern]>>,
    /// The host name must match none of these.
    pub except_names: Option<Arc<[NamePattern]>>,
    /// A further condition that could not be read.
    pub doubt: Option<Arc<Blame>>,
}

impl Match {
    /// Matches on the receiver alone.
    pub fn to(destination: impl Into<Addresses>) -> Self {
        Self { destination: destination.into(), ..Self::default() }
    }

    /// Matches on the sender alone.
    pub fn from(source: impl Into<Addresses>) -> Self {
        Self { source: source.into(), ..Self::default() }
    }

    /// The rule that sends what this matches through an exit.
    pub fn then(self, exit: Exit) -> FilterRule {
        FilterRule { when: self, exit }
    }
}

impl Default for Match {
    fn default() -> Self {
        Self {
            source: Addresses::any(),
            destination: Addresses::any(),
            protocols: None,
            source_ports: PortSet::any(),
            ports: PortSet::any(),
            names: None,
            except_names: None,
            doubt: None,
        }
    }
}

/// The transport of a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    /// TCP.
    Tcp,
    /// UDP.
    Udp,
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tcp => "tcp",
            Self::Udp => "udp",
        })
    }
}
