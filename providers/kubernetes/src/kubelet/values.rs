//! Values that are wrong by themselves: out of range, or none of the choices.

use std::ops::RangeInclusive;

use super::fault::Fault;
use super::merged::Merged;

const MAX: i64 = i64::MAX;

/// Each whole number's range.
const RANGES: [(&str, RangeInclusive<i64>); 22] = [
    ("containerLogMaxFiles", 2..=MAX),
    ("containerLogMaxWorkers", 1..=MAX),
    ("eventBurst", 0..=MAX),
    ("eventRecordQPS", 0..=MAX),
    ("healthzPort", 0..=65535),
    ("imageGCHighThresholdPercent", 0..=100),
    ("imageGCLowThresholdPercent", 0..=100),
    ("iptablesDropBit", 0..=31),
    ("iptablesMasqueradeBit", 0..=31),
    ("kubeAPIBurst", 0..=MAX),
    ("kubeAPIQPS", 0..=MAX),
    ("maxOpenFiles", 0..=MAX),
    ("maxParallelImagePulls", 1..=MAX),
    ("maxPods", 0..=MAX),
    ("nodeLeaseDurationSeconds", 0..=MAX),
    ("nodeStatusMaxImages", -1..=MAX),
    ("oomScoreAdj", -1000..=1000),
    ("podsPerCore", 0..=MAX),
    ("port", 0..=65535),
    ("readOnlyPort", 0..=65535),
    ("registryBurst", 0..=MAX),
    ("registryPullQPS", 0..=MAX),
];

/// Each duration's range in seconds, and how to say it.
const DURATIONS: [(&str, RangeInclusive<f64>, &str); 7] = [
    ("containerLogMonitorInterval", 3.0..=f64::MAX, "at least 3s"),
    ("cpuCFSQuotaPeriod", 0.001..=1.0, "between 1ms and 1s"),
    ("crashLoopBackOff.maxContainerRestartPeriod", 1.0..=300.0, "between 1s and 300s"),
    ("imageMaximumGCAge", 0.0..=f64::MAX, "positive"),
    ("imageMinimumGCAge", 0.0..=f64::MAX, "positive"),
    ("shutdownGracePeriod", 1.0..=f64::MAX, "0s or at least 1s"),
    ("shutdownGracePeriodCriticalPods", 1.0..=f64::MAX, "0s or at least 1s"),
];

/// The values that each setting may have, in the minors given.
const CHOICES: [(&str, &[&str], RangeInclusive<u16>); 14] = [
    ("--container-runtime", &["docker", "remote"], 0..=23),
    ("--container-runtime", &["remote"], 24..=u16::MAX),
    ("authorization.mode", &["AlwaysAllow", "Webhook"], 0..=u16::MAX),
    ("configMapAndSecretChangeDetectionStrategy", &["Cache", "Get", "Watch"], 0..=u16::MAX),
    ("cpuManagerPolicy", &["none", "static"], 0..=u16::MAX),
    ("hairpinMode", &["hairpin-veth", "none", "promiscuous-bridge"], 0..=u16::MAX),
    ("logging.format", &["json", "text"], 0..=u16::MAX),
    ("memoryManagerPolicy", &["BestEffort", "None", "Static"], 22..=u16::MAX),
    ("memoryReservationPolicy", &["None", "TieredReservation"], 0..=u16::MAX),
    ("memorySwap.swapBehavior", &["LimitedSwap", "UnlimitedSwap"], 0..=29),
    ("memorySwap.swapBehavior", &["LimitedSwap", "NoSwap"], 30..=u16::MAX),
    ("tlsMinVersion", &["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"], 0..=u16::MAX),
    ("topologyManagerPolicy", &["best-effort", "none", "restricted", "single-numa-node"], 18..=u16::MAX),
    ("topologyManagerScope", &["container", "pod"], 0..=u16::MAX),
];

/// The suites of Go's `crypto/tls`, and the older names of two of them.
const CIPHER_SUITES: [&str; 27] = [
    "TLS_AES_128_GCM_SHA256",
    "TLS_AES_256_GCM_SHA384",
    "TLS_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",
    "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_ECDSA_WITH_RC4_128_SHA",
    "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_RSA_WITH_RC4_128_SHA",
    "TLS_RSA_WITH_3DES_EDE_CBC_SHA",
    "TLS_RSA_WITH_AES_128_CBC_SHA",
    "TLS_RSA_WITH_AES_128_CBC_SHA256",
    "TLS_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_RSA_WITH_AES_256_CBC_SHA",
    "TLS_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_RSA_WITH_RC4_128_SHA",
];

pub(super) fn check(merged: &Merged, faults: &mut Vec<Fault>) {
    let minor = merged.build.minor();
    for (path, range) in RANGES {
        let given =
            merged.get(path).filter(|given| given.node.integer().is_some_and(|n| !range.contains(&n)));
        faults.extend(given.map(|given| match (range.start(), range.end()) {
            (least, &MAX) => given.invalid(&format!("must be at least {least}")),
            (least, most) => given.invalid(&format!("must be between {least} and {most}")),
        }));
    }
    for (path, range, wording) in DURATIONS {
        let given = merged.set(path).filter(|given| given.seconds().is_some_and(|s| !range.contains(&s)));
        faults.extend(given.map(|given| given.invalid(&format!("must be {wording}"))));
    }
    for (path, choices, _) in CHOICES.iter().filter(|(_, _, minors)| minors.contains(&minor)) {
        let given =
            merged.set(path).filter(|given| given.known_text().is_some_and(|text| !choices.contains(&text)));
        faults.extend(given.map(|given| given.invalid(&format!("must be {}", choices.join(" or ")))));
    }
    let driver = merged.set("cgroupDriver");
    let driver =
        driver.filter(|given| given.known_text().is_some_and(|text| text != "cgroupfs" && text != "systemd"));
    faults.extend(driver.map(|given| {
        given.invalid("is neither systemd nor cgroupfs, and is taken as the latter").only_warning()
    }));
    for (given, suite) in merged.items("tlsCipherSuites") {
        if !suite.is_placeholder() && !CIPHER_SUITES.contains(&suite.text()) {
            faults.push(given.invalid(&format!("names {}, which Go does not have", suite.text())));
        }
    }
    let factor = merged.get("memoryThrottlingFactor");
    let factor = factor.filter(|given| given.node.scalar().parse::<f64>().is_ok_and(|n| n <= 0.0 || n > 1.0));
    faults.extend(factor.map(|given| given.invalid("must be above 0 and at most 1")));

    let ids = merged.get("userNamespaces.idsPerPod");
    let ids = ids.filter(|given| given.node.integer().is_some_and(|n| n <= 0 || n % 65536 != 0));
    faults.extend(ids.map(|given| given.invalid("must be a multiple of 65536")));

    // In a file, zero stands for the default.
    let port = merged.get("port").filter(|given| given.is_flag() && !given.is_set());
    faults.extend(port.map(|given| given.invalid("must be between 1 and 65535")));
    let run_once = merged.set("runOnce").filter(|given| minor >= 32 && !given.node.is_placeholder());
    faults.extend(run_once.map(|given| given.invalid("is refused from 1.32")));
    let is_cpu_range = |range: &str| range.splitn(2, '-').all(|cpu| cpu.parse::<u32>().is_ok());
    let cpus = merged.set("reservedSystemCPUs");
    let cpus = cpus.filter(|given| given.known_text().is_some_and(|list| !list.split(',').all(is_cpu_range)));
    faults.extend(cpus.map(|given| given.invalid("must list CPUs by number, as in 0,2-3")));
    for flag in ["--experimental-dockershim", "--help", "--version"] {
        faults.extend(
            merged.set(flag).map(|given| given.invalid("makes it do something other than run a node")),
        );
    }
}
