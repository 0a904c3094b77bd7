//! Answers a question about one flow that a user names.

use std::net::IpAddr;
use std::sync::Arc;

use willjoin_model::{
    Addr, Extent, Holds, IpSet, Model, Name, NamePattern, Need, NeedKind, Origin, Protocol, Segment, Source,
    Target,
};

use crate::sim::assumption::Assumption;
use crate::sim::{Outcome, Simulator};

/// A pool or a subnet that the user may mean.
struct Start<'m> {
    model: &'m Model,
    /// The pool's cluster, or the subnet.
    owner: &'m Origin,
    /// How to name it and no other.
    name: String,
    sources: Vec<Arc<Source>>,
    needs: &'m [Need],
}

/// Simulates a connection from the pool, subnet or address `from`. The error says what to type instead.
pub fn trace(
    models: &[Model],
    stated: impl Fn(&Origin) -> Vec<Assumption>,
    from: &str,
    host: &str,
    protocol: Protocol,
    port: u16,
) -> Result<Outcome, String> {
    let mut starts: Vec<_> = models.iter().flat_map(|model| pools(model, Some(from))).collect();
    if starts.is_empty() {
        starts = models.iter().flat_map(|model| subnets(model, from)).collect();
    }
    let names = |starts: &[Start<'_>]| starts.iter().map(|start| &*start.name).collect::<Vec<_>>().join(", ");
    let start = match starts.as_slice() {
        [start] => start,
        [] => {
            let pools: Vec<_> = models.iter().flat_map(|model| pools(model, None)).take(20).collect();
            let hint = if pools.is_empty() { String::new() } else { format!("; pools: {}", names(&pools)) };
            return Err(format!("--from {from}: no such pool, subnet or address in the input{hint}"));
        }
        several => return Err(format!("--from {from}: could be any of {}", names(several))),
    };
    let stated = stated(start.owner);
    let simulator = Simulator::new(&start.model.network, &stated);
    Ok(Outcome::all(start.sources.iter().map(|source| {
        let pools = start.model.clusters.iter().flat_map(|cluster| &cluster.pools);
        let mut needs: Vec<&Need> =
            start.needs.iter().chain(pools.flat_map(|pool| pool.needs.iter())).collect();
        needs.sort_by_key(|need| need.from.addr.home != source.addr.home);
        let to = target(start.model, source, needs.into_iter(), host);
        let is_this_flow = |need: &&Need| {
            !need.is_inbound
                && (need.from.origin == source.origin || need.kind == NeedKind::Imds)
                && need.port == port
                && need.to.to_string() == to.to_string()
        };
        let from = start.needs.iter().find(is_this_flow).map_or(source, |need| &need.from);
        let mut outcome = simulator.connect(from, &to, protocol, port);
        if let Target::Address(addr) = &to
            && IpSet::private().covers(&addr.range)
            && addr.door.is_none()
            && start.model.holder_of(&addr.range).is_none()
        {
            outcome.assumptions.push(
                format!(
                    "something listens at {host} and admits the flow; nothing in the inputs has that address"
                )
                .into(),
            );
        }
        (format!("nodes in {}", source.addr.label).into(), outcome)
    })))
}

fn pools<'m>(model: &'m Model, wanted: Option<&str>) -> Vec<Start<'m>> {
    let mut starts = Vec::new();
    for (cluster, pool) in
        model.clusters.iter().flat_map(|cluster| cluster.pools.iter().map(move |pool| (cluster, pool)))
    {
        let name = format!("{}/{}", cluster.name, pool.name);
        let sources = node_sources(&pool.needs);
        if !sources.is_empty()
            && wanted.is_none_or(|wanted| [&name, &*pool.name, &*pool.origin.id].contains(&wanted))
        {
            starts.push(Start { model, owner: &cluster.origin, name, sources, needs: &pool.needs });
        }
    }
    starts
}

fn subnets<'m>(model: &'m Model, wanted: &str) -> Vec<Start<'m>> {
    let range = IpSet::parse(wanted);
    let start = |subnet: &'m Segment| {
        let segment = &subnet.source;
        let source = match &range {
            Some(range) => {
                (segment.addr.extent == Extent::Each && segment.addr.range.covers(range)).then(|| {
                    let mut machines = model.machines.iter().filter_map(|machine| machine.source.as_ref());
                    let machine =
                        machines.find(|own| own.addr.range == *range && own.origin == segment.origin);
                    machine.cloned().unwrap_or_else(|| {
                        Arc::new(Source {
                            addr: Addr { range: range.clone(), ..segment.addr.clone() },
                            ..Source::clone(segment)
                        })
                    })
                })
            }
            None => subnet.is_called(wanted).then(|| segment.clone()),
        }?;
        Some(Start {
            model,
            owner: &segment.origin,
            name: segment.origin.id.to_string(),
            sources: vec![source],
            needs: &[],
        })
    };
    model.segments.iter().filter_map(start).collect()
}

/// Where a pool's ordinary traffic starts, in each of its subnets. Other needs may have ways of their own.
pub fn node_sources(needs: &[Need]) -> Vec<Arc<Source>> {
    let mut sources: Vec<Arc<Source>> = Vec::new();
    let of_kind = |kind| needs.iter().filter(move |need| need.kind == kind);
    let ordinary = of_kind(NeedKind::Egress).chain(of_kind(NeedKind::ApiServer));
    let is_host_only = ordinary.clone().next().is_none();
    for need in ordinary.chain(of_kind(NeedKind::Imds).filter(|_| is_host_only)) {
        if !sources.iter().any(|source| source.origin == need.from.origin) {
            sources.push(need.from.clone());
        }
    }
    sources
}

/// What the model knows of a host: the destination of one of `needs`, an endpoint, or just a place.
pub fn target<'m>(
    model: &'m Model,
    source: &Source,
    needs: impl Iterator<Item = &'m Need>,
    host: &str,
) -> Target {
    let mut known = needs.flat_map(|need| std::iter::once(&need.to).chain(need.fallback.as_deref()));
    if let Ok(ip) = host.parse::<IpAddr>() {
        let mut needed = known.filter_map(|target| match target {
            Target::Address(addr) => Some(addr),
            Target::Name { .. } => None,
        });
        let exact = needed.find(|addr| addr.range.single() == Some(ip));
        return Target::Address(exact.cloned().unwrap_or_else(|| model.addr_of(host, ip.into())));
    }
    let name = Name::parse(host);
    let region =
        || model.segments.iter().find(|segment| segment.source.origin == source.origin)?.region.as_deref();
    known
        .find_map(|target| as_named(target, &name))
        .unwrap_or_else(|| model.public_hosts.target(host, region()))
}

/// The target, if `wanted` is its name or may be.
fn as_named(target: &Target, wanted: &Name) -> Option<Target> {
    let Target::Name { name, public, places } = target else { return None };
    let is_below = |domain: &str| NamePattern::glob(&format!("*.{domain}")).holds(wanted) == Holds::Yes;
    match name {
        Name::Known(_) => (name == wanted).then(|| target.clone()),
        Name::New { domain, .. } => is_below(domain).then(|| target.clone()),
        Name::Under { domain } => is_below(domain).then(|| Target::Name {
            name: wanted.clone(),
            public: public.clone(),
            places: places.clone(),
        }),
    }
}
