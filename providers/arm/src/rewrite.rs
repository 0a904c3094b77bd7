//! Writes edits into Bicep, a template or a file of parameters. It goes by brackets and keys, and parses no expression.

use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use willjoin_records::{Body, Code, Edit, Operation, Record, Rewritten};
use willjoin_text::{Splice, enclosed};

use crate::lines::{Place, TextFile};

type Way = (Rc<TextFile>, Vec<Splice>);

pub(crate) struct Rewriter<'a> {
    pub(crate) place_of: &'a dyn Fn(Record<'_>) -> Option<&'a Place>,
    pub(crate) parameter_files: &'a [Rc<TextFile>],
}

/// The brackets, commas and line breaks from an offset on, apart from those in strings and comments.
fn signs(text: &str, from: usize) -> impl Iterator<Item = (usize, char)> {
    static TOKENS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r#"(?s)'{3}.*?'{3}|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/|[\[\]{}(),\n]"#,
        )
        .ok()
    });
    let tokens = TOKENS.iter().flat_map(move |tokens| tokens.find_iter(text.get(from..).unwrap_or_default()));
    // A comment ends a value as a line break does.
    let sign = |token: &str| {
        if token.starts_with("//") { Some('\n') } else { token.chars().next().filter(|_| token.len() == 1) }
    };
    tokens.filter_map(move |token| Some((from + token.start(), sign(token.as_str())?)))
}

/// The value that starts at an offset.
fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let mut depth = 0_usize;
    let is_end = |(_, sign): &(usize, char)| match sign {
        '[' | '{' | '(' => {
            depth += 1;
            false
        }
        ']' | '}' | ')' => depth.checked_sub(1).map(|less| depth = less).is_none(),
        _ => depth == 0,
    };
    let end = signs(text, start).find(is_end).map_or(text.len(), |(at, _)| at);
    Some(start..start + text.get(start..end)?.trim_end().len())
}

/// The last item between the brackets of a list.
fn last_item(text: &str, list: &Range<usize>) -> Option<Range<usize>> {
    let item_from = |from: usize| {
        let mut rest = text.get(from..list.end - 1)?.trim_start_matches([' ', '\t', '\r', '\n', ',']);
        while rest.starts_with("//") {
            rest = rest.split_once('\n')?.1.trim_start();
        }
        value_at(text, list.end - 1 - rest.len()).filter(|own| !own.is_empty())
    };
    std::iter::successors(item_from(list.start + 1), |own| item_from(own.end)).last()
}

/// Where a line's first word is.
fn start_of(text: &str, line: u32) -> Option<usize> {
    let start: usize = text.split_inclusive('\n').take((line as usize).checked_sub(1)?).map(str::len).sum();
    Some(text.len() - text.get(start..)?.trim_start().len())
}

impl Rewriter<'_> {
    pub(crate) fn rewrite(&self, edits: &[Edit<'_>]) -> Vec<Vec<Rewritten>> {
        let mut ways = edits.iter().map(|edit| self.ways(edit).unwrap_or_default());
        let first = ways.next().unwrap_or_default();
        let Some(others) = ways.map(|own| own.into_iter().next()).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        let rewritten = |(file, mut splices): Way| {
            for (other, own) in &others {
                splices.extend(Rc::ptr_eq(other, &file).then(|| own.clone())?);
            }
            Some(vec![Rewritten {
                file: file.path.clone(),
                before: file.text.clone(),
                after: Splice::apply(&file.text, splices)?,
            }])
        };
        first.into_iter().filter_map(rewritten).collect()
    }

    fn ways(&self, edit: &Edit<'_>) -> Option<Vec<Way>> {
        let place = (self.place_of)(edit.record)?;
        let (file, header) = (place.file.as_ref()?, start_of(&place.file.as_ref()?.text, place.lines.0)?);
        let (text, here) = (&*file.text, |splices: Vec<Splice>| (file.clone(), splices));
        let value_of = |path: &str| {
            let key = Regex::new(&format!(r#"(?i)\b{}["']?\s*:\s*"#, path.rsplit('.').next()?)).ok()?;
            value_at(
                text,
                key.find_at(text, header)
                    .filter(|own| start_of(text, place.lines.1 + 1).is_none_or(|end| own.start() < end))?
                    .end(),
            )
        };
        Some(match &edit.operation {
            Operation::Remove(_) => {
                let line = text.get(header..)?.lines().next()?;
                let switch = line
                    .split_once("= if (")
                    .and_then(|(_, own)| self.parameter(own.split(')').next()?, "false"));
                let is_declaration = line.starts_with("resource ");
                let start = if is_declaration { header } else { text.get(..=header)?.rfind('{')? };
                switch.into_iter().chain([here(vec![Splice::remove(text, value_at(text, start)?)])]).collect()
            }
            Operation::Set(path, value) => {
                let span = value_of(path)?;
                let name =
                    text.get(span.clone())?.trim_start_matches("\"[parameters('").trim_end_matches("')]\"");
                let at_origin = self
                    .parameter_files
                    .iter()
                    .find_map(|own| assign(own, name, &self.expression(value, own)?));
                at_origin
                    .into_iter()
                    .chain([here(vec![Splice::replace(text, span, &self.expression(value, file)?)])])
                    .collect()
            }
            Operation::Append(path, item) => {
                let (span, item) = (value_of(path)?, self.expression(item, file)?);
                let inside = text.get(span.clone())?.strip_prefix('[').map(str::trim_start);
                vec![here(match inside {
                    Some(inside) if inside.starts_with("for ") => return None,
                    Some(_) => Splice::add_item(
                        text,
                        span.clone(),
                        last_item(text, &span),
                        &item,
                        if place.is_bicep() { "" } else { "," },
                    ),
                    None => {
                        let joined =
                            format!(", {})", enclosed("[", Some(&item).filter(|_| place.is_bicep())?, "]"));
                        vec![
                            Splice::replace(text, span.start..span.start, "concat("),
                            Splice::replace(text, span.end..span.end, &joined),
                        ]
                    }
                })]
            }
            Operation::Add { purpose, body, .. } => {
                let declaration = self.declaration(place.symbol()?, purpose, body, file)?;
                vec![here(vec![Splice::below(text, value_at(text, header)?, &format!("\n{declaration}"))])]
            }
            Operation::Enable(_) | Operation::WaitFor(_) => return None,
        })
    }

    fn parameter(&self, name: &str, value: &str) -> Option<Way> {
        self.parameter_files.iter().find_map(|file| assign(file, name, value))
    }

    /// A child in Bicep, from the `azapi_resource` that stands for it.
    fn declaration(
        &self,
        parent: &str,
        purpose: &str,
        body: &Body<'_>,
        file: &Rc<TextFile>,
    ) -> Option<String> {
        let part = |name: &str| body.iter().find(|(key, _)| *key == name).map(|(_, own)| own);
        let Code::Object(rest) = part("body")? else { return None };
        let capitalised =
            |word: &str| word.split_at_checked(1).map(|(first, rest)| first.to_uppercase() + rest);
        let symbol: String =
            purpose.split(|own: char| !own.is_ascii_alphanumeric()).filter_map(capitalised).collect();
        let inside = format!(
            "parent: {parent}\nname: {}\n{}",
            self.expression(part("name")?, file)?,
            self.entries(rest, file)?.join("\n")
        );
        Some(enclosed(
            &format!("resource {parent}{symbol} {} = {{", self.expression(part("type")?, file)?),
            &inside,
            "}",
        ))
    }

    fn entries(&self, body: &Body<'_>, file: &Rc<TextFile>) -> Option<Vec<String>> {
        let quote = if is_json(file) { "\"" } else { "" };
        body.iter()
            .map(|(key, value)| Some(format!("{quote}{key}{quote}: {}", self.expression(value, file)?)))
            .collect()
    }

    fn expression(&self, code: &Code<'_>, file: &Rc<TextFile>) -> Option<String> {
        let separator = if is_json(file) { ",\n" } else { "\n" };
        Some(match code {
            // In a template, a leading bracket starts an expression.
            Code::Text(text) if is_json(file) => {
                serde_json::Value::from(if text.starts_with('[') { format!("[{text}") } else { text.clone() })
                    .to_string()
            }
            Code::Text(text) if text.contains(char::is_control) => return None,
            Code::Text(text) => {
                format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace("${", "\\${"))
            }
            Code::Number(number) => number.to_string(),
            Code::Bool(flag) => flag.to_string(),
            Code::List(items) => {
                match &items.iter().map(|own| self.expression(own, file)).collect::<Option<Vec<_>>>()?[..] {
                    [only] if !only.contains('\n') => format!("[{only}]"),
                    items => enclosed("[", &items.join(separator), "]"),
                }
            }
            Code::Object(body) => enclosed("{", &self.entries(body, file)?.join(separator), "}"),
            Code::Reference(record, "id") => {
                let place = (self.place_of)(*record)
                    .filter(|own| own.file.as_ref().is_some_and(|own| Rc::ptr_eq(own, file)))?;
                format!("{}.id", place.symbol()?)
            }
            _ => return None,
        })
    }
}

fn is_json(file: &TextFile) -> bool {
    !file.path.extension().is_some_and(|own| own == "bicep" || own == "bicepparam")
}

/// Changes a parameter's value or default, if the file gives it one.
fn assign(file: &Rc<TextFile>, name: &str, value: &str) -> Option<Way> {
    let name = regex::escape(name);
    let given = Regex::new(&format!(r#"(?m)^param {name}(?: \w+)? = |"{name}"\s*:\s*\{{\s*"value"\s*:\s*"#))
        .ok()?
        .find(&file.text)?;
    Some((file.clone(), vec![Splice::replace(&file.text, value_at(&file.text, given.end())?, value)]))
}
