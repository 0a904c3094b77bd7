//! The gaps and faults that every cloud has.

crate::rules! {
    pub const;

    OBJECT_NOT_READ: "object-not-read",
    "The answer depends on an object that the inputs name but do not hold",
    "A hub, a route table or a zone that another state manages is known only by its id. What it holds could \
    let the flow through or drop it.",
    "add --live, a snapshot, or the plan or state that manages it";

    READ_FAILED: "cloud-read-failed",
    "The answer depends on something that could not be read from the cloud",
    "A call was denied or failed, or an export lacks its answer. What it would have returned is not taken to be \
    absent. Everything else is still checked.",
    "grant the permission that the finding names and read again, or add that call's output to the export";

    VALUE_NOT_KNOWN: "value-not-known",
    "The answer depends on a value that cannot be worked out before apply",
    "The plan does not hold the value, and it does not follow from the sources: they are missing, or it comes \
    from something that only apply decides. Two inputs that disagree on an object count too.",
    "give any flag that is named above; else the saved plan, --source-dir or a state, or check again once the value exists";

    FIELD_NOT_READ: "field-not-read",
    "A field is set that willjoin neither reads nor knows to have no bearing",
    "Providers and APIs gain fields. A route or a filter rule with such a field may or may not match, so an answer \
    that rests on it is unknown. Anywhere else the field gives a note, and the check goes on as if it were not set.",
    "upgrade willjoin, or check by other means what the field does";

    TYPE_NOT_READ: "type-not-read",
    "A resource is of a type that willjoin neither reads nor knows to have no bearing",
    "One that is known to change an object on the nodes' way makes the answer unknown. A type of a cloud's network, \
    DNS, identity or container services that is newer than this release gives a note.",
    "upgrade willjoin, or check by other means what the resource does";

    OPAQUE_HOP: "opaque-hop",
    "Traffic passes a device whose rules or routes cannot be read",
    "A third-party appliance, a proxy, a gateway to another site and a DNS server elsewhere all decide for \
    themselves. Routes that a gateway learns are in no plan.",
    "check on that device that it passes these flows";

    DEPENDANTS_UNSEEN: "hub-dependants-unseen",
    "The plan changes routing, filtering or DNS that networks outside the inputs depend on",
    "A hub's firewall, resolver or route table serves networks that other states manage. Whether the change \
    cuts off a cluster there cannot be told from the hub's plan.",
    "add --live, a snapshot, or the plans or states of those networks";

    CHANGE_NOT_IN_CLOUD: "planned-object-not-in-cloud",
    "The cloud does not hold the network that a plan changes",
    "A live read of another account, region or subscription shows none of the clusters that the change bears on. \
    So does a read by an identity that may not see them.",
    "sign in to the account or subscription that the plan is for, with the read-only role";

    ROUTE_DROPS: "route-drops-traffic",
    "A route discards traffic that nodes need, or no route leads there",
    "The longest route has the next hop None or is a blackhole, sends a private address to the Internet, or \
    leads to a network that does not hold the address; or no route matches at all. In Azure, a user's default \
    route takes the traffic of AKS's own load balancer too.",
    "add or correct the route for this destination";

    ROUTING_LOOP: "routing-loop",
    "Routes send a packet round in a circle",
    "The packet returns, unchanged, to a hop that it has passed. Typically the subnet of a \
    firewall or gateway has the route table that points at that device.",
    "give the device's own subnet a route that leads onward";

    NEXT_HOP_UNREACHABLE: "next-hop-unreachable",
    "A route's next hop is something that does not forward",
    "In Azure an appliance's address must belong to something in the same VNet or a directly peered one, and a \
    firewall's can change when it is stopped and started. A machine's interface forwards only with IP \
    forwarding on, or in AWS with the source and destination check off.",
    "set the next hop by reference to the firewall or appliance";

    PEERING_NOT_CONNECTED: "peering-not-connected",
    "A peering that traffic needs does not connect",
    "A peering carries traffic only when both sides have made or accepted it, their ranges are disjoint, and \
    each allows access to the other.",
    "add the missing half of the peering";

    NO_OUTBOUND: "no-outbound-method",
    "Traffic to the Internet has no public address to leave from",
    "A route to the Internet is not enough: the node, a NAT gateway, a load balancer or a firewall must give \
    the packet a public source address. Azure lends one only to subnets with default outbound access.",
    "send the traffic through a NAT gateway or a firewall that has a public address";

    NOT_AUTHORIZED: "egress-address-not-authorized",
    "The API server's allowed ranges leave out an address that nodes come from",
    "Every public address of a firewall, of your own NAT gateway or of the nodes must be listed; AKS adds only \
    those of its own load balancer or NAT gateway. An address that is yet to be allocated can be listed only by \
    reference.",
    "add every egress address to the allowed ranges, by reference to the resource that allocates it";

    DNS_SERVER_SILENT: "dns-server-not-answering",
    "A DNS server's address has nothing listening on it",
    "A network with custom DNS servers sends every query to them. Azure Firewall answers only with its DNS \
    proxy on, which the Basic tier lacks.",
    "turn the DNS service on, or correct the server's address";

    ZONE_HIDES_NAME: "private-zone-hides-name",
    "A private zone owns a name that nodes need, and has no record for it",
    "A private zone answers for its whole namespace. A name that it lacks does not exist, and is not looked up \
    publicly.",
    "detach the zone from the network, or narrow it to the names that it is meant for";

    CLUSTERS_NOT_LISTED: "clusters-not-listed",
    "The clusters of a subscription or region could not be listed",
    "There may be clusters that were not checked.",
    "grant the permission that the finding names, and run again";

    NO_CLUSTER_SEEN: "no-cluster-seen",
    "An audit found no cluster",
    "A cloud leaves out of its lists whatever the caller may not see, and gives no sign of it. So finding nothing \
    looks the same as lacking a role, or asking the wrong subscription or region.",
    "check the subscription or region, and that the identity has the read-only role there";

    SNAPSHOT_TOO_OLD: "snapshot-too-old",
    "A snapshot is older than --max-age, and was not used",
    "The cloud may have changed since, so the snapshot settles nothing.",
    "take a new snapshot, or raise --max-age";

    QUOTA_EXHAUSTED: "quota-exhausted",
    "Too little vCPU quota is left for a pool's machines",
    "Only machines that are yet to come count, summed over the pools that share the quota. Too little for the nodes \
    that a plan adds, or for the surge of an AKS upgrade, is an error. Too little to replace a node, to upgrade later \
    or to reach the autoscaler's maximum is a warning.",
    "ask for more quota, or use fewer or smaller machines, or another family";

    ROOM_TO_GROW: "room-to-grow",
    "An audited cluster has the quota to replace a node, to upgrade and to reach its maximum",
    "An audit says so of every cluster whose quota it could read and found to be enough. No call shows whether the \
    cloud has spare hardware.",
    "nothing needs to change";

    SIZE_UNAVAILABLE: "machine-size-unavailable",
    "A pool's machine size cannot be had, or does not suit it",
    "A size may be missing from a region or a zone, withheld from a subscription, too small for the service, or too \
    small for the ephemeral disk that is asked for.",
    "choose another size, or other zones";

    DISK_KEY_UNUSABLE: "disk-key-unusable",
    "Nodes' disks are encrypted with a key that cannot be used",
    "On AWS, a customer's key must be enabled, symmetric and in the region, and its policy or a grant must admit Auto \
    Scaling's service-linked role, or Karpenter's controller. A new key's default policy does not admit Auto Scaling. \
    On Azure, a disk encryption set must be in the cluster's region, and needs a vault there with purge protection, \
    and the right to use its key.",
    "let whatever launches the machines use the key";

    CREATION_RACE: "created-too-early",
    "A cluster or a pool does not wait for something that it needs",
    "Terraform orders resources only by references and depends_on, and nothing refers to an association, a route or a \
    role assignment. It is an error when the cloud looks for the thing at once, and it comes minutes later because it \
    waits for something slow. It is a warning when the two start together, or when nodes would boot without it.",
    "add it to the depends_on of the cluster or the pool";
}

/// Whether the rule speaks of a subscription or region that went unchecked, rather than of a fault in it.
pub fn is_about_scope(rule: &str) -> bool {
    [CLUSTERS_NOT_LISTED.id, NO_CLUSTER_SEEN.id, SNAPSHOT_TOO_OLD.id].contains(&rule)
}
