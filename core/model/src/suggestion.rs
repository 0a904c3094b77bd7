//! What a report offers for a finding, beyond advice in words.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Suggestion {
    /// Its rule has a remedy, which was not tried.
    Untried,
    Patch(Patch),
    /// A shell command for an object that no file defines. It is not proven.
    Command(String),
}

/// A change to the user's files, with which the finding was seen to go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patch {
    /// What it does, in a few words.
    pub title: String,
    /// What else it changes, one phrase each.
    pub effects: Vec<String>,
    /// In the unified format.
    pub diff: String,
    pub edits: Vec<LineEdit>,
}

/// Whole lines that take the place of others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineEdit {
    pub file: String,
    /// The first line that is replaced, counted from 1.
    pub start_line: usize,
    /// The first line that stays. For an insertion it is `start_line`.
    pub end_line: usize,
    pub text: String,
}
