//! The inputs that are kept for the fuzz targets, among them each that once crashed one.

#[expect(unreachable_pub, reason = "it is a library of its own too")]
#[path = "../../fuzz/src/lib.rs"]
mod targets;

use crate::support::root;

#[test]
fn no_kept_input_causes_a_panic() {
    let mut replayed = 0;
    for entry in std::fs::read_dir(root().join("fuzz/kept")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let target = match name.split('-').next().unwrap() {
            "expression" => targets::expression,
            "node" => targets::node,
            "observed" => targets::observed,
            "plan" => targets::plan,
            "source" => targets::source,
            "suricata" => targets::suricata,
            "template" => targets::template,
            _ => panic!("{name} does not start with a target's name"),
        };
        println!("{name}");
        target(&std::fs::read(entry.path()).unwrap());
        replayed += 1;
    }
    assert!(replayed > 0);
}
