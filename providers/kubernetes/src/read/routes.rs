//! Route tables as `route print`, `Get-NetRoute` and `ip route` show them, and the commands that change them.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use willjoin_model::Os;

use crate::host::{Host, Route, Via};
use crate::kubelet::Word;
use crate::service::split_words;
use crate::setup::Setup;

const DISCARDS: [&str; 3] = ["blackhole", "prohibit", "unreachable"];

/// The heading of `route -n` and `netstat -rn`.
const KERNEL_TABLE: &str = "Kernel IP routing table";

/// A range, a single address, or `default`.
pub(super) fn prefix(text: &str) -> Option<IpNet> {
    let text = if text == "default" { "0.0.0.0/0" } else { text };
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}

fn masked(address: &str, mask: &str) -> Option<IpNet> {
    IpNet::with_netmask(address.parse().ok()?, mask.parse().ok()?).ok()
}

fn is_windows_table(text: &str) -> bool {
    let starts = |line: &str| {
        let line = line.trim_start();
        line.starts_with("Active Routes:")
            || line.starts_with("DestinationPrefix ")
            || (line.starts_with("ifIndex") && line.contains("DestinationPrefix"))
    };
    text.lines().any(starts)
}

pub(super) fn is_table(text: &str, first_line: &str) -> bool {
    let is_linux = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().take(2).collect();
        matches!(words.as_slice(), [to, "via" | "dev"] if prefix(to).is_some())
            || matches!(words.as_slice(), [kind, to] if DISCARDS.contains(kind) && prefix(to).is_some())
    };
    // A transcript starts with the prompt and the command.
    let is_transcript = first_line.contains("ip r") && text.lines().any(is_linux);
    is_linux(first_line)
        || text.lines().take(2).any(|line| line == KERNEL_TABLE)
        || is_transcript
        || (!first_line.contains(": ") || first_line.contains(" : ")) && is_windows_table(text)
}

pub(super) fn read_table(text: &Word, setup: &mut Setup) {
    let lines =
        (1..).zip(text.text.lines()).map(|(number, line)| Word::new(line.trim(), &text.place.line(number)));
    let lines: Vec<Word> = lines.collect();
    let mut table = Host::default();
    if is_windows_table(&text.text) {
        setup.os = Some(Os::Windows);
        route_print(&lines, &mut table);
        get_net_route(&lines, &mut table);
    } else {
        setup.os = Some(Os::Linux);
        table.routes.extend(
            lines
                .iter()
                .map(split_words)
                .filter_map(|words| kernel_route(&words).or_else(|| linux_route(&words))),
        );
    }
    // A listing that was filtered to one address says nothing of the routes that it leaves out.
    let is_whole =
        table.routes.iter().any(|route| route.to.prefix_len() == 0 || matches!(route.via, Via::Link));
    table.whole_table = is_whole.then(|| Word::new("route table", &text.place));
    table.is_known_on_aws =
        text.text.contains("Amazon Elastic Network Adapter") || text.text.contains("AWS PV");
    setup.host.extend(table);
}

fn via(gateway: &str) -> Via {
    match gateway.parse::<IpAddr>() {
        Ok(gateway) if !gateway.is_unspecified() => Via::Gateway(gateway),
        _ => Via::Link,
    }
}

fn route_print(lines: &[Word], host: &mut Host) {
    let mut is_persistent = false;
    for line in lines {
        if line.text.ends_with(" Routes:") {
            is_persistent = line.text.starts_with("Persistent");
            host.knows_persistent_routes |= is_persistent;
        }
        let columns: Vec<&str> = line.text.split_whitespace().collect();
        let [address, mask, gateway, .., metric] = columns.as_slice() else { continue };
        let Some(to) = masked(address, mask) else { continue };
        if is_persistent {
            host.persistent_routes.push(to);
        } else {
            let route = Route::new(to, via(gateway), Word::new(*address, &line.place));
            host.routes.push(Route { metric: metric.parse().unwrap_or_default(), ..route });
        }
    }
}

/// Reads both its table and its list layout.
fn get_net_route(lines: &[Word], host: &mut Host) {
    let mut listed = None;
    for line in lines {
        let columns: Vec<&str> = line.text.split_whitespace().collect();
        let (to, gateway, rest) = match columns.as_slice() {
            ["DestinationPrefix", ":", to] => {
                listed = Some(*to);
                continue;
            }
            ["NextHop", ":", gateway] => (listed.take().unwrap_or_default(), *gateway, &[][..]),
            [_, to, gateway, rest @ ..] if to.contains('/') => (*to, *gateway, rest),
            _ => continue,
        };
        let Ok(range) = to.parse::<IpNet>() else { continue };
        if rest.last().is_some_and(|store| store.starts_with("Persi")) {
            host.knows_persistent_routes = true;
            host.persistent_routes.push(range);
        } else if gateway.parse::<IpAddr>().is_ok() {
            let metric =
                rest.iter().filter_map(|metric| metric.parse::<u16>().ok()).map(u32::from).take(2).sum();
            host.routes.push(Route { metric, ..Route::new(range, via(gateway), Word::new(to, &line.place)) });
        }
    }
}

/// Whether a device is a container bridge, rather than one that leads to the network, as `br0` may.
fn is_container_bridge(device: &str) -> bool {
    ["docker", "cni", "cbr", "podman", "virbr"].iter().any(|start| device.starts_with(start))
        || device.strip_prefix("br-").is_some_and(|id| id.len() == 12)
}

/// One row of `route -n`.
fn kernel_route(words: &[Word]) -> Option<Route> {
    let [address, gateway, mask, flags, metric, _, _, device] = words else { return None };
    let to = masked(if address.text == "default" { "0.0.0.0" } else { &address.text }, &mask.text)?;
    let via = match via(&gateway.text) {
        _ if flags.text.contains('!') || device.text == "*" => Via::Discard,
        Via::Link if flags.text.contains('G') => Via::Elsewhere,
        Via::Link if is_container_bridge(&device.text) => Via::Bridge,
        via => via,
    };
    let written = Word::new(if via == Via::Bridge { &device.text } else { &address.text }, &address.place);
    Some(Route { metric: metric.text.parse().unwrap_or_default(), ..Route::new(to, via, written) })
}

/// One line of `ip route`, which is also what follows `ip route add`.
fn linux_route(words: &[Word]) -> Option<Route> {
    let after =
        |key: &str| words.iter().skip_while(|word| word.text != key).nth(1).map(|word| word.text.as_str());
    let is_discard = DISCARDS.contains(&words.first()?.text.as_str());
    let written = words.get(usize::from(is_discard))?;
    let via = match (after("via"), after("dev")) {
        _ if is_discard => Via::Discard,
        (Some(_), _) if words.iter().any(|word| word.text == "onlink") => Via::Elsewhere,
        (Some(gateway), _) => gateway.parse().map_or(Via::Elsewhere, Via::Gateway),
        (None, Some(device)) if is_container_bridge(device) => Via::Bridge,
        (None, _) => Via::Link,
    };
    let metric = after("metric").and_then(|metric| metric.parse().ok()).unwrap_or_default();
    let route = Route { metric, ..Route::new(prefix(&written.text)?, via, written.clone()) };
    after("table").is_none_or(|table| table == "main").then_some(route)
}

/// The arguments of `ip route`.
pub(super) fn read_ip_command(arguments: &[Word], is_conditional: bool, host: &mut Host) {
    let Some((verb, rest)) = arguments.split_first() else { return };
    let Some(route) = linux_route(rest) else { return };
    match verb.text.as_str() {
        "add" | "append" | "replace" | "a" => host.add_route(Route { is_conditional, ..route }),
        "del" | "delete" => host.routes.retain(|known| known.to != route.to),
        _ => {}
    }
}

/// The arguments of Linux's older `route`.
pub(super) fn read_route_command(arguments: &[Word], is_conditional: bool, host: &mut Host) {
    let has = |text: &str| arguments.iter().any(|word| word.text == text);
    let Some((to, written)) = arguments.iter().find_map(|word| Some((prefix(&word.text)?, word))) else {
        return;
    };
    let mask = arguments.iter().skip_while(|word| word.text != "netmask").nth(1);
    let to = mask.and_then(|mask| masked(&written.text, &mask.text)).unwrap_or(to);
    if has("add") {
        let via = if has("reject") { Via::Discard } else { Via::Elsewhere };
        host.add_route(Route { is_conditional, ..Route::new(to, via, written.clone()) });
    }
}

/// Windows's `route add ADDRESS mask MASK GATEWAY`.
pub(super) fn read_windows_command(words: &[Word], host: &mut Host) {
    let addresses: Vec<&Word> = words.iter().filter(|word| word.text.parse::<Ipv4Addr>().is_ok()).collect();
    if let [address, mask, ..] = addresses.as_slice()
        && words.iter().any(|word| word.text.eq_ignore_ascii_case("add"))
        && let Some(to) = masked(&address.text, &mask.text)
    {
        host.add_route(Route::new(to, Via::Elsewhere, (*address).clone()));
    }
}
