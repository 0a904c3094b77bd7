//! A tree that fails never passes because one of its inputs is damaged, or because they are named another way.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Workspace, case, willjoin};
use crate::{BROKEN, HEALTHY};

/// Each is the one failing unit of a tree: its case, and the file that holds the fault.
const FAULTS: [(&str, &str); 5] = [
    ("azure-inline-subnets-fallback-nsg", "plan.json"),
    ("aws-no-default-route", "plan.json"),
    ("azure-brownfield-firewall-tightened", "plan.json"),
    ("gate-legacy-letter-in-comment", "install-config.yaml"),
    (BROKEN, "plan.json"),
];

/// What a failed step, a full disk or the wrong editor does to a file.
#[derive(Clone, Debug)]
enum Damage {
    Cut(Index),
    LoseStart(Index),
    CutInUtf16(Index),
    Utf16WithoutMark,
    Zeroed(Index),
    Replaced(&'static str),
    Deleted,
}

fn damage() -> impl Strategy<Value = Damage> {
    let leftovers = [
        "",
        "\n",
        "null",
        "{}",
        "Error: no plan",
        "{\"format_version\":\"1.0\"}",
        "<html>403</html>",
        "No changes.",
    ];
    prop_oneof![
        any::<Index>().prop_map(Damage::Cut),
        any::<Index>().prop_map(Damage::LoseStart),
        any::<Index>().prop_map(Damage::CutInUtf16),
        any::<Index>().prop_map(Damage::Zeroed),
        Just(Damage::Utf16WithoutMark),
        Just(Damage::Deleted),
        select(leftovers.to_vec()).prop_map(Damage::Replaced),
    ]
}

impl Damage {
    fn applied_to(&self, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let utf16 = |mark: &str| -> Vec<u8> {
            format!("{mark}{}", String::from_utf8_lossy(&bytes))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        };
        Some(match self {
            Self::Cut(at) => bytes[..at.index(bytes.len())].to_vec(),
            Self::LoseStart(at) => bytes.split_off(at.index(bytes.len())),
            Self::CutInUtf16(at) => utf16("\u{feff}")[..at.index(bytes.len()) | 1].to_vec(),
            Self::Utf16WithoutMark => utf16(""),
            Self::Zeroed(at) => {
                let start = at.index(bytes.len());
                bytes.iter_mut().skip(start).take(512).for_each(|byte| *byte = 0);
                bytes
            }
            Self::Replaced(text) => text.as_bytes().to_vec(),
            Self::Deleted => return None,
        })
    }
}

/// A healthy unit whose configuration silences everything, beside a failing one.
fn tree(fault: &str) -> Workspace {
    let tree = Workspace(tempfile::tempdir().unwrap());
    tree.write(".git/HEAD", "").add(HEALTHY, "dev").add(fault, "prod");
    tree.write("dev/willjoin.toml", "[[waiver]]\nrule = \"*\"\nresource = \"*\"\nreason = \"dev\"\n");
    tree
}

/// The files of a case, without its expectation.
fn files(name: &str) -> Vec<String> {
    let entries =
        std::fs::read_dir(case(name)).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
    let mut files: Vec<_> = entries
        .map(|entry| entry.file_name().into_string().unwrap())
        .filter(|file| file != "expect.json")
        .collect();
    files.sort();
    files
}

fn config() -> Config {
    let factor: u32 = std::env::var("WILLJOIN_MUTATIONS").map_or(1, |factor| factor.parse().unwrap());
    Config {
        cases: 150 * factor,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_damage_to_one_file_gives_a_pass(
        (fault, holder) in select(&FAULTS[..]),
        other in prop::option::of(any::<Index>()),
        damage in damage(),
    ) {
        let file = other.map_or(holder.to_owned(), |other| other.get(&files(fault)).clone());
        // Nothing shows that a file was ever there, unless sources ask for it.
        prop_assume!(!matches!(damage, Damage::Deleted) || file != "install-config.yaml");
        let tree = tree(fault);
        let path = tree.0.path().join("prod").join(&file);
        match damage.applied_to(std::fs::read(&path).unwrap()) {
            Some(bytes) => std::fs::write(path, bytes).unwrap(),
            None => std::fs::remove_file(path).unwrap(),
        }
        let run = tree.willjoin().check(&["."]);
        prop_assert!([1, 2, 3].contains(&run.code), "{file}: {}", run.stdout);
    }
}

#[test]
fn every_way_to_name_the_inputs_fails_alike() {
    for (fault, holder) in FAULTS {
        let tree = tree(fault);
        let (top, held) = (tree.0.path(), format!("prod/{holder}"));
        for (directory, inputs) in [
            (".", &[][..]),
            (".", &["dev", "prod"]),
            (".", &["prod/", "./dev/plan.json", "."]),
            (".", &["dev/plan.json", "prod/plan.json", &held]),
            (".", &[&held, "prod/plan.json", "dev/plan.json"]),
            ("dev", &["plan.json", "../prod"]),
            ("dev", &[".."]),
            ("dev", &[top.to_str().unwrap()]),
        ] {
            assert_eq!(
                willjoin(top.join(directory)).check(inputs).code,
                1,
                "{fault}: {inputs:?} in {directory}"
            );
        }
    }
}
