//! AWS networks and EKS.
//!
//! Readers fill an inventory in AWS's own words. `lower` turns it into the neutral model, and
//! holds all of AWS's quirks. `docs/aws.md` says what is modelled and what is not.

mod eks;
mod eksctl;
mod inventory;
mod lower;
mod managed_policies;
pub mod observed;
mod policy;
mod read;
mod registry;
mod remedies;
mod rules;
mod schemas;
mod service;
mod stand_in;
mod suricata;
mod symptoms;
mod traffic;
mod trial;
mod unplanned;

use willjoin_model::{CLUSTERS_FOR_A_THREAD, Model, Rule, Segment, Version, side_by_side};
use willjoin_records::{
    Cloud, Definition, Export, Failure, Log, PartType, Reading, Record, Remedies, Schemas, Scope, Trial,
    UnplannedBlock, Value,
};

pub use self::eksctl::EksctlFiles;
use self::inventory::Inventory;

pub const NAME: &str = "aws";

pub struct Aws;

impl Cloud for Aws {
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
        let (clusters, strays) = eks::Eks::all(inventory, upgrade_to);
        let (mut model, (findings, changes_shared)) = side_by_side(
            clusters.len() >= CLUSTERS_FOR_A_THREAD,
            || lower::lower(inventory, &clusters),
            || (rules::check(inventory, &clusters), rules::changes_shared(inventory)),
        );
        model.findings.extend(findings);
        model.findings.extend(
            strays.iter().map(|gap| gap.finding("cannot tell whether these nodes can join").hiding_nodes()),
        );
        model.not_checked.extend(rules::not_checked(inventory, &clusters));
        rules::foresee(
            &mut model,
            &clusters,
            readings,
            !records.iter().any(|record| record.source.is_plan()),
        );
        for pool in eks::classes_alone(inventory) {
            model.clusters.push(lower::class_alone(&pool, &mut model.network));
            model.findings.extend(rules::of_class_alone(inventory, &pool, upgrade_to));
            model.not_checked.extend(rules::not_checked_alone(&pool));
        }
        Model { changes_shared, ..model }
    }

    fn schemas(&self) -> Option<&'static Schemas> {
        Some(&schemas::SCHEMAS)
    }

    fn alters_traffic(&self, record: Record<'_>) -> Option<bool> {
        traffic::is_altered_by(record)
    }

    fn minutes_to_make(&self, record: Record<'_>) -> u32 {
        match record.kind() {
            "aws_eks_cluster" => 9,
            "aws_networkfirewall_firewall" => 8,
            // Its nodes try again for about this long.
            "aws_eks_node_group" => 10,
            "aws_ec2_transit_gateway" => 3,
            "aws_nat_gateway" | "aws_ec2_transit_gateway_vpc_attachment" => 2,
            _ => 0,
        }
    }

    fn is_launch_call(&self, call: &str) -> bool {
        observed::launch::CALLS.contains(&call)
    }

    fn provider_defaults(&self, block: &UnplannedBlock<'_>) -> Vec<(&'static str, Value)> {
        unplanned::defaults(block)
    }

    fn parts_of(&self, kind: &str) -> &'static [PartType] {
        match kind {
            "aws_route_table" => &[("aws_route", "destination_cidr_block")],
            "aws_subnet" => &[("aws_route_table_association", "subnet_id")],
            "aws_network_acl" => &[("aws_network_acl_rule", "network_acl_id")],
            "aws_security_group" => &[
                ("aws_security_group_rule", "security_group_id"),
                ("aws_vpc_security_group_egress_rule", "security_group_id"),
                ("aws_vpc_security_group_ingress_rule", "security_group_id"),
            ],
            "aws_iam_role" => {
                &[("aws_iam_role_policy_attachment", "role"), ("aws_eks_access_entry", "principal_arn")]
            }
            _ => &[],
        }
    }

    fn remedies(&self) -> Option<&'static dyn Remedies> {
        Some(&remedies::AwsRemedies)
    }

    fn scope_title(&self) -> &'static str {
        "AWS"
    }

    fn cluster_call(&self) -> Option<&'static str> {
        Some(observed::CLUSTER_CALL)
    }

    fn is_export(&self, json: &serde_json::Value) -> bool {
        observed::is_export(json)
    }

    fn resembles_export(&self, text: &str) -> bool {
        text.contains("\"vpc-")
    }

    fn scopes_of(&self, exports: Vec<Export>) -> Vec<Scope> {
        observed::from_exports(exports)
    }

    fn objects_of(&self, scope: &Scope) -> Vec<Definition> {
        observed::objects(scope)
    }

    fn service(&self) -> Option<&'static str> {
        Some("eks")
    }

    fn trial(&self, trial: &Trial<'_>, _: &[Record<'_>]) -> anyhow::Result<Vec<Definition>> {
        Ok(trial::cluster(trial))
    }

    fn network_in(&self, region: &str) -> Option<[Definition; 2]> {
        trial::network_in(region)
    }

    fn stand_ins(
        &self,
        records: &[Record<'_>],
        readings: &[Reading],
        model: &Model,
        subnets: &[(&str, &Segment)],
    ) -> Vec<Vec<Definition>> {
        let inventory = Inventory::read(records, readings);
        subnets
            .iter()
            .map(|(name, subnet)| stand_in::stand_ins(&inventory, &model.segments, subnet, name))
            .collect()
    }

    fn failure(&self, log: &Log) -> Option<Failure> {
        symptoms::failure(log)
    }

    fn is_api_server(&self, host: &str) -> bool {
        host.ends_with(".eks.amazonaws.com")
    }
}
