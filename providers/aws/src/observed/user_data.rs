//! Reduces user data to the settings that are read.
//!
//! No list of what secrets look like is ever whole, so this works from the other end: a line or a word stays
//! only if the checks conclude something else without it, for some release of Kubernetes.

use std::cell::Cell;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use willjoin_kubernetes::{Summary, UserData};
use willjoin_model::{Finding, Origin, Version};

use crate::read::decode_user_data;

/// The most bytes that all trials together may parse. EC2's 16 kB take a few hundred trials.
const MAX_EFFORT: usize = 64 << 20;
/// How many wrappings of base64 are looked into.
const MAX_DEPTH: usize = 4;
/// No shorter run of base64 can hold both a setting and something else.
const SHORTEST_PACKED: usize = 24;
/// Wrapped base64 has lines of 64 or 76 characters.
const SHORTEST_WRAPPED: usize = 60;

/// Whether a text still leads to the same conclusions.
type Test<'t> = &'t dyn Fn(&str) -> bool;

/// The reduced user data in base64, or `None` if it cannot be reduced.
pub(super) fn reduce(encoded: &str) -> Option<String> {
    let text = decode_user_data(encoded).ok()?;
    let (conclusions, spent) = (summary(&text), Cell::new(0));
    let findings: Vec<_> = findings(&text).collect();
    let is_alike = |trial: &str| {
        spent.set(spent.get() + trial.len());
        spent.get() <= MAX_EFFORT
            && summary(trial) == conclusions
            && self::findings(trial).eq(findings.iter().cloned())
    };
    let reduced = shrink(&text, &is_alike, MAX_DEPTH)?;
    is_alike(&reduced).then(|| STANDARD.encode(reduced))
}

fn parse(text: &str) -> Option<UserData> {
    UserData::parse(text, &Origin::new("user data")).ok()
}

/// What the checks conclude apart from findings.
fn summary(text: &str) -> Option<Summary> {
    parse(text).as_ref().map(UserData::summary)
}

/// What the node checks find with no version, and with each.
fn findings(text: &str) -> impl Iterator<Item = Vec<Finding>> {
    let user_data = parse(text);
    let versions =
        [None].into_iter().chain(willjoin_kubernetes::known_minors().map(Version::of_minor).map(Some));
    versions.filter_map(move |version| Some(user_data.as_ref()?.check(version)))
}

fn shrink(text: &str, is_alike: Test<'_>, depth: usize) -> Option<String> {
    let text = unwrap_base64(text);
    if !is_alike(&text) {
        return None;
    }
    let text = prune(text.split_inclusive('\n').collect(), |_| "", is_alike);
    let text = prune(text.split_inclusive([' ', '\n']).collect(), line_end, is_alike);
    let mut pieces: Vec<_> = runs(&text, is_base64).into_iter().map(str::to_owned).collect();
    for index in 0..pieces.len() {
        let (before, rest) = pieces.split_at_mut(index);
        let (run, after) = rest.split_first_mut()?;
        if let Some((inner, is_gzip)) = unpack(run) {
            let (before, after) = (before.concat(), after.concat());
            let is_alike = |trial: &str| is_alike(&[&*before, &pack(trial, is_gzip), &after].concat());
            if is_alike(&inner) {
                *run = pack(&shrink(&inner, &is_alike, depth.checked_sub(1)?)?, is_gzip);
            } else if is_gzip {
                return None;
            }
        }
    }
    Some(prune(words(&pieces.concat()), mask, is_alike))
}

/// Puts what `blank` gives in the place of every piece that can do without, trying large stretches first.
fn prune<'t>(mut pieces: Vec<&'t str>, blank: fn(&'t str) -> &'t str, is_alike: Test<'_>) -> String {
    let mut stretches = vec![(0, pieces.len())];
    while let Some((start, end)) = stretches.pop() {
        let blanked = |(index, piece): (usize, &&'t str)| match (start..end).contains(&index) {
            true => blank(piece),
            false => *piece,
        };
        let trial: Vec<_> = pieces.iter().enumerate().map(blanked).collect();
        if trial == pieces || is_alike(&trial.concat()) {
            pieces = trial;
        } else if end - start > 1 {
            let middle = start.midpoint(end);
            stretches.extend([(start, middle), (middle, end)]);
        }
    }
    pieces.concat()
}

fn line_end(token: &str) -> &str {
    if token.ends_with('\n') { "\n" } else { "" }
}

fn mask(word: &str) -> &str {
    match word {
        _ if !word.starts_with(char::is_alphanumeric) => word,
        _ if word.chars().all(char::is_numeric) => "0",
        _ => "x",
    }
}

/// Cuts the text wherever `is_inside` changes. The padding of base64 stays with its run.
fn runs(text: &str, is_inside: fn(char) -> bool) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let mut after = rest.trim_start_matches(|next| is_inside(next) == is_inside(first));
        if is_inside('/') && is_inside(first) {
            after = after.trim_start_matches('=');
        }
        pieces.extend(rest.strip_suffix(after));
        rest = after;
    }
    pieces
}

/// Words and what lies between them. The `20` of `%20` and the `n` of `\n` are words of their own.
fn words(text: &str) -> Vec<&str> {
    let mut pieces: Vec<&str> = Vec::new();
    for run in runs(text, char::is_alphanumeric) {
        let escape = match pieces.last().and_then(|last| last.chars().next_back()) {
            Some('%') => 2,
            Some('\\') => 1,
            _ => 0,
        };
        let (code, rest) = run.split_at_checked(escape).unwrap_or(("", run));
        pieces.extend([code, rest].into_iter().filter(|piece| !piece.is_empty()));
    }
    pieces
}

fn is_base64(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '+' | '/')
}

/// Joins the lines of each wrapped block of base64.
fn unwrap_base64(text: &str) -> String {
    let (mut joined, mut goes_on) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        let is_packed = !content.is_empty() && content.trim_end_matches('=').chars().all(is_base64);
        if goes_on && is_packed {
            joined.truncate(joined.trim_end().len());
            joined.push_str(line.trim_start());
        } else {
            joined.push_str(line);
        }
        goes_on = is_packed && content.len() >= SHORTEST_WRAPPED && !content.ends_with('=');
    }
    joined
}

/// The text that a run of base64 holds, and whether it is compressed.
fn unpack(run: &str) -> Option<(String, bool)> {
    let bytes = STANDARD.decode(run).ok().filter(|_| run.len() >= SHORTEST_PACKED)?;
    Some((decode_user_data(run).ok()?, willjoin_text::is_gzip(&bytes)))
}

fn pack(text: &str, is_gzip: bool) -> String {
    if !is_gzip {
        return STANDARD.encode(text);
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let bytes = encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish());
    STANDARD.encode(bytes.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "hunter2CANARY";
    const SCRIPT: &str = "#!/bin/bash\n# hunter2CANARY\nexport TOKEN=hunter2CANARY\n\
        export HTTPS_PROXY=http://me:hunter2CANARY@10.0.0.9:3128\n\
        KEY=hunter2CANARY /etc/eks/bootstrap.sh shop --b64-cluster-ca hunter2CANARY \
        --kubelet-extra-args '--node-labels=key=hunter2CANARY --container-runtime=docker'\n";

    /// The text, followed by whatever is packed in it.
    fn unpacked(text: &str) -> String {
        let inner = runs(text, is_base64).into_iter().filter_map(unpack).map(|(inner, _)| unpacked(&inner));
        [text.to_owned()].into_iter().chain(inner).collect()
    }

    #[track_caller]
    fn assert_keeps_only(text: &str, settings: &[&str]) {
        let reduced = decode_user_data(&reduce(&STANDARD.encode(text)).unwrap()).unwrap();
        let all = unpacked(&reduced);
        assert!(!all.contains(SECRET) && settings.iter().all(|setting| all.contains(setting)), "{all}");
        assert!(summary(&reduced) == summary(text) && findings(&reduced).eq(findings(text)));
    }

    #[test]
    fn a_script_keeps_its_join_its_proxy_and_its_faulty_flag() {
        assert_keeps_only(SCRIPT, &["bootstrap.sh shop", "10.0.0.9:3128", "--container-runtime"]);
    }

    #[test]
    fn a_node_config_on_one_line_loses_its_other_values() {
        let config = serde_json::json!({
            "apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig",
            "spec": {"cluster": {"name": "shop"}, "containerd": {"config": format!("a=1\npassword={SECRET}")}},
        });
        assert_keeps_only(&config.to_string(), &["NodeConfig", "shop"]);
    }

    #[test]
    fn bottlerocket_loses_its_registry_password() {
        let settings = format!(
            "[settings.kubernetes]\ncluster-name = \"shop\"\n\
            [[settings.container-registry.credentials]]\npassword = \"{SECRET}\"\n"
        );
        assert_keeps_only(&settings, &["cluster-name", "shop"]);
    }

    #[test]
    fn a_packed_part_is_reduced_within() {
        for is_gzip in [false, true] {
            let packed = pack(SCRIPT, is_gzip).into_bytes();
            let lines: Vec<_> = packed.chunks(76).map(String::from_utf8_lossy).collect();
            let message = format!(
                "Content-Type: multipart/mixed; boundary=\"b\"\nMIME-Version: 1.0\n\n--b\n\
                Content-Type: text/x-shellscript\nContent-Transfer-Encoding: base64\n\n{}\n--b--\n",
                lines.join("\n")
            );
            assert_keeps_only(&message, &["bootstrap.sh shop"]);
        }
    }

    #[test]
    fn user_data_that_does_not_parse_stays_so_without_its_secret() {
        assert_keeps_only(&format!("#cloud-config\npassword: {SECRET}\n  runcmd: [\n"), &[]);
    }
}
