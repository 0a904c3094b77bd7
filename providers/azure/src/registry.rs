//! The faults that are Azure's own.

willjoin_model::rules! {
    pub(crate) const;

    SHADOWED_ENDPOINT: "vnet-route-shadows-private-endpoint",
    "A VnetLocal route overrides the route to a private endpoint",
    "When a private endpoint's subnet applies route tables to it, a user route as narrow as the VNet's \
    address space replaces the endpoint's /32 route, and the next hop VnetLocal does not deliver to an \
    endpoint. A private cluster's API server is such an endpoint, in the first pool's subnet. azurerm 3 and \
    the Azure Verified Module for VNets turn the policy on by default. With the policy off this is a \
    warning, since one changed default makes it fatal.",
    "delete this route, as traffic inside the VNet already bypasses the firewall; or set the subnet's \
    private_endpoint_network_policies to \"Disabled\"";

    FORWARDING_REFUSED: "peering-refuses-forwarded-traffic",
    "A VNet does not accept traffic that its peer forwards",
    "A peering lets in packets that did not start in the peer only if allow_forwarded_traffic is set on the \
    receiving side. Replies from the Internet are taken not to need it, as Microsoft's AKS baseline leaves it off.",
    "set allow_forwarded_traffic = true on this peering";

    NSG_DENIES: "nsg-denies-traffic",
    "A network security group or an admin rule denies a flow that nodes need",
    "The matching rule with the lowest priority number decides, on the packet's final destination and not \
    its next hop. Required hosts have no fixed addresses, so only the Internet tag reliably allows them. The \
    metadata service and Azure DNS are blocked only by a deny to their own tags, AzurePlatformIMDS and \
    AzurePlatformDNS. One report says that port 53 to a VNet's own DNS servers is exempt; it is not taken to \
    be.",
    "allow the flow with a lower priority number, or remove the deny";

    FIREWALL_DENIES: "firewall-denies-traffic",
    "Azure Firewall denies a flow that nodes need, or has no rule that allows it",
    "All network rules come before all application rules, whatever their priorities. Within a type, a parent \
    policy comes first, then the lower group priority, then the lower collection priority. What nothing \
    allows is denied. *.example.com does not match example.com. A network rule takes no wildcard, and \
    matches names only with the DNS proxy on.",
    "allow these hosts, for example with the FQDN tag AzureKubernetesService on ports 80 and 443";

    TLS_INSPECTED: "firewall-inspects-tls",
    "Azure Firewall terminates TLS that nodes need untouched",
    "Nodes verify the API server against the cluster's own CA, so inspection there is fatal. Image pulls \
    work only if nodes trust the firewall's CA, which is a warning.",
    "allow these hosts in an earlier rule with terminate_tls = false";

    FQDN_RULE_UNRELIABLE: "firewall-fqdn-rule-unreliable",
    "A network rule names a host, and nodes do not resolve it through the firewall",
    "Such a rule matches the addresses that the firewall's DNS proxy resolved. It needs the proxy on, and a \
    node that asks another server may get another address and be denied.",
    "use an application rule, or make the firewall the VNet's DNS server";

    ZONE_NOT_LINKED: "private-zone-not-linked",
    "A private name is looked up in a VNet that its zone is not linked to",
    "Azure DNS answers from the zones linked to the VNet that the query arrives from. Behind a hub's \
    firewall, resolver or DNS server that is the hub, and AKS links a zone only to the nodes' VNet. A zone \
    that AKS makes itself cannot be linked beforehand; automation that adds the link during creation is in \
    no plan.",
    "link the zone to the VNet of the DNS server";

    DNS_POLICY_BLOCKS: "dns-security-policy-blocks-name",
    "A DNS security policy blocks a name that nodes need",
    "The policy that is linked to a VNet sees every query that Azure DNS gets there. The enabled rule with the lowest \
    priority number decides, and a domain covers all the names below it. Azure also judges the names that a name is \
    an alias of, so an allow list ahead of a block on all is unknown.",
    "take the domain out of the list, or allow it in a rule with a lower priority number";

    OUTBOUND_TYPE: "aks-outbound-type-unmet",
    "The network does not meet the precondition of the cluster's outbound type",
    "userDefinedRouting needs a route table on every node subnet, with 0.0.0.0/0 to an appliance or a \
    gateway. userAssignedNATGateway needs a NAT gateway on the subnet. managedNATGateway and block need \
    AKS's own VNet. none and block need a network-isolated cluster.",
    "meet the precondition, or choose another outbound_type";

    RANGE_CONFLICT: "aks-range-conflict",
    "A service, pod or node range overlaps another, or is one that AKS refuses",
    "Service and pod ranges, 10.0.0.0/16 and 10.244.0.0/16 by default, must overlap neither each other nor \
    the VNet's subnets. No range may touch 169.254.0.0/16, 192.0.2.0/24, 172.30.0.0/16 or 172.31.0.0/16. The \
    service range is a /12 or smaller. A public service range, or overlap with a connected network, is a \
    warning, since only the addresses that Services hold are hidden. It is an error when a DNS server or a proxy has \
    the address of the API's or cluster DNS's Service, or lies in the pod range.",
    "choose a private range that no connected network uses";

    ADDRESSES_EXHAUSTED: "aks-addresses-exhausted",
    "A subnet or pod range is too small for the nodes",
    "Azure keeps five addresses of a subnet. With Azure CNI each node takes one address and one for each pod \
    that it may run; with overlay or kubenet it takes a /24 of the pod range. Too little room for the first \
    nodes, or for the surge nodes of an upgrade in the plan, is an error. Too little for the autoscaler's \
    maximum or a later upgrade is a warning.",
    "use a larger range, fewer pods for each node, or the overlay mode";

    SUBNET_UNSUITABLE: "aks-subnet-unsuitable",
    "A subnet does not meet AKS's conditions",
    "Node subnets must lie in one VNet, in the cluster's region, and not be delegated. A kubenet cluster \
    shares neither its subnet nor its route table. The subnet of an integrated API server is a /28 or \
    larger, has nine addresses for each cluster and holds nothing else. That it is not delegated to \
    Microsoft.ContainerService/managedClusters is a warning, since AKS adds the delegation.",
    "give the cluster a subnet that meets the condition";

    SETTINGS_CONFLICT: "aks-settings-conflict",
    "The cluster has settings that AKS does not accept together",
    "Private DNS modes, HTTP proxies, kubenet, network isolation and node auto-provisioning each exclude some \
    other settings. The finding names the two.",
    "change one of the two settings";

    ROLE_MISSING: "aks-identity-lacks-role",
    "Nothing in the inputs gives the cluster's identity a right that it needs",
    "The identity needs Network Contributor on a kubenet route table, on the API server's subnet and on the subnets \
    of auto-provisioned nodes. It needs Private DNS Zone Contributor on a zone that you supply, and the right to link \
    that zone to the VNet. Ordinary pools join without a role on their subnet. The role may be inherited or granted \
    elsewhere, so this is a warning. An identity that the same plan creates has no other role, so its lack of one on \
    the zone is an error.",
    "add an azurerm_role_assignment, and make the cluster depend on it";

    DNS_SETUP_REFUSED: "private-dns-setup-refused",
    "Azure refuses a private DNS link or a resolver endpoint",
    "A VNet cannot be linked to two zones of one name. A resolver endpoint needs a subnet of its own, /28 to \
    /24, delegated to Microsoft.Network/dnsResolvers.",
    "remove the second link, or correct the subnet";

    API_RECORD_WRONG: "aks-api-record-wrong",
    "The private zone's record for the API server is missing, or points elsewhere",
    "AKS writes an A record for the API server's private endpoint when it makes the cluster. A record that was \
    deleted or edited since keeps every new node from finding the API server.",
    "run `az aks update` with no other option, which reconciles the cluster, or point the record at the endpoint";

    CLUSTER_FAILED: "aks-cluster-failed",
    "Azure reports that a cluster's last operation failed",
    "Any other finding on the cluster is the likeliest cause. Without one, the cause has been mended since, or is \
    among the things that are not checked.",
    "give the operation's error to `willjoin diagnose`, mend the cause, and run `az aks update`";

    OUTBOUND_PORTS: "aks-outbound-ports-exhausted",
    "The load balancer has too few outbound ports for the most nodes",
    "Each outbound address has 64,000 ports. With a fixed number for each node, they must cover every pool's maximum \
    and its surge, or AKS refuses the cluster or the pool. The number must be a multiple of 8.",
    "add outbound addresses, or allocate fewer ports to each node";

    SUBNET_RANGE_REFUSED: "subnet-range-refused",
    "A subnet lies outside its VNet, or over another subnet",
    "Azure refuses such a subnet, and a VNet whose new address space leaves one out.",
    "give the subnet a free range within the VNet's address space";

    POLICY_DENIES: "azure-policy-denies",
    "Azure Policy denies the cluster, or something that AKS makes for it",
    "Azure is asked about the cluster's type, name, region, version, private access and machine sizes. A denial that \
    rests on those alone is an error. The scale sets, load balancer and public address that AKS makes can only be \
    guessed at, so a denial of one is a warning.",
    "change the setting that the policy names, or get an exemption";

    SCOPE_LOCKED: "azure-scope-locked",
    "A lock keeps AKS from changing the cluster's nodes",
    "A ReadOnly lock over the cluster or its node resource group refuses every change. A CanNotDelete lock on that \
    group keeps AKS from removing nodes, so upgrades and scaling down fail.",
    "remove the lock, or move it to the objects that need it";

    PROVIDER_UNREGISTERED: "azure-provider-unregistered",
    "The subscription has not registered Microsoft.ContainerService",
    "azurerm registers providers when it starts, if at all, so one that is unregistered after a plan stays so.",
    "run `az provider register --namespace Microsoft.ContainerService`";
}
