//! Everything that one kubelet release finds wrong with some settings.

use std::collections::HashSet;

use willjoin_model::{Os, Version};

use super::fault::{Build, Fault};
use super::gates::Gates;
use super::merged::Merged;
use super::settings::{Distribution, Settings, Word};
use super::{arguments, combinations, config, gates, labels, platform, resources, values};

/// From OpenShift 4.6, Windows nodes get a configuration of their own.
const OPENSHIFT_WINDOWS_SEPARATE_FROM: u16 = 19;

pub(super) fn faults(settings: &Settings, version: Version, os: Os) -> Vec<Fault> {
    let mut faults = Vec::new();
    if settings.distribution == Distribution::OpenShift && os == Os::Windows {
        // An upstream kubelet read the Linux workers' file, with its cgroup fields rewritten, and none
        // of their unit's flags.
        if version.minor() < OPENSHIFT_WINDOWS_SEPARATE_FROM {
            let build = Build { version, os, distribution: Distribution::CloudImage };
            gates::check(&Merged::new(&settings.configs, Vec::new(), build), &mut faults);
        }
        return faults;
    }
    let merged = merge(settings, version, os, &mut faults);
    for config in &settings.configs {
        config::check(config, merged.build, &mut faults);
    }
    for check in [gates::check, labels::check, values::check, combinations::check, resources::check] {
        check(&merged, &mut faults);
    }
    platform::check(settings, &merged, &mut faults);
    if settings.distribution == Distribution::Upstream
        && settings.configs.is_empty()
        && merged.set("--config").is_none()
    {
        gates::check_without_file(&merged, settings.has_whole_command, &mut faults);
    }

    let mut seen = HashSet::new();
    faults.retain(|fault| seen.insert((fault.reason.clone(), format!("{:?}", fault.setting.place.key()))));
    faults
}

/// The gates in the settings that this release keeps only until a later one drops them.
pub(super) fn final_gates(settings: &Settings, version: Version, os: Os) -> Vec<Word> {
    if settings.distribution == Distribution::OpenShift {
        return Vec::new();
    }
    let merged = merge(settings, version, os, &mut Vec::new());
    Gates::of(&merged).final_ones().map(|(name, place)| Word::new(name, place)).collect()
}

fn merge(settings: &Settings, version: Version, os: Os, faults: &mut Vec<Fault>) -> Merged {
    let build = Build { version, os, distribution: settings.distribution };
    Merged::new(&settings.configs, arguments::parse(&settings.arguments, build, faults), build)
}
