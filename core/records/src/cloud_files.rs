//! The format of what a cloud said earlier: snapshots, and its CLI's exports.

use anyhow::{bail, ensure};
use serde_json::Value;
use willjoin_text::json;

use crate::{Claim, Cloud, Contents, Export, File, FileKind, Format, Scope, snapshot};

type Exports = Vec<(Export, File)>;

pub struct CloudFiles {
    snapshots: Vec<(Scope, File)>,
    exports: Vec<(&'static dyn Cloud, Exports)>,
}

impl Format for CloudFiles {
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>> {
        // Scripts, prose and templates quote JSON that no cloud has said.

        let is_plain = !text.starts_with("#!") && !file.only_quotes();
        let mut kind = None;
        for document in json::documents(text) {
            let is_ours = kind.is_some();
            if !is_ours && !is_plain && !document.before.trim_start().is_empty() {
                break;
            }
            match document.parse() {
                _ if !document.stands_alone() => {}
                Ok(json) => kind = self.keep(file, json)?.or(kind),
                Err(fault) if is_snapshot(document) && fault != json::Error::TooDeep => {
                    bail!(snapshot::Error::Malformed)
                }
                // Were it passed over, its clusters would go unchecked. What a cut file held cannot be told.
                Err(fault @ json::Error::CutShort) if is_plain => bail!(fault),
                Err(fault)
                    if is_ours
                        || is_snapshot(document)
                        || is_plain && self.resembles_export(document.text) =>
                {
                    bail!(fault)
                }
                Err(_) => break,
            }
        }
        Ok(kind.map(Claim::Whole))
    }

    fn finish(&mut self, contents: &mut Contents) -> anyhow::Result<()> {
        for (scope, file) in self.snapshots.drain(..) {
            contents.origins.push((scope.name.clone(), file));
            contents.scopes.push(scope);
        }
        for (cloud, exports) in &mut self.exports {
            exports.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
            let (exports, files): (_, Vec<_>) = exports.drain(..).unzip();
            for scope in cloud.scopes_of(exports) {
                contents.origins.extend(files.iter().map(|file| (scope.name.clone(), file.clone())));
                contents.scopes.push(scope);
            }
        }
        Ok(())
    }
}

impl CloudFiles {
    pub fn new(clouds: &[&'static dyn Cloud]) -> Self {
        Self { snapshots: Vec::new(), exports: clouds.iter().map(|cloud| (*cloud, Vec::new())).collect() }
    }

    fn resembles_export(&self, text: &str) -> bool {
        self.exports.iter().any(|(cloud, _)| cloud.resembles_export(text))
    }

    fn keep(&mut self, file: &File, json: Value) -> anyhow::Result<Option<FileKind>> {
        if snapshot::is_snapshot(&json) {
            for scope in snapshot::parse(json)? {
                ensure!(
                    self.exports.iter().any(|(cloud, _)| cloud.name() == scope.cloud),
                    snapshot::Error::Malformed
                );
                self.snapshots.push((scope, file.clone()));
            }
            return Ok(Some(FileKind::Snapshot));
        }
        let Some((_, exports)) = self.exports.iter_mut().find(|(cloud, _)| cloud.is_export(&json)) else {
            return Ok(None);
        };
        exports.push((Export { name: file.name.clone(), json }, file.clone()));
        Ok(Some(FileKind::Export))
    }
}

/// Whether a document that does not parse was a snapshot.
fn is_snapshot(document: json::Document<'_>) -> bool {
    document.text.trim_start_matches('{').trim_start().starts_with("\"willjoin_snapshot\"")
}
