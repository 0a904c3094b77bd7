//! Cycles end with an answer. Those of routes and of DNS forwarding are among each cloud's scenarios.

use serde_json::{Value, json};

use crate::samples::{INCIDENT, add_resource, state_of, values};
use crate::support::{Run, Workspace};

const FIREWALL_ADDRESS: &str = "azurerm_firewall.hub.ip_configuration[0].private_ip_address";

#[track_caller]
fn assert_unknown(run: &Run, because: &str) {
    assert_eq!(run.code, 3, "{}{}", run.stdout, run.stderr);
    assert!(run.stdout.contains(because), "{}", run.stdout);
}

/// A healthy plan whose next hop is chosen by `reference`, as if it had been planned so.
fn with_hop_from(reference: &str, edit: impl FnOnce(&mut Value)) -> Workspace {
    let workspace = Workspace::of("azure-incident-without-route");
    let mut plan: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
    let root = &mut plan["configuration"]["root_module"];
    let mut resources = root["resources"].as_array_mut().unwrap().iter_mut();
    let route = resources.find(|resource| resource["address"] == "azurerm_route.default").unwrap();
    route["expressions"]["next_hop_in_ip_address"] = json!({"references": [reference]});
    edit(root);
    let hop = |value| format!("next_hop_in_ip_address = {value}");
    workspace.write("spoke.tf", workspace.read("spoke.tf").replace(&hop(FIREWALL_ADDRESS), &hop(reference)));
    workspace.write("plan.json", plan.to_string());
    workspace
}

#[test]
fn locals() {
    let workspace = with_hop_from("local.a", |_| ());
    workspace.write("locals.tf", "locals {\n  a = local.b\n  b = local.a\n}\n");
    assert_unknown(&workspace.check(&[]), "depends on itself");
}

#[test]
fn modules_that_feed_each_other() {
    let call = |other: &str| {
        json!({
            "source": "./echo",
            "expressions": {"given": {"references": [format!("module.{other}.same"), format!("module.{other}")]}},
            "module": {"variables": {"given": {}}, "outputs": {"same": {"expression": {"references": ["var.given"]}}}},
        })
    };
    let workspace =
        with_hop_from("module.a.same", |root| root["module_calls"] = json!({"a": call("b"), "b": call("a")}));
    let block = |name, other| {
        format!("module \"{name}\" {{\n  source = \"./echo\"\n  given = module.{other}.same\n}}\n")
    };
    workspace.write("calls.tf", block("a", "b") + &block("b", "a"));
    workspace.write("echo/main.tf", "variable \"given\" {}\noutput \"same\" {\n  value = var.given\n}\n");
    assert_unknown(&workspace.check(&[]), "depends on itself");
}

#[test]
fn a_module_that_calls_itself() {
    let workspace = Workspace::of(INCIDENT).without_saved_plan();
    let run = workspace.write("again.tf", "module \"again\" {\n  source = \"./\"\n}\n").check(&[]);
    assert_eq!(run.code, 1);
    assert!(run.stdout.contains("the sources differ from plan.json at module.again"), "{}", run.stdout);
}

#[test]
fn parent_policies() {
    let mut state = state_of("azure-brownfield-firewall-tightened");
    let policy = values(&mut state, "azurerm_firewall_policy.hub");
    let id = policy["id"].as_str().unwrap().to_owned();
    let mut parent = policy.clone();
    policy["base_policy_id"] = format!("{id}-parent").into();
    parent["name"] = format!("{}-parent", parent["name"].as_str().unwrap()).into();
    (parent["id"], parent["base_policy_id"]) = (format!("{id}-parent").into(), id.into());
    add_resource(&mut state, "azurerm_firewall_policy.parent", parent);
    let workspace = Workspace::of(INCIDENT);
    let run = workspace.write("state.json", state.to_string()).willjoin().check(&["state.json"]);
    assert_unknown(&run, "its parent policies form a cycle");
}

#[test]
fn configuration_files_that_extend_each_other() {
    let workspace = Workspace::of(INCIDENT);
    workspace
        .write("willjoin.toml", "extends = \"other.toml\"")
        .write("other.toml", "extends = \"willjoin.toml\"");
    assert_eq!(workspace.check(&[]).code, 1);
}

#[cfg(unix)]
#[test]
fn directories_that_link_to_themselves() {
    let workspace = Workspace::of(INCIDENT);
    std::os::unix::fs::symlink(".", workspace.0.path().join("here")).unwrap();
    assert_eq!(workspace.willjoin().check(&["."]).json()["clusters"].as_array().unwrap().len(), 1);
}
