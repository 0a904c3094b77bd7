//! Keeps sensitive values out of every report. They are simulated like any other, then blanked here.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use willjoin_analyzer::checks::Analysis;
use willjoin_analyzer::sim::Step;
use willjoin_model::{Blame, Finding, Origin};
use willjoin_text::Authority;

use super::Trace;

const BLANK: &str = "(sensitive)";

/// Keys and certificates are searched for by their start, which keeps the automaton small.
const LONGEST_PATTERN: usize = 128;

pub(crate) struct Redactor {
    secrets: AhoCorasick,
    /// Terraform addresses that look like a secret. None can be built from one, and they must stay whole.
    addresses: HashSet<String>,
}

impl Redactor {
    pub(crate) fn new<'a>(
        secrets: &[String],
        addresses: impl IntoIterator<Item = &'a str>,
    ) -> anyhow::Result<Self> {
        let patterns: BTreeSet<Vec<u8>> = secrets
            .iter()
            .flat_map(|secret| shown_forms(secret))
            .filter(|form| form.contains(char::is_alphanumeric))
            .map(|form| form.bytes().take(LONGEST_PATTERN).collect())
            .collect();
        let secrets = AhoCorasick::builder().ascii_case_insensitive(true).build(patterns)?;
        let at_risk =
            addresses.into_iter().filter(|address| secrets.patterns_len() > 0 && secrets.is_match(address));
        Ok(Self { addresses: at_risk.map(str::to_owned).collect(), secrets })
    }

    pub(crate) fn analysis(&self, analysis: &mut Analysis) {
        for issue in &mut analysis.issues {
            self.finding(&mut issue.finding);
            self.path(&mut issue.path);
            for flow in &mut issue.flows {
                self.id(&mut flow.cluster);
                self.all([&mut flow.from, &mut flow.to]);
                self.all(
                    [&mut flow.cluster_name, &mut flow.pool, &mut flow.purpose]
                        .into_iter()
                        .chain(&mut flow.part),
                );
            }
        }
        for cluster in &mut analysis.clusters {
            self.id(&mut cluster.id);
            self.all([&mut cluster.name]);
        }

        for probe in &mut analysis.probes {
            self.all(probe.places.iter_mut().chain(&mut probe.unused).chain([&mut probe.machine]));
            self.all(probe.evidence.iter_mut().flat_map(|result| [&mut result.to, &mut result.detail]));
        }
        self.all(analysis.assumptions.iter_mut().chain(&mut analysis.not_checked));
    }

    pub(crate) fn trace(&self, trace: &mut Trace) {
        self.all([&mut trace.from, &mut trace.to].into_iter().chain(&mut trace.assumptions));
        self.path(&mut trace.path);
        for fault in &mut trace.faults {
            let Blame { causes, label, fix, notes, .. } = Arc::make_mut(&mut fault.blame);
            causes.iter_mut().for_each(|cause| self.origin(cause));
            self.all(notes.iter_mut().chain(fix).chain([label]));
            self.all(&mut fault.part);
        }
    }

    pub(crate) fn error(&self, message: &str) -> anyhow::Error {
        anyhow::anyhow!(self.text(message))
    }

    /// The text with each sensitive value blanked, unless it is only a piece of a longer word.
    pub(crate) fn text(&self, text: &str) -> String {
        let is_word = |at: Option<usize>| {
            at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_alphanumeric)
        };
        let mut hidden = vec![false; text.len()];
        for found in self.secrets.find_overlapping_iter(text) {
            let is_cut = found.len() == LONGEST_PATTERN;
            if is_cut || !is_word(found.start().checked_sub(1)) && !is_word(Some(found.end())) {
                let end = if is_cut { text.len() } else { found.end() };
                hidden.iter_mut().take(end).skip(found.start()).for_each(|byte| *byte = true);
            }
        }
        let mut shown = String::with_capacity(text.len());
        let mut was_hidden = false;
        for (at, character) in text.char_indices() {
            let is_hidden = hidden.get(at) == Some(&true);
            match (is_hidden, was_hidden) {
                (false, _) => shown.push(character),
                (true, false) => shown.push_str(BLANK),
                (true, true) => {}
            }
            was_hidden = is_hidden;
        }
        shown
    }

    pub(crate) fn finding(&self, finding: &mut Finding) {
        let Finding { message, causes, label, notes, symptom, fix, clusters, .. } = finding;
        self.all(notes.iter_mut().chain(label).chain(symptom).chain(fix).chain([message]));
        causes.iter_mut().for_each(|cause| self.origin(cause));
        clusters.iter_mut().for_each(|cluster| self.id(cluster));
    }

    fn path(&self, path: &mut [Step]) {
        for step in path {
            self.id(&mut step.id);
            self.all(step.rivals.iter_mut().chain([&mut step.text]));
            if let Some(site) = step.site.as_mut().map(Arc::make_mut) {
                self.all(site.network.iter_mut().chain([&mut site.name]));
            }
        }
    }

    fn origin(&self, origin: &mut Origin) {
        self.id(&mut origin.id);
        let locations = origin.location.iter_mut().chain(&mut origin.module_call);
        self.all(locations.filter_map(|location| Arc::make_mut(location).excerpt.as_mut()));
    }

    fn id(&self, id: &mut Arc<str>) {
        if !self.addresses.contains(&**id) {
            self.all([id]);
        }
    }

    fn all<'a, T: AsRef<str> + From<String> + 'a>(&self, texts: impl IntoIterator<Item = &'a mut T>) {
        for text in texts.into_iter().filter(|text| self.secrets.is_match(T::as_ref(text))) {
            *text = self.text(T::as_ref(text)).into();
        }
    }
}

/// A value, and the pieces of it that a report prints by themselves: a prefix's address, a URL's
/// host, a wildcard's domain, an id's last name.
fn shown_forms(secret: &str) -> impl Iterator<Item = String> {
    let secret = secret.trim();
    let host = secret.contains("://").then(|| Authority::parse(secret)).flatten().map(|url| url.host);
    let piece = if secret.starts_with('/') {
        secret.rsplit('/').next()
    } else {
        secret
            .split_once('/')
            .map(|(address, _)| address)
            .filter(|address| address.parse::<std::net::IpAddr>().is_ok())
    };
    [secret, secret.trim_start_matches("*.").trim_end_matches('.')]
        .into_iter()
        .chain(piece)
        .map(str::to_owned)
        .chain(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redact(secret: &str, text: &str) -> String {
        Redactor::new(&[secret.to_owned()], []).unwrap().text(text)
    }

    #[test]
    fn a_value_is_blanked_in_any_letter_case_but_not_inside_a_word() {
        assert_eq!(redact("Hunter", "rt-hunter, not hunters"), "rt-(sensitive), not hunters");
        assert_eq!(redact("10.0.0.4", "10.0.0.4 and 10.0.0.40"), "(sensitive) and 10.0.0.40");
    }

    #[test]
    fn the_pieces_that_reports_print_are_blanked_too() {
        assert_eq!(redact("203.0.113.8/32", "from 203.0.113.8"), "from (sensitive)");
        assert_eq!(redact("http://me:pw@proxy.corp:3128/", "to proxy.corp:3128"), "to (sensitive):3128");
        assert_eq!(
            redact("/subscriptions/1/virtualNetworks/vnet-x", "vnet-x is unread"),
            "(sensitive) is unread"
        );
    }

    #[test]
    fn nothing_of_a_long_value_is_left() {
        let key = "é".repeat(200);
        assert_eq!(redact(&key, &format!("key {key}")), "key (sensitive)");
    }
}
