//! Tells Terraform's outputs apart by their content.

use crate::plan::envelope;

/// A text that Terraform or OpenTofu wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The output of `terraform show -json PLANFILE`.
    Plan,
    /// A state file, or the output of `terraform show -json` for one.
    State,
    /// What `terraform plan` prints, with or without `-json`. It holds too little to check.
    PlanText,
    /// A plan or a state that OpenTofu encrypted.
    Encrypted,
}

const PLAN_TEXT_MARKS: [&str; 7] = [
    " will perform the following actions:",
    " used the selected providers to generate the following execution",
    "Your infrastructure matches the configuration.",
    "Changes to Outputs:",
    "Planning failed.",
    r#""@module":"terraform.ui""#,
    r#""@module":"tofu.ui""#,
];

/// Recognises a text without parsing it.
///
/// A plan that is cut short is still a [`Kind::Plan`], so that parsing it says what is wrong.
pub fn recognise(text: &str) -> Option<Kind> {
    if let Some((kind, _)) = envelope::find(text) {
        return Some(kind);
    }
    if text.trim_start().starts_with('{')
        && text.contains(r#""encrypted_data""#)
        && text.contains(r#""meta""#)
    {
        return Some(Kind::Encrypted);
    }
    let counts_changes =
        [" to add, ", " to change, ", " to destroy"].iter().all(|words| text.contains(words));
    (counts_changes || PLAN_TEXT_MARKS.iter().any(|mark| text.contains(mark))).then_some(Kind::PlanText)
}

/// The JSON of a plan or a state, among whatever a wrapper has logged around it.
pub fn find_json(text: &str) -> Option<willjoin_text::json::Document<'_>> {
    let (before, text) = text.split_at_checked(envelope::find(text)?.1)?;
    Some(willjoin_text::json::Document { before, text })
}
