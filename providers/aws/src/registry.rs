//! The faults that are AWS's own.

willjoin_model::rules! {
    pub(crate) const;

    GROUP_DENIES: "security-group-denies-traffic",
    "No security group rule allows a flow that nodes need",
    "A flow needs an egress rule at its source and an ingress rule at its destination. Terraform removes a new \
    group's default egress rule. EKS leaves the cluster security group off nodes whose launch template names any \
    group. An endpoint that is given no group gets the VPC's default one, which admits only its own members. A \
    reference to a group does not match through a NAT gateway or a firewall, nor by default through a transit \
    gateway.",
    "add a rule for this flow, or give the nodes a group that is admitted";

    ACL_DENIES: "network-acl-denies-traffic",
    "A network ACL denies a flow that nodes need, or its reply",
    "The matching rule with the lowest number decides, and what none allows is denied. ACLs are stateless, so \
    replies need rules too: to ports 32768-60999 for Linux, 49152-65535 for Windows and 1024-65535 for a NAT \
    gateway. aws_default_network_acl wipes the rules that it does not list.",
    "allow the flow and its replies, with a lower number than any deny";

    FIREWALL_DENIES: "network-firewall-denies-traffic",
    "AWS Network Firewall drops a flow that nodes need",
    "Stateless rules judge each direction first. A stateful rule on addresses and ports, or the default \
    aws:drop_strict, drops the handshake before any rule can see a host name. A domain allow list denies every \
    other name, and applies only to sources in HOME_NET, which by default is the firewall's own VPC. \
    example.com is that name alone; .example.com is also every name below it.",
    "allow these hosts, let the handshake finish, and put the nodes' range in HOME_NET";

    DNS_FIREWALL_BLOCKS: "dns-firewall-blocks-name",
    "Route 53 Resolver DNS Firewall blocks a name that nodes need",
    "Rule groups and then rules are tried in order of priority, and the first match decides. Unless an allow rule \
    trusts redirections, every name in a chain of aliases must pass too, and those cannot be known offline.",
    "allow the name in a rule with a lower priority number";

    VPC_DNS_OFF: "vpc-dns-disabled",
    "A VPC has DNS support or DNS host names turned off",
    "Without DNS support Amazon's resolver does not answer. Without DNS host names, which Terraform leaves off by \
    default, private zones and the private names of endpoints and of the API server are not served. EKS asks for \
    both, so it is a warning even when nodes need no such name.",
    "set enable_dns_support and enable_dns_hostnames to true";

    DHCP_INCOMPLETE: "dhcp-options-incomplete",
    "A DHCP option set lacks a domain name or servers, or has several domain names",
    "Such a set has left nodes without a private DNS name, so that the kubelet logs `node \"\" not found`. Current \
    images take their name from the EC2 API, so it is a warning.",
    "set domain_name to one domain, and domain_name_servers";

    ENDPOINT_MISSING: "vpc-endpoint-missing",
    "Nodes have no route to the Internet, and no endpoint that serves an AWS service they need",
    "Without a way out, nodes need interface endpoints with private DNS for ec2, ecr.api and ecr.dkr, and an S3 \
    endpoint. A gateway endpoint serves only the route tables that it is tied to, and only its own VPC.",
    "add the endpoint, turn its private DNS on, or tie it to the nodes' route table";

    ENDPOINT_POLICY_DENIES: "vpc-endpoint-policy-denies",
    "An endpoint's policy denies a request that nodes make",
    "ECR keeps image layers in a bucket of AWS's own, prod-REGION-starport-layer-bucket, so a policy that is \
    limited to your buckets, account or organisation breaks every pull.",
    "allow the action in the endpoint's policy";

    TRANSIT_UNATTACHED: "transit-gateway-not-attached",
    "A transit gateway takes no traffic from a subnet",
    "The VPC needs an attachment with a subnet in the sender's availability zone, and the attachment must be \
    associated with a route table of the gateway.",
    "attach the VPC with a subnet in each zone, and associate the attachment with a route table";

    PUBLIC_ACCESS_BLOCKED: "public-access-blocked",
    "VPC Block Public Access stops traffic at the internet gateway",
    "block-bidirectional stops everything. block-ingress lets out only what a NAT gateway or an egress-only \
    gateway sends, so nodes with public addresses of their own lose outbound access too.",
    "add an exclusion for the subnet that the traffic leaves from";

    METADATA_DISABLED: "metadata-service-disabled",
    "The instance metadata service is turned off for nodes",
    "A node reads its user data, its identity and its credentials there. No route, group or ACL can block it, but \
    a launch template or the account's defaults can turn it off.",
    "set http_endpoint = \"enabled\"; to keep pods out, require tokens with a hop limit of 1";

    METADATA_HOP_LIMIT: "metadata-hop-limit-blocks-addon",
    "An add-on has no role of its own, and cannot reach instance metadata for the node's",
    "With tokens required and a hop limit of 1, only the host's network reaches instance metadata. Nodes join, but \
    a controller such as the EBS CSI driver gets no credentials.",
    "give the add-on a role, through Pod Identity or a service account";

    FORMS_MIXED: "inline-and-separate-entries",
    "A route table, security group or ACL has both inline entries and separate resources",
    "Inline blocks claim the whole list, so the next apply deletes what the separate resources added. willjoin \
    checks the union of the two.",
    "write all of its entries in one form";

    SUBNET_UNSUITABLE: "eks-subnet-unsuitable",
    "EKS does not take these subnets",
    "A cluster needs subnets of one VPC in two or more zones, outside Outposts and the zones that EKS lacks, and \
    must keep its zones. An IPv6 cluster needs dual-stack subnets that assign IPv6 addresses. A managed node \
    group in a public subnet needs map_public_ip_on_launch, and Fargate takes only private subnets.",
    "choose other subnets, or correct these";

    SUBNET_EXHAUSTED: "eks-subnet-exhausted",
    "Subnets have too few addresses for their nodes",
    "AWS keeps five addresses of each subnet. Fewer than one for each node is an error. The VPC CNI also takes \
    about two interfaces' worth for each node, and too few for that is a warning.",
    "use larger or more subnets";

    SETTING_REFUSED: "eks-setting-refused",
    "EKS refuses a setting, or a combination of them",
    "The plan is valid Terraform, but the API turns the request down: no endpoint access, a private range among \
    the public ones, a launch template that sets what the group must, an image type that does not fit the \
    version or the instance type.",
    "change the setting as the finding says";

    RANGE_OVERLAPS: "eks-service-range-overlaps",
    "The cluster's service range or remote ranges overlap a network",
    "EKS refuses an overlap with the cluster's VPC. It accepts one with another network, but pods then cannot \
    reach those addresses, which is a warning.",
    "choose a private range of /12 to /24 that no connected network uses";

    ROLE_LACKS_PERMISSION: "eks-node-role-lacks-permission",
    "The nodes' role cannot do what they need to join or turn Ready",
    "It must trust EC2, describe instances and pull from ECR. Unless the VPC CNI has a role of its own, it must \
    also manage network interfaces. Policies of your own count as well as AWS's.",
    "attach the policy that the finding names";

    ROLE_NOT_MAPPED: "eks-node-role-not-mapped",
    "The cluster does not take the nodes' role for a node",
    "EKS maps the roles of managed groups itself, unless an access entry of another type or an overwritten \
    aws-auth is in the way. Self-managed nodes need an entry of type EC2_LINUX or EC2_WINDOWS, or an aws-auth row \
    with the role's ARN without its path. Authentication mode API ignores aws-auth.",
    "add an aws_eks_access_entry for the role, with type = \"EC2_LINUX\" or \"EC2_WINDOWS\"";

    CNI_MISSING: "eks-cni-missing",
    "No network plugin is installed before the nodes",
    "With bootstrap_self_managed_addons off, as in version 21 of terraform-aws-modules/eks, a cluster starts \
    without the VPC CNI. A managed group is not created until its nodes are Ready, so a plugin that waits for the \
    group is never installed.",
    "install the vpc-cni add-on without depending on the nodes; in the module, set before_compute = true";



    CNI_MISCONFIGURED: "eks-cni-misconfigured",
        "The VPC CNI has settings with which it does not start",
        "With custom networking each node needs an ENIConfig, named by its zone or a label, whose subnet is in its own \
         zone. Prefix mode needs a warm target above zero. IPv6 needs prefix mode and a Nitro instance, and takes no custom \
         networking. A role by Pod Identity needs the agent on the node first.",
        "change the setting as the finding says";
    CLASS_REFUSED: "node-class-refused",
        "The cluster refuses a node class or a NodePool",
        "A class needs terms for its subnets and groups, and one of role and instanceProfile. An EC2NodeClass needs an alias \
         as its only image term, or else an amiFamily. A NodePool may not set the labels that Karpenter owns. A NodeClass \
         needs a cluster in Auto Mode.",
        "change the manifest as the finding says";
    CLASS_SELECTS_NOTHING: "node-class-selects-nothing",
        "A node class or a NodePool finds no subnet, group, role or class",
        "The terms of a selector are alternatives, and all tags of one term must match, in the same letter case. A class \
         that finds nothing is never Ready. The search covers the whole region, so a match in another VPC is a warning.",
        "tag the subnets and the group as the class expects, or correct the selector";
    CLASS_IMAGE_UNFIT: "node-class-image-unfit",
        "An EC2NodeClass selects an image that does not fit its family or the version",
        "amiFamily decides only which user data Karpenter writes, and the terms decide the image. Amazon Linux 2 has no \
         image after 1.32, and Windows Server 2025 none before 1.35.",
        "use an alias, or select an image of the family that amiFamily names";
    KARPENTER_UNFIT: "karpenter-controller-unfit",
        "Karpenter's controller cannot run, or does not suit the cluster",
        "The controller refuses the nodes that it launches, so it needs a node group or a Fargate profile, and CoreDNS unless \
         its dnsPolicy is Default. A version that is too old for the cluster is a warning, and so is user data of the Custom \
         family without Karpenter's start-up taint.",
        "follow the finding";
    KARPENTER_NODES_UNCHECKED: "karpenter-nodes-not-checked",
        "A cluster runs Karpenter, and the inputs hold none of its classes",
        "The manifests are often kept outside Terraform. Without them, the nodes that Karpenter launches are not checked.",
        "add the files with the EC2NodeClasses and NodePools to the inputs, or: kubectl get ec2nodeclasses,nodepools -o yaml";
    EKSCTL_REFUSED: "eksctl-config-refused",
        "eksctl refuses a ClusterConfig",
        "eksctl checks its file before it makes anything. It also refuses a key that it does not know; one that willjoin does \
         not know is a warning, since it may be newer.",
        "change the file as the finding says";
    FAULT_REPORTED: "eks-reports-fault",
    "EKS reports that a cluster or a node group has failed or is degraded",
    "The status stays after its cause is mended, so this is a warning, or an unknown when nodes have failed to join. \
    If no other finding explains it, the cause is gone, or is among what was not checked.",
    "read the health issues in `aws eks describe-nodegroup` or `describe-cluster`, and replace a group that failed";

    WINDOWS_INCOMPLETE: "eks-windows-support-incomplete",
    "A cluster lacks what pods on Windows nodes need",
    "CoreDNS needs a Linux or Fargate host, the cluster's role must assign pod addresses, and the nodes' role must \
    be in the group eks:kube-proxy-windows. Nodes register without these, so it is a warning.",
    "follow the finding, and EKS's guide to Windows support";

    LAUNCH_REFUSED: "ec2-launch-refused",
    "EC2 refuses every launch from a template",
    "A root disk cannot be smaller than the image's snapshot. With tags in instance metadata, no tag's key may hold a \
    slash or a space, and the key that ties a node to its cluster has a slash.",
    "change the launch template as the finding says";

    UPGRADE_NOT_READY: "eks-upgrade-not-ready",
    "One of EKS's upgrade insights is in error",
    "EKS looks for removed APIs, old kubelets and unfit add-ons before each version. It does not refuse an upgrade for \
    them, so this is a warning.",
    "run `aws eks describe-insight` for what to change";
}
