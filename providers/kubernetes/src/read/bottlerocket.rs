//! Bottlerocket's TOML settings, which fill a fixed template of the kubelet's file.

use willjoin_model::Os;

use super::bottlerocket_types;
use crate::document::{Node, Value, parse_toml};
use crate::error::Problem;
use crate::kubelet::{Config, Distribution, Word};
use crate::place::{Place, UNKNOWN_TEXT, mask_all};
use crate::setup::{Bootstrap, Join, Setup, given};
use crate::syntax;

/// Each key of `[settings.kubernetes]` that the kubelet can refuse, and the field that it fills.
const FIELDS: [(&str, &str); 25] = [
    ("allowed-unsafe-sysctls", "allowedUnsafeSysctls"),
    ("container-log-max-files", "containerLogMaxFiles"),
    ("container-log-max-size", "containerLogMaxSize"),
    ("cpu-manager-policy", "cpuManagerPolicy"),
    ("event-burst", "eventBurst"),
    ("event-qps", "eventRecordQPS"),
    ("eviction-hard", "evictionHard"),
    ("eviction-soft", "evictionSoft"),
    ("eviction-soft-grace-period", "evictionSoftGracePeriod"),
    ("image-gc-high-threshold-percent", "imageGCHighThresholdPercent"),
    ("image-gc-low-threshold-percent", "imageGCLowThresholdPercent"),
    ("image-maximum-gc-age", "imageMaximumGCAge"),
    ("image-minimum-gc-age", "imageMinimumGCAge"),
    ("kube-api-burst", "kubeAPIBurst"),
    ("kube-api-qps", "kubeAPIQPS"),
    ("kube-reserved", "kubeReserved"),
    ("max-pods", "maxPods"),
    ("memory-manager-policy", "memoryManagerPolicy"),
    ("registry-burst", "registryBurst"),
    ("registry-qps", "registryPullQPS"),
    ("shutdown-grace-period", "shutdownGracePeriod"),
    ("shutdown-grace-period-for-critical-pods", "shutdownGracePeriodCriticalPods"),
    ("system-reserved", "systemReserved"),
    ("topology-manager-policy", "topologyManagerPolicy"),
    ("topology-manager-scope", "topologyManagerScope"),
];

pub(super) fn read(text: &Word, setup: &mut Setup) -> Result<(), Problem> {
    setup.os = Some(Os::Linux);
    match parse_toml(&text.text).or_else(|problem| parse_toml(&without_gaps(&text.text)).map_err(|_| problem))
    {
        Ok(root) => read_settings(root.get("settings"), &text.place, setup),
        Err(problem) => setup.refuse_syntax("Bottlerocket", "settings.kubernetes", text, problem)?,
    }
    Ok(())
}

pub(super) fn read_settings(all: &Node, document: &Place, setup: &mut Setup) {
    let settings = all.get("kubernetes");
    setup.made_by(Distribution::Managed);
    setup.join = Join {
        bootstrap: None,
        cluster_name: given(settings.get("cluster-name").text()),
        endpoint: given(settings.get("api-server").text()),
        has_certificate_authority: !settings.get("cluster-certificate").is_null(),
        service_cidr: None,
    };
    setup.joins_by(Bootstrap::Bottlerocket, "settings.kubernetes", &settings.or(all).place(document));
    if !bottlerocket_types::check(all, document, setup) {
        return;
    }
    for (name, value) in all.at("kernel.sysctl").entries() {
        setup.host.kernel.set(name, &Word::new(value.text(), &value.place(document)), true);
    }
    let exceptions: Vec<_> = all.at("network.no-proxy").items().iter().map(Node::text).collect();
    let variables =
        [("https_proxy", all.at("network.https-proxy").text()), ("no_proxy", &exceptions.join(","))];
    setup.host.proxy.read_variables(variables.into_iter(), true);
    for (key, field) in FIELDS {
        let node = settings.get(key);
        // The thresholds were strings before they were numbers, and both are still taken.
        let percent = syntax::integer(node.text()).filter(|_| key.ends_with("-percent"));
        let value = percent.map_or_else(|| node.clone(), |percent| Value::Integer(percent).into());
        if !node.is_null() {
            let document = node.place(document).packed().spelt(key);
            setup.configs.push(Config { root: Node::nested(field, value), document, is_file: false });
        }
    }
    for (key, value) in settings.get("node-labels").entries() {
        setup.push_flag(
            "node-labels",
            &Word::new(format!("{key}={}", value.scalar()), &value.place(document)),
        );
    }
    for (key, values) in settings.get("node-taints").entries() {
        for value in values.items().iter().chain([values]).filter(|value| !value.text().is_empty()) {
            // The value is `value:Effect`, or a bare effect.
            let separator = if value.text().contains(':') || value.is_placeholder() { '=' } else { ':' };
            let taint = Word::new(format!("{key}{separator}{}", value.text()), &values.place(document));
            setup.push_flag("register-with-taints", &taint);
        }
    }
}

/// The text without the lines where a placeholder stands outside quotes.
fn without_gaps(text: &str) -> String {
    let masked = mask_all(text);
    let is_bare = |line: &&str| line.split('"').step_by(2).any(|outside| outside.contains(UNKNOWN_TEXT));
    masked.lines().map(|line| if is_bare(&line) { "" } else { line }).collect::<Vec<_>>().join("\n")
}
