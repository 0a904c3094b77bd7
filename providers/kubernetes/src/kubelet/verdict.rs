//! Findings for a version that is given, missing, or outside the tables.

use std::collections::{BTreeMap, BTreeSet};

use willjoin_model::{Finding, Os, Severity, Version};

use super::fault::Fault;
use super::release::{faults, final_gates};
use super::settings::Settings;
use super::tables::{Absence, known_minors};
use crate::rules::{KUBELET_SETTING_EXPIRES, KUBELET_VERSION_UNKNOWN};

/// Every setting that stops this kubelet, and every one that will stop a later release. With no
/// version, a setting that stops some releases and not others is unknown.
pub fn check(settings: &Settings, version: Option<Version>, os: Os) -> Vec<Finding> {
    match version {
        Some(version) if known_minors().contains(&version.minor()) => at_known(settings, version, os),
        Some(version) => outside_tables(settings, version.minor(), os),
        None => at_any(settings, os),
    }
}

fn is_fatal(fault: &Fault) -> bool {
    fault.severity == Severity::Error
}

/// `kubelet` names the release, as in "kubelet 1.24".
fn report(fault: &Fault, kubelet: &str) -> Finding {
    let outcome = if is_fatal(fault) { "refuses its settings" } else { "may not run as meant" };
    let finding = fault.finding(fault.rule, fault.severity, format!("{kubelet} {outcome}: {}", fault.reason));
    let symptom = match (&fault.log, is_fatal(fault)) {
        (Some(log), true) => format!("the node never registers, and the kubelet logs: {log}"),
        (None, true) => "the node never registers, and the kubelet restarts in a loop".to_owned(),
        (Some(log), false) => format!("the kubelet logs: {log}"),
        (None, false) => return finding,
    };
    finding.symptom(symptom)
}

fn at_known(settings: &Settings, version: Version, os: Os) -> Vec<Finding> {
    let (minor, now) = (version.minor(), faults(settings, version, os));
    let later: Vec<_> = (minor + 1..=*known_minors().end())
        .map(|at| (at, faults(settings, Version::of_minor(at), os)))
        .collect();
    let mut findings: Vec<_> = now.iter().map(|fault| report(fault, &format!("kubelet 1.{minor}"))).collect();

    let mut reported: BTreeSet<_> =
        now.iter().filter(|fault| is_fatal(fault) || fault.absence.is_some()).map(Fault::subject).collect();
    for (at, faults) in &later {
        for fault in faults.iter().filter(|fault| is_fatal(fault) && reported.insert(fault.subject())) {
            let severity = if *at == minor + 1 { Severity::Warning } else { Severity::Note };
            let message = format!("{} works in 1.{minor}, but not in 1.{at}", fault.setting.text);
            let finding = fault.finding(&KUBELET_SETTING_EXPIRES, severity, message);
            findings.push(if fault.absence.is_some() {
                finding
            } else {
                finding.note(format!("then {}", fault.reason))
            });
        }
    }
    findings
}

fn outside_tables(settings: &Settings, minor: u16, os: Os) -> Vec<Finding> {
    let (oldest, newest) = known_minors().into_inner();
    let nearest = Version::of_minor(minor.clamp(oldest, newest));
    let coverage = format!("willjoin's tables cover 1.{oldest} to 1.{newest}");
    let undecided = |name: &str| {
        Finding::new(
            &KUBELET_VERSION_UNKNOWN,
            Severity::Unknown,
            format!("kubelet 1.{minor} may not have {name}"),
        )
        .note(&coverage)
        .fix(format!("look for {name} in the reference of 1.{minor}"))
    };
    let mut findings = Vec::new();
    for fault in faults(settings, nearest, os) {
        let setting = &fault.setting;
        match fault.absence {
            Some(Absence::Unlisted) if is_fatal(&fault) => {
                findings.push(setting.place.blame(&setting.text, undecided(&setting.text)));
            }
            Some(Absence::Unlisted) => {}
            _ => findings.push(report(&fault, &format!("kubelet 1.{minor}"))),
        }
    }
    if minor > newest {
        let gates = final_gates(settings, nearest, os);
        findings.extend(gates.iter().map(|gate| gate.place.blame(&gate.text, undecided(&gate.text))));
    }
    findings
}

fn at_any(settings: &Settings, os: Os) -> Vec<Finding> {
    let releases: Vec<_> =
        known_minors().map(|minor| (minor, faults(settings, Version::of_minor(minor), os))).collect();
    let mut by_subject = BTreeMap::<_, BTreeMap<u16, Vec<&Fault>>>::new();
    for (minor, faults) in &releases {
        for fault in faults {
            by_subject.entry(fault.subject()).or_default().entry(*minor).or_default().push(fault);
        }
    }
    let mut findings = Vec::new();
    for by_minor in by_subject.values() {
        let fatal: Vec<(u16, &Fault)> = by_minor
            .iter()
            .filter_map(|(minor, faults)| Some((*minor, *faults.iter().find(|fault| is_fatal(fault))?)))
            .collect();
        let newest = by_minor.values().next_back().into_iter().flatten();
        match fatal.last() {
            Some((_, fault)) if fatal.len() < releases.len() => {
                let minors = spans(fatal.iter().map(|(minor, _)| *minor));
                let message =
                    format!("{} stops kubelet {minors}, and no version is given", fault.setting.text);
                let finding = fault.finding(&KUBELET_VERSION_UNKNOWN, Severity::Unknown, message);
                findings.push(Finding { fix: None, ..finding.note(&fault.reason) });
            }
            _ if by_minor.len() == releases.len() => {
                findings.extend(newest.map(|fault| report(fault, "the kubelet")))
            }
            _ => {}
        }
    }
    findings
}

/// Rising minors as "1.16 to 1.19 and 1.25".
fn spans(minors: impl Iterator<Item = u16>) -> String {
    let minors: Vec<u16> = minors.collect();
    let runs = minors.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("1.{first} to 1.{last}"),
        _ => run.iter().map(|only| format!("1.{only}")).collect(),
    });
    runs.collect::<Vec<_>>().join(" and ")
}
