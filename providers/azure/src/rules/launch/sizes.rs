//! Machine sizes: those that AKS refuses, and those that the region or the subscription lacks.

use serde_json::Value as Json;
use willjoin_model::shared_rules::SIZE_UNAVAILABLE;
use willjoin_model::{Finding, Severity};
use willjoin_records::{Change, Object};

use super::Outlook;
use crate::inventory::Pool;
use crate::observed::arm::{items, text};
use crate::observed::launch::{SIZES, capability};

const REFUSED: [&str; 12] = [
    "basic_a0",
    "basic_a1",
    "basic_a2",
    "basic_a3",
    "basic_a4",
    "standard_a0",
    "standard_a1",
    "standard_a1_v2",
    "standard_b1s",
    "standard_b1ms",
    "standard_f1",
    "standard_f1s",
];

/// A fault's label and its symptom.
type Complaint = (String, &'static str);

impl<'a> Outlook<'a> {
    /// What the region says of a size. The inner `None` is one that it does not have.
    pub(super) fn sku(&mut self, size: &str) -> Option<Option<&'a Json>> {
        let all = self.answer(&SIZES, self.region()).filter(|all| !all.is_empty() && !size.is_empty())?;
        Some(all.iter().find(|sku| text(sku, "name").eq_ignore_ascii_case(size)))
    }

    pub(super) fn size(&mut self, pool: &Object<Pool>) -> Option<Finding> {
        let (aks, size) = (self.aks, &*pool.data.vm_size);
        let sku = self.sku(size);
        let refusal = match sku {
            _ if REFUSED.contains(&size) => {
                Some(("AKS refuses sizes this small".to_owned(), "VMSizeNotSupported"))
            }
            Some(None) => Some(("the region does not have it".to_owned(), "VMSizeNotSupported")),
            Some(Some(sku)) => restriction(sku, &pool.data).or_else(|| ephemeral_disk(sku, &pool.data)),
            None => None,
        };
        let finding = |severity, (label, symptom): Complaint| {
            let message =
                format!("pool {} of {} cannot count on machines of the size {size}", pool.name, aks.name());
            aks.finding(&SIZE_UNAVAILABLE, severity, message)
                .cause(&pool.data.vm_size_at)
                .label(label)
                .symptom(symptom)
        };
        if let Some(refusal) = refusal {
            return Some(finding(
                if aks.makes_nodes(pool) { Severity::Error } else { Severity::Warning },
                refusal,
            ));
        }
        let has_less = |name, least| {
            sku.flatten()
                .and_then(|sku| capability(sku, name)?.parse::<f64>().ok())
                .is_some_and(|own| own < least)
        };
        let doubt = if aks.is_system(pool) && size.starts_with("standard_b") {
            "AKS does not support the B series for system pools"
        } else if has_less("vCPUs", 2.0) || has_less("MemoryGB", if aks.is_system(pool) { 4.0 } else { 2.0 })
        {
            "AKS may refuse a size with so few vCPUs or so little memory"
        } else {
            return None;
        };
        (pool.change != Change::None)
            .then(|| finding(Severity::Warning, (doubt.to_owned(), "VMSizeNotSupported")))
    }
}

fn restriction(sku: &Json, pool: &Pool) -> Option<Complaint> {
    let restrictions = items(sku, "restrictions");
    if restrictions.iter().any(|own| text(own, "type") == "Location") {
        return Some(("this subscription may not use it in the region".to_owned(), "SkuNotAvailable"));
    }
    let lists =
        |all: &[Json], path, zone: &str| all.iter().flat_map(|own| items(own, path)).any(|own| own == zone);
    let is_closed = |zone: &&String| {
        !lists(items(sku, "locationInfo"), "zones", zone)
            || lists(restrictions, "restrictionInfo.zones", zone)
    };
    pool.zones
        .iter()
        .find(is_closed)
        .map(|zone| (format!("it cannot be had in zone {zone}"), "AvailabilityZoneNotSupported"))
}

fn ephemeral_disk(sku: &Json, pool: &Pool) -> Option<Complaint> {
    let wanted = u64::from(pool.ephemeral_disk?);
    let gibibytes = |(name, unit): (&str, u64)| Some(capability(sku, name)?.parse::<u64>().ok()? / unit);
    let places =
        [("NvmeDiskSizeInMiB", 1 << 10), ("CachedDiskBytes", 1 << 30), ("MaxResourceVolumeMB", 1 << 10)];
    let label = match places.into_iter().filter_map(gibibytes).max() {
        _ if capability(sku, "EphemeralOSDiskSupported") == Some("False") => {
            "it has no ephemeral OS disk".to_owned()
        }
        Some(room) if room < wanted => format!("it has {room} GiB for an ephemeral OS disk of {wanted}"),
        _ => return None,
    };
    Some((label, "VMCannotFitEphemeralOSDisk"))
}
