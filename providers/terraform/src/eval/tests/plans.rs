//! Computes again, from the sources, every attribute that a real plan knows.
//!
//! `WILLJOIN_PLANS` names another directory of planned root modules to use instead of the cases.

use std::path::{Path, PathBuf};
use std::{env, fs};

use willjoin_records::{Part, Value};

use crate::config::{Configuration, Sources};
use crate::eval::Evaluator;
use crate::eval::matching::sole_block;
use crate::plan::{Instance, Plan};
use crate::term::{MappingKind, Term};

fn plans() -> Vec<(PathBuf, Evaluator)> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases");
    let parent = env::var_os("WILLJOIN_PLANS").map_or(cases, PathBuf::from);
    let mut directories: Vec<_> = fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path()).collect();
    directories.sort();
    let load = |directory: PathBuf| {
        let plan = Plan::parse(fs::read_to_string(directory.join("plan.json")).ok()?).unwrap();
        let configuration = Configuration::load("plan.json", &plan, Sources::Directory(&directory)).unwrap();
        assert_eq!(configuration.remarks, [], "{}", directory.display());
        configuration.root.has_sources().then(|| (directory, Evaluator::new(plan, configuration)))
    };
    let plans: Vec<_> = directories.into_iter().filter_map(load).collect();
    assert!(!plans.is_empty());
    plans
}

/// Each attribute that the sources set, with its planned value and what they give for it.
fn configured_attributes(evaluator: &Evaluator) -> impl Iterator<Item = (&Instance, &str, &Value, Term)> {
    let declared = evaluator.plan.instances().iter().filter(|instance| instance.is_declared());
    declared
        .flat_map(|instance| {
            evaluator.plan.after(instance).iter().map(move |(name, planned)| (instance, &**name, planned))
        })
        .map(|(instance, name, planned)| (instance, name, planned, evaluator.configured(instance, name)))
        .filter(|(.., written)| *written != Term::Null)
}

/// Equality, up to what a provider does to its input: it converts types, orders sets and fills in defaults.
fn agrees(planned: &Value, written: &Term) -> bool {
    match (planned, written) {
        (_, Term::Null) => true,
        (Value::Null, Term::Sequence(list)) => list.items().is_empty(),
        (Value::Null, Term::Mapping(map)) => map.entries().is_empty(),
        (Value::Null, _) => *written == "".into(),
        (Value::Bool(flag), _) => written.boolean().is_ok_and(|written| written == *flag),
        (Value::Number(number), _) => written.number().is_ok_and(|written| written == *number),
        (Value::String(text), _) => written.string().is_ok_and(|written| same_text(text, &written)),
        (Value::List(items), Term::Sequence(list)) => {
            list.items().iter().all(|term| items.iter().any(|item| agrees(item, term)))
                && items.iter().all(|item| list.items().iter().any(|term| agrees(item, term)))
        }
        (Value::Object(fields), _) => sole_block(written).mapping().is_ok_and(|map| {
            let has_all =
                map.kind == MappingKind::Block || fields.keys().all(|key| map.entries().contains_key(key));
            has_all
                && map
                    .entries()
                    .iter()
                    .all(|(key, term)| agrees(fields.get(key).unwrap_or(&Value::Null), term))
        }),
        _ => false,
    }
}

/// Providers respell JSON documents and region names.
fn same_text(planned: &str, written: &str) -> bool {
    let json =
        |text| serde_json::from_str::<Value>(text).ok().filter(|value| matches!(value, Value::Object(_)));
    planned == written
        || json(planned).is_some_and(|value| Some(value) == json(written))
        || planned == written.to_lowercase().replace(' ', "")
}

#[test]
fn what_the_plan_knows_is_computed_alike() {
    let (mut agreeing, mut unknown, mut wrong) = (0, Vec::new(), Vec::new());
    let plans = plans();
    for (directory, evaluator) in &plans {
        for (instance, name, planned, written) in
            configured_attributes(evaluator).filter(|(_, _, planned, _)| planned.is_known())
        {
            let subject = format!("{}: {}.{name}", directory.display(), instance.address);
            if agrees(planned, &written) {
                agreeing += 1;
            } else if written.is_known() {
                wrong.push(format!("{subject} is {planned:?}, not {:?}", written.to_value(None)));
            } else {
                unknown.push(format!("{subject}: {:?}", written.obstacle()));
            }
        }
    }
    println!(
        "{} plans: {agreeing} attributes agree, {} are unknown, {} differ",
        plans.len(),
        unknown.len(),
        wrong.len()
    );
    assert!(wrong.is_empty() && unknown.is_empty(), "{wrong:#?}\n{unknown:#?}");
}

/// Within a template, a function of a value that apply settles is as far as anyone can get.
fn holds_unknown(value: &Value) -> bool {
    match value {
        Value::Unknown(_) | Value::Derived(_) => true,
        Value::List(items) => items.iter().any(holds_unknown),
        Value::Object(entries) => entries.values().any(holds_unknown),
        Value::Template(parts) => parts.iter().any(|part| matches!(part, Part::Unknown(unknown) if !unknown.reason.ends_with("known only after apply"))),
        Value::Encoded(_, inner) => holds_unknown(inner),
        _ => false,
    }
}

#[test]
fn what_the_plan_does_not_know_is_resolved_to_symbols() {
    // Expressions that search or divide what only the cloud chooses: firewall endpoints, IPv6 ranges and issuers.
    let needs_the_cloud = |value: &str| {
        [".sync_states, which", ".ipv6_cidr_block, which", ".issuer, which"]
            .iter()
            .any(|part| value.contains(part))
    };
    let (mut resolved, mut excused, mut unknown) = (0, 0, Vec::new());
    for (directory, evaluator) in &plans() {
        for (instance, name, ..) in
            configured_attributes(evaluator).filter(|(_, _, planned, _)| !planned.is_known())
        {
            match evaluator.attribute(instance, name).unwrap().to_value(None) {
                value if holds_unknown(&value) && needs_the_cloud(&format!("{value:?}")) => excused += 1,
                value if holds_unknown(&value) => {
                    unknown.push(format!("{}: {}.{name}: {value:?}", directory.display(), instance.address))
                }
                _ => resolved += 1,
            }
        }
    }
    println!("{resolved} attributes are resolved, {} stay unknown", excused + unknown.len());
    assert!(resolved > 0 && unknown.is_empty(), "{unknown:#?}");
}
