//! Shell scripts as people write them.

use super::*;

const BOOTSTRAP: &str = "/etc/eks/bootstrap.sh c";

fn script(body: &str) -> Vec<String> {
    check(&format!("#!/bin/bash\n{}", body.replace("BOOTSTRAP", BOOTSTRAP)), "1.30")
}

#[track_caller]
fn assert_flag_on(line: u32, body: &str) {
    assert_eq!(script(body), [format!("Error kubelet-flag-unknown --gone:{line}")]);
}

#[test]
fn a_flag_is_traced_through_variables_to_its_own_line() {
    assert_flag_on(3, "A=\"--v=2\"\nA+=\" --gone\"\n# --gone\nsudo BOOTSTRAP --kubelet-extra-args \"${A}\"");
    assert_flag_on(3, "BOOTSTRAP --kubelet-extra-args \"--v=2 \\\n  --gone\" > /var/log/boot 2>&1");
    assert_flag_on(3, "A=(\n  --gone\n)\nBOOTSTRAP --kubelet-extra-args \"${A[*]}\"");
    assert_flag_on(2, "export KUBELET_EXTRA_ARGS=--gone\nBOOTSTRAP");
    assert_flag_on(2, "main() { bash -x BOOTSTRAP --kubelet-extra-args=--gone; }\nmain \"$@\"");
}

#[test]
fn what_a_command_prints_is_not_a_fault() {
    assert_flag_on(
        3,
        "ID=$(curl -s \"http://a/$(date)\" | tr -d ')')\nBOOTSTRAP --kubelet-extra-args \"--max-pods=$ID $MORE --node-labels=a=`id -u` --gone\"",
    );
}

#[test]
fn comments_and_printed_text_are_not_commands() {
    assert_eq!(
        script(
            "# kubelet --gone\necho 'kubelet --gone'\nkubelet --version\ncat <<EOF\nkubelet --gone\nEOF\nBOOTSTRAP"
        ),
        NONE
    );
}

#[test]
fn what_a_branch_adds_is_unknown_and_the_rest_is_judged() {
    let body =
        "A=--gone\nif old; then\n  A=\"$A --network-plugin=cni\"\nfi\nBOOTSTRAP --kubelet-extra-args \"$A\"";
    assert_flag_on(2, body);
    let model =
        model(&[("file", &format!("#!/bin/sh\n{}", body.replace("BOOTSTRAP", BOOTSTRAP)))], at("1.30"));
    assert!(model.not_checked.contains(&"kubelet arguments that are filled in later".to_owned()));
}

#[test]
fn files_that_a_script_writes_are_read() {
    assert_flag_on(
        4,
        "A=2\ncat <<EOF | sudo tee /etc/default/kubelet >/dev/null\nKUBELET_EXTRA_ARGS=--v=$A --gone\nEOF",
    );
    assert_flag_on(
        4,
        "cat > /etc/systemd/system/kubelet.service <<-'E'\n\t[Service]\n\tExecStart=/bin/kubelet --gone $A\n\tE",
    );
    assert_flag_on(
        2,
        &format!("echo {} | base64 -d > /etc/default/kubelet", base64("KUBELET_EXTRA_ARGS=--gone")),
    );
    assert_flag_on(3, "cat > /s.sh <<'E'\nBOOTSTRAP --kubelet-extra-args \"--gone $1\"\nE\nbash /s.sh --v=2");
}

#[test]
fn a_file_that_is_replaced_or_edited_is_read_as_it_ends_up() {
    let write = "echo KUBELET_EXTRA_ARGS=--gone > /etc/default/kubelet";
    assert_eq!(script(&format!("{write}\necho KUBELET_EXTRA_ARGS=--v=2 > /etc/default/kubelet")), NONE);
    assert_eq!(script(&format!("{write}\nsed -i 's/--gone/--v=2/g' /etc/default/kubelet")), NONE);
}

#[test]
fn edits_to_the_images_own_files_are_read() {
    assert_flag_on(
        2,
        "sed -i '/^KUBELET_EXTRA_ARGS=/a KUBELET_EXTRA_ARGS+=\" --gone\"' /etc/eks/bootstrap.sh",
    );
    let jq = "F=/etc/kubernetes/kubelet/kubelet-config.json\necho \"$(jq '.imageGCHighThresholdPercent=70' $F)\" > $F\nBOOTSTRAP";
    assert_eq!(script(jq), ["Error kubelet-setting-invalid imageGCHighThresholdPercent:3"]);
}

#[test]
fn only_an_exported_lower_case_proxy_hides_metadata() {
    let error = ["Error proxy-hides-metadata http_proxy:2"];
    assert_eq!(script("export http_proxy=http://p:1\nBOOTSTRAP"), error);
    assert_eq!(script("http_proxy=http://p:1 BOOTSTRAP"), error);
    assert_eq!(script("export {http,https}_proxy=http://p:1\nBOOTSTRAP"), error);
    assert_eq!(script("echo http_proxy=http://p:1 > /e; export $(cat /e | xargs)\nBOOTSTRAP"), error);
    assert_eq!(
        script("echo http_proxy=http://p:1 >> /etc/environment\nset -a\n. /etc/environment\nBOOTSTRAP"),
        error
    );
    for harmless in [
        "http_proxy=http://p:1\nBOOTSTRAP",
        "export HTTP_PROXY=http://p:1 https_proxy=http://p:1\nBOOTSTRAP",
        "export http_proxy=http://p:1 NO_PROXY=a,169.254.169.254\nBOOTSTRAP",
        "export http_proxy=http://p:1\nunset http_proxy\nBOOTSTRAP",
        "BOOTSTRAP\nexport http_proxy=http://p:1",
        "export http_proxy=http://p:1\nnodeadm init",
    ] {
        assert_eq!(script(harmless), NONE, "{harmless}");
    }
}

#[test]
fn a_doubtful_exception_is_not_an_error() {
    let with = |list| script(&format!("export http_proxy=http://p:1 no_proxy={list}\nBOOTSTRAP"));
    assert_eq!(with("169.254.0.0/16"), ["Warning proxy-hides-metadata no_proxy:2"]);
    assert_eq!(with("$(cat /list)"), ["Unknown proxy-hides-metadata no_proxy:2"]);
}

#[test]
fn a_private_api_server_behind_a_proxy_is_a_warning() {
    let with =
        |list| script(&format!("export HTTPS_PROXY=http://p:1 NO_PROXY={list}\nkubeadm join 10.0.0.5:6443"));
    assert_eq!(with("localhost"), ["Warning private-api-server-proxied NO_PROXY:2"]);
    assert_eq!(with("10.0.0.0/8"), NONE);

    let files = [
        ("proxy.conf", "[Service]\nEnvironment=HTTPS_PROXY=http://p:1"),
        (
            "start",
            "#!/bin/sh\necho 'clusters: [{cluster: {server: https://10.0.0.5}}]' > /etc/kubernetes/kubeconfig",
        ),
    ];
    assert_eq!(check_all(&files, at("1.30")), ["Warning private-api-server-proxied HTTPS_PROXY:2"]);
}

#[test]
fn a_function_runs_when_and_as_it_is_called() {
    let functions =
        "join() {\n  # don't\n  { BOOTSTRAP; }\n}\nfunction proxy { export http_proxy=http://p:1; }\n";
    assert_eq!(script(&format!("{functions}proxy\njoin")), ["Error proxy-hides-metadata http_proxy:6"]);
    assert_eq!(script(&format!("{functions}join\nproxy")), NONE);
    assert_eq!(script(&format!("{functions}join")), NONE);
    assert_flag_on(3, "join() { join; BOOTSTRAP --kubelet-extra-args \"$1\"; }\njoin --gone");
    assert_flag_on(
        3,
        "retry() { until \"$@\"; do sleep 1; done; }\nretry BOOTSTRAP --kubelet-extra-args '--v=2 --gone'",
    );
    assert_flag_on(2, "join() { BOOTSTRAP --kubelet-extra-args --gone; }\ntrap join EXIT");
}

#[test]
fn an_assignment_holds_until_its_arm_or_subshell_ends() {
    assert_flag_on(3, "if new; then\nA=--gone\nif a; then b; fi\nBOOTSTRAP --kubelet-extra-args $A\nfi");
    assert_eq!(script("if a; then A=--gone; else BOOTSTRAP --kubelet-extra-args $A; fi"), NONE);
    assert_eq!(script("case $1 in a) A=--gone;; b) BOOTSTRAP --kubelet-extra-args $A;; esac"), NONE);
    assert_eq!(script("(export http_proxy=http://p:1; yum update)\nBOOTSTRAP"), NONE);
    assert_eq!(script("export http_proxy=http://p:1\nenv -u http_proxy BOOTSTRAP"), NONE);
}

#[test]
fn a_flag_is_found_behind_other_commands() {
    assert_flag_on(2, "sudo -u root env -u A BOOTSTRAP --kubelet-extra-args --gone");
    assert_flag_on(2, "C='BOOTSTRAP --kubelet-extra-args --gone'\neval \"$C\"");
    assert_flag_on(3, "read -r -d '' A <<E\n--gone\nE\nBOOTSTRAP --kubelet-extra-args \"$A\"");
    assert_flag_on(2, "printf 'KUBELET_EXTRA_ARGS=--v=%d %s\\n' 2 --gone > /etc/default/kubelet");
    assert_flag_on(2, "sed -i 's/KUBELET_EXTRA_ARGS=/KUBELET_EXTRA_ARGS=--gone/' /etc/sysconfig/kubelet");
}

#[test]
fn a_file_that_is_removed_before_the_join_does_not_count() {
    let write = "echo KUBELET_EXTRA_ARGS=--gone > /etc/default/kubelet";
    assert_eq!(script(&format!("{write}\nrm -f /etc/default/kubelet\nBOOTSTRAP")), NONE);
    assert_flag_on(2, &format!("{write}\nBOOTSTRAP\nrm /etc/default/kubelet"));
}

#[test]
fn functions_shift_print_and_keep_their_own_variables() {
    assert_flag_on(3, "retry() { shift; \"$@\"; }\nretry 5 BOOTSTRAP --kubelet-extra-args --gone");
    assert_flag_on(2, "flags() { echo --gone; }\nBOOTSTRAP --kubelet-extra-args \"$(flags)\"");
    assert_flag_on(2, "A=--gone\nf() { local A=x; }\nf\nB=$(A=y)\nBOOTSTRAP --kubelet-extra-args $A");
}

#[test]
fn what_is_tied_to_a_test_is_a_branch() {
    assert_eq!(script("[ -f /old ] && A=--gone\nBOOTSTRAP --kubelet-extra-args $A"), NONE);
    assert_flag_on(3, "[ -f /a ] || exit\nA=--gone\nBOOTSTRAP --kubelet-extra-args $A");
}

#[test]
fn a_proxy_that_a_branch_sets_is_judged_with_its_exceptions() {
    let with =
        |list| script(&format!("if a; then export http_proxy=http://p:1 no_proxy={list}; fi\nBOOTSTRAP"));
    assert_eq!(with("169.254.169.254"), NONE);
    assert_eq!(with("localhost").len(), 1);
}

#[test]
fn a_variable_that_is_not_set_takes_its_default() {
    assert_flag_on(2, "BOOTSTRAP --kubelet-extra-args \"${A:---gone}\"");
    assert_eq!(script("A=--v=2\nBOOTSTRAP --kubelet-extra-args \"${A:---gone}\""), [""; 0]);
}

#[test]
fn an_empty_file_is_a_fault_only_as_the_kubelets_configuration() {
    let faults = |main: &str| {
        let files = format!(
            "- {{path: /a.yaml, content: ''}}\n- {{path: /etc/default/kubelet, content: KUBELET_EXTRA_ARGS=--config={main}}}"
        );
        check(&format!("#cloud-config\nwrite_files:\n{files}"), "1.30")
    };
    assert!(faults("/a.yaml")[0].starts_with("Error kubelet-config-malformed"));
    assert_eq!(faults("/b.yaml"), [""; 0]);
}
