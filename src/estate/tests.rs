//! The property that not knowing never changes an answer, on the real cases.

use std::collections::BTreeMap;
use std::path::Path;

use willjoin_analyzer::checks::{Verdict, analyse};
use willjoin_records::Record;
use willjoin_terraform::{Document, Sources};

use super::lower;
use crate::providers::BUILT_IN;

/// What came of marking each object unread in turn.
#[derive(Default)]
struct Tally {
    tried: usize,
    unknown: usize,
    wrong: Vec<String>,
}

impl Tally {
    fn add(&mut self, folder: &Path, records: &[Record<'_>]) {
        let verdict = |records: &[Record<'_>]| {
            analyse(&lower::models(&BUILT_IN, records, &[], None), &|_| Vec::new(), &Default::default())
                .verdict()
        };
        let whole = verdict(records);
        for hidden in 0..records.len() {
            let mut records = records.to_vec();
            records[hidden] = records[hidden].unread();
            self.tried += 1;
            match verdict(&records) {
                same if same == whole => {}
                Verdict::Unknown => self.unknown += 1,
                other => {
                    let (folder, hidden) = (folder.display(), records[hidden].address());
                    self.wrong.push(format!("{folder}: {whole:?} became {other:?} without {hidden:?}"));
                }
            }
        }
    }

    fn assert_sound(&self) {
        let Self { tried, unknown, wrong } = self;
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        assert!(*unknown > tried / 10, "only {unknown} of {tried} unread objects mattered");
    }
}

fn tests(folder: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)
}

#[test]
fn marking_any_one_object_unread_gives_the_same_verdict_or_unknown() {
    let mut tally = Tally::default();
    for folder in std::fs::read_dir(tests("cases")).unwrap().map(|record| record.unwrap().path()) {
        // Folders that hold many scenarios would take minutes, and their verdict is that of the worst.
        let json = std::fs::read_to_string(folder.join("plan.json")).ok();
        let Some(json) = json.filter(|json| json.len() < 150_000) else { continue };
        let plan = Document::parse("plan.json", json, Sources::Directory(&folder)).unwrap();
        tally.add(&folder, &Record::of(&plan).collect::<Vec<_>>());
    }
    tally.assert_sound();
}

#[test]
#[ignore = "second tier: takes half a minute"]
fn the_same_holds_for_each_azure_scenario() {
    let mut tally = Tally::default();
    for folder in std::fs::read_dir(tests("azure/plans")).unwrap().map(|record| record.unwrap().path()) {
        let Ok(packed) = std::fs::read(folder.join("plan.json.gz")) else { continue };
        let json = String::from_utf8(willjoin_text::gunzip(&packed, 1 << 30).unwrap()).unwrap();
        let plan = Document::parse("plan.json", json, Sources::Directory(&folder)).unwrap();
        let mut scenarios: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for record in Record::of(&plan) {
            scenarios.entry(record.address().split('"').nth(1)).or_default().push(record);
        }
        scenarios.values().for_each(|records| tally.add(&folder, records));
    }
    tally.assert_sound();
}
