//! The public address that a subnet's traffic leaves from.

use willjoin_model::shared_rules::{NO_OUTBOUND, ROUTE_DROPS};
use willjoin_model::{
    Addr, Addresses, Blame, Effect, Exit, FilterRule, Holds, HopId, HopKind, IpSet, Match, Origin, Segment,
};
use willjoin_records::{Known, Object};

use super::{Lowering, blame_all};
use crate::aks::Aks;
use crate::inventory::{Bare, Firewall, Outbound, Pool, Subnet};

/// The group of the nodes behind a cluster's load balancer, and of that balancer's public address.
pub(super) fn load_balancer_group(aks: &Aks<'_>) -> String {
    format!("{}/outbound", aks.cluster.id)
}

/// A pool's nodes, in the groups that decide their way out.
pub(super) fn with_outbound_groups(nodes: Addr, aks: &Aks<'_>, pool: &Object<Pool>) -> Addr {
    let holds = |setting: Known<bool>| {
        setting.map_or(Holds::Maybe, |is_on| if is_on { Holds::Yes } else { Holds::No })
    };
    let has_balancer =
        aks.settings().network.outbound.clone().map(|outbound| outbound == Outbound::LoadBalancer);
    nodes
        .with_membership(load_balancer_group(aks), holds(has_balancer))
        .with_membership(pool.id.clone(), holds(pool.data.has_public_ips.clone()))
}

impl<'i> Lowering<'i> {
    /// Where the next hop `Internet` leads. A NAT gateway comes first, then a machine's own public
    /// address, then a load balancer, then default outbound access.
    pub(super) fn internet_hop(&mut self, subnet: &'i Object<Subnet>) -> HopId {
        let stray = Blame::new(&ROUTE_DROPS, &subnet.origin, "sends a private address to the Internet");
        let mut rules =
            vec![Match::to(IpSet::private()).then(Exit::default().with(Effect::Stray(stray.into())))];
        let own = match self.map.residents.firewall_in(subnet) {
            Some(firewall) => {
                let untranslated = Match::to(Addresses::any()).then(self.untranslated(firewall));
                let onward = self.firewall_addresses(firewall);
                let onward = self.through_nat_gateway(subnet, onward);
                rules.extend([
                    Match::from(Addresses::declared(firewall.id.clone(), IpSet::any())).then(onward),
                    untranslated,
                ]);
                Exit::default()
            }
            None => {
                let filter = HopKind::Filter {
                    rules: self.node_addresses(subnet),
                    otherwise: self.default_outbound(subnet),
                    replies: None,
                };
                let own = Exit::to(self.network.add(&subnet.origin, filter));
                self.through_nat_gateway(subnet, own)
            }
        };
        self.filter(&subnet.origin, rules, own)
    }

    /// Translates to the addresses, and leaves for the Internet.
    pub(super) fn leave_from(&mut self, origin: &Origin, addresses: Vec<Addr>) -> Exit {
        Exit::to(
            self.network.add(origin, HopKind::Nat { addresses, ports: None, next: self.outside, back: None }),
        )
    }

    /// The subnet's NAT gateway if it has one, else `without`.
    fn through_nat_gateway(&mut self, subnet: &Object<Subnet>, without: Exit) -> Exit {
        match self.inventory.nat_gateway_of(subnet) {
            Ok(None) => without,
            Ok(Some(gateway)) => self.nat_gateway(gateway.object),
            Err(unread) => Exit::unknown(unread.gap()),
        }
    }

    fn nat_gateway(&mut self, gateway: &Object<Bare>) -> Exit {
        let links = &self.inventory.nat_addresses;
        let addresses: Vec<_> =
            links.below(&gateway.id).map(|link| self.public_addr(&link.data.target)).collect();
        match links.complete() {
            Err(unread) => Exit::unknown(unread.gap()),
            Ok(()) if addresses.is_empty() => {
                let blame = Blame::new(
                    &NO_OUTBOUND,
                    &gateway.origin,
                    format!("{} has no public address", gateway.name),
                );
                let deleted = links.deleted_below(&gateway.id).map(|link| &link.origin);
                Exit::drop(blame.causes(deleted).fix("associate a public IP or prefix with the NAT gateway"))
            }
            Ok(()) => self.leave_from(&gateway.origin, addresses),
        }
    }

    fn node_addresses(&mut self, subnet: &Object<Subnet>) -> Vec<FilterRule> {
        let from = |group: &str| Match::from(Addresses::declared(group, IpSet::any()));
        let pools = self.map.pools_in(subnet);
        let mut rules = Vec::new();
        for (_, pool) in pools.iter().filter(|(_, pool)| pool.data.has_public_ips != Ok(false)) {
            let addr = self.node_public_addr(pool);
            rules.push(from(&pool.id).then(self.leave_from(&pool.origin, vec![addr])));
        }
        let balancer = Addr::new_public("the cluster's load balancer");
        rules.push(from(Segment::LOAD_BALANCED).then(self.leave_from(&subnet.origin, vec![balancer])));
        let mut clusters: Vec<_> = pools.iter().map(|(aks, _)| *aks).collect();
        clusters.dedup_by_key(|aks| &aks.cluster.id);
        for aks in clusters {
            let addr = Addr::new_public("the cluster's load balancer").in_group(load_balancer_group(aks));
            rules
                .push(from(&load_balancer_group(aks)).then(self.leave_from(&aks.cluster.origin, vec![addr])));
        }
        rules
    }

    pub(super) fn node_public_addr(&self, pool: &Object<Pool>) -> Addr {
        match pool.data.public_ip_prefix.clone().transpose() {
            Some(prefix) => self.public_addr(&prefix),
            None => Addr::new_public("the node's own public address"),
        }
    }

    fn default_outbound(&mut self, subnet: &Object<Subnet>) -> Exit {
        let on = self.leave_from(&subnet.origin, vec![Addr::new_public("Azure's default outbound address")]);
        let label = format!(
            "{} has no default outbound access, and nothing else gives it a public address",
            subnet.name
        );
        let blame = blame_all(&NO_OUTBOUND, self.ways_out(subnet), label);
        let off = Exit::default().with(Effect::Stray(blame.into()));
        self.depending_on(&subnet.origin, &subnet.data.has_default_outbound, on, off)
    }

    /// What could have given the subnet a way out, starting with whatever the plan deletes.
    fn ways_out<'a>(&'a self, subnet: &'a Object<Subnet>) -> Vec<&'a Origin> {
        let inventory = self.inventory;
        let table = inventory.route_table_of(subnet).ok().flatten().map(|table| table.object);
        let links = [&inventory.nat_gateway_links, &inventory.route_table_links];
        let links = links.into_iter().flat_map(|links| links.deleted_below(&subnet.id));
        let routes = table.into_iter().flat_map(|table| inventory.routes.deleted_below(&table.id));
        let mut causes: Vec<_> = links.map(|link| &link.origin).collect();
        causes.extend(routes.filter(|route| route.data.is_default()).map(|route| &route.origin));
        causes.push(&subnet.origin);
        causes.extend(table.map(|table| &table.origin));
        causes.extend(self.map.pools_in(subnet).first().map(|(aks, _)| &*aks.settings().network.outbound_at));
        causes
    }

    fn firewall_addresses(&mut self, firewall: &Object<Firewall>) -> Exit {
        let ids =
            firewall.data.ip_configs.iter().flatten().filter_map(|config| config.public.clone().transpose());
        let addresses: Vec<_> = ids.map(|id| self.public_addr(&id)).collect();
        match addresses.is_empty() {
            true => Exit::drop(Blame::new(
                &NO_OUTBOUND,
                &firewall.origin,
                format!("{} has no public address", firewall.name),
            )),
            false => self.leave_from(&firewall.origin, addresses),
        }
    }
}
