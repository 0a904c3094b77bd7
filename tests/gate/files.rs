//! What looks like an input is read, or ends the run.

use serde_json::json;

use crate::HEALTHY;
use crate::support::Workspace;

const PRINTED: &str =
    "Terraform will perform the following actions:\n\nPlan: 1 to add, 0 to change, 0 to destroy.\n";

#[test]
fn what_a_failed_step_leaves_in_one_unit_ends_the_run() {
    for (file, content, cause) in [
        ("plan.json", "{\"@level\":\"info\",\"@module\":\"terraform.ui\"}\n", "leaves most values out"),
        ("plan.txt", PRINTED, "leaves most values out"),
        ("prod.json", "Error: Failed to load plugin schemas\n", "error message"),
        ("tfplan", "{\"meta\":{},\"encrypted_data\":\"AAAA\"}", "encrypted"),
        ("plan.json", "{\"format_version\":\"1.0\"}", "without the plan file"),
        ("install-config.yaml", "", "empty"),
    ] {
        let run = Workspace::of(HEALTHY).write(&format!("unit/{file}"), content).willjoin().check(&["."]);
        assert!(
            run.code == 2 && run.stderr.contains(file) && run.stderr.contains(cause),
            "{file}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_plans_printed_form_beside_it_and_unrelated_files_are_counted_and_passed_over() {
    let workspace = Workspace::of(HEALTHY);
    workspace.write("plan.txt", PRINTED).write("package.json", "{}").write("logo.png", b"\x89PNG\0\0");
    let report = workspace.willjoin().check(&["."]).json();
    assert_eq!(report["verdict"], "pass");
    assert_eq!(
        report["files"],
        json!([{"name": "main.tf", "kind": "source"}, {"name": "plan.json", "kind": "plan"}])
    );
    // The fourth is expect.json.
    assert_eq!(report["files_passed_over"], 4);
    assert!(workspace.willjoin().run(&["check"]).stdout.contains("4 files"));
}

#[test]
fn sources_of_a_cluster_are_read_beside_a_plan_unless_they_are_a_library() {
    const CLUSTER: &str = "module \"eks\" {\n  source = \"terraform-aws-modules/eks/aws\"\n}\n";
    for (file, code) in [("prod/main.tf", 3), ("modules/eks/main.tf", 0)] {
        assert_eq!(Workspace::of(HEALTHY).write(file, CLUSTER).willjoin().check(&["."]).code, code, "{file}");
    }
}
