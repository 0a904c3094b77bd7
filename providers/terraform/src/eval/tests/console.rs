//! Expressions whose answers `terraform console` recorded, through `tests/tools/record-console`.

use std::path::Path;

use serde_json::json;
use willjoin_records::Value;

use crate::Limit;
use crate::config::{Configuration, Sources};
use crate::eval::Evaluator;
use crate::eval::scope::Scope;
use crate::plan::Plan;
use crate::syntax::{SourceFile, native};
use crate::term::{Stop, Term};

const EXPRESSIONS: &str = include_str!("../../../tests/console/expressions.txt");
const ANSWERS: &str = include_str!("../../../tests/console/answers.json");
const MODULE: &str = include_str!("../../../tests/console/main.tf");

/// The table's module, as a plan with no resources in which every variable has its default.
pub(super) fn evaluator() -> Evaluator {
    let body = native::body(&SourceFile::new("main.tf", MODULE.into())).unwrap();
    let variables = || body.blocks_of("variable").map(|block| (block.labels[0].to_string(), block));
    let outline: serde_json::Map<_, _> = variables().map(|(name, _)| (name, json!({}))).collect();
    let json = json!({"format_version": "1.2", "planned_values": {}, "configuration": {"root_module": {"variables": outline}}});

    let plan = Plan::parse(json.to_string()).unwrap();
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/console");
    let configuration = Configuration::load("plan.json", &plan, Sources::Directory(&directory)).unwrap();
    let mut evaluator = Evaluator::new(plan, configuration);
    for (name, block) in variables() {
        let default = evaluator.argument(&block.body.arguments["default"], &Scope::EMPTY);
        evaluator.plan.variables.insert(name, default.to_value(None));
    }
    evaluator
}

pub(super) fn answers() -> Vec<Value> {
    serde_json::from_str::<Value>(ANSWERS).unwrap().get("answers").unwrap().as_list().unwrap().to_vec()
}

pub(super) fn expression(answer: &Value) -> &str {
    answer.get("expression").unwrap().as_str().unwrap()
}

#[test]
fn every_expression_has_been_recorded() {
    let listed: Vec<_> =
        EXPRESSIONS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert_eq!(listed, answers().iter().map(expression).collect::<Vec<_>>());
    assert!(listed.len() >= 300);
}

#[test]
fn values_and_errors_are_those_of_terraform() {
    let evaluator = evaluator();
    let root = evaluator.frame("").unwrap();
    let mut wrong = Vec::new();
    for answer in answers() {
        let parsed =
            native::expression(expression(&answer), 1).unwrap_or_else(|_| panic!("{}", expression(&answer)));
        match (evaluator.evaluate(&parsed, &Scope::of(&root)), answer.get("value")) {
            (Ok(ours), Some(theirs)) if Term::to_value(&ours, None) == *theirs => {}
            (Err(Stop::Error(_) | Stop::Over(Limit::Range)), None) => {}
            (ours, _) => {
                wrong.push(format!("{answer:?}, but we give {:?}", ours.map(|term| term.to_value(None))))
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
