//! Terraform inputs: pairs plan JSON with saved plans, and finds each one's sources.

use std::path::Path;

use anyhow::Context;
use willjoin_model::{Finding, Model, Origin, Severity};
use willjoin_terraform::{Document, Kind, Sources};

use super::file::{Content, File};
use crate::checks::files::FileKind;
use crate::registry::INPUT_INCOMPLETE;
use crate::report::Redactor;

struct Json {
    /// Identical texts are one document, and these are all its files.
    files: Vec<File>,
    text: String,
    /// Its position among the saved plans.
    saved: Option<usize>,
}

#[derive(Default)]
pub(super) struct TerraformFiles {
    json: Vec<(File, String)>,
    saved_plans: Vec<(File, Vec<u8>)>,
}

/// The documents, in order of name, so that the order of the inputs does not matter.
pub(super) struct Parsed {
    pub(super) documents: Vec<Document>,
    /// The files of each.
    pub(super) files: Vec<Vec<File>>,
    /// The saved plans that were found beside their JSON.
    pub(super) siblings: Vec<File>,
}

impl TerraformFiles {
    /// Gives the text back if it is not a plan or a state.
    pub(super) fn add(&mut self, file: &File, text: String) -> Result<FileKind, String> {
        let kind = match willjoin_terraform::recognise(&text) {
            Some(Kind::Plan) => FileKind::Plan,
            Some(Kind::State) => FileKind::State,
            Some(Kind::PlanText | Kind::Encrypted) | None => return Err(text),
        };
        self.json.push((file.clone(), text));
        Ok(kind)
    }

    pub(super) fn add_saved_plan(&mut self, file: &File, bytes: Vec<u8>) -> FileKind {
        self.saved_plans.push((file.clone(), bytes));
        FileKind::SavedPlan
    }

    pub(super) fn parse(mut self, source_dir: Option<&Path>) -> anyhow::Result<Parsed> {
        self.saved_plans.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        let given = self.saved_plans.len();
        let mut all: Vec<Json> = Vec::new();
        for (file, text) in std::mem::take(&mut self.json) {
            let saved = self.saved_plan_of(&file, &text, source_dir);
            all.push(Json { files: vec![file], text, saved });
        }
        for (position, (file, bytes)) in self.saved_plans.iter().enumerate().take(given) {
            let is_shown = all.iter().any(|json| json.saved == Some(position))
                || all.iter().any(|json| willjoin_terraform::is_json_of(bytes, &json.text));
            if !is_shown {
                let text = show(file, bytes).with_context(|| file.name.clone())?;
                all.push(Json { files: vec![file.clone()], text, saved: Some(position) });
            }
        }
        all.sort_by_cached_key(|json| json.files.first().map(|file| file.name.clone()));
        all.dedup_by(|later, first| {
            let is_same = later.text == first.text;
            if is_same {
                first.files.append(&mut later.files);
            }
            is_same
        });

        let siblings = self.saved_plans.iter().skip(given).map(|(file, _)| file.clone()).collect();
        let mut parsed = Parsed { documents: Vec::new(), files: Vec::new(), siblings };
        for Json { files, text, saved } in all {
            let Some(file) = files.first() else { continue };
            let metadata = file.path.as_ref().and_then(|path| path.metadata().ok());
            let sources = match saved.and_then(|position| self.saved_plans.get(position)) {
                Some((saved, bytes)) => {
                    Sources::SavedPlan { bytes, directory: source_dir.unwrap_or(saved.directory()) }
                }
                None => Sources::UneditedIn {
                    directory: source_dir.unwrap_or(file.directory()),
                    plan: metadata.as_ref(),
                },
            };
            parsed
                .documents
                .push(Document::parse(&file.name, text, sources).with_context(|| file.name.clone())?);
            parsed.files.push(files);
        }
        Ok(parsed)
    }

    /// The saved plan that a JSON was made from: one of the inputs, or else one beside the JSON or its sources.
    fn saved_plan_of(&mut self, json: &File, text: &str, source_dir: Option<&Path>) -> Option<usize> {
        let is_its = |(_, bytes): &(File, Vec<u8>)| willjoin_terraform::is_json_of(bytes, text);
        let mut given: Vec<_> = self.saved_plans.iter().enumerate().collect();
        given.sort_by_key(|(_, (file, _))| file.directory() != json.directory());
        if let Some((position, _)) = given.into_iter().find(|(_, saved)| is_its(saved)) {
            return Some(position);
        }
        let found = [json.directory()].into_iter().chain(source_dir).flat_map(saved_plans_in).find(is_its)?;
        self.saved_plans.push(found);
        Some(self.saved_plans.len() - 1)
    }
}

/// Nobody asked for these files, so one that cannot be read is no fault.
fn saved_plans_in(directory: &Path) -> impl Iterator<Item = (File, Vec<u8>)> {
    const SIGNATURE_BYTES: u64 = 64;
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    paths.sort();
    paths.retain(|path| {
        willjoin_text::head(path, SIGNATURE_BYTES).is_ok_and(|head| willjoin_terraform::is_saved_plan(&head))
    });
    paths.into_iter().filter_map(|path| match Content::read(&path) {
        Ok(Content::SavedPlan(bytes)) => {
            Some((File::at(path.strip_prefix(".").unwrap_or(&path), false), bytes))
        }
        Ok(Content::Text(_)) | Err(_) => None,
    })
}

fn show(saved: &File, bytes: &[u8]) -> anyhow::Result<String> {
    let path =
        saved.path.as_deref().context("a saved plan must be given as a file, for Terraform to read it")?;
    Ok(willjoin_terraform::show_saved_plan(path, bytes)?)
}

/// What the reader has to say about the documents themselves.
pub(super) fn remarks(documents: &[Document]) -> Model {
    let findings = documents.iter().flat_map(Document::remarks).map(|remark| {
        let finding = Finding::new(&INPUT_INCOMPLETE, Severity::Note, remark.message);
        match remark.location {
            Some(location) => finding.cause(&Origin::new(location.file.clone()).at(location)),
            None => finding,
        }
    });
    Model { findings: findings.collect(), ..Model::default() }
}

/// Values are worked out on demand, so this is asked once the readers are done.
pub(super) fn within_limits(documents: &[Document]) -> anyhow::Result<()> {
    documents
        .iter()
        .try_for_each(|document| document.within_limits().with_context(|| document.name().to_owned()))
}

pub(super) fn redactor(documents: &[Document]) -> anyhow::Result<Redactor> {
    let secrets: Vec<String> = documents.iter().flat_map(Document::secrets).collect();
    Redactor::new(&secrets, documents.iter().flat_map(Document::resources).map(|resource| resource.address()))
}
