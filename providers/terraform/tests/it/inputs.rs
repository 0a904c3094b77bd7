//! Recognising and reading plans and states, sound and unsound.

use std::fs;

use serde_json::json;
use willjoin_records::{Source, Value};
use willjoin_terraform::{
    Action, Document, Error, Kind, Marks, SavedChanges, Sources, is_saved_plan, recognise,
};

use crate::support::{INCIDENT, case, plan_json, without_sources};

fn refusal(json: &str) -> Error {
    Document::parse("plan.json", json.into(), Sources::None).err().expect("the input is refused")
}

fn addresses(document: &Document) -> Vec<&str> {
    document.resources().map(|resource| resource.address()).collect()
}

fn change(name: &str, actions: &[&str]) -> serde_json::Value {
    let after = (!matches!(actions, ["delete" | "forget"])).then(|| json!({"name": "new", "size": 1}));
    json!({
        "address": format!("x_y.{name}"), "mode": "managed", "type": "x_y", "name": name,
        "change": {"actions": actions, "before": {"name": "old", "size": 1}, "after": after},
    })
}

fn state_file() -> serde_json::Value {
    json!({
        "version": 4, "terraform_version": "1.15.5", "lineage": "l",
        "outputs": {"token": {"value": "output-secret", "sensitive": true}, "open": {"value": "public"}},
        "resources": [{
            "module": "module.net[\"a.b\"]", "mode": "managed", "type": "x_y", "name": "z",
            "provider": "provider[\"registry.terraform.io/hashicorp/x\"].hub",
            "instances": [
                {"index_key": "k\"1", "deposed": "00", "attributes": {"id": "deposed"}},
                {
                    "index_key": "k\"1",
                    "attributes": {"id": "current", "login": [{"user": "admin", "password": "leaf-secret"}]},
                    "sensitive_attributes": [[
                        {"type": "get_attr", "value": "login"},
                        {"type": "index", "value": {"value": 0, "type": "number"}},
                        {"type": "get_attr", "value": "password"},
                    ]],
                },
            ],
        }],
    })
}

#[test]
fn each_kind_is_recognised_by_content() {
    let plan = plan_json(INCIDENT);
    let saved = fs::read(case(INCIDENT).join("plan.tfplan")).unwrap();
    let state = state_file().to_string();
    let kinds = [
        (plan.as_str(), Some(Kind::Plan)),
        (plan.get(..60).unwrap(), Some(Kind::Plan)),
        (state.as_str(), Some(Kind::State)),
        (r#"{"format_version":"1.0"}"#, Some(Kind::State)),
        (r#"{"format_version":"1.0","values":{"root_module":{}}}"#, Some(Kind::State)),
        ("Plan: 3 to add, 0 to change, 0 to destroy.", Some(Kind::PlanText)),
        ("No changes. Your infrastructure matches the configuration.", Some(Kind::PlanText)),
        (r#"{"@level":"info","@module":"terraform.ui"}"#, Some(Kind::PlanText)),
        (r#"{"meta":{},"encrypted_data":"AAAA"}"#, Some(Kind::Encrypted)),
        (r#"{"format_version":"1.0","valid":true,"diagnostics":[]}"#, None),
        (r#"{"kind":"KubeletConfiguration"}"#, None),
    ];
    assert!(is_saved_plan(&saved) && is_saved_plan(&saved[..100]) && !is_saved_plan(plan.as_bytes()));
    for (index, (text, kind)) in kinds.into_iter().enumerate() {
        assert_eq!(recognise(text), kind, "input {index}");
    }
}

#[test]
fn wrappers_and_formatting_change_nothing() {
    let plan = plan_json(INCIDENT);
    let clean = without_sources(&plan);
    let sorted: serde_json::Value = serde_json::from_str(&plan).unwrap();
    for text in [
        format!(
            "[command]terraform-bin show -json {{plan}}\n{plan}\n::debug::stdout: {plan}\n::debug::exitcode: 0"
        ),
        format!("{{\"level\":\"info\"}}\n{plan}"),
        format!("\u{feff}{sorted:#}").replace('\n', "\r\n"),
    ] {
        assert_eq!(recognise(&text), Some(Kind::Plan));
        assert_eq!(addresses(&without_sources(text)), addresses(&clean));
    }
}

#[test]
fn unsound_plans_are_refused_with_their_cause() {
    let plan = plan_json(INCIDENT);
    assert!(matches!(refusal(plan.get(..plan.len() / 2).unwrap()), Error::CutShort));
    assert!(matches!(refusal(&format!("{plan}\n{plan}")), Error::Several));
    assert!(matches!(refusal(&plan.replace(r#""errored":false"#, r#""errored":true"#)), Error::Errored));
    assert!(matches!(refusal(&plan.replace("\"managed\"", "\"newer\"")), Error::Malformed { .. }));
    assert!(matches!(refusal(r#"{"kind":"Pod"}"#), Error::NotTerraform));
    assert!(matches!(
        refusal(r#"{"format_version":"2.0","resource_changes":7}"#),
        Error::Version { found: 2, .. }
    ));
    assert!(matches!(
        refusal(r#"{"version":3,"terraform_version":"0.11.14","lineage":"a"}"#),
        Error::Version { found: 3, .. }
    ));
}

#[test]
fn an_error_does_not_quote_the_plan() {
    let error = refusal("log line\n{\"format_version\":\"1.2\",\"resource_changes\":\"canary\"}");
    assert!(matches!(error, Error::Malformed { line: 2, .. }));
    assert!(!format!("{error} {error:?}").contains("canary"));
}

#[test]
fn each_action_gives_the_value_that_will_exist() {
    let (old, new) = (Value::String("old".into()), Value::String("new".into()));
    let expected = [
        (&["update"][..], Action::Update, &new, &["name"][..]),
        (&["delete", "create"], Action::Replace, &new, &["name"]),
        (&["create", "delete"], Action::Replace, &new, &["name"]),
        (&["delete"], Action::Delete, &Value::Null, &["name", "size"]),
        (&["forget"], Action::Forget, &old, &[]),
    ];
    for (actions, action, name, changed) in expected {
        let document =
            without_sources(json!({"format_version": "1.2", "resource_changes": [change("a", actions)]}));
        let resource = document.resource("x_y.a").unwrap();
        assert_eq!(
            (resource.action(), &resource.get("name"), &resource.before("name")),
            (action, name, &old)
        );
        assert_eq!(resource.changed(), changed);
        assert!(resource.has("size") && !resource.has("colour"));
    }
}

#[test]
fn data_sources_come_from_the_prior_state() {
    let document = without_sources(plan_json("azure-brownfield-data-sources"));
    let subnet =
        document.resources().find(|found| found.is_data() && found.kind() == "azurerm_subnet").unwrap();
    assert_eq!(subnet.action(), Action::NoOp);
    assert!(subnet.get("id").as_str().unwrap().starts_with("/subscriptions/"));
    assert!(addresses(&document).is_sorted());
}

#[test]
fn a_state_file_is_read_like_a_plan_that_changes_nothing() {
    let document = without_sources(state_file());
    assert!(!document.is_plan());
    assert_eq!(addresses(&document), [r#"module.net["a.b"].x_y.z["k\"1"]"#]);
    let resource = document.resources().next().unwrap();
    assert_eq!(resource.get("id").as_str(), Some("current"));
    assert_eq!((resource.provider(), resource.is_configured("id")), ("x.hub", None));
    assert_eq!(document.secrets(), ["leaf-secret", "output-secret"]);
}

#[test]
fn secrets_are_gathered_from_every_part_of_a_plan() {
    let mut update = change("a", &["update"]);
    update["change"]["before_sensitive"] = json!({"name": true});
    update["change"]["after"]["servers"] = json!(["open", "in-list"]);
    update["change"]["after_sensitive"] = json!({"servers": [false, true]});
    let document = without_sources(json!({
        "format_version": "1.2",
        "variables": {"key": {"value": {"inner": "given"}}, "plain": {"value": "visible"}},
        "resource_changes": [update],
        "output_changes": {"out": {"actions": ["create"], "after": "shown", "after_sensitive": true}},
        "configuration": {"root_module": {"variables": {"key": {"sensitive": true, "default": "fallback"}, "plain": {}}}},
    }));
    assert_eq!(document.secrets(), ["fallback", "given", "in-list", "old", "shown"]);
}

#[test]
fn attributes_too_deep_to_parse_are_unknown_rather_than_absent() {
    let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    let plan = json!({"format_version": "1.2", "resource_changes": [change("a", &["update"])]});
    let document = without_sources(plan.to_string().replace("\"new\"", &deep));
    assert!(matches!(document.resource("x_y.a").unwrap().get("size"), Value::Unknown(_)));
}

#[test]
fn a_targeted_plan_is_remarked_on() {
    let document = without_sources(plan_json(INCIDENT).replace(r#""complete":true"#, r#""complete":false"#));
    assert!(document.remarks()[0].message.starts_with("plan.json is a partial plan"));
}

#[test]
fn a_saved_plan_is_paired_with_its_own_json_only() {
    let saved = fs::read(case(INCIDENT).join("plan.tfplan")).unwrap();
    let json = plan_json(INCIDENT);
    assert!(is_json_of(&saved, &json));
    assert!(!is_json_of(&saved, &json.replace("westeurope", "northeurope")));
    assert!(!is_json_of(&saved, &plan_json("azure-incident-without-route")));
}

fn is_json_of(saved: &[u8], json: &str) -> bool {
    SavedChanges::of(saved).has(&Marks::of(json))
}
