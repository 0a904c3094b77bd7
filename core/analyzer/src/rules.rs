//! The faults that the analyzer finds by itself, in any cloud.

willjoin_model::rules! {
    pub const;

    ADDRESS_NOT_KNOWN: "address-not-known",
    "A rule or route may or may not match an address or name that is not known",
    "Some addresses are allocated at apply, and a vendor's hosts move. When a rule covers only \
    part of where such an address can be, both cases are simulated. This is reported only when they end \
    differently.",
    "match the destination by name, tag or reference, or cover its whole range";

    ASYMMETRIC_PATH: "asymmetric-path",
    "Only one direction of a flow crosses a stateful firewall",
    "A stateful firewall drops the packets of a connection whose other direction it does not \
    see. Typically one subnet routes to the firewall, and the other answers directly.",
    "route both directions through the firewall, or neither, or have it translate the source address";

    DNS_LOOP: "dns-forwarding-loop",
    "A query is forwarded back to a resolver that it has already passed",
    "Resolvers that forward a name to each other never answer it. Typically a forwarding rule \
    aims at a resolver that obeys the same rule.",
    "keep the forwarding rule away from the network of the resolver that it aims at";

    MISDELIVERED: "packet-misdelivered",
    "A route leads to another network that uses the same addresses",
    "The packet is delivered, but not where its destination lives. Two networks have \
    overlapping ranges, or a route claims a range that lies elsewhere.",
    "point the route at the network that holds the address, or renumber one of the two";

    SIMULATION_LIMIT: "simulation-limit",
    "A flow has more cases than willjoin follows",
    "One flow is followed through at most 4,096 cases, and one table may divide it 200 \
    times. Real networks stay far below that.",
    "check this flow by other means, and report the input as a bug";

    NODES_UNSEEN: "cluster-nodes-unseen",
    "The inputs hold a cluster and none of its nodes",
    "Another state, eksctl or a controller may add them, and nothing has been checked for those. Only a cloud's own \
    lists show that a cluster has no nodes.",
    "add the plan or state that holds its nodes, or --live";

    USERS_UNSEEN: "subnet-users-unseen",
    "The plan takes something that nodes need from a subnet, and the inputs do not show who uses it",
    "A network's stack and its clusters usually have separate states. willjoin walks stand-in nodes from each \
    existing subnet, before the plan and after it. Here one of their flows stops being open.",
    "add the plan or state of the clusters in that subnet, or --live";

    CLUSTER_NOT_SEEN: "baseline-cluster-not-seen",
    "A cluster of the baseline is not in this run",
    "It may be gone, or it may no longer be readable. Its findings are not counted as resolved.",
    "restore the input that held it; if the cluster is gone, start a new baseline";

    PROBE_FAILED: "probe-failed",
    "A probe in the nodes' subnet could not resolve or reach something that they need",
    "The simulation finds the way open up to an appliance, a proxy, a DNS server or a network that it cannot \
    read. A real attempt along that way failed twice.",
    "have that device resolve and pass these hosts, and probe again";

    PROBE_DISAGREES: "probe-disagrees",
    "A probe and the simulation disagree",
    "When the probe failed where the simulation finds the way open, the flow is unknown: the inputs or an \
    assumption leave something out, or the probe's machine is set up unlike a node. When it got through a \
    simulated block, the block stands and this is a warning.",
    "compare the inputs with what is deployed, as --live does, and check the probe machine's own rules";

    PROBE_UNTRUSTED: "probe-certificate-untrusted",
    "A probe was shown a certificate that nodes may refuse",
    "A device that decrypts TLS signs with its own CA. Nodes pull images through it only if they trust that \
    CA, and can never reach their API server through it.",
    "exempt these hosts from inspection, or have nodes trust the CA and probe again with --ca-file";

    PROBE_SERVER_FAILED: "probe-dns-server-failed",
    "One of the nodes' DNS servers failed a probe's look-up that another answered",
    "Nodes wait for a silent server before they ask the next, and one that lacks a name fails them whenever \
    it is the one that they ask.",
    "repair the server, or take it off the list";

    PROBE_NOT_USED: "probe-not-used",
    "A probe's result settles nothing",
    "It counts only within --max-age, only for the subnet that it ran in, and only while the plan leaves \
    routing, filtering and DNS as they are.",
    "apply the network first, and then probe from the nodes' subnet";
}

/// Whether a probe's result is what the finding rests on.
pub fn is_of_probe(rule: &willjoin_model::Rule) -> bool {
    rule.id.starts_with("probe-")
}
