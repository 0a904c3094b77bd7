//! The values of a root module's variables, in Terraform's order of precedence.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use willjoin_records::Value;

use crate::Error;
use crate::eval::Evaluator;
use crate::limits::TEXT_BYTES;
use crate::syntax::{Argument, Body, ExprKind, Name, SourceFile, native};
use crate::term::Term;

/// What the user says of variables, apart from the files that Terraform reads unasked.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// From `TF_VAR_`, by the variable's name.
    pub environment: Vec<(String, String)>,
    pub files: Vec<PathBuf>,
    pub flags: Vec<(String, String)>,
}

impl Variables {
    /// The values, and the files that were read for them.
    pub(crate) fn resolve(
        &self,
        evaluator: &Evaluator,
        directory: &Path,
    ) -> Result<(BTreeMap<Name, Term>, Vec<PathBuf>), Error> {
        let of_text =
            |(name, text): &(String, String)| Some((Name::from(&**name), of_flag(evaluator, name, text)?));
        let mut values: BTreeMap<_, _> = self.environment.iter().filter_map(of_text).collect();
        let files = [automatic_files(directory), self.files.clone()].concat();
        for file in &files {
            values.extend(
                of_file(evaluator, file).ok_or_else(|| Error::VariableFile(file.display().to_string()))?,
            );
        }
        values.extend(self.flags.iter().filter_map(of_text));
        Ok((values, files))
    }
}

/// The values of `earlier`, but for those that came from a `.tfvars` entry or a default which `later` has otherwise.
pub(crate) fn carried_over(earlier: &Evaluator, later: &Evaluator) -> BTreeMap<Name, Term> {
    let planned = || {
        earlier
            .plan
            .variables
            .iter()
            .map(|(name, value)| (Name::from(&**name), Term::from_json(value)))
            .collect()
    };
    let mut values: BTreeMap<Name, Term> =
        earlier.unplanned.as_ref().map_or_else(planned, |own| own.variables.clone());
    let files = [earlier, later].map(|own| own.configuration.variable_files());
    let written = |evaluator: &Evaluator, files: &[Body], name: &str| {
        let default = evaluator
            .configuration
            .root
            .declarations
            .variables
            .get(name)
            .map(|own| own.body.arguments.get("default"));
        let places = files.iter().map(|file| file.arguments.get(name)).chain(default);
        places.map(|own| own.map(|own| evaluator.constant(own))).collect::<Vec<_>>()
    };
    let [old, new] = &files;
    for (name, value) in &mut values {
        let pairs = written(earlier, old, name).into_iter().zip(written(later, new, name));
        // An edit of a default does not reach a variable that is given its value.
        let counted = if earlier.plan.timestamp.is_none() { old.len() } else { usize::MAX };
        if let Some((_, Some(edited))) = pairs.take(counted).find(|(old, new)| old != new) {
            *value = edited;
        }
    }
    values
}

fn automatic_files(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let is_automatic = |name: &str| name.trim_end_matches(".json").ends_with(".auto.tfvars");
    names.retain(|name| is_automatic(name) || name.trim_end_matches(".json") == "terraform.tfvars");
    names.sort_by_key(|name| (is_automatic(name), name.clone()));
    names.into_iter().map(|name| directory.strip_prefix(".").unwrap_or(directory).join(name)).collect()
}

fn of_file(evaluator: &Evaluator, path: &Path) -> Option<Vec<(Name, Term)>> {
    let text = willjoin_text::read_text(path, TEXT_BYTES as u64).ok()?;
    if path.extension().is_some_and(|own| own == "json") {
        let Value::Object(fields) = serde_json::from_str(&text).ok()? else { return None };
        return Some(fields.iter().map(|(name, value)| (name.clone(), Term::from_json(value))).collect());
    }
    let body = native::body(&SourceFile::new(path.display().to_string(), text))
        .ok()
        .filter(|own| own.unparsed().is_none())?;
    Some(body.arguments.iter().map(|(name, argument)| (name.clone(), evaluator.constant(argument))).collect())
}

/// A variable of a plain type takes the text itself, and any other reads it as an expression.
fn of_flag(evaluator: &Evaluator, name: &str, text: &str) -> Option<Term> {
    let declared = &evaluator.configuration.root.declarations.variables.get(name)?.body;
    let is_plain = |own: &Argument| matches!(&own.value.kind, ExprKind::Reference(kind) if matches!(&*kind.root, "string" | "number" | "bool"));
    if declared.arguments.get("type").is_none_or(is_plain) {
        return Some(text.into());
    }
    let unparsed = |_| Term::unknown(format!("the value that var.{name} is given does not parse"));
    Some(
        native::expression(text, 1)
            .map_or_else(unparsed, |value| evaluator.constant(&Argument { value, place: None })),
    )
}
