//! Node files in, findings out. What needs the simulator is tested through the binary, in `tests/nodes.rs`.

#![cfg(test)]

mod bad_input;
mod fleet;
mod plans;
mod scripts;
mod settings;
mod unread;
mod wrappers;

use std::io::Write;

use base64::Engine;
use willjoin_kubernetes::{NodeFile, Options, lower};
use willjoin_model::{Finding, Model, Severity, Version};

const HEADER: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
const NONE: [&str; 0] = [];

fn at(version: &str) -> Options {
    Options { version: Version::parse(version), ..Options::default() }
}

fn model(files: &[(&str, &str)], options: Options) -> Model {
    let parse = |(name, text): &(&str, &str)| NodeFile::parse(name, text).unwrap().expect(name);
    lower(&files.iter().map(parse).collect::<Vec<_>>(), options)
}

/// Each finding but the notes, as `Severity rule cause:line`.
fn brief(findings: &[Finding]) -> Vec<String> {
    let describe = |finding: &Finding| {
        let cause = &finding.causes[0];
        let line = cause.location.as_ref().map(|location| format!(":{}", location.line)).unwrap_or_default();
        format!("{:?} {} {}{line}", finding.severity, finding.rule.id, cause.id)
    };
    findings.iter().filter(|finding| finding.severity != Severity::Note).map(describe).collect()
}

fn check_all(files: &[(&str, &str)], options: Options) -> Vec<String> {
    brief(&model(files, options).findings)
}

fn check(text: &str, version: &str) -> Vec<String> {
    check_all(&[("file", text)], at(version))
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
