//! What the installed Terraform writes. Only its built-in provider is used, so nothing is downloaded.

use std::fs;
use std::process::Command;

use tempfile::TempDir;
use willjoin_records::Source;
use willjoin_terraform::{Document, Kind, Marks, SavedChanges, Sources, recognise, show_saved_plan};

use crate::support::{get, without_sources};

const ADDRESS: &str = r#"terraform_data.a["k.\"1"]"#;
const SOURCE: &str = r#"
resource "terraform_data" "a" {
  for_each = toset(["k.\"1"])

  input            = "x"
  triggers_replace = sensitive("canary")
}
"#;

fn root() -> TempDir {
    let root = TempDir::new().unwrap();
    fs::write(root.path().join("main.tf"), SOURCE).unwrap();
    root
}

fn terraform(root: &TempDir, arguments: &[&str]) -> String {
    let mut command = Command::new("terraform");
    command.args(arguments).current_dir(root).env("CHECKPOINT_DISABLE", "1");
    let output = command.output().expect("terraform is on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "second tier: needs terraform"]
fn a_saved_plan_is_shown_and_read() {
    let root = root();
    let printed = terraform(&root, &["plan", "-out=plan.tfplan"]);
    assert_eq!(recognise(&printed), Some(Kind::PlanText));

    let path = root.path().join("plan.tfplan");
    let bytes = fs::read(&path).unwrap();
    let json = show_saved_plan(&path, &bytes).unwrap();
    assert!(is_json_of(&bytes, &json));
    let sources = Sources::SavedPlan { bytes: &bytes, directory: root.path() };
    assert_eq!(get(&Document::parse("plan.tfplan", json, sources).unwrap(), ADDRESS, "output"), "x");
}

#[test]
#[ignore = "second tier: needs terraform"]
fn both_forms_of_a_state_read_alike() {
    let root = root();
    terraform(&root, &["apply", "-auto-approve"]);
    let file = fs::read_to_string(root.path().join("terraform.tfstate")).unwrap();
    let ids = [file, terraform(&root, &["show", "-json"])].map(|state| {
        assert_eq!(recognise(&state), Some(Kind::State));
        let document = without_sources(state);
        assert!(document.secrets().contains(&"canary".into()));
        get(&document, ADDRESS, "id")
    });
    assert_eq!(ids[0], ids[1]);
}

fn is_json_of(saved: &[u8], json: &str) -> bool {
    SavedChanges::of(saved).has(&Marks::of(json))
}
