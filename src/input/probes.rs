//! The results of probes, and lists of targets for one.

use anyhow::{Context, bail};
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::Value;
use willjoin_analyzer::checks::evidence::Probe;
use willjoin_analyzer::probe::{Record, Targets, record, targets};
use willjoin_records::{File, FileKind};
use willjoin_text::json;

#[derive(Default)]
pub(super) struct ProbeFiles {
    records: Vec<(String, Record)>,
    pub(super) lists: Vec<Targets>,
}

impl ProbeFiles {
    /// Gives `None` if it is neither. A pod's log has the result after the summary, and may have several.
    pub(super) fn add(&mut self, file: &File, text: &str) -> anyhow::Result<Option<FileKind>> {
        if file.only_quotes()
            || ![record::VERSION_KEY, targets::VERSION_KEY].iter().any(|key| text.contains(key))
        {
            return Ok(None);
        }
        let (mut found, mut kind) = (0, None);
        for document in json::documents(text).filter(|document| document.stands_alone()) {
            if let Some(record) = parse(document, record::VERSION_KEY, record::VERSION, "probe's result")? {
                found += 1;
                let name = if found == 1 { file.name.clone() } else { format!("{} ({found})", file.name) };
                self.records.push((name, record));
                kind = Some(FileKind::ProbeResult);
            } else if let Some(list) =
                parse(document, targets::VERSION_KEY, targets::VERSION, "list of targets")?
            {
                found += 1;
                self.lists.push(list);
                kind = kind.or(Some(FileKind::ProbeTargets));
            }
        }
        Ok(kind)
    }

    /// The results in order of name, so that the order of the inputs does not matter.
    pub(super) fn take_results(&mut self, now: Timestamp, max_age: SignedDuration) -> Vec<Probe> {
        self.records.sort_by(|(a, _), (b, _)| a.cmp(b));

        let probe = |(file, record): (String, Record)| Probe {
            file,
            age: now.duration_since(record.taken_at),
            max_age,
            record,
        };
        self.records.drain(..).map(probe).collect()
    }
}

/// Serde's own message is left out, as it may quote a value.
fn parse<T: DeserializeOwned>(
    document: json::Document<'_>,
    key: &str,
    version: u64,
    what: &str,
) -> anyhow::Result<Option<T>> {
    let damaged = || format!("it is not a whole {what}: make a new one with `willjoin probe`");
    let json = match document.parse::<Value>() {
        Ok(json) if json.get(key).is_some() => json,
        Err(_) if document.text.contains(&format!("\"{key}\"")) => bail!(damaged()),
        _ => return Ok(None),
    };
    match json.get(key).and_then(Value::as_u64) {
        Some(own) if own > version => {
            bail!("it is a {what} of format {own}, and this willjoin reads up to {version}: upgrade willjoin")
        }
        Some(own) if own == version => serde_json::from_value(json).ok().with_context(damaged).map(Some),
        _ => bail!(damaged()),
    }
}
