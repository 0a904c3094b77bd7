//! The files that a patch may change, as they are on the disk.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use willjoin_model::Patch;
use willjoin_records::{Drafts, Rewritten};

use super::diff;
use crate::estate::Estate;

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// Folders of downloads and copies.
const NOT_OWNED: [&str; 3] = [".terraform", ".terragrunt-cache", "node_modules"];

pub(super) struct Workspace<'e> {
    estate: &'e Estate,
    roots: Vec<PathBuf>,
    /// By real path. `None` for a file that is not to be changed.
    originals: RefCell<HashMap<PathBuf, Option<Rc<str>>>>,
}

impl<'e> Workspace<'e> {
    /// The source tree is the repository of each input. Outside one, it is the input's directory, or the working
    /// directory if that holds it.
    pub(super) fn of(estate: &'e Estate) -> Self {
        let here = Path::new(".").canonicalize().ok();
        let root = |home: PathBuf| {
            let repository = home.ancestors().find(|own| own.join(".git").exists()).map(Path::to_owned);
            repository.or(here.clone().filter(|own| home.starts_with(own))).unwrap_or(home)
        };
        let roots = estate.homes().filter_map(|own| own.canonicalize().ok()).map(root).collect();
        Self { estate, roots, originals: RefCell::default() }
    }

    /// Only UTF-8 is changed, as nothing else can stand in a diff.
    fn original(&self, real: &Path) -> Option<Rc<str>> {
        let read = || {
            let below = self.roots.iter().find_map(|root| real.strip_prefix(root).ok())?;
            let is_own = !below.iter().any(|part| NOT_OWNED.iter().any(|own| part == *own));
            std::fs::read_to_string(real).ok().filter(|_| is_own).map(Rc::from)
        };
        self.originals.borrow_mut().entry(real.to_owned()).or_insert_with(read).clone()
    }

    fn text(&self, drafts: &Drafts, real: &Path) -> Option<String> {
        let original = self.original(real)?;
        Some(
            drafts
                .0
                .get(real)
                .map_or(original.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&original), |own| own)
                .to_owned(),
        )
    }

    /// `None` if a file is not the user's, is not as its source read it, or would bring a secret into the diff.
    pub(super) fn drafted(&self, earlier: &Drafts, files: Vec<Rewritten>) -> Option<Drafts> {
        let mut drafts = earlier.clone();
        for Rewritten { file, before, after } in files {
            let real =
                file.canonicalize().ok().filter(|real| self.text(earlier, real).as_ref() == Some(&before))?;
            drafts
                .0
                .insert(real, willjoin_terraform::realigned(&file.to_string_lossy(), &before, after).into());
        }
        self.patch(&drafts).map(|_| drafts)
    }

    /// `None` if two of them change the same lines.
    pub(super) fn merged<'d>(
        &self,
        base: &Drafts,
        all: impl Iterator<Item = &'d Drafts> + Clone,
    ) -> Option<Drafts> {
        let mut merged = base.clone();
        for real in all.clone().flat_map(|own| own.0.keys()).collect::<std::collections::BTreeSet<_>>() {
            let before = self.text(base, real)?;
            let after =
                diff::merged(&before, all.clone().filter_map(|own| own.0.get(real)).map(|own| &**own))?;
            merged.0.insert(
                real.clone(),
                willjoin_terraform::realigned(&real.to_string_lossy(), &before, after).into(),
            );
        }
        self.patch(&merged).map(|_| merged)
    }

    pub(super) fn files(&self, drafts: &Drafts) -> Vec<Rewritten> {
        let file = |(real, draft): (&PathBuf, &std::sync::Arc<str>)| {
            let before = self.original(real)?.to_string();
            let mark = if before.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
            Some(Rewritten { file: real.clone(), after: format!("{mark}{draft}"), before })
        };
        drafts.0.iter().filter_map(file).filter(|own| own.before != own.after).collect()
    }

    pub(super) fn patch(&self, drafts: &Drafts) -> Option<Patch> {
        let mut patch = Patch::default();
        for Rewritten { file, before, after } in self.files(drafts) {
            let name = self.estate.run.repository.name_in_diff(&file);
            patch.diff += &diff::unified(&name, &before, &after, |text| self.may_show(text))?;
            patch.edits.extend(diff::edits(&name, &before, &after));
        }
        Some(patch)
    }

    /// Whether text is free of what an input marks as sensitive, of what looks like a credential, and of control codes.
    pub(super) fn may_show(&self, text: &str) -> bool {
        static CREDENTIAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
            const NAME: &str = r"(?:passw(?:or)?d|secret|token|credentials?|(?:access|account|api|client|private|secret|shared)[_-]?key(?:[_-]?data)?)";
            // An unquoted value with a dot or a bracket in it is a reference, unless it is a bootstrap token.
            let value = r#"(?:["'][^"'$\[]|[\w+/=-]{4,}(?:\s|$)|\w{6}\.\w{16})"#;
            Regex::new(&format!(r#"(?im){NAME}["']?\s*[=:]\s*{value}|--[\w-]*{NAME}\s+[^\s$-]|://[^/\s]+:[^/\s]+@|PRIVATE KEY|[\w+/]{{80}}"#)).ok()
        });
        let is_control = |own: char| own.is_control() && !matches!(own, '\t' | '\r' | '\n');
        !text.contains(is_control)
            && CREDENTIAL.as_ref().is_some_and(|own| !own.is_match(text))
            && self.estate.redactor.text(text) == text
    }
}
