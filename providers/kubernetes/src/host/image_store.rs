//! What user data does to containerd's store. On Amazon Linux 2023 that holds the only copy of the pause image.

use crate::kubelet::Word;
use crate::place::Place;

const STORE: &str = "/var/lib/containerd";
const COPIERS: [&str; 4] = ["cp", "mv", "rsync", "tar"];

#[derive(Clone, Debug, Default)]
pub(crate) struct ImageStore {
    /// What empties it or puts something in its place.
    replaced_by: Option<Word>,
    is_conditional: bool,
    /// Whether the store is deleted or a disk is formatted. Another disk may come with images of its own.
    starts_empty: bool,
    /// Whether the images are copied or loaded again, or another pause image is named.
    is_kept: bool,
}

/// How sure it is that the pause image is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    Certain,
    InABranch,
    UnlessOnTheDisk,
}

fn is_store(path: &str) -> bool {
    [STORE, "/var/lib", "/var"].contains(&path.trim_end_matches(['/', '*', '.']))
}

impl ImageStore {
    pub(crate) fn loss(&self) -> Option<(&Word, Loss)> {
        let loss = match (self.starts_empty, self.is_conditional) {
            (false, _) => Loss::UnlessOnTheDisk,
            (true, true) => Loss::InABranch,
            (true, false) => Loss::Certain,
        };
        self.replaced_by.as_ref().filter(|_| !self.is_kept).map(|word| (word, loss))
    }

    fn replace(&mut self, place: &Place, is_conditional: bool) {
        if self.replaced_by.is_none() || self.is_conditional {
            (self.replaced_by, self.is_conditional) = (Some(Word::new(STORE, place)), is_conditional);
        }
    }

    pub(crate) fn follow(&mut self, program: &str, operands: &[&Word], is_conditional: bool) {
        let store = operands.iter().find(|word| is_store(&word.text));
        let has = |words: &[&str]| operands.iter().any(|word| words.contains(&word.text.as_str()));
        match (program, operands.split_last()) {
            _ if program.starts_with("mkfs") => self.starts_empty = true,
            ("ctr" | "nerdctl", _) => self.is_kept |= has(&["import", "load", "tag"]),
            ("mount" | "ln", Some((target, _))) if is_store(&target.text) => {
                self.replace(&target.place, is_conditional)
            }
            ("rm", _) => {
                self.starts_empty |= store.is_some();
                store.into_iter().for_each(|store| self.replace(&store.place, is_conditional));
            }
            ("sed", _) => self.is_kept |= operands.iter().any(|word| word.text.contains("sandbox")),
            (_, Some((last, sources))) if COPIERS.contains(&program) => {
                let is_backup = program == "mv" && last.text.starts_with(STORE) && !is_store(&last.text);
                self.is_kept |= !is_backup
                    && (program == "tar" && store.is_some()
                        || sources.iter().any(|word| is_store(&word.text))
                        || is_store(&last.text));
            }
            _ => {}
        }
    }

    /// Follows a write to fstab, a mount unit or containerd's configuration.
    pub(crate) fn follow_file(&mut self, path: &str, file: &Word, is_conditional: bool) {
        for (number, line) in
            (1..).zip(file.text.lines().map(str::trim).filter(|line| !line.starts_with('#')))
        {
            let (key, value) = line
                .split_once('=')
                .map_or(("", ""), |(key, value)| (key.trim(), value.trim_matches([' ', '"', '\''])));
            let is_replaced = match path {
                "/etc/fstab" => line.split_whitespace().nth(1).is_some_and(is_store),
                _ if path.ends_with(".mount") => key == "Where" && is_store(value),
                _ if path.contains("containerd") && path.ends_with(".toml") => {
                    self.is_kept |=
                        key.starts_with("sandbox") && key != "sandboxer" && !value.starts_with("localhost/");
                    key == "root" && !is_store(value)
                }
                _ => return,
            };
            if is_replaced {
                self.replace(&file.place.line(number), is_conditional);
            }
        }
    }

    pub(crate) fn extend(&mut self, later: Self) {
        later.replaced_by.iter().for_each(|word| self.replace(&word.place, later.is_conditional));
        self.starts_empty |= later.starts_empty;
        self.is_kept |= later.is_kept;
    }
}
