//! Makes the attempts: every look-up at once, and then every connection.

mod connection;
mod dns;
mod http;
mod tls;

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use anyhow::Context;
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tokio::time::Instant;
use willjoin_analyzer::probe::record::{Lookup, Record, VERSION};
use willjoin_analyzer::probe::targets::Target;
use willjoin_analyzer::probe::{Endpoint, Targets};

use self::connection::Dialler;
use super::Settings;

const AT_ONCE: usize = 64;
/// How many addresses of one answer are tried.
const ADDRESSES_TRIED: usize = 8;

pub(crate) fn run(targets: &Targets, settings: &Settings, now: Timestamp) -> anyhow::Result<Record> {
    let dialler = Dialler::new(targets, settings)?;
    let first_hops = targets.targets.iter().map(first_hop);
    let names: BTreeSet<_> = first_hops.filter(|hop| hop.address().is_none()).map(Endpoint::host).collect();
    let servers = if names.is_empty() { Vec::new() } else { dns::servers(targets, settings)? };

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let (lookups, connections) = runtime.context("cannot start the probe")?.block_on(async {
        let questions = names.iter().flat_map(|name| servers.iter().map(move |server| (*name, *server)));
        let lookups = all(questions.map(|(name, server)| dns::look_up(name, server, settings.timeout))).await;
        let calls = targets.targets.iter().flat_map(|target| {
            addresses(first_hop(target), &lookups, settings).into_iter().map(move |address| (target, address))
        });
        let connections = all(calls.map(|(target, address)| dialler.connect(target, address))).await;
        (lookups, connections)
    });
    let stated_place = settings.stated_place.clone();
    Ok(Record {
        willjoin_probe: VERSION,
        taken_at: now,
        machine: machine(),
        stated_place,
        lookups,
        connections,
    })
}

/// The results, in the order of the attempts. A slow one holds up no other.
async fn all<T>(attempts: impl Iterator<Item = impl Future<Output = T>>) -> Vec<T> {
    let numbered = attempts.enumerate().map(|(number, attempt)| async move { (number, attempt.await) });
    let mut results: Vec<_> = stream::iter(numbered).buffer_unordered(AT_ONCE).collect().await;
    results.sort_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}

fn first_hop(target: &Target) -> &Endpoint {
    target.proxy.as_ref().unwrap_or(&target.to)
}

/// Every address that is dialled comes from here. The system's own resolver is never called.
fn addresses(endpoint: &Endpoint, lookups: &[Lookup], settings: &Settings) -> BTreeSet<SocketAddr> {
    if let Some(address) = settings.redirect(endpoint).or(endpoint.address()) {
        return [address].into();
    }
    let answers = lookups.iter().filter(|lookup| lookup.name == endpoint.host());
    let ips = answers.flat_map(|lookup| lookup.addresses.iter().take(ADDRESSES_TRIED));
    ips.map(|ip| SocketAddr::new(*ip, endpoint.port())).collect()
}

/// The address that the machine's routes pick for a destination. Finding it sends nothing.
fn source_towards(destination: SocketAddr) -> Option<IpAddr> {
    let any: IpAddr =
        if destination.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect(destination).ok()?;
    Some(socket.local_addr().ok()?.ip())
}

fn milliseconds_since(start: Instant) -> u64 {
    start.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
}

fn machine() -> String {
    let of_kernel = std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
    let name =
        of_kernel.or_else(|| ["COMPUTERNAME", "HOSTNAME"].iter().find_map(|name| std::env::var(name).ok()));
    name.map_or_else(|| "a machine".to_owned(), |name| name.trim().to_owned())
}
