//! The VPC that eksctl builds or is given, its endpoints, and the security groups of the whole cluster.

use ipnet::IpNet;
use willjoin_records::{Node, Unknown, Value};

use super::groups;
use super::stack::{Stack, fields, is_on, value, value_or, values};

pub(super) const CLUSTER_GROUP: &str = "vpc_config[0].cluster_security_group_id";
const DEFAULT_RANGE: &str = "192.168.0.0/16";
const PRIVATE_SERVICES: [&str; 5] = ["ec2", "ecr.api", "ecr.dkr", "s3", "sts"];

pub(super) struct Subnet {
    pub(super) id: Value,
    /// Its key in `vpc.subnets`, or its zone.
    pub(super) name: String,
    pub(super) zone: Option<String>,
    pub(super) is_private: bool,
}

pub(super) struct Network {
    pub(super) subnets: Vec<Subnet>,
    pub(super) is_ipv6: bool,
    pub(super) is_private: bool,
    pub(super) control_plane_group: Value,
    pub(super) shared_group: Value,
    vpc: Value,
}

impl Network {
    pub(super) fn ids(&self, is_picked: impl Fn(&Subnet) -> bool) -> Vec<Value> {
        self.subnets.iter().filter(|subnet| is_picked(subnet)).map(|subnet| subnet.id.clone()).collect()
    }

    /// Adds a group that lets everything out, as CloudFormation's do.
    pub(super) fn group(
        &self,
        stack: &mut Stack<'_>,
        name: &str,
        at: &Node<'_>,
        ingress: Vec<Value>,
    ) -> Value {
        let egress =
            fields! {"protocol": "-1", "cidr_blocks": vec!["0.0.0.0/0"], "ipv6_cidr_blocks": vec!["::/0"]};
        let tags = fields! {"Name": format!("eksctl-{}-cluster/{name}", stack.name)};
        let group =
            fields! {"vpc_id": self.vpc.clone(), "ingress": ingress, "egress": vec![egress], "tags": tags};
        stack.add(name, "aws_security_group", at, group)
    }
}

/// Lets all traffic from the members of one group into another.
pub(super) fn admit(stack: &mut Stack<'_>, part: &str, at: &Node<'_>, into: Value, from: Value) {
    let rule = fields! {"security_group_id": into, "ip_protocol": "-1", "referenced_security_group_id": from};
    stack.add(part, "aws_vpc_security_group_ingress_rule", at, rule);
}

pub(super) fn add(stack: &mut Stack<'_>) -> Network {
    let (config, vpc) = (stack.config.clone(), stack.config.at("vpc"));
    let mut network = Network {
        subnets: given_subnets(&vpc.at("subnets")),
        is_ipv6: config
            .at("kubernetesNetworkConfig.ipFamily")
            .word_or("")
            .is_ok_and(|family| family == "ipv6"),
        is_private: is_on(&config.at("privateCluster.enabled")),
        control_plane_group: value(&vpc.at("securityGroup")),
        shared_group: value(&vpc.at("sharedNodeSecurityGroup")),
        vpc: value(&vpc.at("id")),
    };
    if vpc.at("id|subnets").is_absent() {
        build_vpc(stack, &mut network);
    }
    if vpc.at("securityGroup").is_absent() {
        network.control_plane_group = network.group(stack, "ControlPlaneSecurityGroup", &vpc, Vec::new());
    }
    if vpc.at("sharedNodeSecurityGroup").is_absent() {
        network.shared_group = network.group(
            stack,
            "ClusterSharedNodeSecurityGroup",
            &vpc,
            vec![fields! {"protocol": "-1", "self": true}],
        );
    }
    let manages = vpc.at("manageSharedNodeSecurityGroupRules");
    if manages.flag_or(true) != Ok(false) {
        let (own, shared) = (stack.attribute("", CLUSTER_GROUP), &network.shared_group);
        admit(stack, "IngressNodeToDefaultClusterSG", &manages, own.clone(), shared.clone());
        admit(stack, "IngressDefaultClusterToNodeSG", &manages, shared.clone(), own);
    }
    if network.is_private && !is_on(&config.at("privateCluster.skipEndpointCreation")) {
        add_endpoints(stack, &network);
    }
    network
}

fn given_subnets(subnets: &Node<'_>) -> Vec<Subnet> {
    let unknown = |reason: &str| Value::Unknown(Unknown::because(reason));
    let of_kind = |is_private: bool| match subnets.at(if is_private { "private" } else { "public" }).entries()
    {
        Ok(entries) => entries
            .into_iter()
            .map(|(name, own)| Subnet {
                id: value_or(&own.at("id"), unknown("the file names the subnet without its id")),
                // A key is a zone unless it is an alias, which no zone's name looks like.
                zone: own.at("az").known_text().or(Some(name.clone()).filter(|name| is_zone(name))),
                name,
                is_private,
            })
            .collect(),
        Err(unread) => {
            vec![Subnet { id: unknown(&unread.gap().label), name: String::new(), zone: None, is_private }]
        }
    };
    [true, false].into_iter().flat_map(of_kind).collect()
}

fn is_zone(name: &str) -> bool {
    let region = name.strip_suffix(|last: char| last.is_ascii_lowercase());
    region.is_some_and(|region| {
        region.matches('-').count() >= 2 && region.ends_with(|last: char| last.is_ascii_digit())
    })
}

/// eksctl picks three zones at random, so those that a group asks for are taken to be among them.
fn zones(config: &Node<'_>) -> Vec<String> {
    let known = |list: Node<'_>| {
        list.items().unwrap_or_default().iter().filter_map(Node::known_text).collect::<Vec<_>>()
    };
    let mut zones = known(config.at("availabilityZones"));
    if zones.is_empty() {
        let region = config.at("metadata.region").known_text().unwrap_or_default();
        zones.extend(["a", "b", "c"].map(|letter| format!("{region}{letter}")));
        zones.extend(groups::all(config).iter().flat_map(|group| known(group.node.at("availabilityZones"))));
    }
    zones.sort();
    zones.dedup();
    zones
}

fn build_vpc(stack: &mut Stack<'_>, network: &mut Network) {
    let (config, vpc) = (stack.config.clone(), stack.config.at("vpc"));
    let (range, zones, is_ipv6) = (value_or(&vpc.at("cidr"), DEFAULT_RANGE), zones(&config), network.is_ipv6);
    let whole = range.as_str().and_then(|text| text.parse::<IpNet>().ok());
    let bits = if zones.len() > 4 { 4 } else { 3 };
    let mut ranges = whole
        .and_then(|whole| whole.subnets(whole.prefix_len().saturating_add(bits)).ok())
        .into_iter()
        .flatten();
    let settings = fields! {"cidr_block": range, "enable_dns_hostnames": true, "assign_generated_ipv6_cidr_block": is_ipv6};
    network.vpc = stack.add("vpc", "aws_vpc", &vpc, settings);
    let in_vpc = || fields! {"vpc_id": network.vpc.clone()};
    let route = |to: &'static str, target: &'static str, id: Value| {
        let destination = if to.contains(':') { "ipv6_cidr_block" } else { "cidr_block" };
        Value::Object([(destination, to.into()), (target, id)].into_iter().collect())
    };
    let (mut public, mut private, nat) = (Vec::new(), Vec::new(), vpc.at("nat.gateway"));
    if !network.is_private {
        let gateway = stack.add("InternetGateway", "aws_internet_gateway", &vpc, in_vpc());
        public.push(route("0.0.0.0/0", "gateway_id", gateway.clone()));
        if is_ipv6 {
            public.push(route("::/0", "gateway_id", gateway));
            let gateway =
                stack.add("EgressOnlyInternetGateway", "aws_egress_only_internet_gateway", &vpc, in_vpc());
            private.push(route("::/0", "egress_only_gateway_id", gateway));
        }
        // One gateway stands for those of `HighlyAvailable` too, as each zone's way out is the same.
        match nat.word_or("single") {
            Ok(mode) if mode == "disable" => {}
            Ok(_) => {
                let subnet = zones.first().map(|zone| stack.id(&subnet_part(false, zone)));
                let address = stack.add("NATIP", "aws_eip", &nat, Value::Null);
                let gateway = stack.add(
                    "NATGateway",
                    "aws_nat_gateway",
                    &nat,
                    fields! {"subnet_id": subnet, "allocation_id": address},
                );
                private.push(route("0.0.0.0/0", "nat_gateway_id", gateway));
            }
            Err(_) => private.push(route("0.0.0.0/0", "nat_gateway_id", value(&nat))),
        }
    }
    let private_at = if network.is_private { config.at("privateCluster") } else { nat };
    let tiers = [(false, "PublicRouteTable", vpc, public), (true, "PrivateRouteTable", private_at, private)];
    for (is_private, part, at, routes) in
        tiers.into_iter().filter(|(is_private, ..)| *is_private || !network.is_private)
    {
        let table =
            stack.add(part, "aws_route_table", &at, fields! {"vpc_id": network.vpc.clone(), "route": routes});
        for zone in &zones {
            let part = subnet_part(is_private, zone);
            let name = format!("eksctl-{}-cluster/{part}", stack.name);
            let tags = match is_private {
                true => fields! {"Name": name, "kubernetes.io/role/internal-elb": "1"},
                false => fields! {"Name": name, "kubernetes.io/role/elb": "1"},
            };
            let subnet = fields! {
                "vpc_id": network.vpc.clone(),
                "cidr_block": ranges.next().map(|range| range.to_string()),
                "ipv6_cidr_block": is_ipv6.then(|| Value::Unknown(Unknown::because("AWS allocates it"))),
                "assign_ipv6_address_on_creation": is_ipv6,
                "availability_zone": Some(zone.as_str()).filter(|zone| is_zone(zone)),
                "availability_zone_id": Some(zone.as_str()).filter(|zone| !is_zone(zone)),
                "map_public_ip_on_launch": !is_private,
                "tags": tags,
            };
            let id = stack.add(&part, "aws_subnet", &at, subnet);
            let link = fields! {"subnet_id": id.clone(), "route_table_id": table.clone()};
            stack.add(&format!("RouteTableAssociation{part}"), "aws_route_table_association", &at, link);
            network.subnets.push(Subnet { id, name: zone.clone(), zone: Some(zone.clone()), is_private });
        }
    }
}

fn subnet_part(is_private: bool, zone: &str) -> String {
    format!("Subnet{}{}", if is_private { "Private" } else { "Public" }, zone.replace('-', "").to_uppercase())
}

/// S3's is a gateway on the private subnets' tables, which a given VPC does not show. An interface serves alike.
fn add_endpoints(stack: &mut Stack<'_>, network: &Network) {
    let (at, region) = (stack.config.at("privateCluster"), stack.config.at("metadata.region"));
    let https =
        fields! {"protocol": "tcp", "from_port": "443", "to_port": "443", "cidr_blocks": vec!["0.0.0.0/0"]};
    let group = network.group(stack, "EndpointSecurityGroup", &at, vec![https]);
    let further = values(&at.at("additionalEndpointServices"));
    for service in PRIVATE_SERVICES.into_iter().chain(further.iter().filter_map(Value::as_str)) {
        let name = region
            .known_text()
            .map_or(value(&region), |region| format!("com.amazonaws.{region}.{service}").into());
        let endpoint = fields! {
            "vpc_id": network.vpc.clone(),
            "service_name": name,
            "vpc_endpoint_type": "Interface",
            "private_dns_enabled": true,
            "subnet_ids": network.ids(|subnet| subnet.is_private),
            "security_group_ids": vec![group.clone()],
        };
        stack.add(&format!("VPCEndpoint/{service}"), "aws_vpc_endpoint", &at, endpoint);
    }
}
