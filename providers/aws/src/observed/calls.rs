//! Every call that is made to AWS, named by its IAM action.

/// A call, and how to tell what the `aws` CLI prints for it.
#[derive(Debug)]
pub struct Call {
    /// The IAM action.
    pub action: &'static str,
    /// The top-level key that only this call's output has.
    pub(super) key: &'static str,
    pub(super) items: Items,
    pub(super) about: About,
}

/// Where the items of an output are.
#[derive(Debug)]
pub(super) enum Items {
    /// Under the key, as a list or as one object.
    UnderKey,
    /// The whole output is the item.
    Whole,
}

/// How to tell which object a call was about.
#[derive(Debug)]
pub(super) enum About {
    /// It is about the whole region.
    Region,
    /// These fields of its item, joined by slashes.
    Content(&'static [&'static str]),
    /// The output does not say, so an export's file name has to.
    FileName,
}

macro_rules! calls {
    ($($name:ident: $action:literal, $key:literal, $items:ident, $about:expr;)*) => {
        $(#[doc = concat!("`", $action, "`.")] pub const $name: &str = $action;)*

        /// All of them.
        pub const ALL: &[Call] = {
            use About::{Content, FileName, Region};
            &[$(Call { action: $name, key: $key, items: Items::$items, about: $about }),*]
        };
    };
}

calls! {
    VPCS: "ec2:DescribeVpcs", "Vpcs", UnderKey, Region;
    VPC_ATTRIBUTE: "ec2:DescribeVpcAttribute", "EnableDnsSupport|EnableDnsHostnames", Whole, Content(&["VpcId"]);
    SUBNETS: "ec2:DescribeSubnets", "Subnets", UnderKey, Region;
    ROUTE_TABLES: "ec2:DescribeRouteTables", "RouteTables", UnderKey, Region;
    ACLS: "ec2:DescribeNetworkAcls", "NetworkAcls", UnderKey, Region;
    GROUPS: "ec2:DescribeSecurityGroups", "SecurityGroups", UnderKey, Region;
    INTERFACES: "ec2:DescribeNetworkInterfaces", "NetworkInterfaces", UnderKey, Region;
    DHCP_OPTIONS: "ec2:DescribeDhcpOptions", "DhcpOptions", UnderKey, Region;
    INTERNET_GATEWAYS: "ec2:DescribeInternetGateways", "InternetGateways", UnderKey, Region;
    NAT_GATEWAYS: "ec2:DescribeNatGateways", "NatGateways", UnderKey, Region;
    ADDRESSES: "ec2:DescribeAddresses", "Addresses", UnderKey, Region;
    ENDPOINTS: "ec2:DescribeVpcEndpoints", "VpcEndpoints", UnderKey, Region;
    PEERINGS: "ec2:DescribeVpcPeeringConnections", "VpcPeeringConnections", UnderKey, Region;
    PREFIX_LISTS: "ec2:DescribeManagedPrefixLists", "PrefixLists", UnderKey, Region;
    PREFIX_LIST_ENTRIES: "ec2:GetManagedPrefixListEntries", "Entries", UnderKey, FileName;
    PUBLIC_ACCESS: "ec2:DescribeVpcBlockPublicAccessOptions", "VpcBlockPublicAccessOptions", UnderKey, Region;
    EXCLUSIONS: "ec2:DescribeVpcBlockPublicAccessExclusions", "VpcBlockPublicAccessExclusions", UnderKey, Region;

    TRANSIT_GATEWAYS: "ec2:DescribeTransitGateways", "TransitGateways", UnderKey, Region;
    ATTACHMENTS: "ec2:DescribeTransitGatewayAttachments", "TransitGatewayAttachments", UnderKey, Region;
    VPC_ATTACHMENTS: "ec2:DescribeTransitGatewayVpcAttachments", "TransitGatewayVpcAttachments", UnderKey, Region;
    PEERING_ATTACHMENTS: "ec2:DescribeTransitGatewayPeeringAttachments", "TransitGatewayPeeringAttachments", UnderKey, Region;
    TRANSIT_TABLES: "ec2:DescribeTransitGatewayRouteTables", "TransitGatewayRouteTables", UnderKey, Region;
    TRANSIT_ROUTES: "ec2:SearchTransitGatewayRoutes", "Routes", UnderKey, FileName;
    PROPAGATIONS: "ec2:GetTransitGatewayRouteTablePropagations", "TransitGatewayRouteTablePropagations", UnderKey, FileName;

    FIREWALLS: "network-firewall:ListFirewalls", "Firewalls", UnderKey, Region;
    FIREWALL: "network-firewall:DescribeFirewall", "FirewallStatus", Whole, Content(&["Firewall.FirewallArn"]);
    FIREWALL_POLICY: "network-firewall:DescribeFirewallPolicy", "FirewallPolicyResponse", Whole, Content(&["FirewallPolicyResponse.FirewallPolicyArn"]);
    RULE_GROUP: "network-firewall:DescribeRuleGroup", "RuleGroupResponse", Whole, Content(&["RuleGroupResponse.RuleGroupArn"]);

    ZONES: "route53:ListHostedZonesByVPC", "HostedZoneSummaries", UnderKey, FileName;
    RECORDS: "route53:ListResourceRecordSets", "ResourceRecordSets", UnderKey, FileName;
    PROFILE_LINKS: "route53profiles:ListProfileAssociations", "ProfileAssociations", UnderKey, Region;
    RESOLVER_RULES: "route53resolver:ListResolverRules", "ResolverRules", UnderKey, Region;
    RESOLVER_RULE_LINKS: "route53resolver:ListResolverRuleAssociations", "ResolverRuleAssociations", UnderKey, Region;
    RESOLVER_ENDPOINTS: "route53resolver:ListResolverEndpoints", "ResolverEndpoints", UnderKey, Region;
    RESOLVER_ADDRESSES: "route53resolver:ListResolverEndpointIpAddresses", "IpAddresses", UnderKey, FileName;
    DNS_RULE_GROUP_LINKS: "route53resolver:ListFirewallRuleGroupAssociations", "FirewallRuleGroupAssociations", UnderKey, Region;
    DNS_RULES: "route53resolver:ListFirewallRules", "FirewallRules", UnderKey, FileName;
    DOMAIN_LISTS: "route53resolver:ListFirewallDomainLists", "FirewallDomainLists", UnderKey, Region;
    DOMAINS: "route53resolver:ListFirewallDomains", "Domains", UnderKey, FileName;

    METADATA_DEFAULTS: "ec2:GetInstanceMetadataDefaults", "AccountLevel", UnderKey, Region;
    TEMPLATE_VERSIONS: "ec2:DescribeLaunchTemplateVersions", "LaunchTemplateVersions", UnderKey, Region;
    IMAGES: "ec2:DescribeImages", "Images", UnderKey, Region;
    INSTANCES: "ec2:DescribeInstances", "Reservations", UnderKey, Region;
    INSTANCE_USER_DATA: "ec2:DescribeInstanceAttribute", "InstanceId", Whole, Content(&["InstanceId"]);
    SCALING_GROUPS: "autoscaling:DescribeAutoScalingGroups", "AutoScalingGroups", UnderKey, Region;
    LAUNCH_CONFIGURATIONS: "autoscaling:DescribeLaunchConfigurations", "LaunchConfigurations", UnderKey, Region;

    CLUSTERS: "eks:ListClusters", "clusters", UnderKey, Region;
    CLUSTER: "eks:DescribeCluster", "cluster", UnderKey, Content(&["name"]);
    NODE_GROUPS: "eks:ListNodegroups", "nodegroups", UnderKey, FileName;
    NODE_GROUP: "eks:DescribeNodegroup", "nodegroup", UnderKey, Content(&["clusterName", "nodegroupName"]);
    FARGATE_PROFILES: "eks:ListFargateProfiles", "fargateProfileNames", UnderKey, FileName;
    FARGATE_PROFILE: "eks:DescribeFargateProfile", "fargateProfile", UnderKey, Content(&["clusterName", "fargateProfileName"]);
    ADDONS: "eks:ListAddons", "addons", UnderKey, FileName;
    ADDON: "eks:DescribeAddon", "addon", UnderKey, Content(&["clusterName", "addonName"]);
    POD_IDENTITIES: "eks:ListPodIdentityAssociations", "associations", UnderKey, FileName;
    POD_IDENTITY: "eks:DescribePodIdentityAssociation", "association", UnderKey, Content(&["clusterName", "associationId"]);
    ACCESS_ENTRIES: "eks:ListAccessEntries", "accessEntries", UnderKey, FileName;
    ACCESS_ENTRY: "eks:DescribeAccessEntry", "accessEntry", UnderKey, Content(&["clusterName", "principalArn"]);

    ACCESS_POLICIES: "eks:ListAssociatedAccessPolicies", "associatedAccessPolicies", Whole, Content(&["clusterName", "principalArn"]);
    INSTANCE_PROFILE: "iam:GetInstanceProfile", "InstanceProfile", UnderKey, Content(&["InstanceProfileName"]);
    ROLE: "iam:GetRole", "Role", UnderKey, Content(&["RoleName"]);
    ATTACHED_POLICIES: "iam:ListAttachedRolePolicies", "AttachedPolicies", UnderKey, FileName;
    INLINE_POLICIES: "iam:ListRolePolicies", "PolicyNames", UnderKey, FileName;
    INLINE_POLICY: "iam:GetRolePolicy", "PolicyDocument", Whole, Content(&["RoleName", "PolicyName"]);
    POLICY: "iam:GetPolicy", "Policy", UnderKey, Content(&["PolicyName"]);
    POLICY_VERSION: "iam:GetPolicyVersion", "PolicyVersion", UnderKey, FileName;
}

/// The lists without any one of which a transit gateway is not known as a whole.
pub(crate) const TRANSIT_LISTS: [&str; 5] =
    [TRANSIT_GATEWAYS, ATTACHMENTS, VPC_ATTACHMENTS, PEERING_ATTACHMENTS, TRANSIT_TABLES];
