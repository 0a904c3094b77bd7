//! Past a limit, the run ends with exit 2 and a message that names it. No flag turns that into a pass.

use serde_json::json;

use crate::samples::{INCIDENT, add_resource, gzip, state_of, values, with_user_data};
use crate::support::{Workspace, root};

#[track_caller]
fn assert_refused(workspace: &Workspace, input: &str, place: &str, limit: &str) {
    let run = workspace.willjoin().check(&[input, "--allow-unknown", "--fail-on", "never"]);
    assert_eq!((run.code, &*run.stdout), (2, ""), "{}", run.stderr);
    assert!(
        run.stderr.contains(place) && run.stderr.contains(&format!("limit of {limit}")),
        "{}",
        run.stderr
    );
    let page = std::fs::read_to_string(root().join("docs/limits.md")).unwrap().replace(',', "");
    assert!(page.contains(limit), "docs/limits.md lacks {limit}");
}

/// Gzip that expands to this many MiB, as members that follow one another.
fn bomb(mebibytes: usize) -> Vec<u8> {
    gzip(vec![b' '; 1 << 20]).repeat(mebibytes)
}

#[test]
fn size() {
    let workspace = Workspace::of(INCIDENT).without_saved_plan();
    let grow = |file: &str, bytes| {
        let file = std::fs::File::options().append(true).open(workspace.0.path().join(file));
        file.unwrap().set_len(bytes).unwrap();
    };
    grow("hub.tf", (16 << 20) + 1);
    assert_refused(&workspace, "plan.json", "hub.tf", "16 MiB");
    grow("plan.json", (1 << 30) + 1);
    assert_refused(&workspace, "plan.json", "plan.json", "1024 MiB");
    assert_refused(&workspace, ".", "plan.json", "1024 MiB");
}

#[test]
fn nesting() {
    let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    let workspace = Workspace::of(INCIDENT).without_saved_plan();
    workspace.write("deep.tf", format!("locals {{\n  deep = {deep}\n}}\n"));
    assert_refused(&workspace, "plan.json", "deep.tf:2", "64 levels");

    let workspace = Workspace::of(INCIDENT);
    workspace.edit("azurerm_route.vnet_local", |change| change["after"]["name"] = "DEEP".into());
    workspace.write("plan.json", workspace.read("plan.json").replace("\"DEEP\"", &deep));
    assert_refused(&workspace, "plan.json", "plan.json", "128 levels");
    workspace.write("snapshot.json", format!("{{\"willjoin_snapshot\": 1, \"scopes\": {deep}}}"));
    assert_refused(&workspace, "snapshot.json", "snapshot.json", "128 levels");
    workspace.write("kubelet.yaml", format!("kind: KubeletConfiguration\nx:\n{}", "- ".repeat(10_000)));
    assert_refused(&workspace, "kubelet.yaml", "kubelet.yaml", "128 levels");
}

#[test]
fn gzip_expansion() {
    assert_refused(&with_user_data(&bomb(5)), "plan.json", "aws_launch_template.nodes", "4 MiB");
    let workspace = Workspace::of(INCIDENT);
    assert_refused(workspace.write("willjoin.toml", bomb(17)), "plan.json", "willjoin.toml", "16 MiB");
}

#[test]
fn yaml_aliases() {
    let levels = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let text = format!("#cloud-config\na0: &a0 [{}]\n{}", "x".repeat(4096), levels.collect::<String>());
    let workspace = with_user_data(text.as_bytes());
    assert_refused(&workspace, "plan.json", "aws_launch_template.nodes", "64 MiB");
    assert_refused(workspace.write("user-data", text), "user-data", "user-data", "64 MiB");
}

#[test]
fn expressions() {
    for (expression, limit) in [
        ("length(range(5000))", "1024 elements"),
        ("length(setproduct(range(1000), range(1000), range(1000)))", "2000000 elements"),
        ("length([for n in range(1000) : format(\"%9999999s\", n)])", "5000000 steps"),
    ] {
        let workspace = Workspace::of(INCIDENT).without_saved_plan();
        let hop = "azurerm_firewall.hub.ip_configuration[0].private_ip_address";
        let source = workspace.read("spoke.tf");
        assert!(source.contains(hop));
        workspace.write("spoke.tf", source.replace(hop, &format!("[{hop}][{expression}]")));
        assert_refused(&workspace, "plan.json", "spoke.tf:", limit);
    }
}

#[test]
fn chains() {
    let workspace = Workspace::of(INCIDENT);
    for link in 0..40 {
        workspace.write(&format!("{link}.toml"), format!("extends = \"{}.toml\"", link + 1));
    }
    assert_refused(
        workspace.write("willjoin.toml", "extends = \"0.toml\""),
        "plan.json",
        ".toml:1",
        "32 files",
    );

    let jumps: String = (0..20).map(|chain| format!("-A C{chain} -j C{}\n", chain + 1)).collect();
    let rules = format!("*filter\n-A OUTPUT -j C0\n{jumps}-A C20 -d 169.254.169.254/32 -j DROP\nCOMMIT\n");
    let workspace = Workspace::of(INCIDENT);
    assert_refused(workspace.write("rules.v4", rules), "rules.v4", "rules.v4:", "16 levels");
}

#[test]
fn hops() {
    let mut state = state_of("aws-brownfield-nat-shared");
    let (vpc, subnet) = (
        values(&mut state, "aws_vpc.main")["id"].clone(),
        values(&mut state, "aws_subnet.private_b")["id"].clone(),
    );
    let route = values(&mut state, "aws_route.private_b_default");
    (route["nat_gateway_id"], route["transit_gateway_id"]) = ("".into(), "tgw-0".into());
    let attachment =
        json!({"id": "in", "transit_gateway_id": "tgw-0", "vpc_id": vpc, "subnet_ids": [subnet]});
    add_resource(&mut state, "aws_ec2_transit_gateway_vpc_attachment.in", attachment);
    // Each gateway hands everything on to the next.
    for at in 0..300 {
        let [id, next, table, peering] = [
            format!("tgw-{at}"),
            format!("tgw-{}", at + 1),
            format!("tgw-rtb-{at}"),
            format!("peering-{at}"),
        ];
        for (kind, values) in [
            (
                "",
                json!({"id": id, "association_default_route_table_id": table, "propagation_default_route_table_id": table}),
            ),
            (
                "_peering_attachment",
                json!({"id": peering, "transit_gateway_id": id, "peer_transit_gateway_id": next}),
            ),
            (
                "_route",
                json!({"transit_gateway_route_table_id": table, "destination_cidr_block": "0.0.0.0/0", "transit_gateway_attachment_id": peering}),
            ),
        ] {
            add_resource(&mut state, &format!("aws_ec2_transit_gateway{kind}.n{at}"), values);
        }
    }
    let workspace = Workspace::of(INCIDENT);
    assert_refused(
        workspace.write("state.json", state.to_string()),
        "state.json",
        "aws_ec2_transit_gateway",
        "256 hops",
    );
}
