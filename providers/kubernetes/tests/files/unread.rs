//! What cannot be read as the node would read it is unknown, and what the node refuses is an error.

use crate::{NONE, check};

const JOIN: &str = "/etc/eks/bootstrap.sh prod";
const NODE_CONFIG: &str = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet:\n";

#[track_caller]
fn assert_unread(text: &str) {
    let found = check(text, "1.31");
    assert!(
        found.iter().any(|finding| finding.starts_with("Unknown node-settings-unread")),
        "{text}: {found:?}"
    );
}

#[track_caller]
fn assert_refused(text: &str) {
    let found = check(text, "1.31");
    assert!(found.iter().any(|finding| finding.starts_with("Error user-data-refused")), "{text}: {found:?}");
}

#[test]
fn a_script_that_does_not_end() {
    for lines in ["echo 'a", "echo \"a", "cat > /etc/motd <<EOF\nhello\n  EOF", "if [ -d /x ]; then"] {
        assert_unread(&format!("#!/bin/bash\n{JOIN}\n{lines}\n"));
    }
    let sound = "cat > /etc/motd <<-EOF\n\tit's $((1 << 2))\n\tEOF\n[ -d /x ] && echo \"it's\" # it's\ncase a in a) ;; esac";
    assert_eq!(check(&format!("#!/bin/bash\n{sound}\n{JOIN}\n"), "1.31"), NONE);
}

#[test]
fn a_setting_of_the_wrong_shape() {
    for setting in ["flags: --v=2", "flags:\n    - --v: 2", "config: 'maxPods: 3'"] {
        assert_refused(&format!("{NODE_CONFIG}    {setting}\n"));
    }
    for text in [
        "runcmd: echo",
        "runcmd:\n- echo step: one",
        "write_files:\n  path: /a",
        "write_files:\n- path: /etc/default/kubelet\n  source: {uri: x}",
    ] {
        assert_unread(&format!("#cloud-config\n{text}\n"));
    }
    assert_unread(
        "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs: --v=2",
    );
    assert_unread("apiVersion: v1\nkind: Secret\ndata:\n  userData: IyEvYmluL3NoC");
}

#[test]
fn a_damaged_mime_part() {
    let message = |part: &str| {
        format!(
            "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: application/node.eks.aws\n{part}"
        )
    };
    assert_refused(&message(&format!("{NODE_CONFIG}\n--B--\n")));
    assert_refused(&message("\nkind: NodeConfg\n--B--\n"));
    assert_refused("Content-Type: multipart/mixed; boundary=a\n\n--b\n\n#!/bin/sh\n--b--");
    assert_refused("[settings.kubernetes]\nmax-pods = = 1");
    let without_an_end = check(&message(&format!("\n{NODE_CONFIG}    flags: [--gone]\n")), "1.31");
    assert!(
        without_an_end.iter().any(|own| own.starts_with("Error kubelet-flag-unknown")),
        "{without_an_end:?}"
    );
    assert!(without_an_end.iter().any(|own| own.contains("user-data-refused")), "{without_an_end:?}");
    let open_end = check(&message(&format!("\n{NODE_CONFIG}    flags: [--v=2]\n--B\n")), "1.31");
    assert!(!open_end.iter().any(|own| own.contains("user-data-refused")), "{open_end:?}");
}
