//! Tells by their times which sources were edited after a plan was made. The plan's outline cannot, as it
//! holds no locals.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Files that one checkout or one copy writes lie closer together than this.
const TOGETHER: Duration = Duration::from_secs(10);

pub(super) struct Edits {
    planned: SystemTime,
    /// When the plan's file appeared on this disk. An unpacked artefact keeps an earlier time of change.
    arrived: Option<SystemTime>,
    /// The root module's files, each with its time of change.
    root: Vec<(PathBuf, SystemTime)>,
}

impl Edits {
    /// A plan from a pipe has no `file`, and goes by the `timestamp` in it.
    pub(super) fn new(file: Option<&Metadata>, timestamp: Option<&str>, root: Vec<PathBuf>) -> Option<Self> {
        let stated = || Some(timestamp?.parse::<jiff::Timestamp>().ok()?.into());
        let dated = |path: PathBuf| Some((path.clone(), path.metadata().ok()?.modified().ok()?));
        Some(Self {
            planned: file.and_then(|file| file.modified().ok()).or_else(stated)?,
            arrived: file.and_then(|file| file.created().ok()),
            root: root.into_iter().filter_map(dated).collect(),
        })
    }

    pub(super) fn includes(&self, source: &Path) -> bool {
        let Ok(file) = source.metadata() else { return false };
        let Ok(changed) = file.modified() else { return false };
        let is_after = |time: SystemTime| changed.duration_since(time).is_ok_and(|lead| lead > TOGETHER);
        // A fresh clone makes every file later than an old plan, and none later than the others.
        let oldest = self.root.iter().filter(|(other, _)| other != source).map(|(_, time)| *time).min();
        // In a workspace that is used again, a checkout rewrites some files before the plan is fetched.
        let was_here_first = self.arrived.is_some_and(|arrived| changed <= arrived)
            && file.created().is_ok_and(|created| created <= changed);
        is_after(self.planned) && oldest.is_none_or(is_after) && !was_here_first
    }
}
