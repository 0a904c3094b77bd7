//! What makes a finding the same as one in an earlier run.

use super::Issue;

impl Issue {
    /// Names the fault by its rule and first cause, so it survives moved lines and reworded messages.
    pub fn fingerprint(&self) -> String {
        hash(&[self.finding.rule.id, self.finding.causes.first().map_or("", |cause| &cause.id)])
    }

    /// Tells apart the faults that share a fingerprint, such as the permissions that one role lacks.
    pub fn identity(&self) -> String {
        let finding = &self.finding;
        match self.flows.is_empty() {
            true => identity(&self.fingerprint(), &finding.message, finding.label.as_deref()),
            // Its flows say what is wrong, and are compared one by one.
            false => self.fingerprint(),
        }
    }
}

/// The identity of a finding that has no flow. It is made of fields that every stored report has.
pub(super) fn identity(fingerprint: &str, message: &str, detail: Option<&str>) -> String {
    hash(&[fingerprint, &without_counts(message), &without_counts(detail.unwrap_or_default())])
}

/// A subnet that is short of fewer addresses has the same fault, and so has a line that moved.
fn without_counts(text: &str) -> String {
    let words = text.split([' ', ',', ':', '(', ')']);
    words.filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit())).collect::<Vec<_>>().join(" ")
}

/// FNV-1a. Baselines hold these values, so the function can never change.
fn hash(parts: &[&str]) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", parts.join("\0").bytes().fold(0xcbf2_9ce4_8422_2325, step))
}
