//! Settings that are each valid, and refused together. A default counts as a setting.

use willjoin_model::Os;

use super::fault::Fault;
use super::merged::{Given, Merged};
use super::settings::Distribution;

pub(super) fn check(merged: &Merged, faults: &mut Vec<Fault>) {
    let checks =
        [image_thresholds, image_ages, shutdown_periods, parallel_pulls, log_query, log_format, lock_file];
    faults.extend(checks.iter().filter_map(|check| check(merged)));
    cgroups(merged, faults);
}

/// The fault of whichever of two settings the user gave, the first if both.
fn of_either(first: Option<&Given>, second: Option<&Given>, reason: String) -> Option<Fault> {
    let fault = first.or(second)?.invalid_with(first.and(second), "");
    Some(Fault { reason, ..fault })
}

/// A setting and its value, for a message.
fn described(given: Option<&Given>, field: &str, default: &str) -> String {
    match given {
        Some(given) => format!("{} ({})", given.name, given.node.scalar()),
        None => format!("{field} ({default} by default)"),
    }
}

fn image_thresholds(merged: &Merged) -> Option<Fault> {
    const HIGH: &str = "imageGCHighThresholdPercent";
    const LOW: &str = "imageGCLowThresholdPercent";
    let (high, low) = (merged.get(HIGH), merged.get(LOW));
    let percent = |given: Option<&Given>, default| given.map_or(Some(default), |given| given.node.integer());
    let reason = format!("{} must be above {}", described(high, HIGH, "85"), described(low, LOW, "80"));
    of_either(high, low, reason)
        .filter(|_| percent(high, 85).zip(percent(low, 80)).is_some_and(|(h, l)| h <= l))
}

fn image_ages(merged: &Merged) -> Option<Fault> {
    let (most, least) = (merged.set("imageMaximumGCAge")?, merged.set("imageMinimumGCAge"));
    let complaint = format!("must be above {}", described(least, "imageMinimumGCAge", "2m"));
    (most.seconds()? <= least.map_or(Some(120.0), Given::seconds)?)
        .then(|| most.invalid_with(least, &complaint))
}

fn shutdown_periods(merged: &Merged) -> Option<Fault> {
    let whole = merged.set("shutdownGracePeriod");
    if let Some(by_priority) = merged.set("shutdownGracePeriodByPodPriority") {
        return Some(by_priority.invalid_with(Some(whole?), "cannot be used with shutdownGracePeriod"));
    }
    let critical = merged.set("shutdownGracePeriodCriticalPods")?;
    let complaint = format!("must not exceed {}", described(whole, "shutdownGracePeriod", "0s"));
    (critical.seconds()? > whole.map_or(Some(0.0), Given::seconds)?)
        .then(|| critical.invalid_with(whole, &complaint))
}

fn parallel_pulls(merged: &Merged) -> Option<Fault> {
    let (pulls, serial) = (merged.get("maxParallelImagePulls")?, merged.get("serializeImagePulls")?);
    (pulls.node.integer()? > 1 && serial.node.boolean()?).then(|| {
        pulls.invalid_with(Some(serial), &format!("cannot be above 1 while {} is true", serial.name))
    })
}

fn log_query(merged: &Merged) -> Option<Fault> {
    let (query, handler) = (merged.get("enableSystemLogQuery")?, merged.get("enableSystemLogHandler")?);
    (query.node.boolean()? && !handler.node.boolean()?)
        .then(|| query.invalid_with(Some(handler), "needs enableSystemLogHandler"))
}

fn log_format(merged: &Merged) -> Option<Fault> {
    let (modules, format) = (merged.set("--vmodule")?, merged.get("logging.format")?);
    (format.node.text() == "json").then(|| modules.invalid_with(Some(format), "works only with logs in text"))
}

fn lock_file(merged: &Merged) -> Option<Fault> {
    let contention = merged.set("--exit-on-lock-contention")?;
    merged.set("--lock-file").is_none().then(|| contention.invalid("needs --lock-file"))
}

fn cgroups(merged: &Merged, faults: &mut Vec<Fault>) {
    let minor = merged.build.minor();
    // Images and operators name the cgroups in a file that the user does not see.
    let lacks = |path| merged.build.distribution == Distribution::Upstream && merged.set(path).is_none();
    if let Some(system) = merged.set("systemCgroups").filter(|_| lacks("cgroupRoot")) {
        faults.push(system.invalid("needs cgroupRoot"));
    }
    let reserved_cgroup = merged.set("systemReservedCgroup").or_else(|| merged.set("kubeReservedCgroup"));
    if let (Some(cpus), Some(cgroup)) = (merged.set("reservedSystemCPUs"), reserved_cgroup) {
        faults.push(cpus.invalid_with(Some(cgroup), &format!("cannot be used with {}", cgroup.name)));
    }

    let enforced: Vec<_> =
        merged.items("enforceNodeAllocatable").filter(|(_, item)| !item.is_placeholder()).collect();
    let count = |name: &str| enforced.iter().filter(|(_, item)| item.text() == name).count();
    for (given, item) in &enforced {
        let name = item.text();
        let base = name.strip_suffix("-compressible").filter(|_| minor >= 32).unwrap_or(name);
        let complaint = match base {
            "none" if enforced.len() > 1 => "cannot list anything beside none".to_owned(),
            _ if minor >= 31 && count(name) > 1 => format!("lists {name} twice"),
            _ if base != name && count(base) > 0 => format!("cannot list both {base} and {name}"),
            "kube-reserved" if lacks("kubeReservedCgroup") => {
                format!("lists {name}, which needs kubeReservedCgroup")
            }
            "system-reserved" if lacks("systemReservedCgroup") => {
                format!("lists {name}, which needs systemReservedCgroup")
            }
            "kube-reserved" | "none" | "pods" | "system-reserved" => continue,
            _ => "may list only pods, kube-reserved, system-reserved or none".to_owned(),
        };
        faults.push(given.invalid(&complaint));
    }

    let list = merged.get("enforceNodeAllocatable");
    let enforces = list.is_none() || enforced.iter().any(|(_, item)| minor < 31 || item.text() != "none");
    if let Some(per_qos) =
        merged.get("cgroupsPerQOS").filter(|given| given.node.boolean() == Some(false) && enforces)
    {
        let default = if list.is_none() { ", which is [pods] by default," } else { "" };
        let fault = per_qos
            .invalid_with(list, &format!("is false, so enforceNodeAllocatable{default} must be empty"));
        // The scripts that start a Windows kubelet empty the list with a flag.
        let is_likely_mended = merged.build.os == Os::Windows && list.is_none() && !per_qos.is_flag();
        faults.push(if is_likely_mended { fault.only_warning() } else { fault });
    }
}
