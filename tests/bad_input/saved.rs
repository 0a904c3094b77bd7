//! Files as people save them give the same result as clean ones.

use serde_json::Value;

use crate::samples::{self, INCIDENT, Sample, gzip};
use crate::support::{Run, Workspace, willjoin};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The same lines in other bytes.
fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = text.replace("\r\n", "\n").replace('\n', "\r\n");
    vec![
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("UTF-16", utf16(&windows)),
        ("CRLF", windows.into()),
    ]
}

/// The same JSON on other lines.
fn layouts(json: &Value) -> Vec<(&'static str, Vec<u8>)> {
    let pretty = format!("{json:#}");
    let github =
        format!("[command]/usr/bin/tool show -json\n{json}\n::debug::stdout: {json}\n::debug::exitcode: 0\n");
    let logged =
        format!("{{\"level\":\"info\",\"msg\":\"start\"}}\nWARNING: a preview\n{pretty}\nJob succeeded\n");
    vec![
        ("one line with sorted keys", json.to_string().into()),
        ("GitHub's wrapper", github.into()),
        ("log lines", logged.clone().into()),
        ("a gzipped PowerShell log", gzip(utf16(&logged.replace('\n', "\r\n")))),
        ("pretty-printing", pretty.into()),
    ]
}

/// What a report says, apart from where.
fn gist(run: &Run) -> (i32, Vec<String>) {
    let report = run.json();
    let line = |found: &Value| {
        format!("{} {} {} {}", found["status"], found["severity"], found["rule"], found["cause"][0]["id"])
    };
    (run.code, report["findings"].as_array().unwrap().iter().map(line).collect())
}

fn assert_read_alike(sample: &Sample) {
    let clean = sample.check(&sample.text);
    assert_ne!(clean.code, 2, "{}", clean.stderr);
    let mut forms = encodings(&sample.text);
    // Terraform would not read a gzipped source either.
    forms.extend((!sample.file.ends_with(".tf")).then(|| ("gzip", gzip(&sample.text))));
    for (form, bytes) in forms {
        let run = sample.check(bytes);
        assert_eq!(run.stdout, clean.stdout, "{} with {form}: {}", sample.file, run.stderr);
    }
    for (form, bytes) in sample.json().iter().flat_map(layouts) {
        let run = sample.check(bytes);
        assert_ne!(run.code, 2, "{} with {form}: {}", sample.file, run.stderr);
        assert_eq!(gist(&run), gist(&clean), "{} with {form}", sample.file);
    }
}

#[test]
fn plans_and_states() {
    samples::plans_and_states().iter().for_each(assert_read_alike);
}

#[test]
fn exports_and_snapshots() {
    samples::exports_and_snapshots().iter().for_each(assert_read_alike);
}

#[test]
fn an_export_in_a_windows_code_page() {
    let sample = samples::exports_and_snapshots().remove(0);
    let (start, rest) = sample.text.split_once('{').unwrap();
    let tagged = [start.as_bytes(), b"{\"tags\": {\"site\": \"Z\xfcrich\"},", rest.as_bytes()].concat();
    assert_eq!(sample.check(tagged).stdout, sample.check(&sample.text).stdout);
}

#[test]
fn json_inside_a_node_file_is_no_export() {
    let config = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nmaxPods: many\nclusterDNS:\n  []\n";
    let run = willjoin(".").stdin(config).check(&["-", "--kubernetes-version", "1.33"]);
    assert_eq!(crate::support::findings(&run), ["open error kubelet-config-malformed"]);
}

/// Other files in a directory are passed over, but without one of these its neighbours would pass alone.
#[test]
fn a_spoilt_input_in_a_directory_is_refused() {
    let plan = Workspace::of(INCIDENT).read("plan.json");
    let export = format!("{:#}", Value::from(samples::azure_export()));
    let half = |text: &str| format!("Fetching\n{}", text.split_at(text.len() / 2).0).into_bytes();

    for (content, cause) in [
        (Vec::new(), "empty"),
        (half(&plan), "cut short"),
        (half(&export), "cut short"),
        (export.replacen("},", "},,", 1).into(), "not valid at line"),
        (plan.encode_utf16().flat_map(u16::to_le_bytes).collect(), "byte-order mark"),
    ] {
        let run =
            Workspace::of("azure-default-cluster").write("unit/tfplan.json", content).willjoin().check(&[]);
        assert_eq!(run.code, 2, "{cause}");
        assert!(
            run.stderr.starts_with("error: unit/tfplan.json: ") && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn sources() {
    samples::sources().iter().for_each(assert_read_alike);
}

#[test]
fn node_files() {
    samples::node_files().iter().for_each(assert_read_alike);
}

#[test]
fn configuration_baseline_and_probe_result() {
    [samples::configuration(), samples::baseline(), samples::probe_result()]
        .iter()
        .for_each(assert_read_alike);
}

/// Resource Manager spells one id in several ways, from one API to the next.
#[test]
fn azure_ids_in_any_letter_case() {
    let plan = Sample::new(Workspace::of("azure-brownfield-firewall-tightened"), "plan.json", &["plan.json"]);
    let respell = |(turn, text): (usize, &str)| match (text.starts_with("/subscriptions/"), turn % 3) {
        (true, 0) => text.to_uppercase(),
        (true, 1) => text.to_lowercase(),
        _ => text.to_owned(),
    };
    let said = |run: Run| format!("{:?}", gist(&run)).to_lowercase();
    for sample in samples::exports_and_snapshots().into_iter().take(2).chain([plan]) {
        let respelt: Vec<String> = sample.text.split('"').enumerate().map(respell).collect();
        assert_eq!(said(sample.check(respelt.join("\""))), said(sample.check(&sample.text)));
    }
}

#[test]
fn paths_with_spaces() {
    let workspace = Workspace::of(INCIDENT);
    for file in ["plan.json", "aks.tf", "hub.tf", "spoke.tf", "versions.tf"] {
        workspace.write(&format!("My Infra (prod)/{file}"), workspace.read(file));
    }
    let run = willjoin(&workspace.0).check(&["My Infra (prod)", "--output", "sarif=my report.sarif"]);
    assert_eq!(run.json()["findings"][0]["cause"][0]["file"], "My Infra (prod)/spoke.tf");
    assert!(workspace.read("my report.sarif").contains("\"My%20Infra%20"));
}
