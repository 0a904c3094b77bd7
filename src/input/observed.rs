//! Snapshots and CLI exports, and how they and a live read become readings.

use anyhow::bail;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde_json::Value;
use willjoin_inventory::Reading;
use willjoin_snapshot::{Cloud, Export, Scope};
use willjoin_terraform::Document;
use willjoin_text::json;

use super::file::File;
use crate::checks::coverage::Coverage;
use crate::checks::files::FileKind;

/// What a cloud said earlier.
#[derive(Default)]
pub(super) struct ObservedFiles {
    snapshots: Vec<Scope>,
    azure: Vec<Export>,
    aws: Vec<Export>,
    /// The name of each scope of a snapshot, and its file.
    pub(super) snapshot_files: Vec<(String, File)>,
}

impl ObservedFiles {
    /// Gives `None` if it is no snapshot or export.
    pub(super) fn add(&mut self, file: &File, text: &str) -> anyhow::Result<Option<FileKind>> {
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
                Ok(json) => kind = self.claim(file, json)?.or(kind),
                Err(fault) if is_snapshot(document) && fault != json::Error::TooDeep => {
                    bail!(willjoin_snapshot::Error::Malformed)
                }
                // Were it passed over, its clusters would go unchecked. What a cut file held cannot be told.
                Err(fault @ json::Error::CutShort) if is_plain => bail!(fault),
                Err(fault) if is_ours || is_snapshot(document) || is_plain && names_a_network(document) => {
                    bail!(fault)
                }
                Err(_) => break,
            }
        }
        Ok(kind)
    }

    fn claim(&mut self, file: &File, json: Value) -> anyhow::Result<Option<FileKind>> {
        if willjoin_snapshot::is_snapshot(&json) {
            let scopes = willjoin_snapshot::parse(json)?;
            self.snapshot_files.extend(scopes.iter().map(|scope| (scope.name.clone(), file.clone())));
            self.snapshots.extend(scopes);
            return Ok(Some(FileKind::Snapshot));
        }
        let exports = if willjoin_azure::observed::is_export(&json) {
            &mut self.azure
        } else if willjoin_aws::observed::is_export(&json) {
            &mut self.aws
        } else {
            return Ok(None);
        };
        exports.push(Export { name: file.name.clone(), json });
        Ok(Some(FileKind::Export))
    }

    /// Every scope of the files, whatever their order.
    pub(super) fn take_scopes(&mut self) -> Vec<Scope> {
        [&mut self.azure, &mut self.aws].into_iter().for_each(|all| all.sort_by(|a, b| a.name.cmp(&b.name)));
        let azure = willjoin_azure::observed::from_exports(std::mem::take(&mut self.azure));
        let aws = willjoin_aws::observed::from_exports(std::mem::take(&mut self.aws));
        self.snapshots.drain(..).chain(azure).chain(aws).collect()
    }
}

/// Whether a document that does not parse was a snapshot.
fn is_snapshot(document: json::Document<'_>) -> bool {
    document.text.trim_start_matches('{').trim_start().starts_with("\"willjoin_snapshot\"")
}

/// Whether a document that does not parse looks like an export.
fn names_a_network(document: json::Document<'_>) -> bool {
    ["\"/subscriptions/", "\"vpc-"].iter().any(|id| document.text.contains(id))
}

/// The scopes that are fresh enough to use, and an account of them all.
pub(super) fn readings(
    scopes: Vec<Scope>,
    documents: &[Document],
    now: Timestamp,
    max_age: SignedDuration,
) -> (Vec<Reading>, Vec<Coverage>) {
    let is_fresh = |scope: &Scope| scope.taken_at.is_none_or(|taken| now.duration_since(taken) <= max_age);
    let (fresh, stale): (Vec<_>, Vec<_>) = scopes.into_iter().partition(is_fresh);
    let fresh = willjoin_snapshot::merge(fresh);
    let stale = willjoin_snapshot::merge(stale);
    let coverage = fresh.iter().chain(&stale).map(|scope| coverage(scope, now, is_fresh(scope))).collect();

    let planned_at = documents.iter().filter_map(|plan| plan.timestamp()?.parse::<Timestamp>().ok()).max();
    let reading = |scope: Scope| {
        let objects = match scope.cloud {
            Cloud::Azure => willjoin_azure::observed::objects(&scope),
            Cloud::Aws => willjoin_aws::observed::objects(&scope),
        };
        let is_older_than_plan = scope.taken_at < planned_at;
        Reading::new(scope, objects, is_older_than_plan)
    };
    (fresh.into_iter().map(reading).collect(), coverage)
}

pub(super) fn coverage(scope: &Scope, now: Timestamp, is_used: bool) -> Coverage {
    let cluster_call = match scope.cloud {
        Cloud::Azure => willjoin_azure::observed::CLUSTER_CALL,
        Cloud::Aws => willjoin_aws::observed::CLUSTER_CALL,
    };
    Coverage::of(scope, cluster_call, now, is_used)
}

pub(super) fn parse_age(text: &str) -> Result<SignedDuration, &'static str> {
    let span = text.parse::<Span>().ok().filter(|span| !span.is_negative());
    span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
        .ok_or("expected a length of time, such as 90m, 12h or 7d")
}
