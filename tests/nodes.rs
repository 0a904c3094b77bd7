//! Node files through the binary: the host's own network, which needs the simulator, and directories.

#![cfg(test)]

use std::process::Command;

use serde_json::Value;

const NONE: [&str; 0] = [];
const DROP_METADATA: &str = "-d 169.254.169.254/32 -j DROP";

/// Checks a directory of files, and gives each finding but the notes as `severity rule cause`.
fn check(files: &[(&str, &str)]) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(directory.path().join(name), text).unwrap());
    let arguments = ["check", "--kubernetes-version", "1.30", "--format", "json"];
    let output = Command::new(env!("CARGO_BIN_EXE_willjoin"))
        .args(arguments)
        .current_dir(&directory)
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    let parts = |finding: &Value| {
        [&finding["severity"], &finding["rule"], &finding["cause"][0]["id"]]
            .map(|part| part.as_str().unwrap())
            .join(" ")
    };
    findings.map(parts).collect()
}

fn before_bootstrap(commands: &str) -> Vec<String> {
    check(&[("user-data", &format!("#!/bin/bash\n{commands}\n/etc/eks/bootstrap.sh c"))])
}

fn before_join(commands: &str) -> Vec<String> {
    check(&[("user-data", &format!("#!/bin/bash\n{commands}\nkubeadm join 172.17.4.1:6443"))])
}

#[test]
fn an_output_rule_that_drops_metadata_is_an_error() {
    for commands in [
        format!("iptables -A OUTPUT {DROP_METADATA}"),
        format!(
            "iptables -A OUTPUT -j ACCEPT\niptables -w --insert OUTPUT 1 -p tcp --dport 80 {DROP_METADATA}"
        ),
        format!("iptables -t raw -A OUTPUT -m owner --uid-owner root {DROP_METADATA}"),
        format!("iptables -N X\niptables -A X {DROP_METADATA}\niptables -A OUTPUT -j X"),
        format!("iptables-restore <<E\n*filter\n:OUTPUT ACCEPT [0:0]\n-A OUTPUT {DROP_METADATA}\nCOMMIT\nE"),
    ] {
        assert_eq!(
            before_bootstrap(&commands),
            ["error host-firewall-drops 169.254.169.254/32"],
            "{commands}"
        );
    }
    assert_eq!(before_bootstrap("iptables -P OUTPUT DROP"), ["error host-firewall-drops OUTPUT"]);
}

#[test]
fn rules_that_spare_the_hosts_own_requests_pass() {
    for commands in [
        format!("iptables --insert FORWARD 1 --in-interface eni+ {DROP_METADATA}"),
        format!("iptables -A OUTPUT -m owner ! --uid-owner 0 {DROP_METADATA}"),
        format!("iptables -A OUTPUT -m owner --uid-owner root -j ACCEPT\niptables -A OUTPUT {DROP_METADATA}"),
        format!("iptables -A OUTPUT -p udp {DROP_METADATA}"),
        format!("iptables -A OUTPUT -p tcp --dport 443 {DROP_METADATA}"),
        format!("iptables -A OUTPUT {DROP_METADATA}\niptables -D OUTPUT {DROP_METADATA}"),
        format!("iptables -A OUTPUT {DROP_METADATA}\niptables -F"),
        format!("iptables -A X -j RETURN\niptables -A X {DROP_METADATA}\niptables -A OUTPUT -j X"),
    ] {
        assert_eq!(before_bootstrap(&commands), NONE, "{commands}");
    }
}

#[test]
fn a_rule_that_may_not_apply_is_unknown_and_a_late_one_is_a_warning() {
    for commands in [
        format!("if harden; then iptables -A OUTPUT {DROP_METADATA}; fi"),
        format!("iptables -A OUTPUT -m cgroup --path a {DROP_METADATA}"),
    ] {
        assert_eq!(
            before_bootstrap(&commands),
            ["unknown host-firewall-drops 169.254.169.254/32"],
            "{commands}"
        );
    }
    let late = format!("#!/bin/bash\n/etc/eks/bootstrap.sh c\niptables -A OUTPUT {DROP_METADATA}");
    assert_eq!(check(&[("user-data", &late)]), ["warning host-firewall-drops 169.254.169.254/32"]);
}

#[test]
fn kube_proxys_own_rules_pass_and_chains_that_loop_end() {
    let saved = "*filter\n:OUTPUT ACCEPT [0:0]\n:KUBE-FIREWALL - [0:0]\n-A OUTPUT -j KUBE-FIREWALL\n\
        -A KUBE-FIREWALL -m comment --comment \"drop marked packets\" -m mark --mark 0x8000/0x8000 -j DROP\n\
        -A KUBE-FIREWALL ! -s 127.0.0.0/8 -d 127.0.0.0/8 -m conntrack ! --ctstate RELATED,DNAT -j DROP\nCOMMIT";
    assert_eq!(check(&[("rules", saved), ("start", "/etc/eks/bootstrap.sh c")]), NONE);
    let looping = "iptables -A X -j X\niptables -A X -j X\niptables -A OUTPUT -j X";
    assert_eq!(before_bootstrap(looping), ["unknown host-firewall-drops X"]);
}

#[test]
fn a_bridge_captures_the_api_server_unless_a_longer_route_covers_it() {
    let bridge = "echo '{\"bip\": \"172.17.0.1/16\"}' > /etc/docker/daemon.json";
    assert_eq!(before_join(bridge), ["error bridge-range-captures-traffic bip"]);
    assert_eq!(before_join(&format!("{bridge}\nip route add 172.17.4.0/24 via 10.0.0.1")), NONE);
    assert_eq!(before_join(&bridge.replace("172.17", "172.18")), NONE);
    let cni = r#"echo '{"cniVersion": "1.0.0", "type": "bridge", "ipam": {"subnet": "172.16.0.0/12"}}' > /etc/cni/net.d/a"#;
    assert_eq!(before_join(cni), ["error bridge-range-captures-traffic subnet"]);
}

#[test]
fn dockers_default_range_is_a_warning_where_docker_runs() {
    assert_eq!(
        before_join("systemctl enable --now docker"),
        ["warning bridge-range-captures-traffic docker0"]
    );
    assert_eq!(before_join("systemctl enable --now containerd"), NONE);
}

#[test]
fn a_linux_route_table_is_walked() {
    let with = |routes: &str| {
        let table = format!("{routes}\n10.0.0.0/24 dev eth0 proto kernel scope link src 10.0.0.9");
        check(&[("routes", &table), ("join", "kubeadm join 172.17.4.1:6443")])
    };
    let default = "default via 10.0.0.1 dev eth0";
    assert_eq!(with(default), NONE);
    assert_eq!(with(""), ["error host-route-missing route table"]);
    assert_eq!(with("default via 10.9.0.1 dev eth0"), ["error host-route-missing default"]);
    assert_eq!(with(&format!("{default}\nblackhole 172.17.4.1")), ["error host-route-missing 172.17.4.1"]);
    assert_eq!(
        with(&format!("{default}\n172.17.0.0/16 dev docker0")),
        ["error bridge-range-captures-traffic 172.17.0.0/16"]
    );
}

#[test]
fn windows_on_aws_needs_an_active_route_to_metadata() {
    let table = include_str!("cases/node-incident-wmco-imds-reboot/route-print.txt");
    let edited = |edit: &dyn Fn(&str) -> String| {
        check(&[("routes", &table.lines().map(edit).collect::<Vec<_>>().join("\n"))])
    };
    let is_active = |line: &str| line.contains("169.254.169.254") && line.contains("10.0.71.204");
    let without = |test: &dyn Fn(&str) -> bool| {
        edited(&|line| if test(line) { String::new() } else { line.to_owned() })
    };
    assert_eq!(without(&|_| false), NONE);
    assert_eq!(without(&is_active), ["error host-route-missing 169.254.169.254"]);
    assert_eq!(
        without(&|line| line.contains("169.254.169.254") && !is_active(line)),
        ["warning metadata-route-lost-at-reboot 169.254.169.254"]
    );
    assert_eq!(
        edited(&|line| if is_active(line) { line.replace("10.0.64.1", "10.9.0.1") } else { line.to_owned() }),
        ["error host-route-missing 169.254.169.254"]
    );
    // With no sign of AWS, the node may have no metadata service to reach.
    assert_eq!(without(&|line| line.contains("169.254")), ["warning host-route-missing 169.254.169.254"]);
}

#[test]
fn get_net_route_says_nothing_of_persistence() {
    let table = "ifIndex DestinationPrefix NextHop RouteMetric ifMetric PolicyStore\n------- ---\n\
        11 169.254.169.250/32 10.0.0.1 15 25 Active...\n11 10.0.0.0/24 0.0.0.0 256 25 Active...\n11 0.0.0.0/0 10.0.0.1 0 25 Active...\n";
    assert_eq!(check(&[("routes", table)]), ["error host-route-missing 169.254.169.254"]);
    assert_eq!(check(&[("routes", &format!("{table}11 169.254.169.254/32 10.0.0.1 15 25 Active..."))]), NONE);
}

#[test]
fn a_directory_is_read_without_its_prose_templates_and_other_objects() {
    let broken = "/etc/eks/bootstrap.sh c --kubelet-extra-args --network-plugin=cni";
    let files = [
        ("README.md", broken),
        ("user-data.tftpl", broken),
        ("app.yaml", "apiVersion: apps/v1\nkind: Deployment"),
        ("broken.yaml", "a: [1"),
        ("kubelet", "KUBELET_EXTRA_ARGS=--gone"),
    ];
    assert_eq!(check(&files), ["error kubelet-flag-unknown --gone"]);
}

#[test]
fn another_firewall_that_may_stop_metadata_is_unknown() {
    for command in
        ["nft add rule ip filter output ip daddr 169.254.169.254 drop", "ufw deny out to 169.254.169.254"]
    {
        assert_eq!(before_bootstrap(command), ["unknown host-firewall-drops 169.254.169.254"]);
    }
    assert_eq!(before_bootstrap("nft add rule ip filter forward ip daddr 169.254.169.254 drop"), NONE);
}

#[test]
fn a_route_that_discards_metadata_after_the_join_is_a_warning() {
    let script = "#!/bin/sh\n/etc/eks/bootstrap.sh c\nip route add blackhole 169.254.169.254";
    assert_eq!(check(&[("user-data", script)]), ["warning host-route-missing 169.254.169.254"]);
}

#[test]
fn a_kubeconfig_gives_the_address_to_look_up_in_the_kernels_table() {
    let kubeconfig = "kind: Config\nclusters: [{cluster: {server: 'https://172.17.4.1:6443'}}]";
    let table = "Kernel IP routing table\n0.0.0.0 10.0.0.1 0.0.0.0 UG 0 0 0 eth0\n172.17.0.0 0.0.0.0 255.255.0.0 U 0 0 0 docker0";
    assert_eq!(
        check(&[("kubeconfig", kubeconfig), ("routes", table)]),
        ["error bridge-range-captures-traffic docker0"]
    );
}

#[test]
fn a_machine_set_says_whether_a_windows_table_needs_a_lasting_metadata_route() {
    let with = |provider: &str, row: &str| {
        let set = format!(
            "kind: MachineSet\nspec:\n  template:\n    metadata: {{labels: {{machine.openshift.io/os-id: Windows}}}}\n    \
            spec: {{providerSpec: {{value: {{kind: {provider}}}}}}}\n---\nkind: ConfigMap\nmetadata: {{name: windows-services-10.19.0}}"
        );
        let table =
            format!("Active Routes:\n0.0.0.0 0.0.0.0 10.0.0.1 10.0.0.5 1\n{row}\nPersistent Routes:\nNone");
        check(&[("set", &set), ("routes", &table)])
    };
    assert_eq!(
        with("AWSMachineProviderConfig", "169.254.169.254 255.255.255.255 On-link 10.0.0.5 1"),
        ["warning metadata-route-lost-at-reboot 169.254.169.254"]
    );
    assert_eq!(with("VSphereMachineProviderSpec", ""), NONE);
}
