//! Sends one packet at a time through a layout. It shares no code with the simulator or the model.

use super::random::{DEVICE_SUBNET, Filter, Flow, GATEWAY_ADDRESS, Layout, NextHop, SOURCE_PORTS, subnet};

#[derive(Clone, Copy)]
struct Packet {
    source: u8,
    destination: u8,
    source_port: u8,
    port: u8,
    is_tcp: bool,
    is_reply: bool,
}

/// What one direction met on its way.
#[derive(Default)]
struct Trip {
    crossed_firewall: bool,
    was_translated: bool,
}

/// Whether every node of the flow's subnet, from every port, gets an answer from `destination`.
pub(super) fn all_pass(layout: &Layout, flow: &Flow, destination: u8) -> bool {
    subnet(flow.from).all(|source| {
        SOURCE_PORTS.into_iter().all(|source_port| {
            let request = Packet {
                source,
                destination,
                source_port,
                port: flow.port,
                is_tcp: flow.is_tcp,
                is_reply: false,
            };
            round_trip(layout, request).is_some()
        })
    })
}

fn round_trip(layout: &Layout, request: Packet) -> Option<()> {
    let (mut there, mut back) = (Trip::default(), Trip::default());
    let home = |address: u8| usize::from(address / 8);
    passes(&layout.subnets[home(request.source)].outbound, request)?;
    let arrived = carry(layout, home(request.source), request, &mut there)?;

    let mut reply = Packet {
        source: arrived.destination,
        destination: arrived.source,
        source_port: arrived.port,
        port: arrived.source_port,
        is_reply: true,
        ..arrived
    };
    passes(&layout.subnets[home(reply.source)].outbound, reply)?;
    carry(layout, home(reply.source), reply, &mut back)?;
    if there.was_translated {
        reply.destination = request.source;
        carry(layout, DEVICE_SUBNET, reply, &mut back)?;
    }
    (there.crossed_firewall == back.crossed_firewall).then_some(())
}

/// Forwards a packet from a subnet's table until it is delivered.
fn carry(layout: &Layout, mut at: usize, mut packet: Packet, trip: &mut Trip) -> Option<Packet> {
    const TIME_TO_LIVE: usize = 16;
    for _ in 0..TIME_TO_LIVE {
        let mut best = None;
        for (prefix, next_hop) in layout.subnets[at].all_routes() {
            let matches = prefix.address >> (5 - prefix.bits) == packet.destination >> (5 - prefix.bits);
            if matches && best.is_none_or(|(bits, _)| prefix.bits > bits) {
                best = Some((prefix.bits, next_hop));
            }
        }
        match best?.1 {
            NextHop::Nowhere => return None,
            NextHop::Subnet(index) => {
                passes(&layout.subnets[index].inbound, packet)?;
                return subnet(index).contains(&packet.destination).then_some(packet);
            }
            NextHop::Firewall => {
                passes(&layout.firewall, packet)?;
                trip.crossed_firewall = true;
            }
            NextHop::Gateway if packet.is_reply => {}
            NextHop::Gateway => {
                packet.source = GATEWAY_ADDRESS;
                trip.was_translated = true;
            }
        }
        at = DEVICE_SUBNET;
    }
    None
}

fn passes(filter: &Filter, packet: Packet) -> Option<()> {
    let rule = filter.rules.iter().find(|rule| {
        rule.source.contains(&packet.source)
            && rule.destination.contains(&packet.destination)
            && rule.source_ports.contains(&packet.source_port)
            && rule.ports.contains(&packet.port)
            && rule.is_tcp.is_none_or(|is_tcp| is_tcp == packet.is_tcp)
    });
    (filter.is_stateful && packet.is_reply || rule.map_or(filter.allows_the_rest, |rule| rule.allows))
        .then_some(())
}
