//! Asks one server for one name, with no cache, hosts file or search list in between.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::ensure;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::NetError;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::{Resolver, system_conf};
use tokio::time::Instant;
use willjoin_analyzer::probe::record::{Lookup, Reply};
use willjoin_analyzer::probe::{DNS_PORT, Targets};

use super::{milliseconds_since, source_towards};
use crate::probe::Settings;

#[derive(Clone, Copy)]
pub(super) struct Server {
    address: SocketAddr,
    is_own: bool,
}

/// The servers that the user gives, or else the machine's own and those of the nodes.
pub(super) fn servers(targets: &Targets, settings: &Settings) -> anyhow::Result<Vec<Server>> {
    if !settings.dns_servers.is_empty() {
        return Ok(settings.dns_servers.iter().map(|&address| Server { address, is_own: false }).collect());
    }
    let own = own_servers();
    let all = own.iter().chain(targets.dns_servers.iter().filter(|ip| !own.contains(ip)));
    let servers: Vec<_> =
        all.map(|&ip| Server { address: (ip, DNS_PORT).into(), is_own: own.contains(&ip) }).collect();
    ensure!(!servers.is_empty(), "this machine names no DNS server: give one with --dns");
    Ok(servers)
}

fn own_servers() -> Vec<IpAddr> {
    let ips = |config: ResolverConfig| config.name_servers.iter().map(|server| server.ip).collect::<Vec<_>>();
    let listed = system_conf::read_system_conf().map(|(config, _)| ips(config)).unwrap_or_default();
    // systemd-resolved lists only its stub there, which would hide a server that is down.
    #[cfg(target_os = "linux")]
    if listed.iter().all(IpAddr::is_loopback)
        && let Ok(file) = std::fs::read("/run/systemd/resolve/resolv.conf")
        && let Ok((upstream, _)) = system_conf::parse_resolv_conf(file)
    {
        return ips(upstream);
    }
    listed
}

pub(super) async fn look_up(name: &str, server: Server, timeout: Duration) -> Lookup {
    let attempt = || async {
        let start = Instant::now();
        let answer = tokio::time::timeout(timeout, ask(name, server.address, timeout)).await;
        let (reply, addresses) = match answer.unwrap_or(Err(NetError::Timeout)) {
            Ok(addresses) if addresses.is_empty() => (Reply::NoSuchName, addresses),
            Ok(addresses) => (Reply::Addresses, addresses),
            Err(error) if error.is_no_records_found() => (Reply::NoSuchName, Vec::new()),
            Err(error) if error.is_transport_error() => (Reply::Silence, Vec::new()),
            Err(_) => (Reply::Error, Vec::new()),
        };
        Lookup {
            name: name.to_owned(),
            server: server.address,
            is_own_server: server.is_own,
            from: source_towards(server.address),
            milliseconds: milliseconds_since(start),
            reply,
            addresses,
        }
    };
    match attempt().await {
        Lookup { reply: Reply::Silence | Reply::Error, .. } => attempt().await,
        lookup => lookup,
    }
}

async fn ask(name: &str, server: SocketAddr, timeout: Duration) -> Result<Vec<IpAddr>, NetError> {
    let mut only = NameServerConfig::udp_and_tcp(server.ip());
    only.connections.iter_mut().for_each(|connection| connection.port = server.port());
    let config = ResolverConfig::from_name_servers(vec![only]);
    let mut builder = Resolver::builder_with_config(config, TokioRuntimeProvider::default());
    let options = builder.options_mut();
    options.timeout = timeout;
    options.attempts = 0;
    options.use_hosts_file = ResolveHosts::Never;
    options.ip_strategy = LookupIpStrategy::Ipv4Only;
    let mut addresses: Vec<_> = builder.build()?.lookup_ip(format!("{name}.")).await?.iter().collect();
    addresses.sort();
    Ok(addresses)
}
