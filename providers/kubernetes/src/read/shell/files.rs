//! The programs with which a script writes and edits files.

use super::programs::Call;
use super::{Shell, texts};
use crate::document::Node;
use crate::error::Problem;
use crate::kubelet::{Config, Word};
use crate::place::UNKNOWN_TEXT;
use crate::read::encoding::from_base64;
use crate::read::{Reader, systemd};
use crate::service::split_arguments;

impl Reader {
    pub(in crate::read) fn write(&mut self, path: &str, text: Word, append: bool) -> Result<(), Problem> {
        self.spend(text.text.len())?;
        self.setup.host.image_store.follow_file(path, &text, false);
        self.store(path, text, append);
        Ok(())
    }

    fn store(&mut self, path: &str, text: Word, append: bool) {
        match self.disk.get_mut(path).filter(|_| append) {
            Some(file) => {
                let separator = if file.text.ends_with('\n') { "" } else { "\n" };
                file.text.extend([separator, &text.text]);
                file.place = file.place.clone().roughly();
            }
            None if path.starts_with("/dev/") => {}
            None => drop(self.disk.insert(path.to_owned(), text)),
        }
    }
}

impl Shell<'_> {
    /// Writes a command's output, which is `None` if it is not known.
    pub(super) fn write(&mut self, path: &str, output: Option<Word>, append: bool) -> Result<(), Problem> {
        let (is_conditional, host) = (!self.branches.is_empty(), &mut self.reader.setup.host);
        // As in `env | grep -i proxy >> /etc/environment`.
        if output.is_none() && path == "/etc/environment" {
            host.proxy.read_variables(texts(&self.variables), false);
        }
        let text = output.unwrap_or(Word::new(UNKNOWN_TEXT, &Default::default()));
        if let Some(name) = path.strip_prefix("/proc/sys/") {
            host.kernel.set(name, &text, !is_conditional && !host.has_joined);
        }
        host.image_store.follow_file(path, &text, is_conditional);
        self.reader.spend(text.text.len())?;
        self.reader.store(path, text, append);
        Ok(())
    }

    /// Follows a program that reads or writes files, and gives its output if that is known.
    pub(super) fn file_program(&mut self, name: &str, call: &Call<'_>) -> Result<Option<Word>, Problem> {
        let operands = call.operands();
        let input = match operands.last() {
            Some(path) if name != "tee" => self.reader.disk.get(&path.text).cloned(),
            _ => call.input.clone(),
        };
        self.reader.spend(input.as_ref().map_or(0, |input| input.text.len()))?;
        match (name, operands.as_slice()) {
            ("echo" | "printf", _) => return Ok(print(name, call)),
            ("cat" | "envsubst", [] | [_]) | ("xargs", []) => return Ok(input),
            ("tee", paths) => {
                for path in paths {
                    self.write(&path.text, input.clone(), call.has("-a") || call.has("--append"))?;
                }
                return Ok(input);
            }
            ("base64", _) if call.has("-d") || call.has("--decode") => {
                let Some((bytes, input)) =
                    input.and_then(|input| Some((from_base64(input.text.as_bytes())?, input)))
                else {
                    return Ok(None);
                };
                return Ok(self.reader.decode(&bytes)?.map(|text| Word::new(text, &input.place.packed())));
            }
            // Decoding has already taken the gzip off.
            ("gunzip" | "zcat" | "gzip", []) => return Ok(input),
            ("mv" | "cp" | "install", [.., from, to]) => {
                if let Some(file) = self.reader.disk.remove(&from.text) {
                    self.reader.write(&to.text, file, false)?;
                }
            }
            // Elsewhere, or after the join, a file has most likely been used by the time it goes.
            ("rm", paths) if self.branches.is_empty() && !self.reader.setup.host.has_joined => {
                for path in paths.iter().filter(|path| path.text.starts_with("/etc/")) {
                    self.reader.disk.remove(&path.text);
                }
            }
            ("sed", [scripts @ .., path])
                if call.arguments.iter().any(|word| word.text.starts_with("-i")) =>
            {
                scripts.iter().try_for_each(|script| self.sed(script, &path.text))?;
            }
            ("jq", [.., filter, path]) if path.text.contains("kubelet") => self.jq(filter, &path.text),
            _ => {}
        }
        Ok(None)
    }

    fn sed(&mut self, script: &Word, path: &str) -> Result<(), Problem> {
        // AWS documents this way of adding flags to a managed node group's bootstrap script.
        if let Some((_, added)) = script.text.split_once("/a KUBELET_") {
            let assignment = Word::new(format!("KUBELET_{added}"), &script.place);
            systemd::read_environment(&assignment, &mut self.reader.setup);
            return Ok(());
        }
        let file = self.reader.disk.get(path);
        match (file, literal_substitution(&script.text)) {
            (Some(file), Some((from, to))) => {
                let (mut edited, growth) = (file.clone(), file.text.matches(from).count() * to.len());
                self.reader.spend(growth)?;
                edited.text = edited.text.replace(from, to);
                self.reader.write(path, edited, false)?;
            }
            // The image's own file is sure to have the variable, so the replacement is made.
            (None, Some((from, to))) if from.starts_with("KUBELET_") && from.ends_with("_ARGS=") => {
                let flags = to.strip_prefix(from).unwrap_or_default().trim_start_matches('"');
                self.reader.setup.arguments.extend(split_arguments(&Word::new(flags, &script.place)));
            }
            _ if path.contains("kubelet") => self.reader.setup.not_checked.push(edits_to(path)),
            _ => {}
        }
        Ok(())
    }

    /// Reads `.field = value | .other = value`, the usual way to change an image's kubelet file.
    fn jq(&mut self, filter: &Word, path: &str) {
        for step in filter.text.split('|') {
            match assigned_field(step) {
                Some(root) => self.reader.setup.configs.push(Config {
                    root,
                    document: filter.place.clone(),
                    is_file: false,
                }),
                None if step.contains('=') || step.contains("del(") => {
                    self.reader.setup.not_checked.push(edits_to(path))
                }
                None => {}
            }
        }
    }
}

fn edits_to(path: &str) -> String {
    format!("a script's edits to {}", path.replace(UNKNOWN_TEXT, "*"))
}

fn assigned_field(step: &str) -> Option<Node> {
    let (target, value) = step.trim().strip_prefix('.')?.split_once('=')?;
    let target = target.trim_end_matches(['+', ' ']).replace('"', "");
    let value = Node::from(&serde_json::from_str(value).ok()?);
    let is_plain = target.len() < 100 && target.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
    // Only the first dot nests: the keys of `evictionHard` have dots of their own.
    let root = match target.split_once('.') {
        _ if target.is_empty() => value,
        Some((field, key)) if field.starts_with("eviction") => {
            Node::nested(field, crate::document::Value::Map(vec![(key.to_owned(), value)]).into())
        }
        _ => Node::nested(&target, value),
    };
    is_plain.then_some(root)
}

/// The two sides of `s/from/to/`, if the pattern is plain text.
fn literal_substitution(script: &str) -> Option<(&str, &str)> {
    let mut chars = script.strip_prefix('s')?.chars();
    let delimiter = chars.next()?;
    let parts: Vec<&str> = chars.as_str().split(delimiter).collect();
    let [from, to, "" | "g"] = parts.as_slice() else { return None };
    let is_plain =
        !from.is_empty() && !from.contains(['*', '[', '\\', '^', '$', '(']) && !to.contains(['\\', '&']);
    is_plain.then_some((from, to))
}

fn print(name: &str, call: &Call<'_>) -> Option<Word> {
    let is_option = |word: &&Word| ["-e", "-n", "-ne", "-en", "--"].contains(&word.text.as_str());
    let words: Vec<&str> =
        call.arguments.iter().skip_while(is_option).map(|word| word.text.as_str()).collect();
    let text = match (name, words.as_slice()) {
        ("echo", _) if call.has("-e") => words.join(" ").replace("\\n", "\n"),
        ("echo", _) => words.join(" "),
        (_, [format]) => format.replace("\\n", "\n"),
        (_, ["%s" | "%s\\n", lines @ ..]) => lines.join("\n"),
        (_, [format, values @ ..]) if format.matches('%').count() == values.len() => {
            let format = format.replace("\\n", "\n").replace("%d", "%s");
            let pieces = format.split("%s").zip(values.iter().chain([&""]));
            pieces.flat_map(|(text, value)| [text, value]).collect()
        }
        _ => return None,
    };
    Some(Word::new(text + "\n", &call.arguments.first().unwrap_or(call.program).place))
}
