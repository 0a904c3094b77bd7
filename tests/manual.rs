//! Every example of the rules page gives its finding when faulty, and not when fixed.
//!
//! An example starts from the files of a `case`. Without `run`, its plan is left out and `check .` is run. Each of
//! its `setup` diffs is applied and not shown. A file may hold either side of a diff, with any spacing. For a file that
//! the case lacks, the diff is the whole of it.

#![cfg(test)]

mod support;

use std::collections::BTreeMap;

use regex::{NoExpand, Regex};
use serde::Deserialize;
use serde_json::Value;
use support::{Workspace, root};

/// An hour after the stored snapshots were taken.
const NOW: &str = "1800003600";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Example {
    source: Option<String>,
    case: Option<String>,
    #[serde(default)]
    setup: BTreeMap<String, Vec<String>>,
    file: Option<String>,
    run: Option<String>,
    diff: String,
}

fn side(diff: &str, sign: char) -> String {
    diff.split_inclusive('\n')
        .filter_map(|line| line.strip_prefix([' ', sign]).or((line == "\n").then_some(line)))
        .collect()
}

fn make(workspace: &Workspace, file: &str, diff: &str, sign: char) {
    let wanted = side(diff, sign);
    let Ok(text) = std::fs::read_to_string(workspace.0.path().join(file)) else {
        workspace.write(file, wanted);
        return;
    };
    let mut sides = ['-', '+'].map(|own| side(diff, own).split_whitespace().collect::<String>());
    sides.sort_by_key(|own| std::cmp::Reverse(own.len()));
    let pattern =
        |own: &String| Vec::from_iter(own.chars().map(|own| regex::escape(&own.to_string()))).join(r"\s*");
    let found = sides
        .iter()
        .map(|own| Regex::new(&format!(r"[ \t]*{}[ \t]*\n?", pattern(own))).unwrap())
        .find(|own| own.is_match(&text));
    let found = found.unwrap_or_else(|| panic!("{file} holds neither side of\n{diff}"));
    workspace.write(file, &*found.replace(&text, NoExpand(&wanted)));
}

fn findings(example: &Example, sign: char) -> Vec<Value> {
    let workspace = match (&example.case, example.file.is_some() && example.run.is_none()) {
        (Some(case), true) => Workspace::of_sources(case),
        (Some(case), false) => Workspace::without(case, &["expect.json", "willjoin.toml"]),
        (None, _) => Workspace(tempfile::tempdir().unwrap()),
    };
    for (file, diffs) in &example.setup {
        diffs.iter().for_each(|diff| make(&workspace, file, diff, '+'));
    }
    let command = match &example.file {
        Some(file) => {
            make(&workspace, file, &example.diff, sign);
            example.run.clone().unwrap_or("check .".into())
        }
        None => side(&example.diff, sign).replacen("willjoin", "", 1),
    };
    let arguments: Vec<_> = command.split_whitespace().chain(["--format", "json"]).collect();
    let report = workspace.willjoin().env("SOURCE_DATE_EPOCH", NOW).run(&arguments).json();
    report["findings"].as_array().unwrap().clone()
}

fn assert_examples(file: &str) {
    let text = std::fs::read_to_string(root().join("src/manual").join(file)).unwrap();
    let mut wrong = Vec::new();
    for (rule, example) in toml::from_str::<BTreeMap<String, Example>>(&text).unwrap() {
        assert!(example.source.is_some() || file == "general.toml", "{rule} names no source");
        if example.diff.contains("--live") {
            // The tests of the live readers have the servers that this needs.
            continue;
        }
        let (faulty, fixed) = (findings(&example, '-'), findings(&example, '+'));
        // Once an unknown is settled, the answer may well be an error.
        let was_unknown = faulty.iter().any(|own| own["rule"] == rule && own["severity"] == "unknown");
        let is_left = |own: &&Value| {
            own["rule"] == rule || own["severity"] == "error" && own["status"] == "open" && !was_unknown
        };
        if !faulty.iter().any(|own| own["rule"] == rule) {
            wrong.push(format!("{rule} is not found"));
        }
        wrong.extend(
            fixed.iter().filter(is_left).map(|own| format!("the fix of {rule} leaves {}", own["rule"])),
        );
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn the_examples_for_azure_hold() {
    assert_examples("azure.toml");
}

#[test]
fn the_examples_for_aws_hold() {
    assert_examples("aws.toml");
}

#[test]
fn the_examples_for_nodes_hold() {
    assert_examples("nodes.toml");
}

#[test]
fn the_general_examples_hold() {
    assert_examples("general.toml");
}

#[test]
fn a_finding_leads_to_its_page() {
    let (workspace, rule) = (Workspace::of("aws-no-default-route"), "route-drops-traffic");
    let report = |format| workspace.willjoin().run(&["check", "plan.json", "--format", format]).stdout;
    for format in ["text", "markdown"] {
        assert!(report(format).contains(&format!("willjoin explain {rule}")), "{format}");
    }
    assert!(report("html").contains(&format!("href=\"#rule-{rule}\"")));
    for page in [workspace.willjoin().run(&["explain", rule]).stdout, report("html"), report("sarif")] {
        assert!(page.contains("Faulty (-) and fixed (+)") && page.contains("Source: "), "{page}");
    }
}

#[cfg(unix)]
#[test]
fn each_command_of_the_tutorial_exits_as_it_says() {
    let page = std::fs::read_to_string(root().join("docs/tutorial.md")).unwrap();
    let script: String = page.split("```sh\n").skip(1).filter_map(|own| own.split("```").next()).collect();
    let script =
        Regex::new(r"(?m)^(.*)# exit (\d)$").unwrap().replace_all(&script, "(set +e; $1; test $$? = $2)");
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(root().join("examples"), folder.path().join("examples")).unwrap();
    let script = format!("willjoin() {{ \"$0\" \"$@\"; }}\n{script}");
    let mut shell = std::process::Command::new("sh");
    let run =
        shell.args(["-exc", &script, env!("CARGO_BIN_EXE_willjoin")]).current_dir(&folder).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    assert!(String::from_utf8_lossy(&run.stdout).contains("spoke.tf:56"));
}
