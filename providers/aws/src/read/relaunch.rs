//! The changes to a pool that leave its machines alone. Any other makes nodes.

use willjoin_records::{Change, Harmless, Side};

use super::loader::Loader;

/// These say nothing about machines on any resource.
const METADATA: &[&str] = &["arn", "description", "id", "tag", "tags", "tags_all", "timeouts"];

/// EKS changes labels and taints on the running nodes.
pub(super) const NODE_GROUP: Harmless = Harmless {
    settings: &[
        METADATA,
        &[
            "force_update_version",
            "labels",
            "node_repair_config",
            "resources",
            "status",
            "taint",
            "update_config",
        ],
    ],
    counts: &["desired_size", "max_size", "min_size"],
};

pub(super) const MACHINES: Harmless = Harmless {
    settings: &[
        METADATA,
        &[
            "default_cooldown",
            "enabled_metrics",
            "force_delete",
            "force_delete_warm_pool",
            "health_check_grace_period",
        ],
        &[
            "ignore_failed_scaling_activities",
            "instance_maintenance_policy",
            "instance_refresh",
            "load_balancers",
        ],
        &["metrics_granularity", "min_elb_capacity", "protect_from_scale_in", "target_group_arns"],
        &["termination_policies", "traffic_source", "wait_for_capacity_timeout", "wait_for_elb_capacity"],
        &["disable_api_stop", "disable_api_termination", "monitoring", "volume_tags"],
    ],
    counts: &["desired_capacity", "max_size", "min_size"],
};

pub(super) const MANIFEST: Harmless = Harmless { settings: &[METADATA], counts: &[] };

/// A pool that names the new version by its number has a change of its own.
pub(super) const TEMPLATE: Harmless =
    Harmless { settings: &[METADATA, &["latest_version", "tag_specifications"]], counts: &[] };

/// For the nodes that EKS runs itself, in Auto Mode.
pub(super) const CLUSTER: Harmless = Harmless {
    settings: &[
        METADATA,
        &[
            "access_config",
            "deletion_protection",
            "enabled_cluster_log_types",
            "upgrade_policy",
            "zonal_shift_config",
        ],
        &["endpoint_private_access", "endpoint_public_access", "public_access_cidrs"],
    ],
    counts: &[],
};

impl Loader<'_, '_> {
    /// Records the resource as one whose change makes nodes, unless that change is harmless.
    pub(super) fn relaunch_unless(&mut self, harmless: &Harmless) {
        if self.side == Side::After && self.record.change() == Change::Update && !harmless.covers(self.record)
        {
            self.inventory.relaunching.insert(self.record.origin().id);
        }
    }
}
