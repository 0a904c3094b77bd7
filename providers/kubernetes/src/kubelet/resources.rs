//! Reservations, eviction thresholds and sysctls. The kubelet parses these late, as it builds its managers.

use super::fault::Fault;
use super::merged::{Given, Merged};
use super::settings::Distribution;
use crate::document::Value;
use crate::place::is_known;
use crate::rules::KUBELET_SETTING_INVALID;
use crate::syntax::{duration, quantity};

const RESOURCES: [&str; 4] = ["cpu", "memory", "ephemeral-storage", "pid"];
/// Each eviction signal, with the minor that brought it.
const SIGNALS: [(&str, u16); 9] = [
    ("allocatableMemory.available", 0),
    ("containerfs.available", 29),
    ("containerfs.inodesFree", 29),
    ("imagefs.available", 0),
    ("imagefs.inodesFree", 0),
    ("memory.available", 0),
    ("nodefs.available", 0),
    ("nodefs.inodesFree", 0),
    ("pid.available", 0),
];
/// Only sysctls of a kernel namespace may be allowed, and all of those start like this, from the minor given.
const NAMESPACED_SYSCTLS: [(&str, u16); 7] = [
    ("fs.mqueue", 0),
    ("kernel.domainname", 37),
    ("kernel.msg", 0),
    ("kernel.sem", 0),
    ("kernel.shm", 0),
    ("net", 0),
    ("user", 37),
];

pub(super) fn check(merged: &Merged, faults: &mut Vec<Fault>) {
    for path in ["kubeReserved", "systemReserved"] {
        check_entries(merged, path, faults, |resource, amount| match amount {
            _ if !RESOURCES.contains(&resource) => Some("is not cpu, memory, ephemeral-storage or pid"),
            Some(amount) if quantity(amount).is_none_or(|n| n < 0.0) => {
                Some("must be a quantity such as 100m or 1Gi")
            }
            _ => None,
        });
    }
    evictions(merged, faults);
    faults.extend([static_cpu_policy(merged), static_memory_policy(merged)].into_iter().flatten());
    let log_size = merged.set("containerLogMaxSize");
    let log_size = log_size.filter(|given| given.known_text().is_some_and(|size| quantity(size).is_none()));
    faults.extend(log_size.map(|given| given.invalid("must be a quantity such as 10Mi")));
    for (given, sysctl) in merged.items("allowedUnsafeSysctls").filter(|(_, item)| !item.is_placeholder()) {
        let name = sysctl.text().replace('/', ".");
        if !NAMESPACED_SYSCTLS
            .iter()
            .any(|(prefix, since)| name.starts_with(prefix) && merged.build.minor() >= *since)
        {
            faults.push(given.invalid(&format!("lists {name}, which is not in a kernel namespace")));
        }
    }
}

/// Runs `complain` on each entry's key and, if it is known, its value.
fn check_entries(
    merged: &Merged,
    path: &str,
    faults: &mut Vec<Fault>,
    complain: impl Fn(&str, Option<&str>) -> Option<&'static str>,
) {
    for (key, (given, node)) in merged.entries(path).into_iter().filter(|(key, _)| is_known(key)) {
        let value = Some(node.text()).filter(|text| matches!(node.value, Value::Text(_)) && is_known(text));
        if let Some(complaint) = complain(key, value) {
            let (name, place) = (&given.name, given.place_of(node));
            let reason = format!("{key} in {name} {complaint}");
            faults.push(Fault::exit(&KUBELET_SETTING_INVALID, name, &place, reason).with(key, &place));
        }
    }
}

fn evictions(merged: &Merged, faults: &mut Vec<Fault>) {
    const NO_SIGNAL: &str = "is not an eviction signal, as memory.available and nodefs.available are";
    let is_signal =
        |name: &str| SIGNALS.iter().any(|(signal, since)| *signal == name && merged.build.minor() >= *since);
    let is_amount = |text: &str, may_be_zero: bool| match text.strip_suffix('%') {
        Some(percent) => percent.parse::<f64>().is_ok_and(|percent| (0.0..=100.0).contains(&percent)),
        None => quantity(text).is_some_and(|amount| amount > 0.0 || (may_be_zero && amount == 0.0)),
    };
    let periods = merged.entries("evictionSoftGracePeriod");
    let has_period = |signal: &str| periods.keys().any(|key| *key == signal || !is_known(key));
    for path in ["evictionHard", "evictionSoft", "evictionMinimumReclaim"] {
        check_entries(merged, path, faults, |signal, amount| match amount {
            _ if !is_signal(signal) => Some(NO_SIGNAL),
            Some(amount) if !is_amount(amount, path == "evictionMinimumReclaim") => {
                Some("must be a positive quantity such as 100Mi, or a percentage")
            }
            // These two turn the threshold off.
            Some("0%" | "100%") => None,
            _ => {
                (path == "evictionSoft" && !has_period(signal)).then_some("needs an evictionSoftGracePeriod")
            }
        });
    }
    check_entries(merged, "evictionSoftGracePeriod", faults, |signal, period| match period {
        _ if !is_signal(signal) => Some(NO_SIGNAL),
        Some(period) if duration(period).is_none_or(|s| s < 0.0) => Some("must be a duration such as 1m30s"),
        _ => None,
    });
}

fn static_cpu_policy(merged: &Merged) -> Option<Fault> {
    let policy = merged.get("cpuManagerPolicy").filter(|given| given.node.text() == "static")?;
    let may_reserve_cpu = |path| {
        merged.get(path).is_some_and(|given: &Given| given.node.is_placeholder())
            || merged.entries(path).iter().any(|(resource, (_, amount))| {
                !is_known(resource) || (*resource == "cpu" && quantity(amount.text()) != Some(0.0))
            })
    };
    let is_reserved = merged.build.distribution != Distribution::Upstream
        || merged.set("reservedSystemCPUs").is_some()
        || may_reserve_cpu("kubeReserved")
        || may_reserve_cpu("systemReserved");
    (!is_reserved).then(|| {
        policy
            .invalid("is static, which needs some CPU in kubeReserved, systemReserved or reservedSystemCPUs")
            .logging("unable to determine reserved CPU resources for static policy")
    })
}

fn static_memory_policy(merged: &Merged) -> Option<Fault> {
    let policy = merged.get("memoryManagerPolicy").filter(|given| given.node.text() == "Static")?;
    let may_be_reserved = merged.build.distribution == Distribution::Managed
        || merged.get("reservedMemory").or(merged.get("--reserved-memory")).is_some();
    (merged.build.minor() >= 22 && !may_be_reserved).then(|| {
        policy.invalid("is Static, which needs reservedMemory").logging("Failed to initialize memory manager")
    })
}
