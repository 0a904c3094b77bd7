//! Bottlerocket's TOML settings, which fill a fixed template of the kubelet's file.

use willjoin_model::Os;

use crate::document::{Node, Value, parse_toml};
use crate::error::Problem;
use crate::kubelet::{Config, Distribution, Word};
use crate::place::{UNKNOWN_TEXT, mask_all};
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
    let root = parse_toml(&text.text)
        .or_else(|problem| parse_toml(&without_gaps(&text.text)).map_err(|_| problem))?;
    let settings = root.at("settings.kubernetes");
    setup.os = Some(Os::Linux);
    setup.made_by(Distribution::Managed);
    setup.join = Join {
        bootstrap: Some(Bootstrap::Bottlerocket),
        cluster_name: given(settings.get("cluster-name").text()),
        endpoint: given(settings.get("api-server").text()),
        has_certificate_authority: !settings.get("cluster-certificate").is_null(),
        service_cidr: None,
    };
    for (key, field) in FIELDS {
        let node = settings.get(key);
        // The thresholds were strings before they were numbers, and both are still taken.
        let percent = syntax::integer(node.text()).filter(|_| key.ends_with("-percent"));
        let value = percent.map_or_else(|| node.clone(), |percent| Value::Integer(percent).into());
        if !node.is_null() {
            let document = node.place(&text.place).packed().spelt(key);
            setup.configs.push(Config { root: Node::nested(field, value), document, is_file: false });
        }
    }
    for (key, value) in settings.get("node-labels").entries() {
        setup.push_flag(
            "node-labels",
            &Word::new(format!("{key}={}", value.scalar()), &value.place(&text.place)),
        );
    }
    for (key, values) in settings.get("node-taints").entries() {
        for value in values.items().iter().chain([values]).filter(|value| !value.text().is_empty()) {
            // The value is `value:Effect`, or a bare effect.
            let separator = if value.text().contains(':') || value.is_placeholder() { '=' } else { ':' };
            let taint = Word::new(format!("{key}{separator}{}", value.text()), &values.place(&text.place));
            setup.push_flag("register-with-taints", &taint);
        }
    }
    Ok(())
}

/// The text without the lines where a placeholder stands outside quotes.
fn without_gaps(text: &str) -> String {
    let masked = mask_all(text);
    let is_bare = |line: &&str| line.split('"').step_by(2).any(|outside| outside.contains(UNKNOWN_TEXT));
    masked.lines().map(|line| if is_bare(&line) { "" } else { line }).collect::<Vec<_>>().join("\n")
}
