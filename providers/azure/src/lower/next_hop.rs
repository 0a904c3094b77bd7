//! Where a user's route leads.

use std::sync::Arc;

use willjoin_model::shared_rules::{NEXT_HOP_UNREACHABLE, OPAQUE_HOP, ROUTE_DROPS};
use willjoin_model::{Blame, Exit, Match, Origin, Rule};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use super::locate::Found;
use super::residents::{Occupant, Resident};
use super::routes::UserRoutes;
use super::topology::living_in;
use crate::id;
use crate::inventory::{Address, Destination, NextHop, Role, Route, Subnet, Vnet};

/// Blames a route, its table and the table's association.
type BlameRoute<'a> = &'a dyn Fn(&'static Rule, String) -> Blame;

impl<'i> Lowering<'i> {
    pub(super) fn next_hop(
        &mut self,
        subnet: &Object<Subnet>,
        vnet: &'i Object<Vnet>,
        user: &UserRoutes<'i>,
        route: &'i Object<Route>,
        internet: &Exit,
    ) -> Exit {
        let blame = |rule, label: String| user.blame(Blame::new(rule, &route.origin, label));
        let prefix = match &route.data.destination {
            Ok(Destination::Prefix(prefix)) => prefix.to_string(),
            Ok(Destination::Named(Address::Tag(tag))) => tag.clone(),
            _ => "its prefix".to_owned(),
        };
        let (hop, exit) = match &route.data.next_hop {
            Err(unread) => return Exit::unknown(unread.gap()).written_at(&route.origin),
            Ok(NextHop::Internet) => ("Internet".to_owned(), internet.clone()),
            Ok(NextHop::None) => {
                let blame =
                    blame(&ROUTE_DROPS, format!("{prefix} -> None discards the traffic of {}", subnet.name));
                (
                    "None".to_owned(),
                    Exit::drop(blame.fix("send this traffic to a firewall or to the Internet")),
                )
            }
            Ok(NextHop::Gateway) => {
                let has_none = vnet.is_new()
                    && self.map.links.gateway_of(vnet).is_none()
                    && self.all_neighbours_known(vnet).is_ok();
                let exit =
                    if has_none {
                        let blame = blame(
                            &NEXT_HOP_UNREACHABLE,
                            format!("{} has no gateway, and uses no peer's", vnet.name),
                        );
                        Exit::drop(blame.fix(
                            "give the VNet a gateway, or set use_remote_gateways on its peering to the hub",
                        ))
                    } else {
                        Exit::unknown(blame(
                            &OPAQUE_HOP,
                            "what lies beyond the gateway cannot be read".to_owned(),
                        ))
                    };
                ("VirtualNetworkGateway".to_owned(), exit)
            }
            Ok(NextHop::VnetLocal) => {
                let label = format!(
                    "whether VnetLocal delivers to an address outside {} is not documented",
                    vnet.name
                );
                let inside = vnet.data.addresses().map_or_else(|_| living_in(&vnet.id), Into::into);
                let rules = vec![Match::to(inside).then(Exit::to(self.map.vnet(&vnet.id).fabric))];
                let otherwise = Exit::unknown(
                    blame(&OPAQUE_HOP, label).fix("narrow the route to the VNet, or delete it"),
                );
                let hop = self.filter(&route.origin, rules, otherwise);
                ("VnetLocal".to_owned(), Exit::to(hop))
            }
            Ok(NextHop::Appliance(address)) => self.appliance(vnet, address, &route.origin, &blame),
        };
        let exit = if exit.note.is_some() { Exit::to(self.pass(&route.origin, exit)) } else { exit };
        exit.noted(format!("{}: {prefix} -> {hop}", user.name_of(route))).written_at(&route.origin)
    }

    /// The appliance's name, and the way into it.
    fn appliance(
        &mut self,
        vnet: &'i Object<Vnet>,
        address: &Known<Address>,
        route: &Origin,
        blame: BlameRoute<'_>,
    ) -> (String, Exit) {
        let written = match address {
            Ok(Address::Literal(ip)) => ip.to_string(),
            Ok(Address::Of(owner)) => id::name(owner).to_owned(),
            _ => "an appliance".to_owned(),
        };
        let unreachable = |lowering: &Self| match lowering.all_neighbours_known(vnet) {
            Ok(()) => {
                let label = format!("{written} is neither in {} nor in a VNet peered with it", vnet.name);
                Exit::drop(blame(&NEXT_HOP_UNREACHABLE, label).cause(&vnet.origin).fix(format!(
                    "peer {} with the appliance's VNet in both directions, or correct the address",
                    vnet.name
                )))
            }
            Err(unread) => {
                let gap = blame_gap(&unread, route, format!("{written} lies where the inputs do not show"));
                Exit::unknown(naming(&gap, address))
            }
        };
        let exit = match self.locate(vnet, address, route) {
            Found::Unknown(unread) => Exit::unknown(naming(&unread.gap(), address)),
            Found::Elsewhere(_) => unreachable(self),
            Found::Vacant(holder, former) => {
                let mut blame = blame(
                    &NEXT_HOP_UNREACHABLE,
                    format!("nothing in {} has the address {written}", holder.name),
                );
                if let Some(former) = former {
                    blame.causes.insert(0, former.clone());
                    blame.label =
                        format!("the plan deletes it, and a route still points at its address, {written}");
                }
                Exit::drop(blame)
            }
            Found::HubFirewall(firewall) => {
                let hub = firewall.data.hub.iter().flatten().map(|place| &*place.hub).next();
                match self.map.links.hub_connection(&vnet.id).map(|connection| id::parent(&connection.id)) {
                    connected if connected == hub => Exit::to(self.map.firewall(&firewall.id)),
                    _ => unreachable(self),
                }
            }
            Found::Resident(resident, assumption) => {
                let inside = self.enter_appliance(resident, blame);
                let inside = self.pass(resident.occupant.identity().2, inside);
                let home = id::parent(&resident.subnet.id);
                let exit = match self.map.links.of(&vnet.id).iter().find(|link| &*link.remote.id == home) {
                    _ if home == &*vnet.id => Exit::to(inside),
                    Some(link) => self.cross(link, inside),
                    None => unreachable(self),
                };
                let exit = Exit::to(self.pass(route, exit)).with(assumption);
                return (resident.occupant.identity().1.to_owned(), exit);
            }
        };
        (written, exit)
    }

    fn enter_appliance(&self, resident: Resident<'i>, blame: BlameRoute<'_>) -> Exit {
        let (id, name, origin) = resident.occupant.identity();
        let role = match resident.occupant {
            Occupant::Firewall(_) => return Exit::to(self.map.firewall(id)),
            Occupant::Device(device) => Some(&device.data.role),
            Occupant::Endpoint(_) => None,
        };
        match role {
            Some(Role::Interface { forwards: Ok(false) }) => {
                let route = blame(&NEXT_HOP_UNREACHABLE, String::new());
                let blame =
                    Blame::new(&NEXT_HOP_UNREACHABLE, origin, format!("{name} has IP forwarding off"));
                Exit::drop(blame.causes(&route.causes).fix("set ip_forwarding_enabled = true"))
            }
            Some(Role::Interface { .. } | Role::Other) => Exit::unknown(
                blame(&OPAQUE_HOP, format!("what the appliance behind {name} passes cannot be read"))
                    .cause(origin)
                    .causes(&resident.ip.map(|ip| Origin::new(ip.to_string()))),
            ),
            _ => Exit::drop(blame(&NEXT_HOP_UNREACHABLE, format!("{name} does not forward traffic"))),
        }
    }
}

/// The gap with the device's address as its last cause, by which an assumption can name it.
pub(super) fn naming(gap: &Blame, address: &Known<Address>) -> Arc<Blame> {
    let device =
        if let Ok(Address::Literal(ip)) = address { Some(Origin::new(ip.to_string())) } else { None };
    Arc::new(gap.clone().causes(&device))
}

/// A gap, told from the place of the setting that runs into it.
pub(super) fn blame_gap(unread: &Unread, setting: &Origin, label: String) -> Arc<Blame> {
    let gap = unread.gap();
    Arc::new(Blame::new(gap.rule, setting, label).causes(&gap.causes).note(gap.label.clone()))
}
