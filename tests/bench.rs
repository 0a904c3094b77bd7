//! The benchmark's estates have the answer that `bench/measure` counts on.

#![cfg(test)]

mod support;

use support::{Run, findings, root, willjoin};

fn assert_only_error(cloud: &str, rule: &str, cause: &str) {
    let run = willjoin(root().join("bench").join(cloud)).check(&["plan-10.json.gz"]);
    assert_eq!(findings(&run), [format!("open error {rule}")]);
    let report = run.json();
    assert_eq!(report["findings"][0]["cause"][0]["id"], cause);
    let verdicts: Vec<_> = report["clusters"].as_array().unwrap().iter().map(|c| &c["verdict"]).collect();
    assert_eq!(verdicts, [["pass"; 7].as_slice(), &["fail", "pass", "pass"]].concat());
}

#[test]
fn of_ten_aks_spokes_only_the_one_with_a_local_route_fails() {
    let cause = r#"module.spoke["team007"].azurerm_route.local["local"]"#;
    assert_only_error("azure", "vnet-route-shadows-private-endpoint", cause);
}

#[test]
fn of_ten_eks_spokes_only_the_one_with_a_blackhole_route_fails() {
    let cause = r#"module.spoke["team007"].aws_ec2_transit_gateway_route.quarantine[0]"#;
    assert_only_error("aws", "route-drops-traffic", cause);
}

fn grown(cloud: &str, variable: &str) -> Run {
    willjoin(root().join("bench/limits").join(cloud)).check(&["--var", variable])
}

#[test]
fn tables_near_the_limits_of_the_clouds_are_decided() {
    for (cloud, variable) in [
        ("azure", "firewall_destinations=10000"),
        ("azure", "firewall_sources=10000"),
        ("azure", "security_rules=1000"),
        ("azure", "routes=1000"),
        ("azure", "subnets=3000"),
        ("azure", "pools=100"),
        ("aws", "stateful_rules=30000"),
        ("aws", "pools=100"),
    ] {
        let run = grown(cloud, variable);
        assert_eq!((run.code, findings(&run)), (0, Vec::new()), "{variable}");
    }
}

#[test]
fn a_hundred_denies_of_public_ranges_are_one_unknown() {
    assert_eq!(findings(&grown("azure", "public_denies=100")), ["open unknown address-not-known"]);
}
