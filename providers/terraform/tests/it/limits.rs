//! Sources that are cyclic, huge or malformed end in an answer, and never read outside their tree.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;
use tempfile::TempDir;
use willjoin_terraform::{Document, Error, Sources, Step, Value};

use crate::support::{INCIDENT, brief, constructs, copy_of, plan_json};

/// The value of `local.result`, read through a plan that does not know it.
fn result_in(root: &Path, locals: &str) -> Value {
    let source = format!("resource \"x_y\" \"z\" {{\n  v = local.result\n}}\nlocals {{\n{locals}\n}}\n");
    fs::write(root.join("main.tf"), source).unwrap();
    let plan = json!({
        "format_version": "1.2",
        "resource_changes": [{
            "address": "x_y.z", "mode": "managed", "type": "x_y", "name": "z",
            "change": {"actions": ["create"], "after": {}, "after_unknown": {"v": true, "id": true}},
        }],
        "configuration": {"root_module": {"resources": [{"address": "x_y.z", "expressions": {"v": {"references": ["local.result"]}}}]}},
    });
    Document::parse("plan.json", plan.to_string(), Sources::Directory(root))
        .unwrap()
        .resource("x_y.z")
        .unwrap()
        .get("v")
}

fn result(locals: &str) -> Value {
    result_in(TempDir::new().unwrap().path(), locals)
}

fn assert_unknown(locals: &str, because: &str) {
    let value = result(locals);
    assert!(
        matches!(&value, Value::Unknown(unknown) if unknown.reason.contains(because)),
        "{:.300}",
        format!("{value:?}")
    );
}

/// `result` is the last of `length` locals, each of which is `link` with `@` for the one before.
fn chain(first: &str, link: &str, length: usize) -> String {
    let links = (0..length)
        .map(|index| format!("l{} = {}\n", index + 1, link.replace('@', &format!("local.l{index}"))));
    format!("l0 = {first}\n{}result = local.l{length}", links.collect::<String>())
}

#[test]
fn cycles_end() {
    assert_unknown("result = local.other\nother = local.result", "depends on itself");
    assert_unknown("result = x_y.z.v", "depends on itself");
    let root = TempDir::new().unwrap();
    fs::write(root.path().join("again.tftpl"), "${templatefile(\"again.tftpl\", {})}").unwrap();
    assert_eq!(brief(&result_in(root.path(), "result = templatefile(\"again.tftpl\", {})")), "?");
}

#[test]
fn depth_is_limited() {
    assert_eq!(result(&chain("0", "@ + 1", 300)), Value::Number(300.0));
    assert_unknown(&chain("0", "@ + 1", 5_000), "deeper than the limit");
    assert_unknown(&format!("result = 1{}", "[*]".repeat(5_000)), "deeper than the limit");
    assert!(brief(&result(&chain("0", "[@]", 200))).contains('?'));
    assert_unknown(&format!("result = {}1{}", "(".repeat(5_000), ")".repeat(5_000)), "only the sources");
}

#[test]
fn expansion_is_limited() {
    assert_unknown(&chain("[1]", "concat(@, @)", 40), "larger than the limit");
    assert_unknown(&chain("\"x\"", "\"${@}${@}\"", 25), "longer than the limit");
    assert_unknown(
        "r = range(1000)\nresult = setproduct(local.r, local.r, local.r)",
        "larger than the limit",
    );
    assert_unknown("result = format(\"%999999999s\", 1)", "larger than the limit");
    assert_unknown("result = indent(999999999, \"a\\nb\")", "longer than the limit");
    let loops = "[for a in local.r : length([for b in local.r : length([for c in local.r : 1])])]";
    assert_unknown(&format!("r = range(1000)\nresult = length({loops})"), "limit of steps");

    let aliases: String =
        (0..30).map(|level| format!("a{0}: &a{0} [*a{level}, *a{level}]\\n", level + 1)).collect();
    assert_unknown(&format!("result = yamldecode(\"a0: &a0 [1]\\n{aliases}\")"), "YAML");
}

#[test]
fn a_limit_or_a_missing_function_is_no_error_for_try_to_catch() {
    assert_unknown("result = try(provider::acme::lookup(1), \"fallback\")", "`provider::acme::lookup`");
    assert_unknown("result = can(pow(2, 80))", "2^53");
    assert_unknown("result = try(file(\"absent\"), \"fallback\")", "missing");
    assert_unknown("result = try(upper(base64gzip(\"a\")), \"fallback\")", "cannot reproduce");
    assert_unknown("broken = {}.a\nresult = try(local.broken, \"fallback\")", "could not be evaluated");
}

#[test]
fn files_outside_the_tree_are_not_read() {
    let outer = TempDir::new().unwrap();
    let root = outer.path().join("root");
    fs::create_dir(&root).unwrap();
    fs::write(outer.path().join("outside.txt"), "outside").unwrap();
    fs::write(root.join("inside.txt"), "inside").unwrap();
    assert_eq!(brief(&result_in(&root, "result = file(\"../root/inside.txt\")")), "inside");

    let mut calls = vec![
        "file(\"../outside.txt\")".to_owned(),
        format!("file({:?})", outer.path().join("outside.txt")),
        "fileexists(\"../outside.txt\")".into(),
        "fileexists(\"../absent.txt\")".into(),
        "filesha256(\"../outside.txt\")".into(),
        "templatefile(\"../outside.txt\", {})".into(),
        "fileset(\"..\", \"*\")".into(),
        "fileset(\".\", \"../*\")".into(),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(outer.path(), root.join("link")).unwrap();
        calls.extend(["file(\"link/outside.txt\")".into(), "fileset(\".\", \"**\")".into()]);
    }
    for call in calls {
        assert_eq!(brief(&result_in(&root, &format!("result = {call}"))), "?", "{call}");
    }
}

#[test]
fn a_saved_plan_that_declares_too_much_is_refused_unread() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("tfconfig/m-/main.tf", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(b"# small").unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    let index_entry = bytes.windows(4).position(|signature| signature == b"PK\x01\x02").unwrap();
    let expanded_size = index_entry + 24;
    bytes[expanded_size..expanded_size + 4].copy_from_slice(&(1_u32 << 30).to_le_bytes());

    let sources = Sources::SavedPlan { bytes: &bytes, directory: Path::new(".") };
    assert!(matches!(Document::parse("plan.json", plan_json(INCIDENT), sources), Err(Error::TooLarge(_))));
}

/// Calls of every function in the recorded table, on arguments of every kind.
fn any_expression() -> impl Strategy<Value = String> {
    let table = include_str!("../console/expressions.txt");
    let mut functions: Vec<_> = table.lines().filter_map(|line| Some(line.split_once('(')?.0)).collect();
    functions.retain(|name| !name.is_empty() && name.chars().all(|one| one.is_ascii_alphanumeric()));
    functions.dedup();
    let leaves = [
        "null",
        "true",
        "0",
        "-1",
        "2",
        "0.5",
        "129",
        "9007199254740991",
        "1e300",
        "\"\"",
        "\"é👍\"",
        "\"/(a*)/\"",
        "\"%[1]5.2d %\"",
        "\"0.0.0.0/0\"",
        "\"::/0\"",
        "[]",
        "{}",
        "x_y.z.id",
        "timestamp()",
        "\"a${x_y.z.id}\"",
    ];
    select(leaves.to_vec()).prop_map(String::from).prop_recursive(3, 16, 3, move |inner| {
        let list = prop::collection::vec(inner.clone(), 0..4).prop_map(|items| items.join(", "));
        let shapes = [
            "@ == #",
            "@ % #",
            "(@)[#]",
            "(@)[*]",
            "{ a = @, (#) = 1 }",
            "true ? @ : #",
            "[for k, v in @ : k if #]",
        ];
        prop_oneof![
            4 => (select(functions.clone()), list.clone()).prop_map(|(name, list)| format!("{name}({list})")),
            1 => list.prop_map(|list| format!("[{list}]")),
            1 => (select(shapes.to_vec()), inner.clone(), inner)
                .prop_map(|(shape, a, b)| format!("({})", shape.replace('@', &a).replace('#', &b))),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_expression_has_an_answer(expressions in prop::collection::vec(any_expression(), 20)) {
        let locals: String = expressions.iter().enumerate().map(|(index, text)| format!("l{index} = {text}\n")).collect();
        let all: String = (0..expressions.len()).map(|index| format!("local.l{index}, ")).collect();
        let answers = result(&format!("{locals}result = [{all}]"));
        prop_assert_eq!(answers.as_list().map(<[Value]>::len), Some(expressions.len()));
    }

    #[test]
    fn a_damaged_input_is_refused_or_read(
        file in select(vec!["plan.json", "main.tf", "generated.tf.json", "modules/network/main.tf", "boot.tftpl"]),
        (from, to, length) in (any::<Index>(), any::<Index>(), 0..12_usize),
    ) {
        let copy = copy_of(&constructs());
        let mut bytes = fs::read(copy.path().join(file)).unwrap();
        let graft: Vec<u8> = bytes.iter().skip(from.index(bytes.len())).take(length).copied().collect();
        let start = to.index(bytes.len());
        bytes.splice(start..(start + length).min(bytes.len()), graft);
        fs::write(copy.path().join(file), bytes).unwrap();

        let json = fs::read_to_string(copy.path().join("plan.json")).unwrap();
        match Document::parse("plan.json", json, Sources::Directory(copy.path())) {
            Err(_) => prop_assert_eq!(file, "plan.json"),
            Ok(document) => {
                for resource in document.resources() {
                    for name in resource.changed() {
                        prop_assert_eq!(format!("{:?}", resource.get(&name)), format!("{:?}", resource.get(&name)));
                        prop_assert_eq!(&*resource.origin_at(&[Step::Key(&name), Step::Index(0)]).id, resource.address());
                    }
                }
            }
        }
    }
}
