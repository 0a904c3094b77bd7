//! OpenShift, kubeadm, and clusters that are tried in a subnet.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::{Run, Workspace, case, willjoin};

/// The errors, unknowns and warnings of one cluster, each as `severity rule first-cause`.
fn faults(run: &Run, cluster: &str) -> Vec<String> {
    let report = run.json();
    let clusters = report["clusters"].as_array().unwrap();
    let id = &clusters
        .iter()
        .find(|other| other["name"] == cluster)
        .unwrap_or_else(|| panic!("no {cluster}"))["id"];
    let is_its = |finding: &&Value| {
        finding["severity"] != "note" && finding["clusters"].as_array().unwrap().contains(id)
    };
    let words = |finding: &Value| {
        [&finding["severity"], &finding["rule"], &finding["cause"][0]["id"]]
            .map(|word| word.as_str().unwrap().to_owned())
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_its)
        .map(|finding| words(finding).join(" "))
        .collect()
}

const NONE: [&str; 0] = [];

fn plan(name: &str) -> String {
    case(name).join("plan.json.gz").display().to_string()
}

/// Checks a file beside one of the two OpenShift estates.
fn check_with(estate: &str, file: &str) -> Run {
    willjoin(case(estate)).stdin(file).check(&[&plan(estate), "-"])
}

fn install_config(platform: &str, rest: &str) -> String {
    format!(
        "apiVersion: v1\nbaseDomain: example.com\nmetadata:\n  name: ocp\nplatform:\n{platform}\npullSecret: '{{\"auths\":\"canary\"}}'\n{rest}\n"
    )
}

fn on_azure(site: &str, rest: &str) -> Run {
    let platform = format!(
        "  azure:\n    region: westeurope\n    networkResourceGroupName: rg-{site}\n    virtualNetwork: vnet-{site}\n    \
         controlPlaneSubnet: masters\n    subnets:\n    - {{name: workers, role: node}}"
    );
    check_with("openshift-azure", &install_config(&platform, rest))
}

/// The ids of a site's subnets of the given tiers, as JSON.
fn aws_subnets(site: &str, tiers: &[&str]) -> Value {
    let plan: Value = serde_json::from_reader(flate2::read::GzDecoder::new(
        std::fs::File::open(plan("openshift-aws")).unwrap(),
    ))
    .unwrap();
    let is_wanted = |resource: &&Value| {
        tiers.iter().any(|tier| {
            resource["address"].as_str().unwrap().starts_with(&format!("module.{site}.aws_subnet.{tier}"))
        })
    };
    plan["resource_changes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_wanted)
        .map(|subnet| subnet["change"]["after"]["id"].clone())
        .collect()
}

fn on_aws(site: &str, tiers: &[&str], rest: &str) -> Run {
    check_with(
        "openshift-aws",
        &install_config(&format!("  aws:\n    subnets: {}", aws_subnets(site, tiers)), rest),
    )
}

#[test]
fn openshift_on_azure_needs_its_ignition_port_and_a_way_out() {
    assert_eq!(faults(&on_azure("healthy", ""), "ocp"), NONE);
    let run = on_azure("no-ignition", "");
    assert_eq!(
        faults(&run, "ocp"),
        ["error nsg-denies-traffic module.no_ignition.azurerm_network_security_group.masters[0]"]
    );
    assert!(run.stdout.contains("\"port\": 22623") && !run.stdout.contains("canary"));

    let platform = "  azure:\n    outboundType: UserDefinedRouting\n    virtualNetwork: vnet-healthy\n    computeSubnet: workers";
    let unrouted = faults(&check_with("openshift-azure", &install_config(platform, "")), "ocp");
    assert!(unrouted[0].starts_with("error no-outbound-method"), "{unrouted:?}");
}

#[test]
fn openshift_on_aws_needs_its_ignition_port_a_way_out_and_dns() {
    let both = ["public", "private"];
    assert_eq!(faults(&on_aws("healthy", &both, ""), "ocp"), NONE);
    assert_eq!(faults(&on_aws("healthy", &["private"], "publish: Internal"), "ocp"), NONE);
    assert_eq!(
        faults(&on_aws("no_nat", &both, ""), "ocp"),
        ["error route-drops-traffic module.no_nat.aws_route_table.private"]
    );
    let ignition = faults(&on_aws("no_ignition", &both, ""), "ocp");
    assert!(
        ignition.len() == 1
            && ignition[0].starts_with("error")
            && ignition[0].ends_with("aws_network_acl.private"),
        "{ignition:?}"
    );
    assert_eq!(
        faults(&on_aws("no_hostnames", &both, ""), "ocp"),
        ["error openshift-network-refused module.no_hostnames.aws_vpc.this"]
    );
}

#[test]
fn the_installer_refuses_the_wrong_subnets_and_ranges() {
    let label = |run: Run| {
        run.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| {
                finding["rule"] == "openshift-network-refused"
                    && finding["clusters"][0] == "InstallConfig/ocp"
            })
            .unwrap()["detail"]
            .to_string()
    };
    assert!(label(on_aws("healthy", &["private"], "")).contains("needs a public subnet in eu-west-1a"));
    assert!(label(on_aws("healthy", &["public"], "")).contains("needs a private subnet"));
    assert!(
        label(on_azure("healthy", "networking:\n  machineNetwork:\n  - cidr: 10.9.0.0/16"))
            .contains("does not hold")
    );
    assert!(
        label(on_azure("healthy", "networking:\n  serviceCIDR: 10.0.128.0/20"))
            .contains("overlaps the machine range")
    );
    assert!(
        label(on_azure("healthy", "networking:\n  clusterNetwork:\n  - cidr: 100.64.0.0/14"))
            .contains("internal join")
    );
}

#[test]
fn a_mirror_stands_in_for_the_release_images_and_a_proxy_is_unknown() {
    let mirrored =
        on_aws("no_nat", &["private"], "publish: Internal\nimageDigestSources:\n- source: quay.io/x");
    assert!(mirrored.stdout.contains("ec2.eu-west-1.amazonaws.com") && !mirrored.stdout.contains("quay.io"));
    let proxied = on_azure("healthy", "proxy:\n  httpsProxy: http://me:canary@10.0.1.9:3128");
    assert_eq!(faults(&proxied, "ocp"), ["unknown cluster-proxy-not-read InstallConfig/ocp"]);
    assert!(!proxied.stdout.contains("canary"));
}

#[test]
fn an_install_config_is_unknown_without_its_subnets() {
    let config = install_config("  aws:\n    vpc:\n      subnets:\n      - id: subnet-0123", "");
    assert_eq!(
        faults(&check_with("openshift-aws", &config), "ocp"),
        ["unknown cluster-subnet-not-read InstallConfig/ocp"]
    );
    let alone = willjoin(case("")).stdin(config.clone()).check(&["-"]);
    assert_eq!(alone.code, 3);
    for config in [
        install_config("  aws:\n    subnets: subnet-0123", ""),
        install_config("  aws: {region: x}", "networking:\n  serviceNetwork: [10.0.0.0]\n"),
    ] {
        assert_eq!(willjoin(case("")).stdin(config.clone()).check(&["-"]).code, 3, "{config}");
    }
    assert_eq!(willjoin(case("")).stdin(config + "bad: [").check(&["-"]).code, 2);
}

#[test]
fn aro_needs_no_egress_but_refuses_a_subnet_with_a_group() {
    let run = willjoin(case("openshift-azure")).check(&["plan.json.gz"]);
    assert_eq!(faults(&run, "aro"), NONE);
    assert_eq!(
        faults(&run, "aro-with-group"),
        ["error openshift-network-refused module.aro_with_group.azurerm_subnet.this[\"masters\"]"]
    );
}

#[test]
fn rosa_is_checked_in_the_subnets_that_it_names() {
    let rosa = |kind: &str, site: &str, machines: &str| {
        let after = json!({"name": "rosa", "private": true, "machine_cidr": machines, "aws_subnet_ids": aws_subnets(site, &["private"])});
        let change = json!({"actions": ["create"], "before": null, "after": after, "after_unknown": {}});
        let resource = json!({"address": format!("{kind}.this"), "mode": "managed", "type": kind, "name": "this", "change": change});
        let plan = json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [resource]});
        let nowhere = tempfile::tempdir().unwrap();
        faults(
            &willjoin(&nowhere).stdin(plan.to_string()).check(&[&self::plan("openshift-aws"), "-"]),
            "rosa",
        )
    };
    let (classic, hosted, vpc) = ("rhcs_cluster_rosa_classic", "rhcs_cluster_rosa_hcp", "10.0.0.0/16");
    for kind in [classic, hosted] {
        assert_eq!(rosa(kind, "healthy", vpc), NONE);
        assert_eq!(
            rosa(kind, "no_nat", vpc),
            ["error route-drops-traffic module.no_nat.aws_route_table.private"]
        );
        assert_eq!(rosa(kind, "healthy", "10.0.10.0/25").len(), 2, "too small, and without the subnets");
    }
    assert_eq!((rosa(classic, "no_ignition", vpc).len(), rosa(hosted, "no_ignition", vpc).len()), (1, 0));
}

#[test]
fn cluster_api_needs_its_bootstrap_data() {
    let capa = |site: &str| {
        let subnets: Vec<_> =
            aws_subnets(site, &["private"]).as_array().unwrap().iter().map(|id| json!({"id": id})).collect();
        let network = json!({"vpc": {"id": "vpc-1"}, "subnets": subnets});
        check_with(
            "openshift-aws",
            &format!("kind: AWSCluster\nmetadata: {{name: capa}}\nspec:\n  network: {network}\n"),
        )
    };
    assert_eq!(faults(&capa("healthy"), "capa"), NONE);
    let cut_off = capa("no_nat");
    assert!(cut_off.code == 1 && cut_off.stdout.contains("secretsmanager.eu-west-1.amazonaws.com"));

    let capz = "kind: AzureCluster\nmetadata: {name: capz}\nspec:\n  networkSpec:\n    vnet: {name: vnet-healthy, resourceGroup: rg-healthy}\n    \
        subnets: [{name: masters, role: control-plane}, {name: workers, role: node}]\n";
    assert_eq!(faults(&check_with("openshift-azure", capz), "capz"), NONE);
}

#[test]
fn aks_can_be_tried_in_a_subnet() {
    let tried = |name: &str, flags: &[&str]| {
        let run = willjoin(case(name))
            .check(&[&["plan.json", "--platform", "aks", "--subnet", "snet-aks"], flags].concat());
        faults(&run, "new-aks")
    };
    let (incident, fixed) = ("azure-incident-vnet-local-route", "azure-incident-without-route");
    let own_zone = ["--private-api", "--private-dns-zone", "azurerm_private_dns_zone.aks"];
    assert_eq!(
        tried(incident, &own_zone),
        ["error vnet-route-shadows-private-endpoint azurerm_route.vnet_local"]
    );
    assert_eq!(tried(incident, &[]), NONE);
    assert_eq!(tried(fixed, &own_zone), NONE);
    assert_eq!(
        tried(fixed, &["--private-api"]),
        ["error private-zone-not-linked azurerm_kubernetes_cluster.new-aks"]
    );
}

#[test]
fn eks_and_kubeadm_can_be_tried_in_subnets() {
    let tried = |platform: &str, site: &str, flags: &[&str]| {
        let subnets = ["a", "b"].map(|zone| format!("--subnet=module.{site}.aws_subnet.private[\"{zone}\"]"));
        let arguments = [&["plan.json.gz", "--platform", platform, &subnets[0], &subnets[1]], flags].concat();
        faults(&willjoin(case("openshift-aws")).check(&arguments), &format!("new-{platform}"))
    };
    let no_route =
        |severity: &str| [format!("{severity} route-drops-traffic module.no_nat.aws_route_table.private")];
    for flags in [&[][..], &["--private-api"]] {
        assert_eq!(tried("eks", "healthy", flags), NONE);
        assert_eq!(tried("eks", "no_nat", flags), no_route("error"));
    }
    assert_eq!(tried("kubeadm", "healthy", &[]), NONE);
    assert_eq!(tried("kubeadm", "no_nat", &[]), no_route("warning"));
    assert_eq!(tried("kubeadm", "no_nat", &["--api-endpoint", "203.0.113.9:6443"]), no_route("error"));
}

#[test]
fn a_cluster_to_try_can_be_written_down_and_a_wrong_subnet_is_refused() {
    let workspace = Workspace::of("azure-firewall-fqdn-tag");
    let config = |subnet: &str| {
        format!("[[cluster]]\nname = \"ocp\"\nplatform = \"openshift\"\nsubnets = [\"{subnet}\"]\n")
    };
    workspace.write("willjoin.toml", config("azurerm_subnet.kubernetes"));
    assert!(faults(&workspace.check(&[]), "ocp")[0].starts_with("error firewall-denies-traffic"));

    let run = workspace.write("willjoin.toml", config("nowhere")).check(&[]);
    assert!(
        run.code == 2 && run.stderr.contains("willjoin.toml:1: the inputs hold no subnet nowhere"),
        "{}",
        run.stderr
    );
}
