//! Files as people save them, damaged files, and files made to exhaust the reader.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

/// The node files of the acceptance cases, as text.
static SAMPLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let paths = |directory| std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let cases = paths(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases").into());
    let cases = cases.filter(|case| case.file_name().unwrap().to_string_lossy().starts_with("node-"));
    let mut files: Vec<std::path::PathBuf> =
        cases.flat_map(paths).filter(|file| !file.ends_with("expect.json")).collect();
    files.sort();
    files
        .iter()
        .map(|file| willjoin_text::decode(&std::fs::read(file).unwrap()).unwrap().replace('\r', ""))
        .collect()
});

fn problem(text: impl AsRef<str>) -> String {
    NodeFile::parse("file", text.as_ref()).unwrap_err().to_string()
}

#[test]
fn either_line_ending_gives_the_same_findings() {
    let findings =
        |text: &str| lower(&[NodeFile::parse("file", text).unwrap().unwrap()], at("1.30")).findings;
    assert!(SAMPLES.len() > 20);
    for text in SAMPLES.iter() {
        assert_eq!(findings(&text.replace('\n', "\r\n")), findings(text), "{text}");
    }
}

#[test]
fn json_is_found_between_a_pipelines_log_lines() {
    let json = "{\n\"kubeletconfig\": {\"maxPods\": \"1\"}\n}";
    for (before, after) in
        [("[command]kubectl get --raw configz", "::debug::exitcode: 0"), ("Step: fetch", "done")]
    {
        assert_eq!(
            check(&format!("{before}\n{json}\n{after}"), "1.30"),
            ["Error kubelet-config-malformed maxPods:3"]
        );
    }
}

#[test]
fn a_markdown_fence_is_taken_off() {
    assert_eq!(
        check(&format!("```yaml\n{HEADER}maxPod: 1\n```\n"), "1.30"),
        ["Warning kubelet-field-ignored maxPod:4"]
    );
}

#[test]
fn damage_is_named_with_its_place() {
    assert!(problem(HEADER.replace(' ', "\u{a0}")).ends_with("a no-break space follows the colon on line 1"));
    assert!(problem(format!("{HEADER}a: [1\nb: 2")).starts_with("it is not valid YAML or JSON: "));
    let cut = base64(&gzip(HEADER)[..30]);
    let cloud_config =
        format!("#cloud-config\nwrite_files: [{{path: /k, encoding: gz+b64, content: '{cut}'}}]");
    assert_eq!(problem(cloud_config), "in /k: its gzip data is damaged or cut short");
}

#[test]
fn each_limit_is_named() {
    let wrapped = (0..17).fold("#!/bin/sh\nkubelet --v=2".to_owned(), |text, _| base64(text));
    assert!(problem(wrapped).contains("limit of 16 wrappers"));
    assert!(problem(format!("#!/bin/sh\n{}", "$(".repeat(10_000))).contains("limit of 16 wrappers"));
    assert!(
        problem(format!("#!/bin/sh\nA={}\n{}", "x".repeat(4096), "A=\"$A$A\"\n".repeat(40)))
            .contains("limit of 64 MiB")
    );
    assert!(problem(format!("[settings]\na = {}", "[".repeat(100_000))).contains("limit of 128 levels"));
    assert!(problem(format!("{HEADER}a:\n{}", "- ".repeat(100_000))).contains("limit of 128 levels"));
}

#[test]
fn a_script_that_runs_itself_ends() {
    let script = "#!/bin/sh\ncat > /a <<'E'\n. /a\nsh /a\nkubelet --gone\nE\n. /a";
    assert_eq!(check(script, "1.30"), ["Error kubelet-flag-unknown --gone:5"]);
}

#[test]
fn no_finding_shows_a_secret() {
    let script = "#!/bin/sh\nexport http_proxy=http://user:CANARY@proxy:1\n\
        A=CANARY /etc/eks/bootstrap.sh c --apiserver-endpoint https://CANARY@10.0.0.1 --kubelet-extra-args \\\n\
        '--token=CANARY\n--v=CANARY\n--fail-swap-on CANARY\n-password=CANARY\n--bootstrap CANARY'";
    let config = format!("{HEADER}password: CANARY\nmaxPods: CANARY # CANARY\nunheardOf: CANARY");
    let findings = model(&[("a", script), ("b", &config)], at("1.30")).findings;
    assert_eq!(findings.len(), 9);
    assert!(!format!("{findings:?}").to_uppercase().contains("CANARY"), "{findings:#?}");
}

proptest! {
    #[test]
    fn no_edit_of_a_sample_causes_a_panic(
        sample in any::<Index>(),
        edits in prop::collection::vec((any::<Index>(), 0..40_usize, select(&[
            "", "\n", "\"", "'", "\\", "$(", "${", "<<E\n", "{{", "é", "--", "=", ": ", "- ", "[", "&a ", "*a", "|", ")",
        ][..])), 1..6),
    ) {
        let mut bytes = sample.get(&SAMPLES).clone().into_bytes();
        for (start, length, text) in edits {
            let start = start.index(bytes.len() + 1);
            bytes.splice(start..(start + length).min(bytes.len()), text.bytes());
        }
        if let Ok(Some(file)) = NodeFile::parse("file", &String::from_utf8_lossy(&bytes)) {
            for finding in lower(&[file], at("1.33")).findings {
                prop_assert!(!finding.causes.is_empty() && !finding.message.is_empty());
            }
        }
    }
}
