//! SARIF 2.1.0, with each finding's path as a code flow.

use serde_json::{Value, json};
use willjoin_analyzer::checks::{Analysis, Issue, Standing};
use willjoin_analyzer::sim::Mark;
use willjoin_model::{LineEdit, Location, Origin, Patch, Rule, Severity};

use super::{Repository, Run, words};
use crate::manual::{self, Example};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub(super) fn report(analysis: &Analysis, run: &Run) -> serde_json::Result<String> {
    // Code scanning ignores `suppressions`, and would show a waived finding as an alert.
    let issues: Vec<_> =
        analysis.issues.iter().filter(|issue| !matches!(issue.standing, Standing::Waived { .. })).collect();
    let rules = words::rules(issues.iter().copied());
    let driver = json!({
        "name": "willjoin",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.iter().map(|rule| describe(rule)).collect::<Vec<_>>(),
    });
    let results: Vec<_> = issues.iter().map(|issue| result(issue, run)).collect();
    super::json::print(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }))
}

fn describe(rule: &Rule) -> Value {
    let mut description = json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation},
        "help": {"text": manual::as_text(rule), "markdown": manual::as_markdown(rule)},
    });
    if let Some(source) = Example::of(rule).and_then(|own| own.source.as_deref()) {
        insert(&mut description, "helpUri", source.into());
    }
    description
}

fn result(issue: &Issue, run: &Run) -> Value {
    let finding = &issue.finding;
    let location = |place: &Location, origin: Option<&Origin>| location(&run.repository, place, origin);
    // Code scanning needs a place even for a finding that has none, and a live audit has no input.
    let input = if run.input.is_empty() { "willjoin.toml" } else { &run.input };
    let fallback = Location { file: input.into(), line: 1, excerpt: None };
    let first = finding.causes.first();
    let place = finding.causes.iter().find_map(words::own_location).unwrap_or(&fallback);
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Unknown | Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let sentences = [Some(&*finding.message), finding.label.as_deref(), Some(words::fix(finding))];
    let related = finding
        .causes
        .iter()
        .skip(1)
        .filter_map(|cause| Some(location(words::own_location(cause)?, Some(cause))));
    let in_module =
        first.filter(|cause| cause.module_call.is_some()).and_then(|cause| cause.location.as_deref());
    let related = in_module.map(|place| location(place, first)).into_iter().chain(related);
    let mut result = json!({
        "ruleId": finding.rule.id,
        "level": level,
        "message": message(&sentences.into_iter().flatten().collect::<Vec<_>>().join(". ")),
        "locations": [location(place, first)],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": {"willjoin/v1": issue.fingerprint(), "willjoin/v2": issue.identity()},
        "properties": {"severity": words::severity(finding.severity)},
    });
    let steps = issue.path.iter().map(|step| {
        let cause = finding.causes.iter().find(|cause| cause.id == step.id);
        let mut at = location(
            cause.and_then(words::own_location).unwrap_or(place),
            Some(&Origin::new(step.id.clone())),
        );
        insert(
            &mut at,
            "message",
            message(&format!("{} {}: {}", words::mark(step.mark), words::stage(step), step.text)),
        );
        json!({"location": at, "importance": if step.mark == Mark::Ok { "important" } else { "essential" }})
    });
    if let Some(flow) = issue.flows.first().filter(|_| !issue.path.is_empty()) {
        let thread = json!({"locations": steps.collect::<Vec<_>>()});
        insert(
            &mut result,
            "codeFlows",
            json!([{"message": message(&words::flow(flow)), "threadFlows": [thread]}]),
        );
    }
    if let Some(patch) = words::patch(issue) {
        insert(&mut result, "fixes", json!([fix(patch)]));
    }
    if issue.standing == Standing::AlreadyThere {
        insert(&mut result, "baselineState", "unchanged".into());
    }
    result
}

fn fix(patch: &Patch) -> Value {
    let replacement = |edit: &LineEdit| {
        let region =
            json!({"startLine": edit.start_line, "startColumn": 1, "endLine": edit.end_line, "endColumn": 1});
        json!({"deletedRegion": region, "insertedContent": {"text": edit.text}})
    };
    let change = |edits: &[LineEdit]| {
        let file = edits.first().map(|own| uri(&own.file));
        json!({"artifactLocation": {"uri": file}, "replacements": edits.iter().map(replacement).collect::<Vec<_>>()})
    };
    let changes: Vec<_> = patch.edits.chunk_by(|a, b| a.file == b.file).map(change).collect();
    json!({"description": message(&patch.title), "artifactChanges": changes})
}

fn insert(object: &mut Value, key: &str, value: Value) {
    if let Value::Object(fields) = object {
        fields.insert(key.to_owned(), value);
    }
}

/// In a message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let text = words::plain(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn location(repository: &Repository, place: &Location, origin: Option<&Origin>) -> Value {
    let logical: Vec<_> = origin.iter().map(|origin| json!({"fullyQualifiedName": origin.id})).collect();
    json!({
        "physicalLocation": {"artifactLocation": {"uri": uri(&repository.path_of(&place.file))}, "region": {"startLine": place.line.max(1)}},
        "logicalLocations": logical,
    })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'\\' => "/".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.trim_start_matches("./").bytes().map(encode).collect()
}
