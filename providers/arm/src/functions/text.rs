//! Functions of strings.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::term::{Outcome, Term};
use crate::{json, late};

const LONGEST_TEXT: usize = 4 << 20;

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    let lower = |own: &Term| own.text().map(str::to_lowercase);
    Ok(Some(match (name, arguments) {
        ("concat", _) if arguments.iter().any(|own| own.items().is_ok()) => {
            return Err("it joins arrays and strings".into());
        }
        ("concat", _) => joined(arguments, "")?,
        ("join", [list, between]) => joined(list.items()?, between.text()?)?,
        ("string", [Term::Null]) => return Err(Term::Null.unfit("a value")),
        ("string", [value]) => plain(value)?.into(),
        ("format", [pattern, values @ ..]) => format(pattern.text()?, values)?.into(),
        ("tolower", [text]) => lower(text)?.into(),
        ("toupper", [text]) => text.text()?.to_uppercase().into(),
        ("trim", [text]) => text.text()?.trim().into(),
        ("replace", [text, old, new]) => {
            let (text, old) =
                (text.text()?, Some(old.text()?).filter(|own| !own.is_empty()).ok_or("it replaces nothing")?);
            joined(&text.split(old).map(Term::from).collect::<Vec<_>>(), new.text()?)?
        }
        ("split", [text, marks]) => {
            let marks = marks
                .items()
                .unwrap_or(std::slice::from_ref(marks))
                .iter()
                .map(Term::text)
                .collect::<Outcome<Vec<_>>>()?;
            let marks = marks.into_iter().filter(|own| !own.is_empty());
            Term::list(
                marks
                    .fold(vec![text.text()?], |parts, mark| {
                        parts.iter().flat_map(|own| own.split(mark)).collect()
                    })
                    .into_iter()
                    .map(Term::from),
            )
        }
        ("startswith", [text, start]) => affix(lower(text)?.chars(), lower(start)?.chars())?.into(),
        ("endswith", [text, end]) => affix(lower(text)?.chars().rev(), lower(end)?.chars().rev())?.into(),
        ("contains", [text, part]) => match text.text()?.contains(&plain(part)?) {
            false if late::is_in(text.text()?) => return Err(text.unfit("")),
            found => found.into(),
        },
        ("indexof" | "lastindexof", [text, part]) => {
            let (text, part) = (text.known_text()?.to_lowercase(), part.known_text()?.to_lowercase());
            let found = if name == "indexof" { text.find(&part) } else { text.rfind(&part) };
            found
                .and_then(|at| text.get(..at))
                .map_or(Term::Integer(-1), |before| before.chars().count().into())
        }
        ("substring", [text, start, length @ ..]) => {
            let all: Vec<_> = text.text()?.chars().collect();
            let place = |own: &Term| usize::try_from(own.integer()?).map_err(|_| own.unfit("a position"));
            let rest = all.get(place(start)?..);
            let part =
                length.first().map_or(Ok(rest), |length| place(length).map(|length| rest?.get(..length)))?;
            String::from_iter(part.ok_or("its substring is out of range")?).into()
        }
        ("padleft", [value, width, fill @ ..]) => {
            let (text, fill) = (plain(value)?, fill.first().map_or(Ok(" "), Term::text)?);
            let missing = usize::try_from(width.integer()?).unwrap_or(0).saturating_sub(text.chars().count());
            (fill.chars().take(1).cycle().take(missing.min(LONGEST_TEXT)).collect::<String>() + &text).into()
        }
        ("json", [text]) if text.text().is_ok_and(late::is_whole) => return Err(text.unfit("")),
        ("json", [text]) => json::parse(text.text()?)?,
        ("base64", [text]) => STANDARD.encode(text.text()?).into(),
        ("base64tostring", [text]) => decoded(text)?.into(),
        ("base64tojson", [text]) => json::parse(&decoded(text)?)?,
        ("datauri", [text]) => {
            format!("data:text/plain;charset=utf8;base64,{}", STANDARD.encode(text.text()?)).into()
        }
        ("uri", [base, relative]) => {
            let (base, relative) = (base.text()?, relative.text()?);
            url::Url::parse(base)
                .and_then(|own| own.join(relative))
                .map_err(|_| "it is given no URI")?
                .as_str()
                .into()
        }
        ("uricomponent", [text]) => url::form_urlencoded::byte_serialize(text.text()?.as_bytes())
            .collect::<String>()
            .replace('+', "%20")
            .into(),
        _ => return Ok(None),
    }))
}

/// As .NET prints it.
pub(crate) fn plain(value: &Term) -> Outcome<String> {
    match value {
        Term::Null => Ok(String::new()),
        Term::Bool(flag) => Ok(if *flag { "True" } else { "False" }.to_owned()),
        Term::Text(text) => Ok(text.to_string()),
        other => json::print(other),
    }
}

fn within_limit(text: &str) -> Outcome<()> {
    if text.len() > LONGEST_TEXT { Err("it is larger than a deployment can hold".into()) } else { Ok(()) }
}

fn joined(parts: &[Term], between: &str) -> Outcome {
    let mut text = String::new();
    for (position, part) in parts.iter().enumerate() {
        text.extend([if position > 0 { between } else { "" }, &plain(part)?]);
        within_limit(&text)?;
    }
    Ok(text.into())
}

fn decoded(text: &Term) -> Outcome<String> {
    let bytes = STANDARD.decode(text.known_text()?).map_err(|_| text.unfit("base64"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn affix(mut text: impl Iterator<Item = char>, part: impl Iterator<Item = char>) -> Outcome<bool> {
    for wanted in part {
        match text.next() {
            Some(own) if own == wanted => {}
            Some(own) if late::is_mark(own) || late::is_mark(wanted) => {
                return Err("it tests a value that only the deployment settles".into());
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn format(pattern: &str, values: &[Term]) -> Outcome<String> {
    let (mut text, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('{') {
        text += &before.replace("}}", "}");
        if let Some(after) = after.strip_prefix('{') {
            text.push('{');
            rest = after;
            continue;
        }
        let (item, after) = after.split_once('}').ok_or("its format does not parse")?;
        let (position, style) = item.split_once(':').unwrap_or((item, ""));
        text += &styled(
            position
                .parse()
                .ok()
                .and_then(|own: usize| values.get(own))
                .ok_or("its format lacks an argument")?,
            style,
        )?;
        within_limit(&text)?;
        rest = after;
    }
    Ok(text + &rest.replace("}}", "}"))
}

fn styled(value: &Term, style: &str) -> Outcome<String> {
    let Term::Integer(number) = value else { return plain(value) };
    let (sign, digits) = (if *number < 0 { "-" } else { "" }, number.unsigned_abs().to_string());
    let width = match style.strip_prefix(['D', 'd']) {
        Some(width) => width.parse::<u8>().map_or(0, usize::from),
        None if style.bytes().all(|own| own == b'0') => style.len().min(u8::MAX.into()),
        None if style.eq_ignore_ascii_case("N0") => {
            let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
            return Ok(format!("{sign}{}", groups.join(",")));
        }
        None => return Err("willjoin does not know that number format".into()),
    };
    Ok(format!("{sign}{digits:0>width$}"))
}
