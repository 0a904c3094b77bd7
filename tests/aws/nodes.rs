//! The join failures that need no packet, on existing clusters.

use serde_json::json;

use crate::state::{
    AWS_AUTH, CLUSTER, GROUP, NODE_GROUPS, NODE_USER, NONE, PROFILE, ROLE, State, read, told,
};

#[test]
fn an_aws_auth_row_must_be_exactly_a_node_s() {
    let findings =
        |arn, user, groups| State::new().self_managed().with_aws_auth(arn, user, groups).findings();
    assert_eq!(findings(ROLE, NODE_USER, NODE_GROUPS), NONE);
    for (arn, user, groups) in [
        (PROFILE, NODE_USER, NODE_GROUPS),
        ("arn:aws:iam::123456789012:role/team/shop-node", NODE_USER, NODE_GROUPS),
        ("arn:aws:iam::123456789012:role/admin", NODE_USER, NODE_GROUPS),
        (ROLE, "node", NODE_GROUPS),
        (ROLE, NODE_USER, "system:bootstrappers"),
    ] {
        assert_eq!(
            findings(arn, user, groups),
            [format!("error eks-node-role-not-mapped {AWS_AUTH}")],
            "{arn} {user} {groups}"
        );
    }
}

#[test]
fn aws_auth_counts_only_where_the_cluster_reads_it() {
    let nodes = State::new().self_managed();
    assert_eq!(nodes.findings(), [format!("unknown object-not-read {CLUSTER}")]);
    let ignored = nodes.with_aws_auth(ROLE, NODE_USER, NODE_GROUPS).set(
        CLUSTER,
        "/access_config/0/authentication_mode",
        json!("API"),
    );
    assert_eq!(ignored.findings(), [format!("error eks-node-role-not-mapped {CLUSTER}")]);
}

#[test]
fn overwriting_aws_auth_unmaps_a_managed_group_unless_it_has_an_entry() {
    let state = State::new().with_aws_auth("arn:aws:iam::123456789012:role/admin", "admin", "system:masters");
    let in_mode =
        |mode| state.clone().set(CLUSTER, "/access_config/0/authentication_mode", json!(mode)).findings();
    assert_eq!(in_mode("CONFIG_MAP"), [format!("error eks-node-role-not-mapped {AWS_AUTH}")]);
    assert_eq!(in_mode("API_AND_CONFIG_MAP"), NONE);
}

#[test]
fn a_bootstrap_script_needs_the_eks_api_unless_it_is_given_the_cluster_s_details() {
    let state = State::new().self_managed().with_aws_auth(ROLE, NODE_USER, NODE_GROUPS);
    let zone = json!({"id": "Z1", "name": "eks.us-east-2.amazonaws.com", "vpc": [{"vpc_id": state.id("aws_vpc.main")}]});
    let state = state.with("aws_route53_zone.eks", zone);
    assert_eq!(state.findings(), ["error private-zone-hides-name aws_route53_zone.eks"]);
    let endpoint = state.get(CLUSTER, "/endpoint");
    let script = format!(
        "#!/bin/bash\n/etc/eks/bootstrap.sh shop --apiserver-endpoint {endpoint} --b64-cluster-ca YQ==\n"
    );
    assert_eq!(state.set("aws_instance.node", "/user_data", json!(script)).findings(), NONE);
}

#[test]
fn nodes_of_a_cluster_outside_the_inputs_are_unknown() {
    let state = State::new().self_managed().without(CLUSTER);
    assert_eq!(state.findings(), ["unknown object-not-read aws_instance.node"]);
}

#[test]
fn only_the_version_of_a_template_that_is_in_the_inputs_is_judged() {
    let template = json!({"id": "lt-1", "name": "nodes", "latest_version": 3, "metadata_options": [{"http_endpoint": "disabled"}]});
    let state = State::new().with("aws_launch_template.nodes", template);
    let at = |version| {
        state.clone().set(GROUP, "/launch_template", json!([{"name": "nodes", "version": version}]))
    };
    assert_eq!(at("3").findings(), ["error metadata-service-disabled aws_launch_template.nodes"]);
    assert_eq!(at("2").check(&[]).json()["verdict"], "unknown");
}

#[test]
fn an_upgrade_moves_one_minor_and_needs_an_image() {
    let old = State::new().set(CLUSTER, "/version", json!("1.32")).set(GROUP, "/version", json!("1.32"));
    let to = |state: &State, version| told(&state.check(&["--kubernetes-version", version]));
    assert_eq!(to(&old, "1.33"), [format!("warning version-out-of-support {CLUSTER}")]);
    assert_eq!(to(&old, "1.34"), [format!("error minor-version-skipped {CLUSTER}")]);
    assert_eq!(
        to(&old.set(GROUP, "/ami_type", json!("AL2_x86_64")), "1.33"),
        [format!("error eks-setting-refused {GROUP}"), format!("warning version-out-of-support {CLUSTER}")]
    );
}

#[test]
fn with_another_network_plugin_the_role_needs_no_cni_policy() {
    let state = State::new().without("aws_iam_role_policy_attachment.node_cni").set(
        "aws_iam_role.node",
        "/managed_policy_arns",
        json!([]),
    );
    assert_eq!(state.findings(), ["error eks-node-role-lacks-permission aws_iam_role.node"]);
    assert_eq!(state.with("helm_release.network", json!({"chart": "cilium"})).findings(), NONE);
}

#[test]
fn a_cluster_must_keep_its_zones() {
    let state = State::new();
    let moved_to = |subnets: [&str; 2]| {
        let mut plan = read("aws-brownfield-nat-shared", "plan.json");
        let changes = plan["resource_changes"].as_array_mut().unwrap();
        let third = changes.iter_mut().find(|own| own["address"] == "aws_subnet.public_b").unwrap();
        third["change"]["after"]["availability_zone"] = json!("us-east-2c");
        let change = &mut changes.iter_mut().find(|own| own["address"] == CLUSTER).unwrap()["change"];
        change["actions"] = json!(["update"]);
        change["after"]["vpc_config"][0]["subnet_ids"] = json!(subnets.map(|subnet| state.id(subnet)));
        State(plan).findings()
    };
    assert_eq!(moved_to(["aws_subnet.public_a", "aws_subnet.private_b"]), NONE);
    assert_eq!(
        moved_to(["aws_subnet.public_a", "aws_subnet.public_b"]),
        [format!("error eks-subnet-unsuitable {CLUSTER}")]
    );
}

#[test]
fn bootstrap_sh_on_an_unnamed_image_gets_a_warning_once_amazon_linux_2_is_gone() {
    let state = State::new().self_managed().with_aws_auth(ROLE, NODE_USER, NODE_GROUPS);
    assert_eq!(
        state.set(CLUSTER, "/version", json!("1.33")).findings(),
        ["warning eks-user-data-unfit aws_instance.node"]
    );
}
