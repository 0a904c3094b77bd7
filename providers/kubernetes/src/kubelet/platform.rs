//! Settings whose fate depends on the operating system, the host or the cloud.

use willjoin_model::Os;

use super::fault::Fault;
use super::gates::Gates;
use super::merged::Merged;
use super::settings::{Distribution, Settings};
use crate::rules::{
    CGROUP_V1_REFUSED, FEATURE_GATE_REQUIRED, IN_TREE_CLOUD_PROVIDER, KERNEL_PARAMETER_REFUSED,
    LINUX_SETTING_ON_WINDOWS, SWAP_REFUSED,
};

/// From this minor a Windows kubelet ignores cgroup settings instead of exiting.
const WINDOWS_IGNORES_CGROUPS_FROM: u16 = 31;
/// From this minor `failCgroupV1` is true by default.
pub(crate) const CGROUP_V1_REFUSED_FROM: u16 = 35;

pub(super) fn check(settings: &Settings, merged: &Merged, faults: &mut Vec<Fault>) {
    match merged.build.os {
        Os::Windows => windows(merged, faults),
        Os::Linux => {
            faults.extend([cgroup_v1(settings, merged), swap(settings, merged)].into_iter().flatten());
            kernel(settings, merged, faults);
        }
    }
    faults.extend([cloud_provider(merged), drop_in_directory(settings, merged)].into_iter().flatten());
}

/// Start scripts override the Linux defaults with flags, so only values that are written out count.
fn windows(merged: &Merged, faults: &mut Vec<Fault>) {
    const COMPLAINT: &str = "is not supported on Windows";
    let is_ignored = merged.build.minor() >= WINDOWS_IGNORES_CGROUPS_FROM;
    let per_qos = merged.get("cgroupsPerQOS").filter(|given| given.node.boolean() == Some(true));
    let enforced = merged
        .items("enforceNodeAllocatable")
        .find(|(_, item)| !item.is_placeholder() && (!is_ignored || item.text() != "none"));
    for given in per_qos.into_iter().chain(enforced.map(|(given, _)| given)) {
        let fault = given.fault(&LINUX_SETTING_ON_WINDOWS, COMPLAINT).logging(COMPLAINT);
        faults.push(if is_ignored { fault.only_warning() } else { fault });
    }
    for given in
        ["singleProcessOOMKill", "userNamespaces.idsPerPod"].iter().filter_map(|path| merged.get(path))
    {
        faults.push(given.fault(&LINUX_SETTING_ON_WINDOWS, COMPLAINT).fix(format!("remove {}", given.name)));
    }
}

fn cgroup_v1(settings: &Settings, merged: &Merged) -> Option<Fault> {
    let evidence = settings.cgroup_v1.as_ref()?;
    merged.boolean("failCgroupV1", merged.build.minor() >= CGROUP_V1_REFUSED_FROM)?.then_some(())?;
    let fault = match merged.get("failCgroupV1") {
        Some(given) => given
            .fault(&CGROUP_V1_REFUSED, "is true, and the host uses cgroup v1")
            .with(&evidence.text, &evidence.place),
        None => {
            let reason = "the host uses cgroup v1, and failCgroupV1 is true by default";
            Fault::exit(&CGROUP_V1_REFUSED, &evidence.text, &evidence.place, reason)
                .with("failCgroupV1", &evidence.place)
        }
    };
    Some(fault.logging("kubelet is configured to not run on a host using cgroup v1"))
}

fn swap(settings: &Settings, merged: &Merged) -> Option<Fault> {
    let evidence = settings.swap.as_ref()?;
    merged.boolean("failSwapOn", true)?.then(|| {
        let reason = "the host turns swap on, and nothing here sets failSwapOn to false";
        Fault::exit(&SWAP_REFUSED, &evidence.text, &evidence.place, reason)
            .with("failSwapOn", &evidence.place)
            .logging("running with swap on is not supported")
            .only_warning()
    })
}

fn kernel(settings: &Settings, merged: &Merged, faults: &mut Vec<Fault>) {
    const SWITCH: &str = "protectKernelDefaults";
    let is_protected = merged.boolean(SWITCH, settings.protects_kernel) == Some(true);
    for (name, deviation) in settings.kernel.0.iter().filter(|_| is_protected) {
        let (demanded, place) = (deviation.demanded, &deviation.place);
        let when = if deviation.is_certain { "" } else { ", at the latest when the node restarts" };
        let reason = format!("{SWITCH} is on, and demands that {name} be {demanded}{when}");
        let fault = Fault::exit(&KERNEL_PARAMETER_REFUSED, name, place, reason)
            .logging(format!("invalid kernel flag: {}, expected value: {demanded}", name.replace('.', "/")))
            .fix(format!("leave {name} at {demanded}"))
            .corrected_to(demanded);
        faults.push(if deviation.is_certain { fault } else { fault.only_warning() });
    }
}

fn cloud_provider(merged: &Merged) -> Option<Fault> {
    let given = merged.set("--cloud-provider")?;
    let provider = given.known_text().filter(|provider| *provider != "external")?;
    let is_gone = match (provider, merged.build.minor()) {
        ("openstack", 26..) | ("aws", 27..) | (_, 31..) => true,
        (_, 29..) => !Gates::of(merged).is_off("DisableCloudProviders"),
        _ => false,
    };
    let fault =
        given.fault(&IN_TREE_CLOUD_PROVIDER, &format!("names {provider}, which is no longer built in"));
    // Red Hat kept some providers for a release or two longer.
    let may_be_kept = merged.build.distribution == Distribution::OpenShift && merged.build.minor() < 31;
    is_gone.then(|| if may_be_kept { fault.only_warning() } else { fault })
}

fn drop_in_directory(settings: &Settings, merged: &Merged) -> Option<Fault> {
    const SWITCH: &str = "KUBELET_CONFIG_DROPIN_DIR_ALPHA";
    let given = merged.set("--config-dir").filter(|_| merged.build.minor() < 30)?;
    let fault = given.fault(&FEATURE_GATE_REQUIRED, &format!("needs the variable {SWITCH} before 1.30"));
    (!settings.variables.iter().any(|name| name == SWITCH))
        .then(|| fault.fix(format!("set {SWITCH} in the kubelet's environment")))
}
