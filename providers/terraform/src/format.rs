//! Terraform inputs: pairs plan JSON with saved plans, and finds each one's sources.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Context;
use willjoin_records::{Claim, Contents, File, FileKind, Format};

use crate::{Document, Kind, Marks, SavedChanges, Sources};

struct Json {
    /// Identical texts are one document, and these are all its files.
    files: Vec<File>,
    text: String,
    /// Its position among the saved plans.
    saved: Option<usize>,
    marks: OnceCell<Marks>,
}

struct Saved {
    file: File,
    bytes: Vec<u8>,
    changes: OnceCell<SavedChanges>,
}

impl Saved {
    fn new(file: File, bytes: Vec<u8>) -> Self {
        Self { file, bytes, changes: OnceCell::new() }
    }

    /// Each side is unpacked once, however many it is compared with.
    fn is_shown_by(&self, json: &Json) -> bool {
        self.changes
            .get_or_init(|| SavedChanges::of(&self.bytes))
            .has(json.marks.get_or_init(|| Marks::of(&json.text)))
    }
}

pub struct TerraformFiles {
    source_dir: Option<PathBuf>,
    json: Vec<(File, String)>,
    saved_plans: Vec<Saved>,
}

impl Format for TerraformFiles {
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>> {
        let kind = match crate::recognise(text) {
            Some(Kind::Plan) => FileKind::Plan,
            Some(Kind::State) => FileKind::State,
            Some(Kind::PlanText | Kind::Encrypted) | None => return Ok(None),
        };
        self.json.push((file.clone(), std::mem::take(text)));
        Ok(Some(Claim::Whole(kind)))
    }

    fn claim_binary(&mut self, file: &File, bytes: &mut Vec<u8>) -> Option<FileKind> {
        crate::is_saved_plan(bytes).then(|| {
            self.saved_plans.push(Saved::new(file.clone(), std::mem::take(bytes)));
            FileKind::SavedPlan
        })
    }

    /// The sources come in order of name, so that the order of the inputs does not matter.
    fn finish(&mut self, contents: &mut Contents) -> anyhow::Result<()> {
        self.saved_plans.sort_by(|a, b| a.file.name.cmp(&b.file.name));
        let given = self.saved_plans.len();
        let mut all: Vec<Json> = Vec::new();
        for (file, text) in std::mem::take(&mut self.json) {
            let json = Json { files: vec![file.clone()], text, saved: None, marks: OnceCell::new() };
            all.push(Json { saved: self.saved_plan_of(&file, &json), ..json });
        }
        for (position, saved @ Saved { file, bytes, .. }) in self.saved_plans.iter().enumerate().take(given) {
            let is_shown = all.iter().any(|json| json.saved == Some(position))
                || all.iter().any(|json| saved.is_shown_by(json));
            if !is_shown {
                let text = show(file, bytes).with_context(|| file.name.clone())?;
                all.push(Json {
                    files: vec![file.clone()],
                    text,
                    saved: Some(position),
                    marks: OnceCell::new(),
                });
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

        contents
            .found
            .extend(self.saved_plans.iter().skip(given).map(|own| (own.file.clone(), FileKind::SavedPlan)));
        let source_dir = self.source_dir.as_deref();
        for Json { files, text, saved, .. } in all {
            let Some(file) = files.first() else { continue };
            let metadata = file.path.as_ref().and_then(|path| path.metadata().ok());
            let sources = match saved.and_then(|position| self.saved_plans.get(position)) {
                Some(Saved { file: saved, bytes, .. }) => {
                    Sources::SavedPlan { bytes, directory: source_dir.unwrap_or(saved.directory()) }
                }
                None => Sources::UneditedIn {
                    directory: source_dir.unwrap_or(file.directory()),
                    plan: metadata.as_ref(),
                },
            };
            contents.sources.push(Box::new(
                Document::parse(&file.name, text, sources).with_context(|| file.name.clone())?,
            ));
            contents.origins.extend(files.iter().map(|own| (file.name.clone(), own.clone())));
        }
        Ok(())
    }
}

impl TerraformFiles {
    /// Without `source_dir`, a plan's sources are sought beside it.
    pub fn new(source_dir: Option<&Path>) -> Self {
        Self { source_dir: source_dir.map(Path::to_owned), json: Vec::new(), saved_plans: Vec::new() }
    }

    /// The saved plan that a JSON was made from: one of the inputs, or else one beside the JSON or its sources.
    fn saved_plan_of(&mut self, file: &File, json: &Json) -> Option<usize> {
        let (given, directory) = (|| self.saved_plans.iter().enumerate(), file.directory());
        let beside = given().filter(|(_, own)| own.file.directory().as_os_str() == directory.as_os_str());
        if let Some((position, _)) = beside.chain(given()).find(|(_, own)| own.is_shown_by(json)) {
            return Some(position);
        }
        let found = [directory]
            .into_iter()
            .chain(self.source_dir.as_deref())
            .flat_map(saved_plans_in)
            .find(|own| own.is_shown_by(json))?;
        self.saved_plans.push(found);
        Some(self.saved_plans.len() - 1)
    }
}

/// Nobody asked for these files, so one that cannot be read is no fault.
fn saved_plans_in(directory: &Path) -> impl Iterator<Item = Saved> {
    const SIGNATURE_BYTES: u64 = 64;
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    paths.sort();
    paths.retain(|path| {
        willjoin_text::head(path, SIGNATURE_BYTES).is_ok_and(|head| crate::is_saved_plan(&head))
    });
    let files = paths.into_iter().map(|path| File::at(path.strip_prefix(".").unwrap_or(&path), false));
    files.filter_map(|file| file.read().ok().map(|bytes| Saved::new(file, bytes)))
}

fn show(saved: &File, bytes: &[u8]) -> anyhow::Result<String> {
    let path =
        saved.path.as_deref().context("a saved plan must be given as a file, for Terraform to read it")?;
    Ok(crate::show_saved_plan(path, bytes)?)
}
