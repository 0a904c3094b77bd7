//! Azure networks and AKS.
//!
//! Readers fill an inventory in Azure's own words. `lower` turns it into the neutral model, and
//! holds all of Azure's quirks. `docs/azure.md` says what is modelled and what is not.

mod aks;
mod environment;
mod id;
mod inventory;
mod links;
mod lower;
pub mod observed;
mod read;
mod registry;
mod remedies;
mod rules;
mod schemas;
mod stand_in;
mod symptoms;
mod traffic;
mod trial;

use willjoin_model::{CLUSTERS_FOR_A_THREAD, Model, Rule, Segment, Version, side_by_side};
use willjoin_records::{
    Cloud, Definition, Export, Failure, Log, PartType, Reading, Record, Remedies, Schemas, Scope, Trial,
    UnplannedBlock, Value,
};

use self::inventory::Inventory;

pub const NAME: &str = "azure";

pub struct Azure;

/// The id that a resource of a plan has or will get, in lower case. A part that only apply settles is in braces.
pub fn id_of(record: Record<'_>, all: &[Record<'_>]) -> Option<String> {
    read::id_of(record, all)
}

impl Cloud for Azure {
    fn name(&self) -> &'static str {
        NAME
    }

    fn rules(&self) -> &'static [&'static Rule] {
        registry::RULES
    }

    fn reads(&self, record: Record<'_>) -> bool {
        read::is_modelled(record)
    }

    fn lower(&self, records: &[Record<'_>], readings: &[Reading], upgrade_to: Option<Version>) -> Model {
        let inventory = &Inventory::read(records, readings);
        let clusters = aks::Aks::all(inventory, upgrade_to);
        let links = links::Links::new(inventory);
        let (mut model, findings) = side_by_side(
            clusters.len() >= CLUSTERS_FOR_A_THREAD,
            || lower::lower(inventory, &links, &clusters),
            || rules::check(inventory, &links, &clusters),
        );
        model.findings.extend(findings);
        rules::foresee(
            &mut model,
            inventory,
            &clusters,
            readings,
            !records.iter().any(|record| record.source.is_plan()),
        );
        let changes = rules::Changes::new(inventory, &links);
        model.findings.extend(changes.findings());
        model.changes_shared = changes.is_any_shared;
        model
    }

    fn schemas(&self) -> Option<&'static Schemas> {
        Some(&schemas::SCHEMAS)
    }

    fn alters_traffic(&self, record: Record<'_>) -> Option<bool> {
        traffic::is_altered_by(record)
    }

    fn minutes_to_make(&self, record: Record<'_>) -> u32 {
        match read::arm_kind(record).and_then(|kind| kind.split_once('/')).map_or("", |(_, kind)| kind) {
            "virtualnetworkgateways" | "virtualhubs" | "routeservers" => 25,
            "azurefirewalls" => 8,
            "managedclusters" | "managedclusters/agentpools" => 5,
            _ => 0,
        }
    }

    fn is_launch_call(&self, call: &str) -> bool {
        observed::launch::is_call(call)
    }

    fn provider_defaults(&self, block: &UnplannedBlock<'_>) -> Vec<(&'static str, Value)> {
        match (block.kind, block.is_lookup, block.major) {
            // The readers know azurerm 3, and so its default policy for endpoints, by this attribute.
            ("azurerm_subnet", false, ..=3) => {
                vec![("private_endpoint_network_policies_enabled", Value::Null)]
            }
            _ => Vec::new(),
        }
    }

    fn parts_of(&self, kind: &str) -> &'static [PartType] {
        match kind {
            "azurerm_route_table" => &[("azurerm_route", "route_table_name")],
            "azurerm_subnet" => &[
                ("azurerm_subnet_route_table_association", "subnet_id"),
                ("azurerm_subnet_nat_gateway_association", "subnet_id"),
            ],
            "azurerm_network_security_group" => {
                &[("azurerm_network_security_rule", "network_security_group_name")]
            }
            "azurerm_private_dns_zone" => {
                &[("azurerm_private_dns_zone_virtual_network_link", "virtual_network_id")]
            }
            _ => &[],
        }
    }

    fn remedies(&self) -> Option<&'static dyn Remedies> {
        Some(&remedies::AzureRemedies)
    }

    fn scope_title(&self) -> &'static str {
        "Azure subscription"
    }

    fn cluster_call(&self) -> Option<&'static str> {
        Some(observed::CLUSTER_CALL)
    }

    fn is_export(&self, json: &serde_json::Value) -> bool {
        observed::is_export(json)
    }

    fn resembles_export(&self, text: &str) -> bool {
        text.contains("\"/subscriptions/")
    }

    fn scopes_of(&self, exports: Vec<Export>) -> Vec<Scope> {
        observed::from_exports(exports)
    }

    fn objects_of(&self, scope: &Scope) -> Vec<Definition> {
        observed::objects(scope)
    }

    fn service(&self) -> Option<&'static str> {
        Some("aks")
    }

    fn trial(&self, trial: &Trial<'_>, records: &[Record<'_>]) -> anyhow::Result<Vec<Definition>> {
        trial::cluster(trial, records)
    }

    fn network_in(&self, region: &str) -> Option<[Definition; 2]> {
        trial::network_in(region)
    }

    fn stand_ins(
        &self,
        records: &[Record<'_>],
        readings: &[Reading],
        _: &Model,
        subnets: &[(&str, &Segment)],
    ) -> Vec<Vec<Definition>> {
        let inventory = Inventory::read(records, readings);
        subnets.iter().map(|(name, subnet)| stand_in::stand_ins(&inventory, subnet, name)).collect()
    }

    fn failure(&self, log: &Log) -> Option<Failure> {
        symptoms::failure(log)
    }

    fn is_api_server(&self, host: &str) -> bool {
        host.ends_with(".azmk8s.io")
    }
}
