//! Files that give a host routes: Docker's daemon.json, CNI configurations and netplan.

use ipnet::IpNet;

use super::routes::prefix;
use crate::document::Node;
use crate::host::{Host, Route, Via};
use crate::kubelet::Word;
use crate::place::Place;

/// Reads the document if it is one of these, and says which.
pub(super) fn read(root: &Node, document: &Place, host: &mut Host) -> Option<&'static str> {
    let has = |path| !root.at(path).is_null();
    if has("bip") || has("default-address-pools") || has("exec-opts") || root.get("bridge").text() == "none" {
        docker(root, document, host);
        Some("docker")
    } else if has("cniVersion") {
        cni(root, document, host);
        Some("cni")
    } else if has("network.version") {
        netplan(root.get("network"), document, host);
        Some("netplan")
    } else {
        None
    }
}

fn bridge(name: &str, range: &Node, document: &Place, via: Via) -> Option<Route> {
    Some(Route::new(range.text().parse::<IpNet>().ok()?, via, Word::new(name, &range.place(document))))
}

fn docker(root: &Node, document: &Place, host: &mut Host) {
    let (address, pools) = (root.get("bip"), root.get("default-address-pools"));
    host.docker_is_configured |= !address.is_null() || !pools.is_null() || !root.get("bridge").is_null();
    host.docker.get_or_insert_with(|| Word::new("docker0", document));
    host.routes.extend(bridge("bip", address, document, Via::Bridge));
    let ranges = pools.items().iter().map(|pool| pool.get("base"));
    host.routes.extend(
        ranges.filter_map(|range| bridge("default-address-pools", range, document, Via::MaybeBridge)),
    );
}

fn cni(root: &Node, document: &Place, host: &mut Host) {
    let plugins = root.get("plugins").items().iter().chain([root]);
    for ipam in
        plugins.filter(|plugin| plugin.get("type").text() == "bridge").map(|plugin| plugin.get("ipam"))
    {
        let ranges = ipam.get("ranges").items().iter().flat_map(Node::items).chain([ipam]);
        host.routes
            .extend(ranges.filter_map(|range| bridge("subnet", range.get("subnet"), document, Via::Bridge)));
    }
}

fn netplan(network: &Node, document: &Place, host: &mut Host) {
    for (_, device) in network.entries().iter().flat_map(|(_, devices)| devices.entries()) {
        let addresses = device.get("addresses").items().iter();
        host.routes
            .extend(addresses.filter_map(|address| bridge(address.text(), address, document, Via::Link)));
        for route in device.get("routes").items().iter().filter(|route| route.get("table").is_null()) {
            let to = route.get("to");
            let via = match route.get("type").text() {
                "blackhole" | "prohibit" | "unreachable" => Via::Discard,
                // An interface may have further subnets by DHCP, so the gateway is not judged.
                _ => Via::Elsewhere,
            };
            let written = Word::new(to.text(), &to.place(document));
            host.routes.extend(prefix(to.text()).map(|to| Route::new(to, via, written)));
        }
    }
}
