//! Which VNets are connected: by peerings, gateways and Virtual WAN hubs.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use ipnet::IpNet;
use willjoin_model::shared_rules::PEERING_NOT_CONNECTED;
use willjoin_model::{Blame, Origin};
use willjoin_records::{Change, Known, Object, Unread};

use crate::id;
use crate::inventory::{Gateway, HubConnection, Inventory, Peering, Referrers, Vnet};

type GatewayTest<'t> = dyn Fn(&Object<Gateway>) -> bool + 't;

/// A peering, as one of its two VNets sees it.
pub(crate) struct Link<'i> {
    pub(crate) local: &'i Object<Vnet>,
    pub(crate) remote: &'i Object<Vnet>,
    pub(crate) near: Option<&'i Object<Peering>>,
    pub(crate) far: Option<&'i Object<Peering>>,
    /// Why it does not connect, if it does not.
    pub(crate) fault: Known<Option<Arc<Blame>>>,
}

/// Every VNet's peerings, gateway and hub connection.
pub(crate) struct Links<'i> {
    inventory: &'i Inventory,
    peers: HashMap<&'i str, Vec<Link<'i>>>,
    hubs: HashMap<&'i str, &'i Object<HubConnection>>,
    /// An error when some hub connection could be any VNet's.
    all_hub_connections_known: Known<()>,
    gateways: Referrers<'i, Gateway>,
}

impl<'i> Links<'i> {
    pub(crate) fn new(inventory: &'i Inventory) -> Self {
        let remote = |peering: &'i Object<Peering>| {
            Some(((id::parent(&peering.id), peering.data.remote.as_deref().ok()?), peering))
        };
        let halves: HashMap<_, _> = inventory.peerings.iter().filter_map(remote).collect();
        let deleted: HashMap<_, _> = inventory.peerings.deleted().filter_map(remote).collect();
        let both_ways = halves.keys().chain(deleted.keys()).flat_map(|&(a, b)| [(a, b), (b, a)]);
        let vnet_of =
            |gateway: &Gateway| Ok(gateway.subnet.clone()?.map(|subnet| id::parent(&subnet).into()));
        let mut links = Self {
            inventory,
            peers: HashMap::new(),
            hubs: HashMap::new(),
            all_hub_connections_known: inventory.hub_connections.complete(),
            gateways: Referrers::new(&inventory.gateways, vnet_of),
        };
        for (from, to) in both_ways.collect::<BTreeSet<_>>() {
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
            match &connection.data.vnet {
                Ok(vnet) => drop(links.hubs.insert(vnet, connection)),
                Err(unread) => links.all_hub_connections_known = Err(unread.clone()),
            }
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

    /// An error when the VNet may have a hub connection that the inputs do not hold.
    pub(crate) fn hub_connection_known(&self, vnet: &str) -> Known<()> {
        let unseen = || self.inventory.hub_connections.gap(&format!("{vnet}/"));
        let unseen = self.hub_connection(vnet).is_none().then(unseen).flatten();
        unseen.map_or_else(|| self.all_hub_connections_known.clone(), Err)
    }

    /// The VNet's own gateway, or a peering that uses a remote one.
    pub(crate) fn gateway_of(&self, vnet: &'i Object<Vnet>) -> Option<&'i Origin> {
        self.gateway_that(vnet, &|_| true)
    }

    /// The same, if it may give the VNet routes that no plan shows.
    pub(crate) fn learning_gateway_of(&self, vnet: &'i Object<Vnet>) -> Option<&'i Origin> {
        // Only a connection gives a gateway routes, and a new one has none but those of the plan.
        self.gateway_that(vnet, &|gateway| {
            gateway.change != Change::Create || self.inventory.has_site_connections
        })
    }

    fn gateway_that(&self, vnet: &'i Object<Vnet>, counts: &GatewayTest<'_>) -> Option<&'i Origin> {
        let remote = |link: &Link<'i>| {
            let near = link.near.filter(|near| near.data.uses_remote_gateways != Ok(false))?;
            let has_transit = link.far.is_none_or(|far| far.data.allows_gateway_transit != Ok(false));
            let unseen = (!link.remote.is_new()).then_some(&near.origin);
            self.own_gateway(link.remote, counts).or(unseen).filter(|_| has_transit)
        };
        let unplaced = || {
            let mut halves = self.inventory.peerings.below(&vnet.id);
            halves
                .find(|half| half.data.remote.is_err() && half.data.uses_remote_gateways != Ok(false))
                .map(|half| &half.origin)
        };
        self.own_gateway(vnet, counts).or_else(|| self.working(&vnet.id).find_map(remote)).or_else(unplaced)
    }

    fn own_gateway(&self, vnet: &'i Object<Vnet>, counts: &GatewayTest<'_>) -> Option<&'i Origin> {
        let known = self
            .gateways
            .possibly_of(&vnet.id)
            .find(|gateway| counts(gateway))
            .map(|gateway| &gateway.origin);
        known.or_else(|| (!vnet.is_managed() && self.has_gateway_subnet(vnet)).then_some(&vnet.origin))
    }

    pub(crate) fn has_gateway_subnet(&self, vnet: &Object<Vnet>) -> bool {
        let exists = |name| self.inventory.subnets.get(&id::child(&vnet.id, "subnets", name)).is_some();
        exists("gatewaysubnet") || exists("routeserversubnet")
    }

    /// Azure refuses a new peering that asks for a remote gateway which it cannot have.
    fn refused_transit(
        &self,
        half: &Object<Peering>,
        other: &Object<Peering>,
        remote: &'i Object<Vnet>,
    ) -> Option<Blame> {
        let label = if !half.is_new() || half.data.uses_remote_gateways != Ok(true) {
            return None;
        } else if other.data.allows_gateway_transit == Ok(false) {
            "it uses remote gateways, and the other half does not allow gateway transit".to_owned()
        } else if remote.is_new() && self.own_gateway(remote, &|_| true).is_none() {
            format!("it uses remote gateways, and {} has none", remote.name)
        } else {
            return None;
        };
        let blame = Blame::new(&PEERING_NOT_CONNECTED, &half.origin, label).cause(&other.origin);
        Some(
            blame.fix("set use_remote_gateways = false, or give the remote VNet a gateway and allow transit"),
        )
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
        if let Some(half) = link.near.into_iter().chain(link.far).find(|half| half.data.is_disconnected) {
            let blame = Blame::new(&PEERING_NOT_CONNECTED, &half.origin, "Azure reports it as Disconnected");
            return Ok(Some(blame.fix("delete this half, and make both halves again")));
        }
        let (lacking, other, half) = match (link.near, link.far) {
            (Some(near), Some(far)) => {
                let refused = self
                    .refused_transit(near, far, link.remote)
                    .or_else(|| self.refused_transit(far, near, link.local));
                let halves = if near.id < far.id { [near, far] } else { [far, near] };
                return if refused.is_some() { Ok(refused) } else { overlap(link, halves) };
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
        self.near.into_iter().chain(self.far).any(|half| half.change == Change::Create)
    }

    /// The remote ranges that `subnet` gets routes for.
    pub(crate) fn prefixes(&self, inventory: &Inventory, subnet: &str) -> Known<Vec<IpNet>> {
        let Some([local, remote]) = self.near.map_or(Ok(None), |near| near.data.only_subnets.clone())? else {
            // A plan that changes either end is taken to sync the peering too.
            let synced =
                self.near.filter(|near| near.rank.is_observed() && self.remote.change == Change::None);
            let synced = synced.and_then(|near| near.data.remote_ranges.clone());
            return synced.map_or_else(|| self.remote.data.ranges.clone(), Ok);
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
