//! Every folder of `tests/cases` that has an `expect.json`, through the real binary.

#![cfg(test)]

mod support;

use serde_json::Value;
use support::{cases, judge, willjoin};

/// Runs `check` on each case, and fails with every miss.
fn assert_all(prefix: &str, check: impl Fn(&std::path::Path, &Value) -> Result<(), String>) {
    let cases = cases(prefix);
    assert!(!cases.is_empty(), "no case starts with {prefix}");
    let misses: Vec<_> = cases
        .iter()
        .filter_map(|(folder, expect)| {
            check(folder, expect).err().map(|why| format!("{}: {why}", folder.display()))
        })
        .collect();
    assert!(misses.is_empty(), "{} of {} cases miss:\n{}", misses.len(), cases.len(), misses.join("\n"));
}

fn arguments(expect: &Value) -> Vec<&str> {
    expect["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap()).collect()
}

#[test]
fn every_case_has_its_verdict_and_causes() {
    assert_all("", |folder, expect| judge(expect, &willjoin(folder).check(&arguments(expect))));
}

/// In these, the JSON's references leave several candidates, so only the sources can settle them.
const NEED_SOURCES: [&str; 3] = ["azure-inline-subnets", "azure-nested-modules", "azure-spoke-map"];

#[test]
fn without_sources_a_plan_has_its_verdict_or_is_unknown() {
    let nowhere = tempfile::tempdir().unwrap();
    let bare = |folder: &std::path::Path, expect: &Value, may_be_unknown: bool| {
        let arguments = [arguments(expect), vec!["--source-dir", nowhere.path().to_str().unwrap()]].concat();
        let verdict = willjoin(folder).check(&arguments).json()["verdict"].clone();
        let is_right = verdict == expect["verdict"] || may_be_unknown && verdict == "unknown";
        is_right.then_some(()).ok_or(format!("wanted {}, got {verdict}", expect["verdict"]))
    };
    assert_all("azure-", |folder, expect| {
        let name = folder.file_name().unwrap().to_str().unwrap();
        bare(
            folder,
            expect,
            expect["needs_sources"] == true || NEED_SOURCES.iter().any(|start| name.starts_with(start)),
        )
    });
    assert_all("aws-", |folder, expect| bare(folder, expect, true));
}

/// `cargo insta review` shows what has changed.
#[test]
fn every_report_is_the_one_that_was_reviewed() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("reports");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    for (folder, expect) in cases("") {
        let run = willjoin(&folder).check(&arguments(&expect));
        insta::assert_snapshot!(folder.file_name().unwrap().to_str().unwrap(), run.stdout + &run.stderr);
    }
}

/// Waivers and baselines hold these ids, so none may go once it is released.
#[test]
fn the_rules_keep_their_ids() {
    let list = willjoin(support::root()).run(&["explain"]).stdout;
    let ids: Vec<_> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(ids, Vec::from_iter(include_str!("rule-ids.txt").lines()));
}
