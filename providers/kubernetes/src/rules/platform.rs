//! Rules about OpenShift and kubeadm clusters in a cloud's subnets.

use willjoin_model::Rule;

pub(crate) const INSTALLATION_REFUSED: Rule = Rule {
    id: "openshift-network-refused",
    summary: "An OpenShift installer refuses the cluster's ranges or subnets",
    explanation: "The machine, pod, service and join ranges must be disjoint, and the subnets must lie in the \
        machine range. On AWS the VPC needs both DNS settings, and each zone one private subnet and, for a \
        public cluster, one public. ARO needs two subnets of /27 or larger, with security groups only if \
        they are declared preconfigured.",
    fix: "change the range or the subnet that the finding names",
};

pub(crate) const INSTALLATION_SUBNET_UNREAD: Rule = Rule {
    id: "cluster-subnet-not-read",
    summary: "A cluster names a subnet that the inputs do not hold",
    explanation: "An install-config, a Cluster API cluster, or a ROSA or ARO resource is checked in the subnets \
        that it names. Without them its network cannot be simulated.",
    fix: "add the plan or state that manages the subnet to the inputs",
};

pub(crate) const INSTALLATION_ZONE_UNSEEN: Rule = Rule {
    id: "cluster-zone-not-resolved",
    summary: "The nodes' DNS servers do not see the private zone that the installer makes",
    explanation: "OpenShift nodes find their API server and Ignition configuration by a name in a private \
        zone, which is attached to the nodes' network only. A DNS server in another network does not see it.",
    fix: "forward the cluster's domain to the resolver of the nodes' network, or use that resolver",
};

pub(crate) const PROXY_NOT_READ: Rule = Rule {
    id: "cluster-proxy-not-read",
    summary: "A cluster's traffic goes through a proxy whose rules cannot be read",
    explanation: "The way to the proxy is simulated, and so is the way to each host that noProxy sends around \
        it. What the proxy itself lets through is in no input.",
    fix: "check that the proxy allows the hosts that the installer documents",
};
