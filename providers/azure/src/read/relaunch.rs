//! The changes to a cluster or a pool that leave its machines alone. Any other makes nodes.

use willjoin_records::{Change, Harmless, Node, Record, Side, Value};

use super::ids::Ids;
use super::{aks, kind};
use crate::id::{self, Id};
use crate::inventory::Inventory;
use crate::schemas;

/// What azurerm and azapi keep for themselves, and what names an object. A new name replaces it.
const METADATA: &[&str] = &[
    "create_headers",
    "create_query_parameters",
    "delete_headers",
    "delete_query_parameters",
    "id",
    "ignore_casing",
    "ignore_missing_property",
    "ignore_null_property",
    "locks",
    "name",
    "output",
    "parent_id",
    "read_headers",
    "read_query_parameters",
    "resource_id",
    "response_export_values",
    "retry",
    "schema_validation_enabled",
    "tags",
    "timeouts",
    "type",
    "update_headers",
    "update_query_parameters",
];

/// Whether a new version replaces nodes is judged from the versions themselves.
const VERSIONS: &[&str] = &[
    "current_kubernetes_version",
    "current_orchestrator_version",
    "kubernetes_version",
    "orchestrator_version",
];

/// AKS changes labels and taints on the running nodes.
const POOL: Harmless = Harmless {
    settings: &[
        METADATA,
        VERSIONS,
        &[
            "mode",
            "node_labels",
            "node_taints",
            "scale_down_mode",
            "temporary_name_for_rotation",
            "upgrade_settings",
        ],
    ],
    counts: &["count", "max_count", "min_count", "node_count"],
};

/// A new proxy, key, identity or network profile re-images every node.
const CLUSTER: Harmless = Harmless {
    settings: &[
        METADATA,
        VERSIONS,
        &["agent_pool_profiles", "default_node_pool"],
        &["aad_profile", "azure_active_directory_role_based_access_control", "disable_local_accounts"],
        &[
            "kube_admin_config",
            "kube_admin_config_raw",
            "kube_config",
            "kube_config_raw",
            "local_account_disabled",
        ],
        &["api_server_authorized_ip_ranges", "authorized_ip_ranges", "run_command_enabled"],
        &[
            "auto_scaler_profile",
            "cost_analysis_enabled",
            "sku",
            "sku_tier",
            "support_plan",
            "upgrade_override",
        ],
        &["auto_upgrade_profile", "automatic_channel_upgrade", "automatic_upgrade_channel"],
        &["maintenance_window", "maintenance_window_auto_upgrade", "maintenance_window_node_os"],
        &[
            "azure_monitor_profile",
            "azure_policy_enabled",
            "microsoft_defender",
            "monitor_metrics",
            "oms_agent",
        ],
        &["image_cleaner_enabled", "image_cleaner_interval_hours", "workload_autoscaler_profile"],
    ],
    counts: &[],
};

impl Inventory {
    /// Records a cluster or a pool that the entry changes in place, unless that change is harmless.
    pub(super) fn add_relaunch<'a>(&mut self, record: Record<'a>, ids: &Ids<'a>) {
        let is_patch = record.kind() == schemas::PATCH;
        if record.change() != Change::Update
            && !(is_patch && matches!(record.change(), Change::Create | Change::Replace))
        {
            return;
        }
        let Ok(id) = ids.of_record(record) else { return };
        let [before, after] = [Side::Before, Side::After].map(|side| kind::settings(record, side));
        let covers = |harmless: &Harmless, before: &Node<'_>, after: &Node<'_>| {
            after
                .value()
                .is_ok_and(|after| harmless.covers_values(before.value().unwrap_or(&Value::Null), after))
        };
        let is_harmless = |harmless: &Harmless| {
            if is_patch { covers(harmless, &before, &after) } else { harmless.covers(record) }
        };
        let relaunched: Vec<Id> = match id::kind(&id) {
            "agentpools" if !is_harmless(&POOL) => vec![id],
            "managedclusters" if !is_harmless(&CLUSTER) => vec![id],
            "managedclusters" => {
                let name = |pool: &Node<'a>| aks::pool_name(pool, ids);
                let (earlier, later) = (aks::pools(&before), aks::pools(&after));
                let is_kept = |pool: &Node<'a>| {
                    earlier.iter().any(|old| name(old) == name(pool) && covers(&POOL, old, pool))
                };
                later
                    .iter()
                    .filter(|pool| !is_kept(pool))
                    .map(|pool| id::child(&id, "agentpools", &name(pool)))
                    .collect()
            }
            _ => Vec::new(),
        };
        self.relaunching.extend(relaunched);
    }
}
