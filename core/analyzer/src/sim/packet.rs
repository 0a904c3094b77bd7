//! A set of packets, and how it fits a rule's conditions.

use std::sync::Arc;

use willjoin_model::{
    Addr, Addresses, Blame, Extent, Group, Holds, IpSet, Match, Members, Name, NamePattern, PortSet,
    Protocol, Source,
};

/// The packets of one direction of a flow.
#[derive(Clone, Debug)]
pub(super) struct Packet {
    pub(super) source: Addr,
    pub(super) destination: Addr,
    pub(super) protocol: Protocol,
    pub(super) source_ports: PortSet,
    pub(super) ports: PortSet,
    pub(super) name: Option<Name>,
}

/// How a value fits a condition.
pub(super) enum Fit<T> {
    Whole,
    Not,
    /// Some of it fits, and the rest does not.
    Split(Box<[T; 2]>),
    /// It fits or it does not. Each case remembers the choice, so later rules agree with it.
    Fork(Doubt, Box<[T; 2]>),
}

/// What keeps a condition from being decided.
pub(super) enum Doubt {
    Unread(Arc<Blame>),
    /// Where the address or name with this label lies.
    Place(Arc<str>),
}

impl<T> Fit<T> {
    fn map<U>(self, change: impl Fn(T) -> U) -> Fit<U> {
        match self {
            Self::Whole => Fit::Whole,
            Self::Not => Fit::Not,
            Self::Split(parts) => Fit::Split(parts.map(change).into()),
            Self::Fork(doubt, cases) => Fit::Fork(doubt, cases.map(change).into()),
        }
    }
}

impl Packet {
    pub(super) fn new(from: &Source, to: &Addr, protocol: Protocol, port: u16, name: Option<Name>) -> Self {
        let (mut source, mut destination) = (from.addr.clone(), to.clone());
        // A dual-stack host talks to IPv4 addresses from its IPv4 address.
        if let Some(family) = [IpSet::ipv4(), IpSet::ipv6()]
            .into_iter()
            .find(|family| family.overlaps(&source.range) && family.overlaps(&destination.range))
        {
            for end in [&mut source, &mut destination].into_iter().filter(|end| !family.covers(&end.range)) {
                end.range = end.range.intersection(&family);
            }
        }
        Self { source, destination, protocol, source_ports: from.ports.clone(), ports: port.into(), name }
    }

    /// Makes a request its reply.
    pub(super) fn reverse(&mut self) {
        std::mem::swap(&mut self.source, &mut self.destination);
        std::mem::swap(&mut self.source_ports, &mut self.ports);
    }

    fn fit_destination(&self, addresses: &Addresses) -> Fit<Self> {
        fit_addr(&self.destination, addresses).map(|destination| Self { destination, ..self.clone() })
    }

    /// The fit of addresses, protocol and ports. A result that divides the packet does so along one
    /// of them, and the pieces are to be tried again.
    pub(super) fn fit_headers(&self, when: &Match) -> Fit<Self> {
        if when.protocols.as_ref().is_some_and(|protocols| !protocols.contains(&self.protocol)) {
            return Fit::Not;
        }
        let conditions: [&dyn Fn() -> Fit<Self>; 4] = [
            &|| fit_addr(&self.source, &when.source).map(|source| Self { source, ..self.clone() }),
            &|| fit_ports(&self.ports, &when.ports).map(|ports| Self { ports, ..self.clone() }),
            &|| self.fit_destination(&when.destination),
            &|| {
                fit_ports(&self.source_ports, &when.source_ports)
                    .map(|source_ports| Self { source_ports, ..self.clone() })
            },
        ];
        let mut fit = Fit::Whole;
        for condition in conditions {
            match condition() {
                Fit::Not => return Fit::Not,
                divided if matches!(fit, Fit::Whole) => fit = divided,
                _ => {}
            }
        }
        fit
    }

    /// Whether a rule surely matches all of the packets, or surely none.
    pub(super) fn holds(&self, when: &Match) -> Holds {
        let ports = |own: &PortSet, wanted: &PortSet| {
            if wanted.covers(own) {
                Holds::Yes
            } else if wanted.overlaps(own) {
                Holds::Maybe
            } else {
                Holds::No
            }
        };
        let conditions: [&dyn Fn() -> Holds; 6] = [
            &|| when.protocols.as_ref().is_none_or(|own| own.contains(&self.protocol)).into(),
            &|| holds_addr(&self.source, &when.source),
            &|| ports(&self.ports, &when.ports),
            &|| holds_addr(&self.destination, &when.destination),
            &|| ports(&self.source_ports, &when.source_ports),
            &|| self.name_holds(when),
        ];
        let start = if when.doubt.is_some() { Holds::Maybe } else { Holds::Yes };
        let so_far = |so_far, condition: &&dyn Fn() -> Holds| {
            Some(Holds::all([so_far, condition()])).filter(|own| *own != Holds::No)
        };
        conditions.iter().try_fold(start, so_far).unwrap_or(Holds::No)
    }

    /// Why a rule may not apply, though the headers fit it.
    pub(super) fn doubt(&self, when: &Match) -> Option<Doubt> {
        when.doubt.clone().map(Doubt::Unread).or_else(|| {
            let name = self.name.as_ref().filter(|_| self.name_holds(when) == Holds::Maybe)?;
            Some(Doubt::Place(name.to_string().into()))
        })
    }

    /// Whether the host name meets the rule's conditions on names.
    fn name_holds(&self, when: &Match) -> Holds {
        let among = |patterns: &[NamePattern]| {
            let answers =
                || self.name.iter().flat_map(|name| patterns.iter().map(|pattern| pattern.holds(name)));
            [Holds::Yes, Holds::Maybe].into_iter().find(|wanted| answers().any(|holds| holds == *wanted))
        };
        let listed = when.names.as_deref().map_or(Some(Holds::Yes), among);
        match (listed, when.except_names.as_deref().and_then(among)) {
            (None, _) | (_, Some(Holds::Yes)) => Holds::No,
            (Some(Holds::Yes), None) => Holds::Yes,
            _ => Holds::Maybe,
        }
    }
}

fn fit_ports(ports: &PortSet, wanted: &PortSet) -> Fit<PortSet> {
    if !ports.overlaps(wanted) {
        Fit::Not
    } else if wanted.covers(ports) {
        Fit::Whole
    } else {
        Fit::Split([ports.intersection(wanted), ports.minus(wanted)].into())
    }
}

/// `Maybe` also where only a part is held.
pub(super) fn holds_addr(addr: &Addr, wanted: &Addresses) -> Holds {
    let literal = match addr.range.overlaps(&wanted.literal) {
        true if wanted.literal.covers(&addr.range) => return Holds::Yes,
        true => Holds::Maybe,
        false => Holds::No,
    };
    let groups = wanted.groups.iter().filter(|group| addr.range.overlaps(&group.within));
    Holds::any(groups.map(|group| membership(addr, group)).chain([literal]))
}

fn fit_addr(addr: &Addr, wanted: &Addresses) -> Fit<Addr> {
    match holds_addr(addr, wanted) {
        Holds::Yes => return Fit::Whole,
        Holds::No => return Fit::Not,
        Holds::Maybe => {}
    }
    let groups = || wanted.groups.iter().filter(|group| addr.range.overlaps(&group.within));
    if addr.range.overlaps(&wanted.literal) {
        let divide = |by: &IpSet| {
            let halves = [addr.range.intersection(by), addr.range.minus(by)];
            Box::new(halves.map(|range| Addr { range, ..addr.clone() }))
        };
        match addr.extent {
            Extent::Each => return Fit::Split(divide(&wanted.literal)),
            Extent::One { narrowest_match, .. } => {
                let is_wide = |range: &std::ops::RangeInclusive<u128>| {
                    range.end() - range.start() >= u128::from(narrowest_match.saturating_sub(1))
                };
                let wide = IpSet::from_ranges(wanted.literal.ranges().filter(is_wide));
                if addr.range.overlaps(&wide) {
                    return Fit::Fork(Doubt::Place(addr.label.clone()), divide(&wide));
                }
            }
        }
    }
    let Some(group) = groups().find(|group| membership(addr, group) == Holds::Maybe) else { return Fit::Not };
    let doubt = match &group.members {
        Members::Unread(gap) => Doubt::Unread(gap.clone()),
        Members::Declared | Members::Published => Doubt::Place(addr.label.clone()),
    };
    Fit::Fork(
        doubt,
        [Holds::Yes, Holds::No].map(|holds| addr.clone().with_membership(group.name.clone(), holds)).into(),
    )
}

fn membership(addr: &Addr, group: &Group) -> Holds {
    if let Some((_, holds)) = addr.groups.iter().find(|(name, _)| *name == group.name) {
        return *holds;
    }
    match (&group.members, addr.extent) {
        (Members::Declared, _) | (Members::Published, Extent::One { is_catalogued: true, .. }) => Holds::No,
        (Members::Published | Members::Unread(_), _) => Holds::Maybe,
    }
}
