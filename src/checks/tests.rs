//! The property that not knowing never changes an answer, on the real cases.

use std::path::Path;

use willjoin_inventory::Entry;
use willjoin_terraform::{Document, Sources};

use super::{Verdict, analyse};
use crate::input::Clouds;

#[test]
fn marking_any_one_object_unread_gives_the_same_verdict_or_unknown() {
    let cases = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let (mut tried, mut unknown, mut wrong) = (0, 0, Vec::new());
    for folder in cases.map(|entry| entry.unwrap().path()) {
        // Folders that hold many scenarios would take minutes, and their verdict is that of the worst.
        let Some(json) =
            std::fs::read_to_string(folder.join("plan.json")).ok().filter(|json| json.len() < 150_000)
        else {
            continue;
        };
        let documents = [Document::parse("plan.json", json, Sources::Directory(&folder)).unwrap()];
        let entries = Entry::all(&documents);
        let verdict =
            |entries: &[Entry<'_>]| analyse(&Clouds::lower(entries, None).into_models(), &[]).verdict();
        let whole = verdict(&entries);
        for hidden in 0..entries.len() {
            let mut entries = entries.clone();
            entries[hidden].is_unread = true;
            tried += 1;
            match verdict(&entries) {
                same if same == whole => {}
                Verdict::Unknown => unknown += 1,
                other => wrong.push(format!(
                    "{}: {whole:?} became {other:?} without {:?}",
                    folder.display(),
                    entries[hidden].resource
                )),
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(unknown > tried / 10, "only {unknown} of {tried} unread objects mattered");
}
