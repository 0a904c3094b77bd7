//! Where a setting is written, through any wrappers around it.

use std::sync::Arc;

use willjoin_model::{Finding, Location, Origin};

/// Stands for a stretch of text that is not known yet, such as a value that Terraform will compute.
/// A setting that holds one is not judged.
pub const UNKNOWN_TEXT: char = '\u{fffc}';

/// Whether the text has no unknown stretch, and no placeholder for a template engine to fill.
pub(crate) fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN_TEXT) && !["{{", "${", "$(", "%{", "<%"].iter().any(|mark| text.contains(mark))
}

/// Replaces each template placeholder, which may hold spaces and quotes, with an unknown stretch.
pub(crate) fn mask(text: &str, brackets: &[(&str, &str)]) -> String {
    brackets.iter().fold(text.to_owned(), |text, (open, close)| {
        let mut pieces = text.split(open);
        let mut masked = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once(close).filter(|(inside, _)| !inside.contains('\n')) {
                Some((_, after)) => masked.extend([UNKNOWN_TEXT].into_iter().chain(after.chars())),
                None => masked.extend([*open, piece]),
            }
        }
        masked
    })
}

/// Masks the placeholders of templates and of shells alike.
pub(crate) fn mask_all(text: &str) -> String {
    mask(&mask(text, &TEMPLATE_BRACKETS), &[("${", "}"), ("$(", ")"), ("`", "`")])
}

/// The placeholders of Jinja, Go and Terraform templates that no shell would read as its own.
pub(crate) const TEMPLATE_BRACKETS: [(&str, &str); 4] =
    [("{{", "}}"), ("{%", "%}"), ("%{", "}"), ("<%", "%>")];

#[derive(Debug)]
struct File {
    name: Arc<str>,
    lines: Vec<Box<str>>,
}

/// A line of a file, or an object of a cloud plan.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    file: Option<Arc<File>>,
    line: u32,
    /// The text that starts here is encoded, so all of it lies on this one line.
    packed: bool,
    /// The setting is used on this line, and may be written on another, as through a variable.
    rough: bool,
    /// What to blame ahead of the setting itself.
    owner: Option<Origin>,
}

impl Place {
    /// The first line of a file.
    pub(crate) fn start_of(name: &str, text: &str) -> Self {
        let file = File { name: name.into(), lines: text.lines().map(Box::from).collect() };
        Self { file: Some(Arc::new(file)), line: 1, ..Self::default() }
    }

    /// Somewhere inside an object that has an origin of its own.
    pub(crate) fn within(owner: &Origin) -> Self {
        Self { owner: Some(owner.clone()), ..Self::default() }
    }

    /// The place of line `line`, counted from 1, of the text that starts here.
    pub(crate) fn line(&self, line: u32) -> Self {
        let offset = if self.packed { 0 } else { line.saturating_sub(1) };
        Self { line: self.line.saturating_add(offset), ..self.clone() }
    }

    /// This place, as the start of text whose lines are not the file's.
    pub(crate) fn packed(self) -> Self {
        Self { packed: true, ..self }
    }

    /// This place, for settings that the nearest line to name them should be shown for.
    pub(crate) fn roughly(self) -> Self {
        Self { rough: true, ..self }
    }

    /// This place, for a setting that its file knows by another name.
    pub(crate) fn spelt(self, name: &str) -> Self {
        Self { owner: Some(self.origin(name)), ..self }
    }

    /// What to change in order to change `name`, which is written here.
    pub(crate) fn origin(&self, name: &str) -> Origin {
        self.owner.clone().unwrap_or_else(|| self.own_origin(name))
    }

    fn own_origin(&self, name: &str) -> Origin {
        let location = self.file.as_ref().map(|file| {
            let found = match self.rough {
                true => (1_u32..)
                    .zip(&file.lines)
                    .filter(|(_, text)| text.contains(name) && !text.trim_start().starts_with('#'))
                    .min_by_key(|(line, _)| line.abs_diff(self.line)),
                false => file.lines.get(self.line.saturating_sub(1) as usize).map(|text| (self.line, text)),
            };
            let excerpt =
                found.filter(|(_, text)| holds_only(text, name)).map(|(_, text)| Arc::from(&**text));
            Location { file: file.name.clone(), line: found.map_or(self.line, |(line, _)| line), excerpt }
        });
        Origin { location: location.map(Arc::new), ..Origin::new(name.replace(UNKNOWN_TEXT, "*")) }
    }

    /// The object `id`, at the line of one of its own settings. That is shown if it is one key and one plain word.
    pub(crate) fn setting(&self, id: &str) -> Origin {
        let mut origin = self.own_origin(id);
        let line = self.file.as_ref().and_then(|file| file.lines.get(self.line.saturating_sub(1) as usize));
        if let (Some(location), Some(line)) =
            (&mut origin.location, line.filter(|line| !self.packed && is_plain_entry(line)))
        {
            Arc::make_mut(location).excerpt = Some(Arc::from(&**line));
        }
        origin
    }

    /// Adds `name`, which is written here, to a finding's causes.
    pub(crate) fn blame(&self, name: &str, finding: Finding) -> Finding {
        finding.cause(&self.origin(name)).cause(&self.own_origin(name))
    }

    /// Adds the file, for a fault of all of it.
    pub(crate) fn blame_file(&self, finding: Finding) -> Finding {
        self.file.iter().fold(finding, |finding, file| finding.cause(&Origin::new(file.name.clone())))
    }

    /// Tells apart two settings of one name.
    pub(crate) fn key(&self) -> (Option<&str>, u32, Option<&str>) {
        let owner = self.owner.as_ref().map(|owner| &*owner.id);
        (self.file.as_ref().map(|file| &*file.name), self.line, owner)
    }
}

const SECRET: [&str; 8] = ["auth", "cred", "header", "key", "pass", "proxy", "secret", "token"];

fn is_plain_entry(line: &str) -> bool {
    let Some((key, value)) = line.trim_start_matches([' ', '-']).split_once(':') else { return false };
    let is_word = |text: &str| {
        text.len() <= 63 && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./*@".contains(c))
    };
    is_word(key)
        && is_word(value.trim_matches([' ', '"', '\'']))
        && !SECRET.iter().any(|word| line.to_lowercase().contains(word))
}

/// Whether a line is just this setting and a switch, a number or a path. Any other line of user data may hold a
/// join token or a password, and is never shown.
fn holds_only(line: &str, name: &str) -> bool {
    let frame = |c: char| c.is_whitespace() || "-\"',\\".contains(c);
    let name = name.rsplit('.').next().unwrap_or(name).trim_start_matches('-');
    let Some(rest) = line.trim_matches(frame).strip_prefix(name) else { return false };
    let value = rest.trim_start_matches(|c| frame(c) || c == '=' || c == ':');
    let is_path =
        value.starts_with('/') && value.chars().all(|c| c.is_ascii_lowercase() || "./-".contains(c));
    let number = value.trim_end_matches(|c| "smhMGi%".contains(c));
    let is_plain = is_path
        || ["true", "false"].contains(&value)
        || number.chars().all(|c| c.is_ascii_digit() || "./".contains(c));
    let lower = name.to_lowercase();
    is_plain && value.len() <= 24 && !SECRET.iter().any(|word| lower.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excerpt(line: &str, name: &str) -> Option<Arc<str>> {
        Place::start_of("file", line).origin(name).location.unwrap().excerpt.clone()
    }

    #[test]
    fn a_line_that_is_only_the_setting_is_shown() {
        assert!(excerpt("  maxPod: 200", "maxPod").is_some());
        assert!(excerpt(r#"   "--cni-bin-dir=/opt/cni","#, "--cni-bin-dir").is_some());
    }

    #[test]
    fn a_line_that_may_hold_a_secret_is_not() {
        assert_eq!(excerpt("TOKEN=abc kubelet --network-plugin=cni", "--network-plugin"), None);
        assert_eq!(excerpt("--network-plugin=cni --token=abc", "--network-plugin"), None);
        assert_eq!(excerpt("maxPod: 200 # hunter2", "maxPod"), None);
        assert_eq!(excerpt("--storage-driver-password=123", "--storage-driver-password"), None);
    }

    #[test]
    fn lines_of_packed_text_stay_on_the_line_that_holds_it() {
        let block = Place::start_of("file", "").line(10);
        assert_eq!(block.line(3).line, 12);
        assert_eq!(block.packed().line(3).line, 10);
    }
}
