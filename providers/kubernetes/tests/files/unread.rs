//! What cannot be read as the node would read it is unknown.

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
        assert_unread(&format!("{NODE_CONFIG}    {setting}\n"));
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
    assert_unread(&message(&format!("{NODE_CONFIG}\n--B--\n")));
    assert_unread(&message("\nkind: NodeConfg\n--B--\n"));
    let without_an_end = check(&message(&format!("\n{NODE_CONFIG}    flags: [--gone]\n")), "1.31");
    assert!(without_an_end[0].starts_with("Error kubelet-flag-unknown"), "{without_an_end:?}");
}
