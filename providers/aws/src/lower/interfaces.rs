//! Network interfaces that have an address, as the two ends of a flow that a user names.

use std::collections::HashMap;
use std::sync::Arc;

use willjoin_model::{Addr, Machine, Source};
use willjoin_records::{Known, Object};

use super::api_server::HTTPS;
use super::groups::Guard;
use super::routes::Position;
use super::{Lowering, SubnetHops, sender};
use crate::inventory::{Id, Interface, PublicAccess};

impl<'i> Lowering<'i> {
    pub(super) fn interface_groups(&self, interface: &Interface, segment: SubnetHops<'i>) -> Known<Vec<Id>> {
        match interface.groups.clone()? {
            own if own.is_empty() => Ok(vec![self.vpc_of(segment)?.vpc.data.default_group.clone()?]),
            own => Ok(own),
        }
    }

    pub(super) fn machines(&mut self) -> Vec<Machine> {
        // An account has thousands of interfaces, and few sets of groups.
        let (inventory, mut filters) = (self.inventory, HashMap::new());
        let mut machine = |interface: &'i Object<Interface>| {
            let Interface { subnet, address, public_address, groups, .. } = &interface.data;
            let segment = *self.segments.get(&**subnet.as_ref().ok()?.as_ref()?)?;
            let (hops, addr) =
                (self.vpc_of(segment).ok()?, self.interface_addr(interface, segment, Some((*address)?)));
            // Those of NAT gateways and some load balancers have no group, and so no filter.
            if interface.is_observed && groups.as_ref().is_ok_and(Vec::is_empty) {
                return Some(Machine { addresses: vec![addr], source: None });
            }
            let guard = Guard::new(self.interface_groups(&interface.data, segment), &interface.origin, HTTPS);
            let (door, first, dns) = filters
                .entry((&segment.subnet.id, guard.groups.clone().map_err(|_| &interface.id)))
                .or_insert_with(|| {
                    let egress = self.egress(&guard, segment.send);
                    let first = self.past_link_local(segment, egress);
                    let alike =
                        sender(segment, self.in_groups(self.subnet_addr(segment), &guard.groups), first);
                    (
                        self.guarded(addr.clone(), &guard, Vec::new()).door,
                        first,
                        self.with_dns(segment, alike).dns.clone(),
                    )
                })
                .clone();
            let mut addr = Addr { door, ..self.in_groups(addr, &guard.groups) };
            let public = public_address.map(|own| Addr::each(own.addr().to_string(), own.into()));
            if let Some(public) = &public {
                let at = Position { hops, segment: Some(segment) };
                let exit = self.translated(at, &interface.origin, vec![public.clone()], PublicAccess::All);
                addr = self.as_public_sender(hops, addr, exit);
            }
            let source = Arc::new(Source { dns, ..sender(segment, addr.clone(), first) });
            let addresses = [addr].into_iter().chain(public.map(|public| Addr { door, ..public })).collect();
            Some(Machine { addresses, source: Some(source) })
        };
        inventory.interfaces.iter().filter_map(&mut machine).collect()
    }
}
