//! What EKS itself says is wrong with a cluster or a node group.

use willjoin_model::{Finding, Origin, Severity};

use super::Findings;
use crate::eks::Eks;
use crate::registry::FAULT_REPORTED;

pub(super) fn check(eks: &Eks<'_>) -> Findings {
    let of_cluster = (&eks.settings().reported_faults, &eks.cluster.name, &eks.cluster.origin);
    let of_groups =
        eks.pools.iter().filter_map(|pool| Some((&pool.group()?.reported_faults, &pool.name, pool.origin)));
    let finding = |faults: &[String], name: &str, origin: &Origin| {
        // Nodes have failed to join, so finding no cause is no pass.
        let has_failed_to_join = faults.iter().any(|fault| fault == "NodeCreationFailure");
        let severity = if has_failed_to_join { Severity::Unknown } else { Severity::Warning };
        Finding::new(&FAULT_REPORTED, severity, format!("EKS reports a fault of {name}"))
            .cause(origin)
            .label(faults.join(", "))
    };
    let faulty = [of_cluster].into_iter().chain(of_groups).filter(|(faults, ..)| !faults.is_empty());
    Ok(faulty.map(|(faults, name, origin)| finding(faults, name, origin)).collect())
}
