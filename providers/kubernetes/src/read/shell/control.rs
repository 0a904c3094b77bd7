//! Branches and functions, which decide when a command runs and how long an assignment lasts.

use std::collections::BTreeMap;

use super::lexer::ARGUMENT_SEPARATOR;
use super::{Shell, Variable, size_of_all};
use crate::error::Problem;
use crate::kubelet::Word;
use crate::place::UNKNOWN_TEXT;

/// What each variable held before this arm of a branch assigned it.
pub(super) type Arm = BTreeMap<String, String>;

pub(super) struct Function {
    pub(super) body: Word,
    pub(super) was_called: bool,
}

impl Shell<'_> {
    /// The words of a command without the reserved words before it, which open and close branches.
    pub(super) fn after_keywords<'w>(&mut self, mut words: &'w [Word]) -> &'w [Word] {
        while let Some((word, rest)) = words.split_first() {
            match word.text.as_str() {
                "if" | "while" | "until" => self.branches.push(Arm::new()),
                "for" | "case" => {
                    self.branches.push(Arm::new());
                    if let Some(name) = rest.first().filter(|_| word.text == "for") {
                        self.variables.remove(&name.text);
                    }
                    return &[];
                }
                "fi" | "done" | "esac" => self.end_branch(),
                "else" | "elif" => self.end_arm(),
                "then" | "do" | "{" | "}" | "!" => {}
                _ => break,
            }
            words = rest;
        }
        words
    }

    /// Past the end of an arm, nobody knows whether its assignments were made.
    pub(super) fn end_arm(&mut self) {
        let Some((arm, outer)) = self.branches.split_last_mut() else { return };
        for (name, before) in std::mem::take(arm) {
            // A proxy and its exceptions are set together, so the way that sets them is the one to judge.
            let is_new_proxy = before.is_empty() && name.to_lowercase().ends_with("_proxy");
            let value = self.variables.get_mut(&name).map(|variable| &mut variable.value.text);
            if let Some(value) = value.filter(|value| **value != before && !is_new_proxy) {
                // Whichever way the branch goes, what was there stays if the new value only adds to it.
                let kept = if value.starts_with(&before) { before.as_str() } else { "" };
                let gap = if value.starts_with(&format!("{before} ")) { " " } else { "" };
                *value = format!("{kept}{gap}{UNKNOWN_TEXT}");
            }
            if let Some(outer) = outer.last_mut() {
                outer.entry(name).or_insert(before);
            }
        }
    }

    pub(super) fn end_branch(&mut self) {
        self.end_arm();
        self.branches.pop();
    }

    /// Follows a function of the script's, and gives its output if that is known.
    pub(super) fn call_function(&mut self, name: &str, arguments: &[Word]) -> Result<Option<Word>, Problem> {
        // It is out of the table meanwhile, so that one which calls itself ends.
        let Some((name, Function { body, .. })) = self.functions.remove_entry(name) else { return Ok(None) };
        let (callers, hidden_before) = (self.take_parameters()?, self.hidden.len());
        self.variables.extend(parameters(arguments));
        let output = self.in_place(&body)?;
        for (name, variable) in self.hidden.split_off(hidden_before).into_iter().rev() {
            self.variables.remove(&name);
            self.variables.extend(variable.map(|variable| (name, variable)));
        }
        self.take_parameters()?;
        self.variables.extend(callers);
        self.functions.insert(name, Function { body, was_called: true });
        Ok(output)
    }

    /// Makes a variable local, given as `NAME` or `NAME=value`.
    pub(super) fn hide(&mut self, word: &str) {
        let name = word.split('=').next().unwrap_or(word);
        self.hidden.push((name.to_owned(), self.variables.remove(name)));
    }

    /// Drops the first parameters. In a branch or a loop nobody knows how many go, so all become unknown.
    pub(super) fn shift(&mut self, count: Option<usize>) -> Result<(), Problem> {
        let all = self.take_parameters()?.remove("@").map(|variable| variable.value);
        if let Some((all, count)) = all.zip(count).filter(|_| self.branches.is_empty()) {
            let rest = all.text.split_terminator(ARGUMENT_SEPARATOR).skip(count);
            self.variables
                .extend(parameters(&rest.map(|text| Word::new(text, &all.place)).collect::<Vec<_>>()));
        }
        Ok(())
    }

    fn take_parameters(&mut self) -> Result<BTreeMap<String, Variable>, Problem> {
        self.reader.spend(size_of_all(&self.variables))?;
        let is_parameter = |name: &str| name.starts_with(|c: char| c.is_ascii_digit() || "@*".contains(c));
        let parameters;
        (parameters, self.variables) =
            std::mem::take(&mut self.variables).into_iter().partition(|(name, _)| is_parameter(name));
        Ok(parameters)
    }

    /// A script that was not seen to join may reach its functions in a way that is not followed.
    pub(super) fn follow_uncalled_functions(&mut self) -> Result<(), Problem> {
        for name in self.functions.keys().cloned().collect::<Vec<_>>() {
            let is_uncalled = self.functions.get(&name).is_some_and(|function| !function.was_called);
            if is_uncalled && !self.reader.setup.host.has_joined {
                self.call_function(&name, &[])?;
            }
        }
        Ok(())
    }
}

/// `$1` and its like, `$*` and `$@`.
pub(super) fn parameters(arguments: &[Word]) -> impl Iterator<Item = (String, Variable)> {
    let texts: Vec<&str> = arguments.iter().map(|word| word.text.as_str()).collect();
    let place = arguments.first().map(|word| word.place.clone()).unwrap_or_default();
    let all = [("*", " "), ("@", ARGUMENT_SEPARATOR)]
        .map(|(name, separator)| (name.to_owned(), Word::new(texts.join(separator), &place)));
    let numbered = (1..).zip(arguments).map(|(number, word)| (format!("{number}"), word.clone()));
    numbered.chain(all).map(|(name, value)| (name, Variable { value, is_exported: false }))
}
