//! What only the networks of existing clusters show.

use serde_json::{Value, json};

use crate::state::{CLUSTER, GROUP, NONE, State, read, told};
use crate::support::{case, willjoin};

#[test]
fn a_blackhole_has_no_fallback() {
    let state = State::new();
    assert_eq!(state.findings(), NONE);
    let route = json!({
        "route_table_id": state.id("aws_route_table.private_a"),
        "destination_cidr_block": "10.0.64.0/19",
        "network_interface_id": "eni-0123",
        "state": "blackhole",
    });
    assert_eq!(state.with("aws_route.gone", route).findings(), ["error route-drops-traffic aws_route.gone"]);
}

#[test]
fn a_closed_door_is_an_error_even_when_the_subnets_are_not_in_the_inputs() {
    let state = State::new().without("aws_subnet.").without("aws_vpc.");
    assert_eq!(state.check(&[]).json()["verdict"], "unknown");
    let everything = json!([{"protocol": "-1", "cidr_blocks": ["0.0.0.0/0"]}]);
    let state = state
        .with("aws_security_group.nodes", json!({"id": "sg-1", "ingress": everything, "egress": everything}))
        .with(
            "aws_launch_template.nodes",
            json!({"id": "lt-1", "latest_version": 1, "vpc_security_group_ids": ["sg-1"]}),
        )
        .set(GROUP, "/launch_template", json!([{"id": "lt-1", "version": "1"}]))
        .set(CLUSTER, "/vpc_config/0/endpoint_public_access", json!(false));
    assert!(state.findings().contains(&format!("error security-group-denies-traffic {CLUSTER}")));
}

#[test]
fn a_resolver_elsewhere_gives_the_public_endpoint_of_a_cluster_that_has_both() {
    let state = State::new().set(CLUSTER, "/vpc_config/0/public_access_cidrs", json!(["198.51.100.7/32"]));
    assert_eq!(state.findings(), NONE);
    let state = state.set("aws_vpc_dhcp_options.main", "/domain_name_servers", json!(["1.1.1.1"]));
    assert_eq!(state.findings(), [format!("error egress-address-not-authorized {CLUSTER}")]);
}

#[test]
fn an_existing_firewall_is_found_by_its_endpoint() {
    let state = State::new();
    let place = json!([{"endpoint_id": "vpce-1", "subnet_id": state.id("aws_subnet.public_a")}]);
    let firewall = json!({
        "id": "firewall",
        "vpc_id": state.id("aws_vpc.main"),
        "firewall_policy_arn": "policy",
        "firewall_status": [{"sync_states": [{"attachment": place}]}],
    });
    let policy = json!({"id": "policy", "firewall_policy": [{"stateless_default_actions": ["aws:drop"]}]});
    let state = state
        .with("aws_networkfirewall_firewall.main", firewall)
        .with("aws_networkfirewall_firewall_policy.main", policy)
        .set("aws_route.private_b_default", "/nat_gateway_id", json!(""))
        .set("aws_route.private_b_default", "/vpc_endpoint_id", json!("vpce-1"));
    let wanted = "error network-firewall-denies-traffic aws_networkfirewall_firewall_policy.main";
    assert!(state.findings().contains(&wanted.to_owned()), "{:?}", state.findings());
}

#[test]
fn a_table_with_both_forms_of_routes_gets_a_warning() {
    let mut plan = read("aws-private-nat", "plan.json");
    let is_private = |own: &&mut Value| own["address"] == "aws_route_table.private";
    let route = json!([{"cidr_block": "192.168.0.0/16", "gateway_id": "vgw-1"}]);
    let change =
        &mut plan["resource_changes"].as_array_mut().unwrap().iter_mut().find(is_private).unwrap()["change"];
    (change["after"]["route"], change["after_unknown"]["route"]) = (route, json!([{}]));
    let configured =
        plan["configuration"]["root_module"]["resources"].as_array_mut().unwrap().iter_mut().find(is_private);
    configured.unwrap()["expressions"]["route"] =
        json!({"constant_value": [{"cidr_block": "192.168.0.0/16", "gateway_id": "vgw-1"}]});

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("plan.json"), plan.to_string()).unwrap();
    for file in ["eks.tf", "iam.tf", "network.tf", "versions.tf"] {
        let header = "resource \"aws_route_table\" \"private\" {\n";
        let inline = format!(
            "{header}  route {{\n    cidr_block = \"192.168.0.0/16\"\n    gateway_id = \"vgw-1\"\n  }}\n"
        );
        let text = std::fs::read_to_string(case("aws-private-nat").join(file)).unwrap();
        std::fs::write(folder.path().join(file), text.replace(header, &inline)).unwrap();
    }
    let findings = told(&willjoin(folder.path()).check(&["plan.json"]));
    assert_eq!(findings, ["warning inline-and-separate-entries aws_route.private_default"]);
}

#[test]
fn a_prefix_list_that_is_not_in_the_inputs_is_unknown() {
    let route = json!({"route_table_id": State::new().id("aws_route_table.private_a"), "destination_prefix_list_id": "pl-1", "gateway_id": "local"});
    assert_eq!(
        State::new().with("aws_route.listed", route).findings(),
        ["unknown object-not-read aws_route.listed"]
    );
}

#[test]
fn a_service_range_that_hides_a_routed_network_gets_a_warning() {
    let route = json!({"route_table_id": State::new().id("aws_route_table.private_a"), "destination_cidr_block": "172.20.8.0/24", "gateway_id": "vgw-1"});
    assert_eq!(
        State::new().with("aws_route.office", route).findings(),
        [format!("warning eks-service-range-overlaps {CLUSTER}")]
    );
}

/// Zone b leaves through two peered transit gateways, and the NAT gateway of another VPC.
fn through_peered_gateways() -> State {
    let state = State::new();
    let (vpc, subnet) = (state.id("aws_vpc.main"), state.id("aws_subnet.private_b"));
    let gateway = |id, table| json!({"id": id, "association_default_route_table_id": table, "propagation_default_route_table_id": table});
    let attachment = |id, gateway, vpc, subnet| json!({"id": id, "transit_gateway_id": gateway, "vpc_id": vpc, "subnet_ids": [subnet]});
    let transit_route = |table, to, via| json!({"transit_gateway_route_table_id": table, "destination_cidr_block": to, "transit_gateway_attachment_id": via});
    let subnet_in_hub = |id, range| json!({"id": id, "vpc_id": "vpc-2", "cidr_block": range, "availability_zone": "us-east-2a"});
    let route =
        |table, to, via| json!({"route_table_id": table, "destination_cidr_block": to, "gateway_id": via});
    let hub = json!({"id": "vpc-2", "cidr_block": "10.2.0.0/16", "main_route_table_id": "rtb-2", "default_network_acl_id": "acl-2"});
    state
        .set("aws_route.private_b_default", "/nat_gateway_id", json!(""))
        .set("aws_route.private_b_default", "/transit_gateway_id", json!("tgw-1"))
        .with("aws_ec2_transit_gateway.near", gateway("tgw-1", "tgw-rtb-1"))
        .with("aws_ec2_transit_gateway.far", gateway("tgw-2", "tgw-rtb-2"))
        .with(
            "aws_ec2_transit_gateway_peering_attachment.main",
            json!({"id": "peering", "transit_gateway_id": "tgw-1", "peer_transit_gateway_id": "tgw-2"}),
        )
        .with("aws_ec2_transit_gateway_vpc_attachment.near", attachment("near", "tgw-1", vpc, subnet))
        .with(
            "aws_ec2_transit_gateway_vpc_attachment.far",
            attachment("far", "tgw-2", json!("vpc-2"), json!("subnet-2")),
        )
        .with("aws_ec2_transit_gateway_route.out", transit_route("tgw-rtb-1", "0.0.0.0/0", "peering"))
        .with("aws_ec2_transit_gateway_route.on", transit_route("tgw-rtb-2", "0.0.0.0/0", "far"))
        .with("aws_ec2_transit_gateway_route.back", transit_route("tgw-rtb-2", "10.0.0.0/16", "peering"))
        .with("aws_vpc.hub", hub)
        .with("aws_subnet.transit", subnet_in_hub("subnet-2", "10.2.0.0/28"))
        .with("aws_subnet.nat", subnet_in_hub("subnet-3", "10.2.1.0/28"))
        .with(
            "aws_nat_gateway.hub",
            json!({"id": "nat-2", "subnet_id": "subnet-3", "allocation_id": "eipalloc-2"}),
        )
        .with("aws_route_table.nat", json!({"id": "rtb-3"}))
        .with("aws_route_table_association.nat", json!({"subnet_id": "subnet-3", "route_table_id": "rtb-3"}))
        .with("aws_route.to_nat", route("rtb-2", "0.0.0.0/0", "nat-2"))
        .with("aws_route.to_internet", route("rtb-3", "0.0.0.0/0", "igw-2"))
        .with("aws_route.to_spoke", route("rtb-3", "10.0.0.0/16", "tgw-2"))
}

#[test]
fn peered_transit_gateways_take_only_static_routes() {
    assert_eq!(through_peered_gateways().findings(), NONE);
    let findings = through_peered_gateways().without("aws_ec2_transit_gateway_route.back").findings();
    assert!(matches!(findings.as_slice(), [only] if only.starts_with("error routing-loop")), "{findings:?}");
}

#[test]
fn of_two_attached_vpcs_with_one_range_either_may_get_the_replies() {
    let twin = json!({"id": "vpc-3", "cidr_block": "10.0.0.0/16", "main_route_table_id": "rtb-4", "default_network_acl_id": "acl-3"});
    let attachment =
        json!({"id": "twin", "transit_gateway_id": "tgw-1", "vpc_id": "vpc-3", "subnet_ids": ["subnet-4"]});
    let state = through_peered_gateways()
        .with("aws_vpc.twin", twin)
        .with("aws_subnet.twin", json!({"id": "subnet-4", "vpc_id": "vpc-3", "cidr_block": "10.0.0.0/28"}))
        .with("aws_ec2_transit_gateway_vpc_attachment.twin", attachment);
    assert_eq!(state.check(&[]).json()["verdict"], "unknown");
}

#[test]
fn the_inbound_rules_of_an_attachment_s_subnet_judge_requests() {
    let allowing = |sources: &[&str]| {
        let rules = |ranges: &[&str]| -> Value {
            (1..).zip(ranges).map(|(number, range)| json!({"rule_no": number, "action": "allow", "protocol": "-1", "cidr_block": range})).collect()
        };
        let subnets = [State::new().id("aws_subnet.private_b")];
        let acl = json!({"id": "acl-1", "subnet_ids": subnets, "ingress": rules(sources), "egress": rules(&["0.0.0.0/0"])});
        through_peered_gateways().with("aws_network_acl.shared", acl).findings()
    };
    // Replies from the gateway meet neither set of rules in the attachment's own subnet.
    assert_eq!(allowing(&["10.0.0.0/16"]), NONE);
    assert_eq!(allowing(&["10.0.32.0/19"]), ["error network-acl-denies-traffic aws_network_acl.shared"]);
}
