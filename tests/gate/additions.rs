//! One more resource in a healthy plan, of a kind that could stop a join and that is not, or not wholly, modelled.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::Workspace;

const AZURE: &str = "azure-brownfield-firewall-tightened";
const AWS: &str = "aws-brownfield-nat-shared";
const GROUP: &str = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg-fleet-network";

/// A resource: what the plan does to it, its type, and its values.
type Addition = (&'static str, &'static str, Value);

/// The exit code for the case as it was before its own plan, and with the additions.
fn code(case: &str, additions: &[Addition]) -> i32 {
    let workspace = Workspace::of(case);
    let mut plan: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
    let resources = plan["resource_changes"].as_array_mut().unwrap();
    resources.retain(|resource| !resource["change"]["before"].is_null());
    for change in resources.iter_mut().map(|resource| &mut resource["change"]) {
        (change["actions"], change["after"], change["after_unknown"]) =
            (json!(["no-op"]), change["before"].clone(), json!({}));
    }
    for (position, (action, kind, values)) in additions.iter().enumerate() {
        let side = |absent_on| if *action == absent_on { Value::Null } else { values.clone() };
        let change = json!({"actions": [action], "before": side("create"), "after": side("delete"), "after_unknown": {}});
        let name = format!("added{position}");
        resources.push(json!({"address": format!("{kind}.{name}"), "mode": "managed", "type": kind, "name": name, "change": change}));
    }
    workspace.write("plan.json", plan.to_string()).check(&[]).code
}

#[track_caller]
fn assert_codes(case: &str, rows: &[(i32, &[Addition])]) {
    for (wanted, additions) in rows {
        assert_eq!(code(case, additions), *wanted, "{additions:?}");
    }
}

fn network(path: &str) -> String {
    format!("{GROUP}/providers/Microsoft.Network/{path}")
}

#[test]
fn azapi_updates_and_actions() {
    let subnet = |name: &str| network(&format!("virtualNetworks/{name}"));
    let kind = "Microsoft.Network/virtualNetworks/subnets@2024-05-01";
    let update = |id: String, body| {
        [("create", "azapi_update_resource", json!({"type": kind, "resource_id": id, "body": body}))]
    };
    let action = |method, name| {
        [(
            "create",
            "azapi_resource_action",
            json!({"type": kind, "resource_id": subnet("vnet-fleet/subnets/snet-aks"), "method": method, "action": name}),
        )]
    };
    let table = json!({"properties": {"routeTable": {"id": network("routeTables/other")}}});
    assert_codes(
        AZURE,
        &[
            (0, &[]),
            (3, &update(subnet("other/subnets/nodes"), table)),
            (0, &update(subnet("other/subnets/nodes"), json!({"tags": {"team": "x"}}))),
            (3, &action("PUT", "")),
            (0, &action("POST", "listUsage")),
        ],
    );
}

#[test]
fn azure_objects_whose_rules_lie_elsewhere() {
    let manager = network("networkManagers/central");
    let deployment = |region| {
        [(
            "create",
            "azurerm_network_manager_deployment",
            json!({
             "location": region, "scope_access": "SecurityAdmin", "configuration_ids": [format!("{manager}/securityAdminConfigurations/base")],
            }),
        )]
    };
    let rule = |access| {
        [(
            "create",
            "azurerm_network_security_rule",
            json!({
             "name": "r", "resource_group_name": "mc_fleet", "network_security_group_name": "aks-agentpool-12345678-nsg",
             "access": access, "direction": "Outbound", "priority": 100, "protocol": "*",
            }),
        )]
    };
    assert_codes(
        AZURE,
        &[
            (3, &deployment("westeurope")),
            (0, &deployment("japaneast")),
            (3, &rule("Deny")),
            (0, &rule("Allow")),
        ],
    );
}

#[test]
fn resource_managers_private_link_zone_hides_its_public_name() {
    let linked = |policy| {
        [
            (
                "create",
                "azurerm_private_dns_zone",
                json!({"name": "privatelink.azure.com", "resource_group_name": "dns"}),
            ),
            (
                "create",
                "azurerm_private_dns_zone_virtual_network_link",
                json!({
                 "name": "l", "resource_group_name": "dns", "private_dns_zone_name": "privatelink.azure.com",
                 "virtual_network_id": network("virtualNetworks/vnet-fleet"), "resolution_policy": policy,
                }),
            ),
        ]
    };
    assert_codes(AZURE, &[(3, &linked("Default")), (0, &linked("NxDomainRedirect"))]);
}

#[test]
fn a_hub_may_give_a_default_route_without_an_internet_policy() {
    // Its subnet has no default route of its own.
    const CASE: &str = "azure-upgrade-no-surge-room";
    const VNET: &str = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/shop-rg/providers/Microsoft.Network/virtualNetworks/shop-vnet";
    let hub = network("virtualHubs/hub");
    let spoke = [
        (
            "create",
            "azurerm_virtual_hub",
            json!({"name": "hub", "resource_group_name": "rg-fleet-network", "address_prefix": "10.99.0.0/23"}),
        ),
        (
            "create",
            "azurerm_virtual_hub_connection",
            json!({
             "name": "c", "virtual_hub_id": hub, "remote_virtual_network_id": VNET, "internet_security_enabled": true,
            }),
        ),
    ];
    let branch = [("create", "azurerm_express_route_connection", json!({"name": "site"}))];
    assert_codes(CASE, &[(0, &spoke), (3, &[&spoke[..], &branch].concat())]);
}

#[test]
fn what_takes_a_permission_from_the_node_role() {
    let attach = |name| {
        [(
            "create",
            "aws_iam_role_policy_attachment",
            json!({"role": "shop-node", "policy_arn": format!("arn:aws:iam::aws:policy/{name}")}),
        )]
    };
    let deny = |action| {
        let statement = json!({"Effect": "Deny", "Action": action, "Resource": "*", "Condition": {"StringNotEquals": {"aws:SourceVpc": "vpc-1"}}});
        [(
            "create",
            "aws_iam_role_policy",
            json!({"role": "shop-node", "name": "guard", "policy": json!({"Statement": [statement]}).to_string()}),
        )]
    };
    let exclusive = [(
        "create",
        "aws_iam_role_policy_attachments_exclusive",
        json!({"role_name": "shop-node", "policy_arns": []}),
    )];
    assert_codes(
        AWS,
        &[
            (0, &[]),
            (1, &attach("AWSDenyAll")),
            (0, &attach("AmazonSSMManagedInstanceCore")),
            (3, &deny("*")),
            (0, &deny("s3:*")),
            (3, &exclusive),
        ],
    );
}

#[test]
fn only_the_vpc_cnis_own_role_or_another_plugin_excuses_its_policy() {
    const POLICY: &str = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy";
    let attachment = |action, role| {
        (action, "aws_iam_role_policy_attachment", json!({"role": role, "policy_arn": POLICY}))
    };
    let with_role = |account| {
        let trust = json!({"Statement": [{
         "Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": "oidc"},
         "Condition": {"StringEquals": {"oidc:sub": account}},
        }]});
        let role =
            ("create", "aws_iam_role", json!({"name": "web", "assume_role_policy": trust.to_string()}));
        [attachment("delete", "shop-node"), role, attachment("create", "web")]
    };
    let with_calico = |plugin| {
        [
            attachment("delete", "shop-node"),
            (
                "create",
                "helm_release",
                json!({"chart": "tigera-operator", "values": [format!("installation: {{cni: {{type: {plugin}}}}}")]}),
            ),
        ]
    };
    assert_codes(
        AWS,
        &[
            (0, &with_role("system:serviceaccount:kube-system:aws-node")),
            (1, &with_role("repo:shop/infra:ref:refs/heads/main")),
            (0, &with_calico("Calico")),
            (1, &with_calico("AmazonVPC")),
        ],
    );
}

#[test]
fn a_deleted_access_entry_is_not_brought_back() {
    let entry = |role| {
        [(
            "delete",
            "aws_eks_access_entry",
            json!({"cluster_name": "shop", "principal_arn": format!("arn:aws:iam::123456789012:role/{role}"), "type": "EC2_LINUX"}),
        )]
    };
    assert_codes(AWS, &[(1, &entry("shop-node")), (0, &entry("someone"))]);
}

#[test]
fn machines_that_may_be_nodes() {
    let template = |script: &str| {
        [(
            "create",
            "aws_launch_template",
            json!({"name": "fleet", "user_data": BASE64_STANDARD.encode(format!("#!/bin/sh\n{script}"))}),
        )]
    };
    let hash = "a94a8fe5ccb19ba61c4c0873d391e987982fbbd3";
    let instance =
        |tag: &str| [("create", "aws_instance", json!({"user_data": hash, "tags": {tag: "owned"}}))];
    assert_codes(
        AWS,
        &[
            (3, &template("/etc/eks/bootstrap.sh shop")),
            (0, &template("yum install -y nginx")),
            (3, &instance("kubernetes.io/cluster/shop")),
            (0, &instance("team")),
        ],
    );
}
