//! What a node does to its own traffic.

use crate::support::{case, willjoin};

#[test]
fn a_host_firewall_is_no_pass_unless_its_rules_are_known_to_spare_nodes() {
    const RULE: &str = "iptables -A OUTPUT -d 169.254.169.254";
    for (lines, code) in [
        (format!("{RULE} -o enX0 -j DROP"), 1),
        (format!("{RULE} -o eni+ -j DROP"), 0),
        (format!("{RULE} -o uplink -j DROP"), 3),
        (format!("{RULE} -j $ACTION"), 3),
        (format!("{RULE} -j DROP\niptables -F"), 0),
        (format!("{RULE} -j DROP\nif [ -e /x ]; then iptables -F; fi"), 3),
        ("ufw default deny outgoing".to_owned(), 3),
        ("ufw default deny incoming".to_owned(), 0),
    ] {
        let script = format!("#!/bin/bash\n{lines}\n/etc/eks/bootstrap.sh prod\n");
        assert_eq!(willjoin(case("")).stdin(script).check(&["-"]).code, code, "{lines}");
    }
}
