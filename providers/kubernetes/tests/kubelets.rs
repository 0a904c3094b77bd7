//! Compares willjoin with real kubelets: with their recorded answers always, and live on request.
//!
//! `tests/tools/record-kubelets` writes the answers. Run with `--nocapture` to see the figures.

#![cfg(test)]

use std::path::{Path, PathBuf};
use std::process::Command;

use willjoin_kubernetes::{NodeFile, Options, lower};
use willjoin_model::{Severity, Version};

const TABLES: [&str; 3] = ["flags.tsv", "gates.tsv", "settings.tsv"];
const HEADER: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// One run of a real kubelet.
struct Run {
    version: Version,
    arguments: String,
    config: String,
    started: bool,
}

fn recorded() -> PathBuf {
    Path::new(CRATE).join("tests/answers")
}

fn runs(table: &Path) -> Vec<Run> {
    let text = std::fs::read_to_string(table).unwrap();
    let mut lines = text.lines();
    let versions: Vec<Version> = lines.next().unwrap().split(' ').map(|text| text.parse().unwrap()).collect();
    let rows = lines.flat_map(|line| {
        let columns: Vec<&str> = line.split('\t').chain([""]).collect();
        assert_eq!(columns[0].len(), versions.len(), "{line}");
        versions.iter().zip(columns[0].chars()).map(move |(version, mark)| {
            assert!("+-".contains(mark), "kubelet {version} has not answered: {line}");
            let (arguments, config) = (columns[1].to_owned(), columns[2].replace("\\n", "\n"));
            Run { version: *version, arguments, config, started: mark == '+' }
        })
    });
    rows.collect()
}

/// Whether willjoin says that the kubelet starts, given the same as a script and a file. `None` is unknown.
fn predict(run: &Run) -> Option<bool> {
    let has_header = run.config.contains("kind") || run.config.contains("apiVersion");
    let config = if has_header { run.config.clone() } else { format!("{HEADER}{}", run.config) };
    let script = format!("#!/bin/sh\nkubelet --root-dir=/k {}\n", run.arguments);
    let files = [("start.sh", script), ("config.yaml", config)];
    let given = files.iter().take(if run.config.is_empty() { 1 } else { 2 });
    let files: Vec<_> = given.map(|(name, text)| NodeFile::parse(name, text).unwrap().unwrap()).collect();
    let findings = lower(&files, Options { version: Some(run.version), ..Options::default() }).findings;
    let has = |severity| findings.iter().any(|finding| finding.severity == severity);
    (has(Severity::Error) || !has(Severity::Unknown)).then(|| !has(Severity::Error))
}

fn assert_agreement(table: &Path) {
    let runs = runs(table);
    let describe = |run: &Run| {
        let outcome = if run.started { "starts" } else { "EXITS" };
        format!("kubelet {} {outcome} with {} {:?}", run.version, run.arguments, run.config)
    };
    let misses: Vec<String> =
        runs.iter().filter(|run| predict(run) != Some(run.started)).map(describe).collect();
    println!("{}: {} of {} agree", table.display(), runs.len() - misses.len(), runs.len());
    assert!(runs.iter().any(|run| run.started) && runs.iter().any(|run| !run.started));
    assert!(misses.is_empty(), "willjoin says otherwise:\n{}", misses.join("\n"));
}

#[test]
fn recorded_answers_on_flags() {
    assert_agreement(&recorded().join("flags.tsv"));
}

#[test]
fn recorded_answers_on_gates() {
    assert_agreement(&recorded().join("gates.tsv"));
}

#[test]
fn recorded_answers_on_settings() {
    assert_agreement(&recorded().join("settings.tsv"));
}

#[test]
fn every_gate_in_the_table_has_been_tried_both_ways() {
    let answers = std::fs::read_to_string(recorded().join("gates.tsv")).unwrap();
    let gates = include_str!("../data/gates.tsv").lines().filter(|line| !line.starts_with('#'));
    for gate in gates.filter_map(|line| line.split('\t').next()) {
        for value in [true, false] {
            assert!(answers.contains(&format!("--feature-gates={gate}={value}\n")), "record {gate}={value}");
        }
    }
}

/// `WILLJOIN_KUBELETS` lists the binaries, separated as in `PATH`.
#[test]
#[ignore = "second tier: needs kubelets"]
fn live_kubelets_agree() {
    let kubelets = std::env::var_os("WILLJOIN_KUBELETS").expect("WILLJOIN_KUBELETS names no kubelet");
    let answers = tempfile::tempdir().unwrap();
    let settings = std::fs::read_to_string(recorded().join("settings.tsv")).unwrap();
    let questions = settings.lines().skip(1).map(|line| format!("\n{}", line.trim_start_matches(['+', '-'])));
    std::fs::write(answers.path().join("settings.tsv"), questions.collect::<String>()).unwrap();

    let recorder = Path::new(CRATE).join("../../tests/tools/record-kubelets");
    let status = Command::new(recorder).arg(answers.path()).args(std::env::split_paths(&kubelets)).status();
    assert!(status.unwrap().success());
    TABLES.iter().for_each(|table| assert_agreement(&answers.path().join(table)));
}
