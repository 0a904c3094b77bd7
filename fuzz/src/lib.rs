//! What each fuzz target does with its bytes. None may panic, hang or run out of memory.
//!
//! `tests/bad_input` includes this file, which lints it and replays `fuzz/kept` in every test run.

use std::fs;
use std::path::Path;

use serde_json::json;
use willjoin_arm::TemplateFiles;
use willjoin_kubernetes::{Installation, NodeFile, Options};
use willjoin_records::{Cloud, CloudFiles, Contents, File, Format, Reading, Record, Source, Step};
use willjoin_terraform::{Document, RootSources, Sources, Surroundings};

const CLOUDS: [&dyn Cloud; 2] = [&willjoin_azure::Azure, &willjoin_aws::Aws];

macro_rules! constructs {
    ($($file:literal),*) => {
        [$(($file, include_str!(concat!("../../providers/terraform/tests/plans/constructs/", $file)))),*]
    };
}

/// A real plan that uses every construct of the language, and its sources.
const CONSTRUCTS: [(&str, &str); 8] = constructs!(
    "plan.json",
    "boot.tftpl",
    "generated.tf.json",
    "main.tf",
    "main_override.tf",
    "modules/network/main.tf",
    "modules/pair/main.tf",
    "versions.tf"
);

/// An HCL expression, through the evaluator and its functions.
pub fn expression(bytes: &[u8]) {
    let plan = json!({
        "format_version": "1.2",
        "resource_changes": [{
            "address": "x_y.z", "mode": "managed", "type": "x_y", "name": "z",
            "change": {"actions": ["create"], "after": {}, "after_unknown": {"v": true, "id": true}},
        }],
        "configuration": {"root_module": {"resources": [
            {"address": "x_y.z", "expressions": {"v": {"references": ["local.v"]}}},
        ]}},
    });
    let root = tempfile::tempdir().unwrap();
    let source = [b"resource \"x_y\" \"z\" {\n  v = local.v\n}\nlocals {\n  v = ", bytes, b"\n}\n"].concat();
    fs::write(root.path().join("main.tf"), source).unwrap();
    evaluate(plan.to_string(), root.path());
}

/// A source file in either syntax, in place of one that a plan was made from.
pub fn source(bytes: &[u8]) {
    let root = tempfile::tempdir().unwrap();
    let [(_, plan), sources @ ..] = CONSTRUCTS;
    for (name, text) in sources {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let name = if bytes.starts_with(b"{") { "generated.tf.json" } else { "main.tf" };
    fs::write(root.path().join(name), bytes).unwrap();
    evaluate(plan.to_owned(), root.path());
    let surroundings =
        Surroundings { variables: &Default::default(), clouds: &CLOUDS, may_hold_nodes: |_| true };
    let Ok(module) = RootSources::load(root.path()).and_then(|own| own.evaluate(&surroundings, None)) else {
        return;
    };
    for of in 0..module.headers().len() {
        module.changed(of).iter().for_each(|name| drop(module.exported(of, name)));
    }
}

/// A plan or a state, however it was saved, through to each cloud's model.
pub fn plan(bytes: &[u8]) {
    let Ok(text) = willjoin_text::decode(bytes) else { return };
    if willjoin_terraform::recognise(&text).is_none() {
        return;
    }
    let Ok(document) = Document::parse("plan", text.into_owned(), Sources::None) else { return };
    document.secrets();
    lower(&[document], &[]);
}

/// A snapshot or a CLI's export, through to each cloud's model.
pub fn observed(bytes: &[u8]) {
    let Ok(text) = willjoin_text::decode(bytes) else { return };
    let (mut format, mut contents) = (CloudFiles::new(&CLOUDS), Contents::default());
    let _ = format.claim(&File::at(Path::new("export.json"), true), &mut text.into_owned());
    format.finish(&mut contents).unwrap();
    let reading = |scope: willjoin_records::Scope| {
        let objects = CLOUDS
            .iter()
            .filter(|cloud| cloud.name() == scope.cloud)
            .flat_map(|cloud| cloud.objects_of(&scope))
            .collect();
        Reading::new(scope, objects, false)
    };
    lower(&[], &willjoin_records::merge(contents.scopes).into_iter().map(reading).collect::<Vec<_>>());
}

/// A node file or an installer's file in any wrapper, through to its findings.
pub fn node(bytes: &[u8]) {
    let Ok(text) = willjoin_text::decode(bytes) else { return };
    let _ = Installation::read("file", &text);
    if let Ok(Some(file)) = NodeFile::parse("file", &text) {
        willjoin_kubernetes::lower(&[file], Options { version: "1.33".parse().ok(), ..Options::default() });
    }
}

/// An ARM template, or one expression of one, through to Azure's model.
pub fn template(bytes: &[u8]) {
    let Ok(text) = willjoin_text::decode(bytes) else { return };
    let schema = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#";
    let around =
        || json!({"$schema": schema, "resources": [], "outputs": {"v": {"value": format!("[{text}]")}}});
    let mut text = if text.starts_with('{') { text.to_string() } else { around().to_string() };
    let (mut format, mut contents) =
        (TemplateFiles::new(Default::default(), Vec::new(), false, Default::default()), Contents::default());
    let _ = format.claim(&File::at(Path::new("main.json"), true), &mut text);
    let _ = format.finish(&mut contents);
    let records = Record::all(contents.sources.iter().map(|source| &**source as _), &[]);
    drop(willjoin_azure::Azure.lower(&records, &[], None));
}

/// The rules of an AWS Network Firewall that a subnet is routed through.
pub fn suricata(bytes: &[u8]) {
    let endpoint = json!({"attachment": [{"endpoint_id": "vpce-1", "subnet_id": "subnet-1"}]});
    let policy = json!({
        "stateless_default_actions": ["aws:forward_to_sfe"],
        "stateful_rule_group_reference": [{"resource_arn": "arn:group", "priority": 1}],
    });
    let resources = [
        ("aws_vpc", json!({"id": "vpc-1", "cidr_block": "10.0.0.0/16", "main_route_table_id": "rtb-1"})),
        ("aws_subnet", json!({"id": "subnet-1", "vpc_id": "vpc-1", "cidr_block": "10.0.0.0/24"})),
        (
            "aws_route",
            json!({"route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0", "vpc_endpoint_id": "vpce-1"}),
        ),
        (
            "aws_networkfirewall_firewall",
            json!({
                "id": "arn:firewall", "vpc_id": "vpc-1", "firewall_policy_arn": "arn:policy",
                "firewall_status": [{"sync_states": [endpoint]}],
            }),
        ),
        (
            "aws_networkfirewall_firewall_policy",
            json!({"id": "arn:policy", "arn": "arn:policy", "firewall_policy": [policy]}),
        ),
        (
            "aws_networkfirewall_rule_group",
            json!({"id": "arn:group", "arn": "arn:group", "rules": String::from_utf8_lossy(bytes)}),
        ),
    ];
    let resources = resources.map(|(kind, values)| {
        json!({"address": format!("{kind}.a"), "mode": "managed", "type": kind, "name": "a", "values": values})
    });
    let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": resources}}});
    lower(&[Document::parse("state", state.to_string(), Sources::None).unwrap()], &[]);
}

fn evaluate(plan: String, root: &Path) {
    let Ok(document) = Document::parse("plan", plan, Sources::Directory(root)) else { return };
    for resource in document.resources() {
        for name in resource.changed() {
            resource.get(&name);
            resource.origin_at(&[Step::Key(&name), Step::Index(0)]);
        }
    }
}

fn lower(documents: &[Document], readings: &[Reading]) {
    let records = Record::all(documents.iter().map(|document| document as _), readings);
    CLOUDS.iter().for_each(|cloud| drop(cloud.lower(&records, readings, None)));
}
