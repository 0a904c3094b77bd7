//! Sources that are cyclic, huge or malformed end in an answer, and never read outside their tree.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;
use tempfile::TempDir;
use willjoin_records::{Source, Step, Value};
use willjoin_terraform::{Document, Error, Limit, Sources};

use crate::support::{INCIDENT, brief, constructs, copy_of, plan_json};

/// The value of `local.result`, read through a plan that does not know it.
fn result_in(root: &Path, locals: &str) -> Value {
    evaluate(root, locals).unwrap()
}

fn evaluate(root: &Path, locals: &str) -> Result<Value, Error> {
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
    let document = Document::parse("plan.json", plan.to_string(), Sources::Directory(root))?;
    let value = document.resource("x_y.z").unwrap().get("v");
    document.within_limits().map(|()| value).map_err(|error| error.downcast().unwrap())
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

fn assert_over(locals: &str, expected: Limit) {
    match evaluate(TempDir::new().unwrap().path(), locals) {
        Err(Error::OverLimit { limit, location }) => {
            assert_eq!((limit, location.is_some()), (expected, true))
        }
        other => panic!("{locals:.100}: {:.300}", format!("{other:?}")),
    }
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
    let endless = evaluate(root.path(), "result = templatefile(\"again.tftpl\", {})");
    assert!(matches!(endless, Err(Error::OverLimit { limit: Limit::EvaluationDepth, .. })));
}

#[test]
fn depth_is_limited() {
    assert_eq!(result(&chain("0", "@ + 1", 300)), Value::Number(300.0));
    assert_over(&chain("0", "@ + 1", 5_000), Limit::EvaluationDepth);
    assert_over(&format!("result = 1{}", "[*]".repeat(5_000)), Limit::EvaluationDepth);
    assert_over(&chain("0", "[@]", 200), Limit::ValueDepth);
    assert_over(&format!("result = {}1{}", "(".repeat(5_000), ")".repeat(5_000)), Limit::SyntaxDepth);
    assert_over(&format!("result = 1{}", " + 1".repeat(5_000)), Limit::Operators);
    assert_over(
        &format!("result = jsondecode(\"{}{}\")", "[".repeat(200), "]".repeat(200)),
        Limit::JsonDepth,
    );
    assert_over(&format!("result = yamldecode(\"{}1\")", "- ".repeat(200)), Limit::Yaml);
}

#[test]
fn expansion_is_limited() {
    assert_over(&chain("[1]", "concat(@, @)", 40), Limit::ValueSize);
    assert_over(&chain("\"x\"", "\"${@}${@}\"", 25), Limit::Text);
    assert_over("r = range(1000)\nresult = setproduct(local.r, local.r, local.r)", Limit::ValueSize);
    assert_over("result = format(\"%999999999s\", 1)", Limit::Text);
    assert_over("result = try(indent(999999999, \"a\\nb\"), 1)", Limit::Text);
    let loops = "[for a in local.r : length([for b in local.r : length([for c in local.r : 1])])]";
    assert_over(&format!("r = range(1000)\nresult = length({loops})"), Limit::Steps);

    let aliases: String =
        (0..30).map(|level| format!("a{0}: &a{0} [*a{level}, *a{level}]\\n", level + 1)).collect();
    assert_over(&format!("result = yamldecode(\"a0: &a0 [1]\\n{aliases}\")"), Limit::Yaml);
    let shared = format!("result = length(yamldecode(\"[&a 1{}]\"))", ", *a".repeat(999));
    assert_eq!(result(&shared), Value::Number(1000.0));
}

#[test]
fn a_long_range_is_an_error_that_try_catches_as_in_terraform() {
    assert_over("result = range(1025)", Limit::Range);
    assert_eq!(result("result = try(range(1025), 1)"), Value::Number(1.0));
    assert_eq!(result("result = false ? length(range(1025)) : 1"), Value::Number(1.0));
}

#[test]
fn what_we_cannot_evaluate_is_no_error_for_try_to_catch() {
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
        std::os::unix::fs::symlink("../outside.txt", root.join("linked.txt")).unwrap();
        std::os::unix::fs::symlink("../absent.txt", root.join("dangling.txt")).unwrap();
        let through_links = [
            "file(\"link/outside.txt\")",
            "file(\"linked.txt\")",
            "filebase64(\"linked.txt\")",
            "templatefile(\"linked.txt\", {})",
            "fileexists(\"linked.txt\")",
            "fileexists(\"dangling.txt\")",
            "fileset(\".\", \"**\")",
            "fileset(\"link\", \"*\")",
        ];
        calls.extend(through_links.map(String::from));
    }
    for call in calls {
        assert_eq!(brief(&result_in(&root, &format!("result = {call}"))), "?", "{call}");
    }
}

#[test]
fn a_large_file_is_refused_as_text_and_its_hash_is_unknown() {
    let root = TempDir::new().unwrap();
    fs::File::create(root.path().join("large")).unwrap().set_len(17 << 20).unwrap();
    assert_eq!(brief(&result_in(root.path(), "result = filesha256(\"large\")")), "?");
    let text = evaluate(root.path(), "result = file(\"large\")");
    assert!(matches!(text, Err(Error::OverLimit { limit: Limit::FileSize, .. })));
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
    let refusal = Document::parse("plan.json", plan_json(INCIDENT), sources).err();
    assert!(matches!(refusal, Some(Error::OverLimit { limit: Limit::SavedPlan, .. })));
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
        match evaluate(TempDir::new().unwrap().path(), &format!("{locals}result = [{all}]")) {
            Ok(answers) => prop_assert_eq!(answers.as_list().map(<[Value]>::len), Some(expressions.len())),
            Err(error) => prop_assert!(matches!(error, Error::OverLimit { .. }), "{error}"),
        }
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
