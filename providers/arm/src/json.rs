//! JSON as Resource Manager takes it: with comments, trailing commas and line breaks in strings.

use std::borrow::Cow;
use std::sync::LazyLock;

use jsonc_parser::ast::Value as Ast;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use regex::{Captures, Regex};

use crate::term::{Object, Outcome, Term};

/// An error gives the line, and never the text.
pub(crate) fn parse(text: &str) -> Outcome {
    let text = &with_strict_strings(text);
    let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line =
        |offset: usize| u32::try_from(breaks.partition_point(|at| *at < offset) + 1).unwrap_or(u32::MAX);
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    // The parser's frames are large, and it goes 512 deep.
    stacker::maybe_grow(8 << 20, 16 << 20, || {
        let parsed = parse_to_ast(text, &CollectOptions::default(), &options);
        let parsed =
            parsed.map_err(|error| format!("its JSON is invalid at line {}", error.line_display()))?;
        Ok(term(parsed.value.ok_or("it is empty")?, &line))
    })
}

/// Escapes the line breaks and tabs in strings. The breaks follow the string, so later lines keep their numbers.
fn with_strict_strings(text: &str) -> Cow<'_, str> {
    static TOKENS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*""#).ok());
    let escape = |found: &Captures<'_>| {
        let token = found.get_match().as_str();
        if !token.starts_with('"') || !token.contains(['\n', '\r', '\t']) {
            return token.to_owned();
        }
        let escaped = token.replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
        escaped + &"\n".repeat(token.matches('\n').count())
    };
    TOKENS.as_ref().map_or(text.into(), |tokens| tokens.replace_all(text, escape))
}

fn term(value: Ast<'_>, line: &dyn Fn(usize) -> u32) -> Term {
    match value {
        Ast::NullKeyword(_) => Term::Null,
        Ast::BooleanLit(flag) => Term::Bool(flag.value),
        Ast::StringLit(text) => (*text.value).into(),
        Ast::NumberLit(number) => number
            .value
            .parse()
            .map_or_else(|_| Term::Float(number.value.parse().unwrap_or_default()), Term::Integer),
        Ast::Array(list) => Term::list(list.elements.into_iter().map(|own| term(own, line))),
        Ast::Object(object) => {
            let entries =
                object.properties.into_iter().map(|own| (own.name.as_str().into(), term(own.value, line)));
            let mut own = Object::new(entries.collect());
            own.lines = Some((line(object.range.start), line(object.range.end)));
            own.into()
        }
    }
}

/// Compact JSON, with keys in their own order.
pub(crate) fn print(value: &Term) -> Outcome<String> {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    Ok(match value {
        Term::Null => "null".to_owned(),
        Term::Bool(flag) => flag.to_string(),
        Term::Integer(number) => number.to_string(),
        Term::Float(number) => number.to_string(),
        Term::Text(text) => quoted(text),
        Term::List(_) => {
            format!("[{}]", value.items()?.iter().map(print).collect::<Outcome<Vec<_>>>()?.join(","))
        }
        Term::Object(object) => {
            let entries =
                object.entries.iter().map(|(key, value)| Ok(format!("{}:{}", quoted(key), print(value)?)));
            format!("{{{}}}", entries.collect::<Outcome<Vec<_>>>()?.join(","))
        }
        Term::Unknown(reason) => return Err(reason.clone()),
    })
}
