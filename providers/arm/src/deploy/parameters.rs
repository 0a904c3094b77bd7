//! The parameters that a deployment is given, with secure ones replaced before anything can use them.

use crate::eval::Frame;
use crate::json;
use crate::term::Term;

/// The values, and the texts that no output may hold.
pub(super) fn given(frame: &Frame<'_>, file: &Term, values: &[(String, String)]) -> (Term, Vec<String>) {
    let (mut all, mut secrets) = (Vec::new(), Vec::new());
    for (name, declared) in frame.template.at("parameters").entries() {
        let kind = frame
            .declaration(name)
            .find_map(|own| own.at("type").text().ok())
            .unwrap_or_default()
            .to_lowercase();
        let of_text = |text: &String| {
            if kind.ends_with("string") { text.as_str().into() } else { Term::settled(json::parse(text)) }
        };
        let flagged =
            values.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, text)| of_text(text));
        let value = flagged.unwrap_or_else(|| match file.at(name) {
            Term::Null => Term::Null,
            entry if entry.fields().is_ok_and(|own| own.get("value").is_some()) => entry.at("value").clone(),
            _ if kind.ends_with("string") => frame.run.marks.opaque(format!("secret-{name}")),
            _ => Term::Unknown(format!("the parameter {name} is fetched during the deployment").into()),
        });
        let is_literal = |own: &&Term| !own.text().is_ok_and(|text| text.starts_with('['));
        let value = match Some(declared.at("defaultValue")).filter(is_literal).filter(|_| value == Term::Null)
        {
            _ if !kind.starts_with("secure") => value,
            default => hidden(default.unwrap_or(&value), name, frame, &mut secrets),
        };
        all.push((name.clone(), value));
    }
    (Term::object(all), secrets)
}

fn hidden(value: &Term, name: &str, frame: &Frame<'_>, secrets: &mut Vec<String>) -> Term {
    match value {
        Term::Text(text) if !text.is_empty() && !crate::late::is_whole(text) => {
            secrets.push(text.to_string());
            frame.run.marks.opaque(format!("secret-{name}-{}", secrets.len()))
        }
        Term::List(_) => {
            Term::list(value.items().unwrap_or_default().iter().map(|own| hidden(own, name, frame, secrets)))
        }
        Term::Object(object) => Term::object(
            object.entries.iter().map(|(key, own)| (key.clone(), hidden(own, name, frame, secrets))),
        ),
        other => other.clone(),
    }
}
