//! A network's plan, when its clusters are in another state.

use serde_json::{Value, json};

use crate::support::{Run, Workspace, findings};

const AWS: &str = "gate-network-layer-drops-nat";
const AZURE: &str = "gate-spoke-change-cluster-in-other-state";

fn fix(run: &Run) -> String {
    run.json()["findings"][0]["fix"].as_str().unwrap().to_owned()
}

fn with_azure_routes(routes: &[(&str, &str)]) -> Run {
    let route = |(prefix, hop): &(&str, &str)| json!({"name": hop, "address_prefix": prefix, "next_hop_type": hop, "next_hop_in_ip_address": ""});
    Workspace::of(AZURE)
        .edit("azurerm_route_table.nodes", |change| {
            change["after"]["route"] = routes.iter().map(route).collect()
        })
        .check(&[])
}

#[test]
fn a_lost_route_is_unknown_and_says_which_state_to_give() {
    let aws = Workspace::of(AWS).check(&["--only-new"]);
    assert_eq!(findings(&aws), ["open unknown subnet-users-unseen"]);
    assert!(
        fix(&aws).contains("the cluster shop") && fix(&aws).contains("terraform_remote_state"),
        "{}",
        fix(&aws)
    );
    assert!(fix(&Workspace::of(AZURE).check(&[])).contains("resource group rg-heron"));
}

#[test]
fn a_route_counts_by_what_it_does_to_nodes() {
    const DEFAULT: (&str, &str) = ("0.0.0.0/0", "Internet");
    assert_eq!(with_azure_routes(&[DEFAULT, ("192.168.7.0/24", "None")]).code, 0);
    assert_eq!(with_azure_routes(&[("0.0.0.0/0", "VnetLocal")]).code, 3);
    assert_eq!(with_azure_routes(&[DEFAULT, ("MicrosoftContainerRegistry", "None")]).code, 3);
}

#[test]
fn a_nat_gateway_may_be_tagged_but_not_deleted() {
    let workspace = Workspace::of(AWS);
    workspace.edit("aws_route.private_default", |change| {
        (change["actions"], change["after"]) = (json!(["no-op"]), change["before"].clone());
    });
    workspace.edit("aws_nat_gateway.main", |change| {
        (change["actions"], change["after"]["tags"]) = (json!(["update"]), json!({"team": "x"}));
    });
    assert_eq!(workspace.check(&[]).code, 0);

    workspace.edit("aws_nat_gateway.main", |change| {
        (change["actions"], change["after"]) = (json!(["delete"]), Value::Null)
    });
    assert_eq!(workspace.check(&[]).code, 3);
}
