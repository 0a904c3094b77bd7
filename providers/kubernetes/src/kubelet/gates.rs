//! Feature gates: their names, their locks, and the settings that need one.

use std::collections::BTreeMap;

use super::fault::{Build, Fault};
use super::merged::{Given, Merged};
use super::settings::Distribution;
use super::tables::{DEPENDENT_GATES, GATES, Stage, awaited_patch};
use crate::document::Node;
use crate::place::{Place, is_known};
use crate::rules::{FEATURE_GATE_LOCKED, FEATURE_GATE_REQUIRED, FEATURE_GATE_UNKNOWN};

/// From this minor the file's gates are checked alone, before any flag can override them.
const FILE_CHECKED_ALONE_FROM: u16 = 32;

/// Whether a setting is used in the way that needs its gate.
type Uses = fn(&Given) -> bool;

/// Each setting that is refused while its gate is off, with the minor from which that holds.
const GATED: [(&str, Uses, &str, u16); 20] = [
    ("cpuCFSQuotaPeriod", |given| given.seconds().is_some_and(|s| s != 0.1), "CustomCPUCFSQuotaPeriod", 20),
    ("crashLoopBackOff.maxContainerRestartPeriod", |_| true, "KubeletCrashLoopBackOffMax", 0),
    ("enableSystemLogQuery", |given| given.node.boolean() == Some(true), "NodeLogQuery", 0),
    ("imageMaximumGCAge", Given::is_set, "ImageMaximumGCAge", 0),
    ("imagePullCredentialsVerificationPolicy", Given::is_set, "KubeletEnsureSecretPulledImages", 0),
    ("logging.format", |given| given.node.text() == "json", "LoggingBetaOptions", 0),
    ("logging.options.json.splitStream", Given::is_set, "LoggingAlphaOptions", 0),
    ("logging.options.text.splitStream", Given::is_set, "LoggingAlphaOptions", 0),
    ("memoryReservationPolicy", |given| given.node.text() == "TieredReservation", "MemoryQoS", 0),
    ("memorySwap.swapBehavior", Given::is_set, "NodeSwap", 0),
    ("preloadedImagesVerificationAllowlist", Given::is_set, "KubeletEnsureSecretPulledImages", 0),
    ("rotateCertificates", Given::is_set, "RotateKubeletClientCertificate", 0),
    ("seccompDefault", Given::is_set, "SeccompDefault", 0),
    ("serverTLSBootstrap", Given::is_set, "RotateKubeletServerCertificate", 0),
    ("shutdownGracePeriod", Given::is_set, "GracefulNodeShutdown", 0),
    ("shutdownGracePeriodByPodPriority", Given::is_set, "GracefulNodeShutdownBasedOnPodPriority", 0),
    ("topologyManagerPolicy", |given| given.is_set() && given.node.text() != "none", "TopologyManager", 0),
    ("topologyManagerScope", |given| given.node.text() == "pod", "TopologyManager", 0),
    ("tracing.endpoint", |_| true, "KubeletTracing", 0),
    ("tracing.samplingRatePerMillion", |_| true, "KubeletTracing", 0),
];

/// The gates that the user set. A value is `None` when it is unknown.
pub(super) struct Gates<'a> {
    build: Build,
    set: BTreeMap<&'a str, (Option<bool>, Place)>,
}

impl<'a> Gates<'a> {
    pub(super) fn of(merged: &'a Merged) -> Self {
        Self::new(merged, |_| true)
    }

    fn new(merged: &'a Merged, counts: fn(&Given) -> bool) -> Self {
        let layers = merged.layers("featureGates").iter().filter(|given| counts(given));
        let entry = |given: &Given, (name, node): &'a (String, Node)| {
            (name.as_str(), (node.boolean(), given.place_of(node)))
        };
        let set = layers.flat_map(|given| given.node.entries().iter().map(move |pair| entry(given, pair)));
        Self { build: merged.build, set: set.collect() }
    }

    /// Whether the release has the gate and it is certainly off.
    pub(super) fn is_off(&self, name: &str) -> bool {
        self.value(name) == Some(false)
    }

    fn value(&self, name: &str) -> Option<bool> {
        let gate = GATES.get(name, self.build.minor()).ok()?;
        let group = match gate.stage {
            _ if gate.locked => return Some(gate.default),
            Stage::Alpha => self.set.get("AllAlpha"),
            Stage::Beta => self.set.get("AllBeta"),
            Stage::Final => None,
        };
        let may_be_set_unseen = self.set.keys().any(|name| !is_known(name));
        match self.set.get(name).or(group) {
            Some((value, _)) => *value,
            None => Some(gate.default).filter(|_| !may_be_set_unseen),
        }
    }

    /// The gates on their way out that the user set, which a release past the tables may have dropped.
    pub(super) fn final_ones(&self) -> impl Iterator<Item = (&str, &Place)> {
        let is_final =
            |name| GATES.get(name, self.build.minor()).is_ok_and(|gate| gate.stage == Stage::Final);
        self.set.iter().filter(move |(name, _)| is_final(name)).map(|(name, (_, place))| (*name, place))
    }

    fn also_blame(&self, name: &str, fault: Fault) -> Fault {
        match self.set.get(name) {
            Some((_, place)) => fault.with(name, place),
            None => fault,
        }
    }

    fn check_names_and_locks(&self, faults: &mut Vec<Fault>) {
        let minor = self.build.minor();
        for (name, (value, place)) in self.set.iter().filter(|(name, _)| is_known(name)) {
            let is_openshift = self.build.distribution == Distribution::OpenShift;
            if let Some(patch) = awaited_patch(name, self.build.version).filter(|_| !is_openshift) {
                let reason = format!("the feature gate {name} exists only from {patch}");
                faults.push(Fault::exit(&FEATURE_GATE_UNKNOWN, name, place, reason));
            }
            match GATES.get(name, minor) {
                // The kubelet locks this one itself, since the API server still had to honour it.
                Ok(gate) if gate.locked || (*name == "DynamicKubeletConfig" && minor >= 24) => {
                    if *value == Some(!gate.default) {
                        let reason = format!("the feature gate {name} is locked to {}", gate.default);
                        let log = format!("cannot set feature gate {name} to {}", !gate.default);
                        faults.push(Fault::exit(&FEATURE_GATE_LOCKED, name, place, reason).logging(log));
                    }
                }
                Ok(_) => {}
                // Red Hat's kubelet logs the name and goes on.
                Err(_) if is_openshift => {}
                Err(absence) => faults.push(
                    Fault::absent(&FEATURE_GATE_UNKNOWN, "feature gate", name, place, absence)
                        .suggesting(|| GATES.nearest(name, minor).map(str::to_owned))
                        .logging(format!("unrecognized feature gate: {name}")),
                ),
            }
        }
    }

    fn check_dependencies(&self, faults: &mut Vec<Fault>) {
        if self.set.is_empty() {
            return;
        }
        let dependents = DEPENDENT_GATES
            .iter()
            .filter_map(|name| Some((*name, GATES.get(name, self.build.minor()).ok()?)));
        for (name, gate) in dependents {
            for needed in
                gate.needs.iter().filter(|needed| self.value(name) == Some(true) && self.is_off(needed))
            {
                let suspects = [needed, name, "AllBeta", "AllAlpha"];
                let Some((culprit, (_, place))) =
                    suspects.iter().find_map(|name| self.set.get_key_value(name))
                else {
                    continue;
                };
                let reason = format!("the feature gate {name} is on, and needs {needed}, which is off");
                let fault = Fault::exit(&FEATURE_GATE_REQUIRED, culprit, place, reason)
                    .logging(format!("{name} is enabled, but depends on features that are disabled"))
                    .fix(format!("set {name}=false or {needed}=true"));
                faults.push(self.also_blame(name, fault));
            }
        }
    }

    fn require(&self, gate: &str, given: &Given) -> Option<Fault> {
        let fault =
            given.fault(&FEATURE_GATE_REQUIRED, &format!("needs the feature gate {gate}, which is off"));
        let fault = fault.fix(format!("remove {}, or turn {gate} on", given.name));
        self.is_off(gate).then(|| self.also_blame(gate, fault))
    }
}

pub(super) fn check(merged: &Merged, faults: &mut Vec<Fault>) {
    let (minor, distribution) = (merged.build.minor(), merged.build.distribution);
    let gates = Gates::of(merged);
    let of_flags = Gates::new(merged, Given::is_flag);

    gates.check_names_and_locks(faults);
    if minor >= FILE_CHECKED_ALONE_FROM {
        Gates::new(merged, |given| !given.is_flag()).check_names_and_locks(faults);
    }
    gates.check_dependencies(faults);

    // Flags are validated before the file is read, so a gate in the file comes too late for these.
    for (path, gate) in
        [("--dynamic-config-dir", "DynamicKubeletConfig"), ("seccompDefault", "SeccompDefault")]
    {
        let used = merged.get(path).filter(|given| given.is_flag() && given.node.boolean() != Some(false));
        if let Some((given, fault)) = used.and_then(|given| Some((given, of_flags.require(gate, given)?))) {
            let name = &given.name;
            faults.push(
                fault
                    .fix(format!("remove {name}, or turn {gate} on with --feature-gates on the command line"))
                    .logging(format!(
                        "the {gate} feature gate must be enabled in order to use the {name} flag"
                    )),
            );
        }
    }

    for (path, uses, gate, since) in GATED {
        let is_vendors = distribution == Distribution::Managed
            || (distribution == Distribution::OpenShift && gate == "NodeLogQuery");
        let used = merged.get(path).filter(|given| !given.node.is_placeholder() && uses(given));
        faults.extend(
            used.filter(|_| minor >= since && !is_vendors).and_then(|given| gates.require(gate, given)),
        );
    }
}

/// Defaults are filled in before the flags are parsed, and again when a file is loaded. So with no file,
/// a gate that a flag turns on finds its field without a value.
pub(super) fn check_without_file(merged: &Merged, is_certain: bool, faults: &mut Vec<Fault>) {
    let gates = Gates::of(merged);
    for (gate, field) in [
        ("KubeletCrashLoopBackOffMax", "crashLoopBackOff.maxContainerRestartPeriod"),
        ("KubeletEnsureSecretPulledImages", "imagePullCredentialsVerificationPolicy"),
    ] {
        if gates.value(gate) == Some(true)
            && GATES.get(gate, merged.build.minor()).is_ok_and(|gate| !gate.default)
            && let Some((name, (_, place))) =
                [gate, "AllAlpha"].iter().find_map(|name| gates.set.get_key_value(name))
        {
            let reason = format!("with no configuration file, the feature gate {gate} finds {field} unset");
            let fault = Fault::exit(&FEATURE_GATE_REQUIRED, name, place, reason)
                .fix("give the kubelet a file with --config");
            faults.push(if is_certain { fault } else { fault.only_warning() });
        }
    }
}
