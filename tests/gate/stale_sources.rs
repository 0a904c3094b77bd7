//! Sources that were edited after the plan was made.

use std::time::{Duration, SystemTime};

use crate::BROKEN;
use crate::support::Workspace;

const HOUR: Duration = Duration::from_secs(3600);
/// Its fault rests on a local, which a plan's JSON does not hold.
const RESTS_ON_A_LOCAL: &str = "azure-inline-subnets-fallback-nsg";

fn date(workspace: &Workspace, time: SystemTime, is_meant: impl Fn(&str) -> bool) {
    for entry in std::fs::read_dir(workspace.0.path()).unwrap().map(Result::unwrap) {
        if entry.path().is_file() && is_meant(entry.file_name().to_str().unwrap()) {
            std::fs::File::options().write(true).open(entry.path()).unwrap().set_modified(time).unwrap();
        }
    }
}

#[test]
fn mending_a_local_without_planning_again_is_no_pass() {
    let workspace = Workspace::of(RESTS_ON_A_LOCAL);
    workspace.write("locals.tf", workspace.read("locals.tf").replace("\"kubernetes\"", "\"containers\""));
    date(&workspace, SystemTime::now() + HOUR, |file| file == "locals.tf");
    let run = workspace.check(&[]);
    assert!(run.code == 3 && run.stdout.contains("plan again"), "{}", run.stdout);
}

#[test]
fn a_fresh_clone_beside_an_old_artefact_is_no_edit() {
    let workspace = Workspace::of(RESTS_ON_A_LOCAL);
    date(&workspace, SystemTime::now() - HOUR, |file| file == "plan.json");
    assert_eq!(workspace.check(&[]).code, 1);
}

#[test]
fn a_saved_plan_beside_its_json_gives_the_sources_as_they_were() {
    let workspace = Workspace::of(BROKEN);
    let before = workspace.check(&[]).json();
    date(workspace.write("spoke.tf", ""), SystemTime::now() + HOUR, |file| file == "spoke.tf");
    assert_eq!(workspace.check(&[]).json()["findings"], before["findings"]);
}
