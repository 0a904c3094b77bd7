//! Splits a script into simple commands, expanding variables as it goes.

use crate::error::Problem;
use crate::kubelet::Word;
use crate::place::{Place, UNKNOWN_TEXT};
use crate::service::is_name_char;

/// Keeps the words of `$@` apart inside one string.
pub(super) const ARGUMENT_SEPARATOR: &str = "\u{1f}";

/// What expansion needs from the shell.
pub(super) trait Scope {
    /// A variable's value, or `None` if the script has not set it.
    fn variable(&mut self, name: &str) -> Result<Option<String>, Problem>;

    /// What a command prints.
    fn substitute(&mut self, script: &Word) -> Result<String, Problem>;
}

/// For passing over commands without following them.
struct Unexpanded;

impl Scope for Unexpanded {
    fn variable(&mut self, _: &str) -> Result<Option<String>, Problem> {
        Ok(None)
    }

    fn substitute(&mut self, _: &Word) -> Result<String, Problem> {
        Ok(UNKNOWN_TEXT.into())
    }
}

/// A simple command, expanded.
#[derive(Debug, Default)]
pub(super) struct Command {
    pub(super) words: Vec<Word>,
    /// A here-document or a here-string.
    pub(super) input: Option<Word>,
    pub(super) input_path: Option<String>,
    /// The file that it writes to, and whether it appends.
    pub(super) output: Option<(String, bool)>,
    /// Whether its output goes to the next command.
    pub(super) is_piped: bool,
    /// The operator or line break that follows it.
    pub(super) end: Option<char>,
}

pub(super) struct Lexer {
    chars: Vec<char>,
    at: usize,
    line: u32,
    place: Place,
    /// Where the next line starts, when here-documents follow this one.
    resume: Option<(usize, u32)>,
    /// The first quote or here-document that the shell would not find the end of.
    pub(super) unclosed: Option<Word>,
}

impl Lexer {
    pub(super) fn new(script: &Word) -> Self {
        Self {
            chars: script.text.chars().collect(),
            at: 0,
            line: 1,
            place: script.place.clone(),
            resume: None,
            unclosed: None,
        }
    }

    fn peek(&self) -> Option<char> {
        self.chars.get(self.at).copied()
    }

    fn bump(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.at += 1;
        self.line += u32::from(c == '\n');
        Some(c)
    }

    fn eat(&mut self, c: char) -> bool {
        self.peek() == Some(c) && self.bump().is_some()
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.peek().filter(|c| test(*c)).and_then(|_| self.bump())).collect()
    }

    fn close(&mut self, is_closed: bool, what: &str, line: u32) {
        if !is_closed && self.unclosed.is_none() {
            self.unclosed = Some(Word::new(what, &self.place.line(line)));
        }
    }

    fn skip_blanks(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
    }

    fn eat_text(&mut self, text: &str) -> bool {
        let is_next = text.chars().zip(self.at..).all(|(c, at)| self.chars.get(at) == Some(&c));
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    /// The name and body of the function that is defined here, if one is.
    pub(super) fn function_definition(&mut self) -> Result<Option<(String, Word)>, Problem> {
        self.skip_blanks();
        let start = (self.at, self.line);
        let has_keyword = self.eat_text("function ");
        self.skip_blanks();
        let name = self.take_while(|c| is_name_char(c) || "-.:".contains(c));
        self.skip_blanks();
        let has_header = !name.is_empty() && (self.eat_text("()") || has_keyword);
        self.take_while(|c| has_header && c.is_whitespace());
        if !has_header || !self.eat('{') {
            (self.at, self.line) = start;
            return Ok(None);
        }
        let (place, from) = (self.place.line(self.line), self.at);
        let (mut to, mut depth) = (from, 1_usize);
        while let Some(Command { words, .. }) = self.command(&mut Unexpanded)? {
            let texts: Vec<&str> = words.iter().take(3).map(|word| word.text.as_str()).collect();
            match texts.as_slice() {
                ["{", ..] | ["then" | "else" | "do" | "if" | "!", "{", ..] | ["function", _, "{"] => {
                    depth += 1
                }
                ["}", ..] if depth == 1 => break,
                ["}", ..] => depth -= 1,
                _ => {}
            }
            to = self.at;
        }
        let body: String = self.chars.get(from..to).unwrap_or_default().iter().collect();
        Ok(Some((name, Word::new(body, &place))))
    }

    pub(super) fn command(&mut self, scope: &mut dyn Scope) -> Result<Option<Command>, Problem> {
        if self.peek().is_none() {
            return Ok(None);
        }
        let mut command = Command::default();
        while let Some(c) = self.peek() {
            match c {
                // The arm before it must end before the next command is expanded.
                ' ' | '\t' if matches!(command.words.as_slice(), [only] if ["else", "elif"].contains(&only.text.as_str())) =>
                {
                    break;
                }
                ' ' | '\t' => self.skip_blanks(),
                '#' => drop(self.take_while(|c| c != '\n')),
                '<' | '>' => self.redirection(&mut command, scope)?,
                '\n' | ';' | '&' | '|' | '(' | ')' => {
                    self.bump();
                    command.end = Some(c);
                    command.is_piped = c == '|' && !self.eat('|');
                    if let Some((at, line)) = self.resume.take_if(|_| c == '\n') {
                        (self.at, self.line) = (at.max(self.at), line);
                    }
                    if c != '&' || self.peek() != Some('>') {
                        break;
                    }
                }
                _ => {
                    let words = self.word(scope)?;
                    let is_descriptor =
                        matches!(words.as_slice(), [only] if ["1", "2"].contains(&only.text.as_str()));
                    match (is_descriptor && self.peek() == Some('>'), words.first()) {
                        (true, Some(descriptor)) if descriptor.text == "2" => {
                            self.redirection(&mut Command::default(), scope)?;
                        }
                        (true, _) => {}
                        (false, _) => command.words.extend(words),
                    }
                }
            }
        }
        Ok(Some(command))
    }

    fn redirection(&mut self, command: &mut Command, scope: &mut dyn Scope) -> Result<(), Problem> {
        let operator = self.take_while(|c| c == '<' || c == '>');
        let is_descriptor = self.eat('&');
        if operator == "<<" {
            command.input = Some(self.here_document(scope)?);
            return Ok(());
        }
        self.skip_blanks();
        let target = self.word(scope)?.into_iter().next().unwrap_or_default();
        match operator.as_str() {
            "<<<" => command.input = Some(target),
            "<" => command.input_path = Some(target.text),
            _ if is_descriptor => {}
            _ => command.output = Some((target.text, operator == ">>")),
        }
        Ok(())
    }

    fn here_document(&mut self, scope: &mut dyn Scope) -> Result<Word, Problem> {
        let strips_tabs = self.eat('-');
        self.skip_blanks();
        let written = self.take_while(|c| !c.is_whitespace() && !";&|<>()".contains(c));
        let delimiter = written.replace(['"', '\'', '\\'], "");

        let rest_of_line = (self.at, self.line);
        match self.resume {
            Some(resume) => (self.at, self.line) = resume,
            None => {
                while self.take_while(|c| c != '\n').ends_with('\\') && self.eat('\n') {}
                self.bump();
            }
        }
        let mut body = Word::new("", &self.place.line(self.line));
        let mut is_closed = false;
        while self.peek().is_some() {
            let line = self.take_while(|c| c != '\n');
            self.bump();
            if line.trim() == delimiter {
                is_closed = delimiter == if strips_tabs { line.trim_start_matches('\t') } else { &line };
                break;
            }
            body.text.extend([if strips_tabs { line.trim_start_matches('\t') } else { &line }, "\n"]);
        }
        self.close(is_closed, "here-document", rest_of_line.1);
        self.resume = Some((self.at, self.line));
        (self.at, self.line) = rest_of_line;

        if written == delimiter {
            body.text = Self::new(&body).quoted(None, scope)?;
        }
        Ok(body)
    }

    /// The fields that one word expands to.
    fn word(&mut self, scope: &mut dyn Scope) -> Result<Vec<Word>, Problem> {
        let place = self.place.line(self.line).packed().roughly();
        if self.eat_text("\"$@\"") {
            let all = scope.variable("@")?.unwrap_or(UNKNOWN_TEXT.into());
            return Ok(all
                .split_terminator(ARGUMENT_SEPARATOR)
                .map(|text| Word::new(text, &place))
                .collect());
        }
        let (mut fields, mut field) = (Vec::new(), None::<String>);
        let is_assignment = |field: &Option<String>| field.as_deref().and_then(assignment).is_some();
        while let Some(c) = self.peek() {
            let starts_array =
                c == '(' && is_assignment(&field) && field.as_deref().is_some_and(|f| f.ends_with('='));
            if " \t\n;&|<>()".contains(c) && !starts_array {
                break;
            }
            self.bump();
            let text = match c {
                '(' => self.balanced('(', ')').replace(['"', '\'', '\n'], " "),
                '\\' if self.eat('\n') => continue,
                '\\' => self.bump().map(String::from).unwrap_or_default(),
                '\'' => {
                    let (line, text) = (self.line, self.take_while(|c| c != '\''));
                    let is_closed = self.bump().is_some();
                    self.close(is_closed, "quote", line);
                    text
                }
                '"' => self.quoted(Some('"'), scope)?,
                '$' | '`' => self.expansion(c, scope)?,
                _ => c.to_string(),
            };
            if !"$`".contains(c) || is_assignment(&field) {
                field.get_or_insert_default().push_str(&text);
                continue;
            }
            for c in text.chars() {
                match c.is_whitespace() {
                    true => fields.extend(field.take()),
                    false => field.get_or_insert_default().push(c),
                }
            }
        }
        Ok(fields.into_iter().chain(field).map(|field| Word::new(field, &place)).collect())
    }

    /// Expands up to the closing quote or, for a here-document, to the end.
    fn quoted(&mut self, close: Option<char>, scope: &mut dyn Scope) -> Result<String, Problem> {
        let (line, mut text) = (self.line, String::new());
        while let Some(c) = self.bump() {
            match (c, self.peek()) {
                _ if Some(c) == close => return Ok(text),
                ('\\', Some('\n')) => drop(self.bump()),
                ('\\', Some(next)) if "$`\\".contains(next) || Some(next) == close => {
                    text.extend(self.bump())
                }
                ('$' | '`', _) => text.push_str(&self.expansion(c, scope)?),
                _ => text.push(c),
            }
        }
        self.close(close.is_none(), "quote", line);
        Ok(text)
    }

    /// The value of what follows a `$` or a backtick.
    fn expansion(&mut self, mark: char, scope: &mut dyn Scope) -> Result<String, Problem> {
        let place = self.place.line(self.line);
        let value = if mark == '`' {
            let script = self.take_while(|c| c != '`');
            self.bump();
            Some(scope.substitute(&Word::new(script, &place))?)
        } else if self.eat('(') {
            Some(scope.substitute(&Word::new(self.balanced('(', ')'), &place))?)
        } else if self.eat('{') {
            let inside = self.balanced('{', '}');
            // With a default, a variable that the script has set is still itself.
            let name = inside.split([':', '[']).next().filter(|_| !inside.contains(":+")).unwrap_or_default();
            // User data starts with a bare environment, so one that it has not set takes the default.
            let default = inside
                .strip_prefix(name)
                .and_then(|rest| rest.strip_prefix(":-").or(rest.strip_prefix(":=")));
            let default = default
                .filter(|text| !text.contains(['$', '`']))
                .map(|text| text.trim_matches(['"', '\'']).to_owned());
            scope.variable(name)?.filter(|value| !value.is_empty() || name == inside).or(default)
        } else if self.eat('@') || self.eat('*') {
            scope.variable("*")?
        } else if self.peek().is_some_and(|c| "?#$!".contains(c)) {
            self.bump().and(None)
        } else {
            match self.take_while(is_name_char).as_str() {
                "" => Some("$".to_owned()),
                name => scope.variable(name)?,
            }
        };
        Ok(value.unwrap_or(UNKNOWN_TEXT.into()))
    }

    /// The text up to the bracket that closes one already read.
    fn balanced(&mut self, open: char, close: char) -> String {
        let (mut text, mut depth, mut quote) = (String::new(), 1_usize, None);
        while let Some(c) = self.bump() {
            match c {
                '\\' => text.push(c),
                '"' | '\'' if quote.is_none() => quote = Some(c),
                _ if quote.is_some() => quote = quote.filter(|quote| *quote != c),
                _ => depth = depth + usize::from(c == open) - usize::from(c == close),
            }
            if depth == 0 {
                break;
            }
            text.extend(if c == '\\' { self.bump() } else { Some(c) });
        }
        text
    }
}

/// The name and value of `NAME=value` or `NAME+=value`. The name keeps its `+`.
pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = crate::syntax::split_before(word, |c| !is_name_char(c) && c != '+');
    Some((name, value.strip_prefix('=')?)).filter(|_| !name.is_empty())
}
