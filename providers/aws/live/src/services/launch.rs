//! Quota, instance types, organisation policy and upgrade insights. Each is asked once for all the clusters of a region.

use std::collections::BTreeSet;

use aws_sdk_ec2::types::{self, InstanceLifecycleType, LocationType};
use aws_sdk_iam::types::{self as iam, ContextEntry, ContextKeyTypeEnum};
use futures_util::future::{join, join_all, join3};
use serde_json::{Value, json};
use willjoin_aws::observed::{Fields, Kind, Wanted, calls, launch};

use super::{MOST_VALUES, filter, name_in};
use crate::failure::Failure;
use crate::printed::{Printed, shapes};
use crate::reader::{Reader, pages};

const NODE_ACTIONS: [&str; 3] = ["ec2:DescribeInstances", "ecr:GetAuthorizationToken", "ecr:BatchGetImage"];

pub(super) fn has_nodes(reader: &Reader<'_>, wanted: &Wanted) -> bool {
    !wanted.is_empty() || !reader.items(calls::CLUSTERS).is_empty()
}

pub(super) async fn read(reader: &Reader<'_>, wanted: &Wanted) {
    if has_nodes(reader, wanted) {
        join3(read_capacity(reader, wanted), simulate_roles(reader, wanted), read_insights(reader)).await;
    }
}

async fn read_capacity(reader: &Reader<'_>, wanted: &Wanted) {
    let mut kinds = reader.texts(&[
        (calls::NODE_GROUP, "instanceTypes"),
        (calls::TEMPLATE_VERSIONS, "LaunchTemplateData.InstanceType"),
        (calls::LAUNCH_CONFIGURATIONS, "InstanceType"),
        (calls::SCALING_GROUPS, "MixedInstancesPolicy.LaunchTemplate.Overrides.InstanceType"),
        (calls::INSTANCES, "Instances.InstanceType"),
    ]);
    kinds.extend(wanted.named(Kind::InstanceType).chain([launch::DEFAULT_INSTANCE_TYPE]).map(str::to_owned));
    let request = reader
        .ec2
        .describe_instances()
        .max_results(1000)
        .filters(filter("instance-state-name", ["pending", "running"]));
    let running = pages!(@ request, |request, token| request.set_next_token(token), |page| {
        let instances = page.reservations.iter().flatten().flat_map(types::Reservation::instances);
        // An instance in a capacity block counts against neither quota.
        let counted = instances.filter(|own| own.instance_lifecycle != Some(InstanceLifecycleType::CapacityBlock));
        let brief = |own: &types::Instance| json!({"InstanceType": own.instance_type.printed(), "Spot": own.instance_lifecycle == Some(InstanceLifecycleType::Spot)});
        (counted.map(brief).collect(), page.next_token.clone())
    });
    let running = reader.fetch(calls::INSTANCES, &running).await;

    let codes: BTreeSet<_> = kinds
        .iter()
        .flat_map(|kind| [false, true].map(|is_spot| launch::quota_code(kind, is_spot)))
        .flatten()
        .collect();
    let sized: BTreeSet<_> = kinds
        .iter()
        .map(String::as_str)
        .chain(running.iter().flat_map(|all| all.texts("InstanceType")))
        .collect();
    for some in Vec::from_iter(sized).chunks(MOST_VALUES) {
        let own = || filter("instance-type", some.iter().copied());
        let sizes = pages!(reader.ec2.describe_instance_types().filters(own()), instance_types);
        let zones = reader
            .ec2
            .describe_instance_type_offerings()
            .location_type(LocationType::AvailabilityZone)
            .filters(own());
        let zones = pages!(zones, instance_type_offerings);
        let (sizes, zones) =
            join(reader.fetch(launch::INSTANCE_TYPES, &sizes), reader.fetch(launch::OFFERINGS, &zones)).await;
        for (kind, (call, answer)) in some
            .iter()
            .flat_map(|kind| [(kind, (launch::INSTANCE_TYPES, &sizes)), (kind, (launch::OFFERINGS, &zones))])
        {
            let own = |all: &Vec<Value>| {
                all.iter().filter(|item| item.text("InstanceType") == Some(kind)).cloned().collect()
            };
            reader.keep(call, Some(kind), answer.as_ref().map(own).map_err(Failure::clone));
        }
    }
    let client = &aws_sdk_servicequotas::Client::new(&reader.config);
    join_all(codes.into_iter().map(|code| read_quota(reader, client, code, &running))).await;
}

async fn read_quota(
    reader: &Reader<'_>,
    client: &aws_sdk_servicequotas::Client,
    code: &str,
    running: &Result<Vec<Value>, Failure>,
) {
    let request = client.get_service_quota().service_code("ec2").quota_code(code);
    let limit = pages!(once request, |output| output.quota.and_then(|own| own.value).map(|value| format!("{value:.0}")).into());
    let answer = reader.fetch(launch::QUOTA, &limit).await.and_then(|limit| {
        let vcpus = |instance: &Value| {
            let kind = instance.text("InstanceType").filter(|kind| launch::quota_code(kind, *instance.one("Spot") == true) == Some(code))?;
            reader.items_of(launch::INSTANCE_TYPES, kind).one("VCpuInfo.DefaultVCpus").as_u64()
        };
        let used: u64 = running.as_ref().map_err(Failure::clone)?.iter().filter_map(vcpus).sum();
        Ok(vec![json!({"Value": limit.text("").and_then(|text| text.parse::<u64>().ok()), launch::RUNNING_VCPUS: used})])
    });
    reader.keep(launch::QUOTA, Some(code), answer);
}

async fn simulate_roles(reader: &Reader<'_>, wanted: &Wanted) {
    let of_nodes = reader.texts(&[(calls::NODE_GROUP, "nodeRole"), (calls::INSTANCE_PROFILE, "Roles.Arn")]);
    let names: BTreeSet<_> =
        of_nodes.iter().map(String::as_str).chain(wanted.named(Kind::Role)).map(name_in).collect();
    let (client, roles) = (aws_sdk_iam::Client::new(&reader.config), reader.items(calls::ROLE));
    let region = ContextEntry::builder()
        .context_key_name("aws:RequestedRegion")
        .context_key_values(&reader.region)
        .context_key_type(ContextKeyTypeEnum::String);
    let simulate = |role: &'_ Value| {
        let name = *names.get(role.text("RoleName")?)?;
        let request = client
            .simulate_principal_policy()
            .policy_source_arn(role.text("Arn")?)
            .context_entries(region.clone().build());
        let request = request.set_action_names(Some(NODE_ACTIONS.map(str::to_owned).into()));
        Some(reader.list_of(
            launch::SIMULATION,
            name,
            pages!(request, evaluation_results, set_marker, marker),
        ))
    };
    join_all(roles.iter().filter_map(simulate)).await;
}

async fn read_insights(reader: &Reader<'_>) {
    let (client, clusters) = (aws_sdk_eks::Client::new(&reader.config), reader.items(calls::CLUSTERS));
    let list = |name| {
        reader.list_of(launch::INSIGHTS, name, pages!(client.list_insights().cluster_name(name), insights))
    };
    join_all(clusters.texts("").into_iter().map(list)).await;
}

shapes! {
    types, Pascal;
    InstanceTypeInfo { instance_type, v_cpu_info }
    VCpuInfo { default_v_cpus }
    InstanceTypeOffering { instance_type, location };
}

shapes! {
    iam, Pascal;
    EvaluationResult { eval_action_name, organizations_decision_detail }
    OrganizationsDecisionDetail { allowed_by_organizations };
}
