//! Several plans and states in one run.

use crate::plans;
use crate::scenarios::assert_rows;
use crate::support::willjoin;

#[test]
fn a_hubs_state_settles_a_spokes_plan_in_either_form_and_order() {
    let folder = plans("lookups");
    let table = std::fs::read_to_string(folder.join("expect-with-state.txt")).unwrap();
    for state in ["existing.tfstate.gz", "existing.json.gz"] {
        let first = willjoin(&folder).check(&[state, "plan.json.gz"]);
        assert_rows(&first.json(), &table);
        assert_eq!(first.stdout, willjoin(&folder).check(&["plan.json.gz", state]).stdout);
    }
}

/// Each cluster's name and verdict.
fn verdicts(units: &[&str]) -> Vec<String> {
    let tree = tempfile::tempdir().unwrap();
    for unit in units.iter().chain(&["modules"]) {
        for entry in walkdir::WalkDir::new(plans(unit)).into_iter().map(Result::unwrap) {
            let copy = tree.path().join(entry.path().strip_prefix(plans("")).unwrap());
            if entry.file_type().is_dir() {
                std::fs::create_dir_all(copy).unwrap();
            } else {
                std::fs::copy(entry.path(), copy).unwrap();
            }
        }
    }
    let report = willjoin(tree.path()).check(&["."]).json();
    let line =
        |cluster: &serde_json::Value| format!("{} {}", cluster["name"], cluster["verdict"]).replace('"', "");
    report["clusters"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_tree_of_plans_is_one_estate_even_where_addresses_repeat() {
    assert_eq!(verdicts(&["unit-dev", "unit-prod"]), ["aks-dev unknown", "aks-prod unknown"]);
    assert_eq!(verdicts(&["unit-dev", "unit-network", "unit-prod"]), ["aks-dev pass", "aks-prod fail"]);
}
