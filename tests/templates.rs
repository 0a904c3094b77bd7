//! ARM templates and Bicep, beyond the `bicep-*` cases.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::{Workspace, cases, judge, root, willjoin};

const CASE: &str = "bicep-vnet-local-route";
const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000001";

fn template(parameters: Value, resources: Value) -> String {
    let schema = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
    json!({"$schema": schema, "parameters": parameters, "resources": resources}).to_string()
}

fn resource(kind: &str, name: &str, properties: Value) -> Value {
    json!({"type": kind, "apiVersion": "2024-05-01", "name": name, "location": "westeurope", "properties": properties})
}

fn subnet_id() -> String {
    format!(
        "/subscriptions/{SUBSCRIPTION}/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/main/subnets/nodes"
    )
}

fn network(prefix: &str) -> Value {
    let subnets = json!([{"name": "nodes", "properties": {"addressPrefix": prefix}}]);
    let properties = json!({"addressSpace": {"addressPrefixes": ["10.8.0.0/16"]}, "subnets": subnets});
    resource("Microsoft.Network/virtualNetworks", "main", properties)
}

fn cluster(name: &str, service_range: &str) -> Value {
    let pool = json!({"name": "system", "mode": "System", "count": 3, "vmSize": "Standard_D4s_v5", "vnetSubnetID": subnet_id()});
    let profile = json!({"networkPlugin": "azure", "serviceCidr": service_range});
    let properties = json!({"dnsPrefix": "shop", "agentPoolProfiles": [pool], "networkProfile": profile});
    resource("Microsoft.ContainerService/managedClusters", name, properties)
}

/// A network and a cluster, in two groups.
fn estate(network: Value, cluster: Value, parameters: Value) -> Workspace {
    let workspace = Workspace(tempfile::tempdir().unwrap());
    let entry = |name: &str| {
        format!(
            "[[deployment]]\ntemplate = \"{name}.json\"\nsubscription = \"{SUBSCRIPTION}\"\nresource_group = \"{name}\"\n"
        )
    };
    workspace.write("willjoin.toml", entry("network") + &entry("cluster")).write(".git/HEAD", "");
    workspace.write("network.json", template(json!({}), json!([network])));
    workspace.write("cluster.json", template(parameters, json!([cluster])));
    workspace
}

#[test]
fn deployments_form_one_estate() {
    let check = |prefix| {
        estate(network(prefix), cluster("shop", "172.20.0.0/16"), json!({})).willjoin().check(&[]).code
    };
    assert_eq!([check("10.8.0.0/22"), check("10.8.0.0/28")], [0, 1]);
}

#[test]
fn one_deployment_reads_what_another_writes() {
    let range = format!("[reference('{}', '2024-05-01').addressPrefix]", subnet_id());
    let run = estate(network("10.8.0.0/22"), cluster("shop", &range), json!({})).willjoin().check(&[]);
    assert!(run.code == 1 && run.stdout.contains("10.8.0.0/22"), "{}", run.stdout);
}

#[test]
fn a_parameter_without_a_value_names_its_flag() {
    let workspace = estate(network("[parameters('range')]"), cluster("shop", "172.20.0.0/16"), json!({}));
    workspace.write(
        "network.json",
        template(json!({"range": {"type": "string"}}), json!([network("[parameters('range')]")])),
    );
    let run = workspace.willjoin().check(&[]);
    assert!(run.code == 3 && run.stdout.contains("--parameter"), "{}", run.stdout);
    assert_eq!(workspace.willjoin().check(&["--parameter", "range=10.8.0.0/22"]).code, 0);
}

#[test]
fn an_expression_that_cannot_be_evaluated_costs_one_value() {
    let mut tagged = network("10.8.0.0/22");
    tagged["tags"] = json!({"owner": "[aNewFunction(1)]", "team": "[concat("});
    assert_eq!(estate(tagged, cluster("shop", "172.20.0.0/16"), json!({})).willjoin().check(&[]).code, 0);
    assert_eq!(
        estate(network("[aNewFunction(1)]"), cluster("shop", "172.20.0.0/16"), json!({}))
            .willjoin()
            .check(&[])
            .code,
        3
    );
}

#[test]
fn a_secure_value_reaches_no_output() {
    let parameters = json!({"name": {"type": "securestring"}});
    let workspace = estate(
        network("10.8.0.0/28"),
        cluster("[concat('x', parameters('name'))]", "172.20.0.0/16"),
        parameters,
    );
    let run = workspace.willjoin().check(&["--parameter", "name=hunter2"]);
    assert!(run.code == 1 && !run.stdout.contains("hunter2"), "{}", run.stdout);
}

#[test]
fn a_linked_template_is_unknown() {
    let linked = resource(
        "Microsoft.Resources/deployments",
        "more",
        json!({"templateLink": {"uri": "https://example.com/a.json"}}),
    );
    let workspace = estate(network("10.8.0.0/22"), cluster("shop", "172.20.0.0/16"), json!({}));
    workspace.write("network.json", template(json!({}), json!([network("10.8.0.0/22"), linked])));
    assert_eq!(workspace.willjoin().check(&[]).code, 3);
}

#[test]
fn a_template_may_have_comments_and_strings_over_several_lines() {
    let workspace =
        estate(network("[concat('10.8.0.0',BREAK'/28')]"), cluster("shop", "172.20.0.0/16"), json!({}));
    workspace.replace("network.json", "BREAK", "\r\n  ").replace("network.json", "{", "// the network\n{");
    assert_eq!(workspace.willjoin().check(&[]).code, 1);
}

#[test]
fn a_template_in_a_terraform_resource_is_read() {
    let workspace = Workspace(tempfile::tempdir().unwrap());
    let mut own = cluster("shop", "172.20.0.0/16");
    own["properties"]["agentPoolProfiles"][0]["vnetSubnetID"] =
        json!("[resourceId('Microsoft.Network/virtualNetworks/subnets', 'main', 'nodes')]");
    let arguments =
        "name = \"a\"\n  resource_group_name = \"network\"\n  template_content = file(\"body.txt\")";
    workspace.write(
        "main.tf",
        format!("resource \"azurerm_resource_group_template_deployment\" \"a\" {{\n  {arguments}\n}}\n"),
    );
    let check = |prefix| {
        let body = json!({"resources": [network(prefix), own]});
        let schema = "{\"\\u0024schema\": \"deploymentTemplate.json#/deploymentTemplate.json\",";
        workspace.write("body.txt", body.to_string().replacen('{', schema, 1)).willjoin().check(&[]).code
    };
    assert_eq!([check("10.8.0.0/22"), check("10.8.0.0/28")], [0, 1]);
}

#[test]
fn a_finding_is_at_the_bicep_line_when_the_source_is_at_hand() {
    let place = |workspace: Workspace| {
        let cause = workspace.willjoin().check(&["main.json", "main.parameters.json"]).json()["findings"][0]
            ["cause"][0]
            .clone();
        let text = workspace.read(cause["file"].as_str().unwrap());
        let line = text.lines().nth(cause["line"].as_u64().unwrap() as usize - 1).unwrap().to_owned();
        (cause["file"].clone(), line)
    };
    let (file, line) = place(Workspace::without(CASE, &[]));
    assert!(file == "modules/spoke.bicep" && line.starts_with("resource localRoute"), "{file}: {line}");
    assert_eq!(place(Workspace::without(CASE, &["main.bicep"])).0, "main.json");
}

#[test]
fn without_a_compiler_bicep_is_refused_unless_its_output_is_there() {
    let run = Workspace::without(CASE, &["main.json"]).willjoin().env("PATH", "").check(&["main.bicepparam"]);
    assert!(run.code == 2 && run.stderr.contains("az bicep install"), "{}", run.stderr);
    assert_eq!(Workspace::without(CASE, &[]).willjoin().env("PATH", "").check(&[]).code, 1);
}

#[test]
#[ignore = "second tier: needs Bicep"]
fn each_case_gives_its_answer_from_its_bicep_files() {
    for (folder, expect) in cases("bicep-") {
        let workspace = Workspace::without(
            folder.file_name().unwrap().to_str().unwrap(),
            &["main.json", "main.parameters.json"],
        );
        assert_eq!(judge(&expect, &workspace.willjoin().check(&[])), Ok(()), "{}", folder.display());
    }
    assert_eq!(willjoin(root()).check(&["examples/bicep"]).code, 1);
    let run = Workspace::without(CASE, &[])
        .write("main.bicep", "param x string = 'hunter2\n")
        .willjoin()
        .check(&["main.bicep"]);
    assert!(run.code == 2 && run.stderr.contains("BCP") && !run.stderr.contains("hunter2"), "{}", run.stderr);
}
