//! A pass is earned: every file, cluster and change is accounted for.

#![cfg(test)]

mod additions;
mod clusters;
mod damage;
mod files;
mod hosts;
mod layers;
mod schema_paths;
mod stale_sources;
#[path = "../support/mod.rs"]
mod support;
mod unread_fields;

const HEALTHY: &str = "azure-default-cluster";
const BROKEN: &str = "azure-incident-vnet-local-route";
