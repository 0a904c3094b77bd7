//! The values of a root module's variables, in Terraform's order of precedence.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use willjoin_records::Value;

use crate::Error;
use crate::eval::Evaluator;
use crate::limits::TEXT_BYTES;
use crate::syntax::{Argument, ExprKind, Name, SourceFile, native};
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
