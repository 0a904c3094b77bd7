//! Which VNets are connected, and what a packet meets as it crosses.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use ipnet::IpNet;
use willjoin_inventory::rules::PEERING_NOT_CONNECTED;
use willjoin_inventory::{Known, Object, Unread};
use willjoin_model::{Addresses, Blame, Effect, Exit, HopId, HopKind, IpSet, Match};

use super::Lowering;
use super::topology::living_in;
use crate::id;
use crate::inventory::{Access, HubConnection, Inventory, Peering, Vnet};
use crate::registry::FORWARDING_REFUSED;

/// A peering, as one of its two VNets sees it.
pub(crate) struct Link<'i> {
    pub(crate) local: &'i Object<Vnet>,
    pub(crate) remote: &'i Object<Vnet>,
    pub(super) near: Option<&'i Object<Peering>>,
    pub(super) far: Option<&'i Object<Peering>>,
    /// Why it does not connect, if it does not.
    pub(crate) fault: Known<Option<Arc<Blame>>>,
}

/// Every VNet's peerings and hub connection.
pub(crate) struct Links<'i> {
    inventory: &'i Inventory,
    peers: HashMap<&'i str, Vec<Link<'i>>>,
    hubs: HashMap<&'i str, &'i Object<HubConnection>>,
}

impl<'i> Links<'i> {
    pub(crate) fn new(inventory: &'i Inventory) -> Self {
        let remote = |peering: &'i Object<Peering>| {
            Some(((id::parent(&peering.id), peering.data.remote.as_deref().ok()?), peering))
        };
        let halves: HashMap<_, _> = inventory.peerings.iter().filter_map(remote).collect();
        let deleted: HashMap<_, _> = inventory.peerings.deleted().filter_map(remote).collect();
        let both_ways = halves.keys().chain(deleted.keys()).flat_map(|&(a, b)| [((a, b), ()), ((b, a), ())]);
        let mut links = Self { inventory, peers: HashMap::new(), hubs: HashMap::new() };
        for (from, to) in both_ways.collect::<BTreeMap<_, _>>().into_keys() {
            let (Some(local), Some(remote)) = (inventory.vnets.get(from), inventory.vnets.get(to)) else {
                continue;
            };
            let (near, far) = (halves.get(&(from, to)).copied(), halves.get(&(to, from)).copied());
            let mut link = Link { local, remote, near, far, fault: Ok(None) };
            // The same blame from both sides makes one finding of it.
            let gone = [(from.min(to), from.max(to)), (from.max(to), from.min(to))]
                .into_iter()
                .find_map(|key| deleted.get(&key).filter(|_| !halves.contains_key(&key)));
            link.fault = links.fault(&link, gone.copied()).map(|fault| fault.map(Arc::new));
            links.peers.entry(from).or_default().push(link);
        }
        for connection in inventory.hub_connections.iter() {
            links.hubs.extend(connection.data.vnet.as_deref().ok().map(|vnet| (vnet, connection)));
        }
        links
    }

    /// Every peering of a VNet, whether or not it connects.
    pub(crate) fn of(&self, vnet: &str) -> &[Link<'i>] {
        self.peers.get(vnet).map_or(&[], Vec::as_slice)
    }

    /// The peerings that connect, or may.
    pub(crate) fn working(&self, vnet: &str) -> impl Iterator<Item = &Link<'i>> {
        self.of(vnet).iter().filter(|link| !matches!(link.fault, Ok(Some(_))))
    }

    pub(crate) fn hub_connection(&self, vnet: &str) -> Option<&'i Object<HubConnection>> {
        self.hubs.get(vnet).copied()
    }

    /// An error when the VNet may be peered with a network whose ranges we do not know.
    pub(crate) fn all_peers_known(&self, vnet: &Object<Vnet>) -> Known<()> {
        self.all_halves_known(vnet)?;
        self.working(&vnet.id)
            .try_for_each(|link| link.remote.data.ranges.as_ref().map(drop).map_err(Clone::clone))
    }

    fn all_halves_known(&self, vnet: &Object<Vnet>) -> Known<()> {
        vnet.read.clone()?;
        self.inventory.peerings.complete()?;
        self.inventory
            .peerings
            .below(&vnet.id)
            .try_for_each(|peering| peering.data.remote.as_ref().map(drop).map_err(Clone::clone))
    }

    fn fault(&self, link: &Link<'i>, deleted: Option<&'i Object<Peering>>) -> Known<Option<Blame>> {
        if let Some(deleted) = deleted {
            let blame = Blame::new(&PEERING_NOT_CONNECTED, &deleted.origin, "the plan deletes this peering");
            return Ok(Some(blame.fix("keep the peering").causes([&link.local.origin, &link.remote.origin])));
        }
        let (lacking, other, half) = match (link.near, link.far) {
            (Some(near), Some(far)) => {
                return overlap(link, if near.id < far.id { [near, far] } else { [far, near] });
            }
            (Some(half), None) => (link.remote, link.local, half),
            (None, Some(half)) => (link.local, link.remote, half),
            (None, None) => return Ok(None),
        };
        self.all_halves_known(lacking)?;
        let label =
            format!("{} has no peering to {}, so the other half never connects", lacking.name, other.name);
        let blame = Blame::new(&PEERING_NOT_CONNECTED, &lacking.origin, label)
            .cause(&half.origin)
            .cause(&other.origin);
        Ok(Some(blame.fix(format!("add a peering from {} to {}", lacking.name, other.name))))
    }
}

fn overlap(link: &Link<'_>, halves: [&Object<Peering>; 2]) -> Known<Option<Blame>> {
    let [first, second] = halves;
    let blame = |label: &str, fix: &str| {
        let blame = Blame::new(&PEERING_NOT_CONNECTED, &first.origin, label).fix(fix);
        Ok(Some(blame.causes([&link.local.origin, &link.remote.origin, &second.origin])))
    };
    if first.data.is_ipv6_only.clone()? || second.data.is_ipv6_only.clone()? {
        return blame("only IPv6 is peered", "peer the IPv4 ranges too");
    }
    match (link.local.data.addresses(), link.remote.data.addresses()) {
        (Ok(local), Ok(remote)) if local.overlaps(&remote) && first.data.only_subnets == Ok(None) => blame(
            &format!("both VNets use {}", local.intersection(&remote)),
            "give the VNets disjoint address spaces",
        ),
        _ => Ok(None),
    }
}

impl Link<'_> {
    /// Whether this plan is the first to connect the two.
    pub(crate) fn is_new(&self) -> bool {
        self.near.into_iter().chain(self.far).any(|half| half.change == willjoin_inventory::Change::Create)
    }

    pub(crate) fn uses_remote_gateways(&self) -> bool {
        self.near.is_some_and(|near| near.data.uses_remote_gateways != Ok(false))
    }

    /// The remote ranges that `subnet` gets routes for.
    pub(super) fn prefixes(&self, inventory: &Inventory, subnet: &str) -> Known<Vec<IpNet>> {
        let Some([local, remote]) = self.near.map_or(Ok(None), |near| near.data.only_subnets.clone())? else {
            return self.remote.data.ranges.clone();
        };
        let mut prefixes = Vec::new();
        for name in remote.iter().filter(|_| local.iter().any(|name| name == id::name(subnet))) {
            let id = id::child(&self.remote.id, "subnets", name);
            let subnet = inventory
                .subnets
                .get(&id)
                .ok_or_else(|| Unread::object(&self.remote.origin, "a peered subnet", &id))?;
            prefixes.extend(subnet.data.prefixes.clone()?);
        }
        Ok(prefixes)
    }
}

impl<'i> Lowering<'i> {
    /// The way across a peering, to the hop `next` in the remote VNet.
    pub(super) fn cross(&mut self, link: &Link<'i>, next: HopId) -> Exit {
        let next = link.far.map_or(next, |far| self.admit_forwarded(link, far, next));
        match &link.fault {
            Ok(Some(blame)) => return Exit::drop(blame.clone()),
            Err(unread) => return Exit::unknown(unread.gap()).then(next),
            Ok(None) => {}
        }
        let open = Exit::to(next).noted(format!("peering {} -> {}", link.local.name, link.remote.name));
        [(link.far, link.remote), (link.near, link.local)].into_iter().fold(open, |exit, (half, vnet)| {
            match half {
                Some(half) if half.data.allows_access != Ok(true) => {
                    let closed = self.without_access(half, vnet).then(next);
                    self.depending_on(&half.origin, &half.data.allows_access, exit, closed)
                }
                _ => exit,
            }
        })
    }

    /// Whether a security group's own allow rule restores access is not documented.
    fn without_access(&self, half: &Object<Peering>, vnet: &Object<Vnet>) -> Exit {
        let blame = Blame::new(&PEERING_NOT_CONNECTED, &half.origin, "allow_virtual_network_access is off")
            .fix("set allow_virtual_network_access = true");
        let groups = self
            .inventory
            .subnets
            .below(&vnet.id)
            .filter_map(|subnet| self.inventory.security_group_of(subnet).transpose());
        let has_allow = |group: &str| {
            self.inventory.security_rules.below(group).any(|rule| rule.data.access != Ok(Access::Deny))
        };
        match groups.into_iter().any(|group| group.map_or(true, |group| has_allow(&group.object.id))) {
            true => Exit::unknown(blame),
            false => Exit::drop(blame),
        }
    }

    /// Keeps out packets that did not start in the sending VNet, unless the receiver's half allows them.
    fn admit_forwarded(&mut self, link: &Link<'i>, far: &Object<Peering>, next: HopId) -> HopId {
        if far.data.allows_forwarded == Ok(true) {
            return next;
        }
        let label = format!("{} does not accept traffic that {} forwards", link.remote.name, link.local.name);
        let blame = Arc::new(Blame::new(&FORWARDING_REFUSED, &far.origin, label));
        let refused = Exit::drop(blame.clone()).then(next);
        let refused = self.depending_on(&far.origin, &far.data.allows_forwarded, Exit::to(next), refused);
        let own: Addresses = match link.local.data.addresses() {
            Ok(ranges) => ranges.into(),
            Err(unread) => [living_in(&link.local.id), self.unread_group(IpSet::private(), &unread)]
                .into_iter()
                .collect(),
        };
        let own = Match::from(own).then(Exit::to(next));
        let risk = if far.data.allows_forwarded.is_ok() { Effect::Risk(blame) } else { Effect::None };
        let from_internet =
            Match::from(IpSet::any().minus(&IpSet::private())).then(Exit::to(next).with(risk));
        let replies = HopKind::Filter {
            rules: vec![own.clone(), from_internet],
            otherwise: refused.clone(),
            replies: None,
        };
        let replies = Some(self.network.add(&far.origin, replies));
        self.network.add(&far.origin, HopKind::Filter { rules: vec![own], otherwise: refused, replies })
    }
}
