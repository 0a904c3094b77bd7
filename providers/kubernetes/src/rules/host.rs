//! Rules about what a host does to its own packets.

use willjoin_model::Rule;

pub(crate) const HOST_ROUTE_MISSING: Rule = Rule {
    id: "host-route-missing",
    summary: "A host with no working route to something it needs",
    explanation: "The host's own route table has no route for the address, or its best route discards \
        the packet or names a gateway outside the host's subnets. Windows on AWS reaches instance \
        metadata only by a route of its own, and not by the default route.",
    fix: "add a route for the address through the gateway of the node's subnet",
};

pub(crate) const BRIDGE_RANGE_CAPTURES_TRAFFIC: Rule = Rule {
    id: "bridge-range-captures-traffic",
    summary: "A local bridge whose range holds an address that the node needs",
    explanation: "The range of Docker's bridge, or of a CNI bridge, becomes a route on the host. Packets \
        for any address in it go to the bridge and never leave, unless a more specific route covers the \
        address.",
    fix: "give the bridge a range that the network does not use",
};

pub(crate) const HOST_FIREWALL_DROPS: Rule = Rule {
    id: "host-firewall-drops",
    summary: "An iptables rule that drops the node's own traffic",
    explanation: "The host's own requests pass the OUTPUT chain, in order. A DROP or REJECT there, with \
        no earlier ACCEPT and no exception for root, cuts the node off. The same rule on FORWARD affects \
        only pods.",
    fix: "move the rule to FORWARD, or spare root with: -m owner ! --uid-owner 0",
};

pub(crate) const PROXY_HIDES_METADATA: Rule = Rule {
    id: "proxy-hides-metadata",
    summary: "Requests for instance metadata sent to a proxy",
    explanation: "The EKS bootstrap script reads instance metadata with curl, which sends it to \
        http_proxy unless no_proxy names the address. A proxy cannot answer for this instance. It is a \
        warning where only some versions of the client are affected.",
    fix: "add 169.254.169.254 to no_proxy and NO_PROXY",
};

pub(crate) const PRIVATE_API_SERVER_PROXIED: Rule = Rule {
    id: "private-api-server-proxied",
    summary: "Requests for a private API server sent to a proxy",
    explanation: "The kubelet and kubeadm send their requests to HTTPS_PROXY unless NO_PROXY covers the \
        server; a range there never matches a name. Some proxies can reach private addresses, so this is \
        a warning.",
    fix: "add the API server's name or address to NO_PROXY",
};
