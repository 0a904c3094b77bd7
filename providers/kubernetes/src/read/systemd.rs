//! Units, environment files and bare lists of flags.

use super::format::file_name;
use super::iptables;
use crate::kubelet::{Distribution, Word};
use crate::service::{is_name_char, split_arguments, split_words, written_arguments};
use crate::setup::Setup;

/// Joins the lines that `continues` says go on, leaving out comments. Line breaks are kept, so that the
/// words of a statement know their lines.
fn statements(text: &Word, continues: impl Fn(&str) -> bool) -> Vec<Word> {
    let mut statements: Vec<Word> = Vec::new();
    let mut is_open = false;
    for (number, line) in (1..).zip(text.text.lines()) {
        let is_comment = line.trim_start().starts_with(['#', ';']);
        match statements.last_mut().filter(|_| is_open) {
            Some(statement) if is_comment => statement.text.push_str("\n\\"),
            Some(statement) => statement.text.extend(["\n", line.trim_end()]),
            None if is_comment => continue,
            None => statements.push(Word::new(line.trim(), &text.place.line(number))),
        }
        is_open = statements.last().is_some_and(|statement| continues(&statement.text));
    }
    statements
}

/// Reads a unit or a drop-in, and says whether it is the kubelet's. `path` may be anything.
pub(super) fn read_unit(text: &Word, path: &str, setup: &mut Setup) -> bool {
    setup.look_for_openshift(&text.text);
    let mut unit = Setup::default();
    let mut is_drop_in = false;
    for statement in statements(text, |statement| statement.ends_with('\\')) {
        let Some((key, value)) = statement.text.split_once('=') else { continue };
        let value = Word::new(value.trim().replace("\\\n", " \n"), &statement.place);
        let words = split_words(&value);
        match key.trim() {
            "Environment" => {
                let assignments =
                    words.iter().filter_map(|word| Some((word.text.split_once('=')?, &word.place)));
                let variables =
                    assignments.map(|((name, value), place)| (name.to_owned(), Word::new(value, place)));
                unit.service.unit_variables.extend(variables);
            }
            "ExecStart" if value.text.is_empty() => is_drop_in = true,
            "ExecStart" if runs_kubelet(&value) => unit.service.commands.push((is_drop_in, value)),
            "ExecStart" | "ExecStartPre" => {
                if let Some((_, rule)) =
                    words.split_first().filter(|(program, _)| file_name(&program.text) == "iptables")
                {
                    iptables::read_command(rule, false, &mut setup.host);
                }
            }
            _ => {}
        }
    }
    let names_another =
        path.contains(".service") || ["containerd", "crio", "docker"].iter().any(|name| path.contains(name));
    let has_variable =
        |test: fn(&str) -> bool| unit.service.unit_variables.iter().any(|(name, _)| test(name));
    let only_sets_proxy =
        has_variable(|name| name.to_uppercase().ends_with("_PROXY")) && !text.text.contains("ExecStart");
    let is_kubelets = path.contains("kubelet.service")
        || !unit.service.commands.is_empty()
        || (!names_another && (only_sets_proxy || has_variable(|name| name.starts_with("KUBELET_"))));
    if is_kubelets && unit.service.commands.is_empty() && text.text.contains("ExecStart=") {
        setup.not_checked.push("the kubelet's command, which its unit leaves to another program".to_owned());
    }
    if is_kubelets {
        setup.service.extend(unit.service);
    }
    is_kubelets
}

fn runs_kubelet(command: &Word) -> bool {
    const TOOLS: [&str; 8] = ["chcon", "chmod", "cp", "curl", "journalctl", "mkdir", "mount", "systemctl"];
    let names_tool = command.text.split([' ', '"', '\'']).any(|word| TOOLS.contains(&file_name(word)));
    !names_tool && written_arguments(command).is_some()
}

/// Reads an environment file as systemd does: nothing in it is expanded, and the last assignment wins.
pub(super) fn read_environment(text: &Word, setup: &mut Setup) {
    let opening_quote = |value: &str| value.trim_start().chars().next().filter(|c| "\"'".contains(*c));
    let continues = |statement: &str| {
        let value = statement.split_once('=').map_or("", |(_, value)| value);
        let is_unclosed = opening_quote(value).is_some_and(|quote| value.matches(quote).count() == 1);
        is_unclosed || statement.ends_with('\\')
    };
    for statement in statements(text, continues) {
        let Some((name, value)) = statement.text.trim_start_matches("export ").split_once('=') else {
            continue;
        };
        let (name, value) = (name.trim().trim_end_matches('+'), value.trim());
        let quoted = opening_quote(value).and_then(|quote| value.strip_prefix(quote)?.rsplit_once(quote));
        let value = quoted.map_or(value, |(inside, _)| inside).replace("\\\"", "\"");
        if name == "KUBELET_FLAGS" || name == "KUBELET_NODE_LABELS" {
            setup.made_by(Distribution::CloudImage);
        }
        if name.chars().all(is_name_char) {
            setup.service.file_variables.push((name.to_owned(), Word::new(value, &statement.place)));
        }
    }
    setup.suggests_windows |= text.text.contains("npipe:");
}

pub(super) fn read_arguments(text: &Word, setup: &mut Setup) {
    for statement in statements(text, |statement| statement.ends_with('\\')) {
        setup.arguments.extend(split_arguments(&statement));
    }
}
