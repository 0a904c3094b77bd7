//! Follows a shell script far enough to see what it sets, writes and starts. Nothing is executed.
//!
//! Both sides of a branch are followed. What they assign is unknown once they end, and so is the output
//! of any command that is not modelled.

mod control;
mod files;
mod lexer;
mod programs;

use std::collections::BTreeMap;

use self::control::{Arm, Function};
use self::lexer::{Command, Lexer, Scope, assignment};
use super::Reader;
use super::format::file_name;
use crate::error::Problem;
use crate::kubelet::Word;
use crate::place::{TEMPLATE_BRACKETS, UNKNOWN_TEXT, mask};

/// Programs that run the command that follows their own options.
const RUNNERS: [&str; 8] = ["command", "env", "exec", "nice", "nohup", "sudo", "time", "timeout"];

#[derive(Clone)]
struct Variable {
    value: Word,
    is_exported: bool,
}

struct Shell<'r> {
    reader: &'r mut Reader,
    variables: BTreeMap<String, Variable>,
    functions: BTreeMap<String, Function>,
    /// What each `local` hides, to be put back when its function returns.
    hidden: Vec<(String, Option<Variable>)>,
    /// The branches and loops that the command lies in.
    branches: Vec<Arm>,
    /// Whether `set -a` is in force.
    exports_all: bool,
    /// The first quote or here-document of this script that does not end.
    unclosed: Option<Word>,
}

impl Reader {
    pub(super) fn script(&mut self, script: &Word) -> Result<(), Problem> {
        self.script_in_pieces(std::slice::from_ref(script))
    }

    /// Follows pieces of text that share one shell.
    pub(super) fn script_in_pieces(&mut self, pieces: &[Word]) -> Result<(), Problem> {
        let mut shell = Shell::new(self);
        pieces.iter().try_for_each(|piece| shell.run(piece).map(drop))?;
        let open_branch = pieces
            .first()
            .filter(|_| !shell.branches.is_empty())
            .map(|piece| Word::new("branch", &piece.place));
        let unclosed = shell.unclosed.take().or(open_branch);
        shell.follow_uncalled_functions()?;
        // A script that says nothing of nodes is no input.
        if let Some(what) = unclosed.filter(|_| !self.setup.is_empty()) {
            self.setup.unread(
                &what,
                &format!("a {} of the script does not end, so what follows may never run", what.text),
            );
        }
        Ok(())
    }
}

impl Scope for Shell<'_> {
    fn variable(&mut self, name: &str) -> Result<Option<String>, Problem> {
        let value = self.variables.get(name).map(|variable| variable.value.text.clone());
        self.reader.spend(value.as_ref().map_or(0, String::len))?;
        Ok(value)
    }

    fn substitute(&mut self, script: &Word) -> Result<String, Problem> {
        let outer = script.text.contains('=').then(|| self.variables.clone());
        self.reader.spend(outer.as_ref().map_or(0, size_of_all))?;
        let output = self.in_place(script)?;
        if let Some(outer) = outer {
            self.variables = outer;
        }
        Ok(output.map_or(UNKNOWN_TEXT.into(), |output| output.text.trim_end_matches('\n').to_owned()))
    }
}

fn texts(variables: &BTreeMap<String, Variable>) -> impl Iterator<Item = (&str, &str)> {
    variables.iter().map(|(name, variable)| (name.as_str(), variable.value.text.as_str()))
}

fn size_of_all(variables: &BTreeMap<String, Variable>) -> usize {
    variables
        .iter()
        .map(|(name, variable)| size_of::<Variable>() + name.len() + variable.value.text.len())
        .sum()
}

impl<'r> Shell<'r> {
    fn new(reader: &'r mut Reader) -> Self {
        let (variables, functions) = (BTreeMap::new(), BTreeMap::new());
        Self {
            reader,
            variables,
            functions,
            hidden: Vec::new(),
            branches: Vec::new(),
            exports_all: false,
            unclosed: None,
        }
    }

    /// Follows a script, and gives the output of its last command if that is known.
    fn run(&mut self, script: &Word) -> Result<Option<Word>, Problem> {
        self.reader.spend(script.text.len())?;
        let mut lexer = Lexer::new(&Word::new(mask(&script.text, &TEMPLATE_BRACKETS), &script.place));
        let (mut output, mut is_piped, mut pipelines) = (None, false, 0);
        let (mut outer_variables, mut follows_test) = (Vec::new(), false);
        loop {
            if let Some((name, body)) = lexer.function_definition()? {
                self.functions.insert(name, Function { body, was_called: false });
                continue;
            }
            let Some(command) = lexer.command(self)? else { break };
            let end = command.end;
            let is_test =
                command.words.first().is_some_and(|word| ["[", "[[", "test"].contains(&word.text.as_str()));
            if !command.words.is_empty() || command.output.is_some() {
                pipelines += usize::from(!is_piped);
                let input = output.filter(|_| is_piped);
                is_piped = command.is_piped;
                output = self.command(command, input)?;
            }
            // What `&&` or `||` ties to a test is a branch.
            let goes_on = matches!(end, Some('&' | '|'));
            if is_test && goes_on && !follows_test {
                self.branches.push(Arm::new());
                follows_test = true;
            } else if !goes_on && std::mem::take(&mut follows_test) {
                self.end_branch();
            }
            match end {
                Some('(') => {
                    self.reader.spend(size_of_all(&self.variables))?;
                    outer_variables.push(self.variables.clone());
                }
                // With no subshell open, it ends a pattern of `case`.
                Some(')') => match outer_variables.pop() {
                    Some(variables) => self.variables = variables,
                    None => self.end_arm(),
                },
                _ => {}
            }
        }
        self.unclosed = self.unclosed.take().or(lexer.unclosed);
        // Of several commands, any may have printed.
        Ok(output.filter(|_| pipelines == 1))
    }

    /// Follows a script that shares this shell's variables.
    fn in_place(&mut self, script: &Word) -> Result<Option<Word>, Problem> {
        let Self { reader, variables, functions, hidden, branches, exports_all, .. } = self;
        reader.nested(|reader| {
            let mut inner = Shell {
                reader,
                variables: std::mem::take(variables),
                functions: std::mem::take(functions),
                hidden: std::mem::take(hidden),
                branches: std::mem::take(branches),
                exports_all: *exports_all,
                unclosed: None,
            };
            let output = inner.run(script);
            (*variables, *functions, *branches) = (inner.variables, inner.functions, inner.branches);
            (*hidden, *exports_all) = (inner.hidden, inner.exports_all);
            output
        })
    }

    /// Follows a script in a shell of its own.
    fn in_child(
        &mut self,
        environment: BTreeMap<String, Variable>,
        script: &Word,
    ) -> Result<Option<Word>, Problem> {
        self.reader.spend(size_of_all(&environment))?;
        let branches = self.branches.last().map(|_| Arm::new()).into_iter().collect();
        let mut child = Shell { variables: environment, branches, ..Shell::new(self.reader) };
        let output = child.in_place(script)?;
        child.follow_uncalled_functions()?;
        Ok(output)
    }

    fn command(&mut self, command: Command, piped: Option<Word>) -> Result<Option<Word>, Problem> {
        let mut words = self.after_keywords(&command.words);
        let (mut own, mut keeps_environment) = (Vec::new(), true);
        while let Some((word, rest)) = words.split_first() {
            let name = file_name(&word.text);
            if assignment(&word.text).is_some() {
                own.push(word.clone());
                words = rest;
            } else if RUNNERS.contains(&name) {
                keeps_environment &= name != "sudo";
                words = rest;
                while let Some((option, rest)) = words.split_first()
                    && option.text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                {
                    words = rest;
                    match (name, option.text.as_str(), rest.split_first()) {
                        ("env", "-u", Some((variable, rest))) => {
                            own.push(Word::new(format!("{}=", variable.text), &variable.place));
                            words = rest;
                        }
                        ("sudo", "-u" | "-g", Some((_, rest))) | ("timeout", "-s", Some((_, rest))) => {
                            words = rest
                        }
                        ("env", "-i", _) => keeps_environment = false,
                        ("sudo", letters, _) => {
                            keeps_environment |= letters.contains('E') || letters == "--preserve-env"
                        }
                        _ => {}
                    }
                }
            } else {
                break;
            }
        }
        let read = command.input_path.and_then(|path| self.reader.disk.get(&path).cloned());
        let input = command.input.or(read).or(piped);
        let output = match words.split_first() {
            None => {
                own.iter().for_each(|word| self.assign(word, false));
                Some(Word::default())
            }
            Some((program, arguments)) if self.functions.contains_key(&program.text) => {
                self.call_function(&program.text, arguments)?
            }
            Some((program, arguments)) if self.builtin(&program.text, arguments, input.as_ref())? => {
                Some(Word::default())
            }
            Some((program, arguments)) => {
                let call = programs::Call { program, arguments, input, own, keeps_environment };
                self.program(&call)?
            }
        };
        let Some((path, append)) = command.output else { return Ok(output) };
        self.write(&path, output, append)?;
        Ok(Some(Word::default()))
    }

    fn assign(&mut self, word: &Word, exports: bool) {
        let Some((written, value)) = assignment(&word.text) else {
            self.variables.entry(word.text.clone()).and_modify(|variable| variable.is_exported |= exports);
            return;
        };
        let name = written.trim_end_matches('+');
        let old = self.variables.get(name);
        let before = old.map_or("", |old| old.value.text.as_str());
        let value = if name == written { value.to_owned() } else { format!("{before}{value}") };
        if let Some(arm) = self.branches.last_mut() {
            arm.entry(name.to_owned()).or_insert_with(|| before.to_owned());
        }
        let is_exported = exports || self.exports_all || old.is_some_and(|old| old.is_exported);
        self.variables
            .insert(name.to_owned(), Variable { value: Word::new(value, &word.place), is_exported });
    }

    /// Follows a command that changes the shell itself, and says whether this was one.
    fn builtin(&mut self, name: &str, arguments: &[Word], input: Option<&Word>) -> Result<bool, Problem> {
        let has_option = |sign, letter| {
            arguments
                .iter()
                .any(|word| word.text.strip_prefix(sign).is_some_and(|letters| letters.contains(letter)))
        };
        match name {
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                if name == "local" {
                    arguments.iter().for_each(|word| self.hide(&word.text));
                }
                let exports = name == "export" || has_option('-', 'x');
                arguments.iter().flat_map(alternatives).for_each(|word| self.assign(&word, exports));
            }
            // With no delimiter, it reads a whole here-document.
            "read" if has_option('-', 'd') && input.is_some() => {
                if let Some((name, text)) = arguments.last().zip(input) {
                    self.assign(
                        &Word::new(format!("{}={}", name.text, text.text.trim()), &text.place),
                        false,
                    );
                }
            }
            "shift" => self.shift(arguments.first().map_or(Some(1), |count| count.text.parse().ok()))?,
            "eval" => {
                let Some(first) = arguments.first() else { return Ok(true) };
                let words: Vec<&str> = arguments.iter().map(|word| word.text.as_str()).collect();
                self.in_place(&Word::new(words.join(" "), &first.place))?;
            }
            "unset" | "read" => arguments.iter().for_each(|word| drop(self.variables.remove(&word.text))),
            "set" => {
                let turns_on = has_option('-', 'a') || arguments.iter().any(|word| word.text == "allexport");
                self.exports_all =
                    (self.exports_all || turns_on) && !has_option('+', 'a') && !has_option('+', 'o');
            }
            "source" | "." => {
                let path = arguments.first().map(|word| word.text.as_str()).unwrap_or_default();
                // The file is off the disk meanwhile, so that one which sources itself ends.
                if let Some((path, file)) = self.reader.disk.remove_entry(path) {
                    self.in_place(&file)?;
                    if !file.text.starts_with("#!") {
                        self.reader.disk.insert(path, file);
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Expands braces at the start of a word, as in `export {http,https}_proxy=...`.
fn alternatives(word: &Word) -> Vec<Word> {
    const MOST: usize = 8;
    match word.text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some((list, rest)) => {
            list.split(',').take(MOST).map(|start| Word::new(format!("{start}{rest}"), &word.place)).collect()
        }
        None => vec![word.clone()],
    }
}
