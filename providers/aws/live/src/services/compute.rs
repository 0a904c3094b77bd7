//! The machines that may be nodes, and the templates and images that nodes start from.

use std::collections::BTreeSet;

use aws_sdk_autoscaling::types as scaling;
use aws_sdk_ec2::operation::describe_instance_attribute;
use aws_sdk_ec2::types::{self, InstanceAttributeName};
use futures_util::future::{join, join_all};
use serde_json::Value;
use willjoin_aws::observed::{
    CLUSTER_TAG, Fields, Wanted, calls, is_launched_by_controller, launch_of, template_of,
};

use super::{MOST_VALUES, filter};
use crate::printed::{Printed, shapes};
use crate::reader::{Reader, pages};

pub(super) async fn read(reader: &Reader<'_>, wanted: &Wanted) {
    let defaults = pages!(once reader.ec2.get_instance_metadata_defaults(), account_level);
    let launched = async {
        if !reader.items(calls::CLUSTERS).is_empty() {
            join(read_groups(reader), read_instances(reader)).await;
        }
        read_templates(reader, wanted).await;
        read_images(reader).await;
    };
    join(reader.list(calls::METADATA_DEFAULTS, defaults), launched).await;
}

/// Keeps the groups that have a cluster's tag, or lie in a cluster's VPC.
async fn read_groups(reader: &Reader<'_>) {
    let client = aws_sdk_autoscaling::Client::new(&reader.config);
    let (vpcs, subnets) =
        (reader.texts(&[(calls::CLUSTER, "resourcesVpcConfig.vpcId")]), reader.items(calls::SUBNETS));
    let far = subnets.iter().filter(|subnet| subnet.text("VpcId").is_some_and(|vpc| !vpcs.contains(vpc)));
    let far: BTreeSet<_> = far.filter_map(|subnet| subnet.text("SubnetId")).collect();
    let may_be_nodes = |group: &Value| {
        let is_tagged =
            group.texts("Tags.Key").iter().any(|key| key.starts_with(CLUSTER_TAG) || key.starts_with("eks:"));
        let mut subnets = group.text("VPCZoneIdentifier").unwrap_or_default().split(',');
        !is_launched_by_controller(group) && (is_tagged || subnets.any(|id| !far.contains(id.trim())))
    };
    let all = pages!(client.describe_auto_scaling_groups().max_records(100), auto_scaling_groups);
    let answer = reader.fetch(calls::SCALING_GROUPS, &all).await;
    let groups = reader.keep(
        calls::SCALING_GROUPS,
        None,
        answer.map(|all| all.into_iter().filter(may_be_nodes).collect()),
    );

    let used = groups.texts("LaunchConfigurationName");
    if !used.is_empty() {
        let is_used =
            |item: &Value| item.text("LaunchConfigurationName").is_some_and(|name| used.contains(&name));
        let all = pages!(client.describe_launch_configurations().max_records(100), launch_configurations);
        let answer = reader.fetch(calls::LAUNCH_CONFIGURATIONS, &all).await;
        reader.keep(
            calls::LAUNCH_CONFIGURATIONS,
            None,
            answer.map(|all| all.into_iter().filter(is_used).collect()),
        );
    }
}

/// Keeps the instances that have a cluster's tag and stand alone, and one of each kind that a class has launched.
async fn read_instances(reader: &Reader<'_>) {
    let request = (reader.ec2.describe_instances().max_results(1000))
        .filters(filter("tag-key", [&*format!("{CLUSTER_TAG}*")]))
        .filters(filter("instance-state-name", ["pending", "running", "stopping", "stopped"]));
    let stands_alone = |launch: &Value| !launch.all("Instances").into_iter().all(is_launched_by_controller);
    let answer = reader.fetch(calls::INSTANCES, &pages!(request, reservations)).await;
    let mut seen = BTreeSet::new();
    let mut is_kept = |launch: &Value| {
        let kinds = launch
            .all("Instances")
            .into_iter()
            .filter(|own| own.is("State.Name", &["running"]))
            .filter_map(launch_of);
        kinds.filter(|kind| seen.insert(kind.clone())).count() > 0 || stands_alone(launch)
    };
    let launches =
        reader.keep(calls::INSTANCES, None, answer.map(|all| all.into_iter().filter(&mut is_kept).collect()));
    let single = launches.all("Instances").into_iter().filter(|own| !is_launched_by_controller(own));
    join_all(single.filter_map(|own| own.text("InstanceId")).map(|id| {
        let request = reader
            .ec2
            .describe_instance_attribute()
            .instance_id(id)
            .attribute(InstanceAttributeName::UserData);
        reader.describe(calls::INSTANCE_USER_DATA, id, pages!(once request, |output| output.printed()))
    }))
    .await;
}

/// One call gives the latest and the default version of every template. Only other versions take a call each.
async fn read_templates(reader: &Reader<'_>, wanted: &Wanted) {
    let mut used = wanted.templates.clone();
    let mut add = |block: &Value, id: &str, version: &str| {
        used.extend(
            block.text(id).map(|id| (id.to_owned(), block.text(version).and_then(|text| text.parse().ok()))),
        );
    };
    reader
        .items(calls::NODE_GROUP)
        .iter()
        .for_each(|group| add(group.one("launchTemplate"), "id", "version"));
    reader
        .items(calls::SCALING_GROUPS)
        .iter()
        .for_each(|group| add(template_of(group), "LaunchTemplateId", "Version"));
    if used.is_empty() {
        return;
    }
    let is_of = |item: &Value, template: &str| {
        ["LaunchTemplateId", "LaunchTemplateName"].iter().any(|path| item.text(path) == Some(template))
    };
    let request = reader.ec2.describe_launch_template_versions();
    let all = pages!(
        request.clone().versions("$Latest").versions("$Default").max_results(200),
        launch_template_versions
    );
    let answer = reader.fetch(calls::TEMPLATE_VERSIONS, &all).await.map(|mut all| {
        all.retain(|item| used.iter().any(|(template, _)| is_of(item, template)));
        all.dedup();
        all
    });
    let current = reader.keep(calls::TEMPLATE_VERSIONS, None, answer);

    let earlier = |(template, number): &(String, Option<u32>)| {
        let own: Vec<_> = current.iter().filter(|item| is_of(item, template)).collect();
        let numbers: Vec<_> = own.iter().filter_map(|item| item.one("VersionNumber").as_u64()).collect();
        let number = number
            .map(u64::from)
            .filter(|number| !numbers.contains(number) && numbers.iter().any(|own| own > number))?;
        Some((own.first()?.text("LaunchTemplateId")?, number))
    };
    join_all(used.iter().filter_map(earlier).collect::<BTreeSet<_>>().into_iter().map(
        async |(id, number)| {
            let one = request.clone().launch_template_id(id).versions(number.to_string());
            reader
                .list_of(
                    calls::TEMPLATE_VERSIONS,
                    &format!("{id}/{number}"),
                    pages!(one, launch_template_versions),
                )
                .await
        },
    ))
    .await;
}

/// A filter, unlike a list of ids, does not fail over an image that is gone.
async fn read_images(reader: &Reader<'_>) {
    let images = reader.texts(&[
        (calls::TEMPLATE_VERSIONS, "LaunchTemplateData.ImageId"),
        (calls::LAUNCH_CONFIGURATIONS, "ImageId"),
        (calls::INSTANCES, "Instances.ImageId"),
    ]);
    let ids: Vec<_> = images.iter().map(String::as_str).filter(|id| id.starts_with("ami-")).collect();
    for ids in ids.chunks(MOST_VALUES) {
        let request = reader
            .ec2
            .describe_images()
            .include_deprecated(true)
            .filters(filter("image-id", ids.iter().copied()));
        reader
            .list_of(calls::IMAGES, ids.first().copied().unwrap_or_default(), pages!(request, images))
            .await;
    }
}

shapes! { describe_instance_attribute, Pascal; DescribeInstanceAttributeOutput { instance_id, user_data }; }

shapes! {
    types, Pascal;
    InstanceMetadataDefaultsResponse { http_endpoint, http_tokens, http_put_response_hop_limit, instance_metadata_tags }
    LaunchTemplateVersion {
        launch_template_id, launch_template_name, version_number, default_version, launch_template_data
    }
    ResponseLaunchTemplateData {
        image_id, instance_type, user_data, iam_instance_profile, security_group_ids, security_groups,
        network_interfaces, metadata_options, block_device_mappings, instance_market_options
    }
    LaunchTemplateBlockDeviceMapping { device_name, ebs }
    LaunchTemplateEbsBlockDevice { encrypted, kms_key_id, volume_size }
    LaunchTemplateInstanceMarketOptions { market_type }
    LaunchTemplateIamInstanceProfileSpecification { arn, name }
    LaunchTemplateInstanceNetworkInterfaceSpecification {
        groups, subnet_id, associate_public_ip_address, network_interface_id
    }
    LaunchTemplateInstanceMetadataOptions {
        http_endpoint, http_tokens, http_put_response_hop_limit, instance_metadata_tags
    }
    Image { image_id, name }
    Reservation { instances }
    Instance {
        instance_id, state, image_id, instance_type, subnet_id, private_ip_address, public_ip_address,
        source_dest_check, security_groups, iam_instance_profile, metadata_options, tags
    }
    InstanceState { name }
    IamInstanceProfile { arn }
    InstanceMetadataOptionsResponse { http_endpoint, http_tokens, http_put_response_hop_limit };

    HttpTokensState, InstanceMetadataEndpointState, LaunchTemplateHttpTokensState,
    LaunchTemplateInstanceMetadataEndpointState, InstanceType, InstanceStateName, InstanceMetadataTagsState,
    LaunchTemplateInstanceMetadataTagsState, MarketType
}

shapes! {
    scaling, Pascal;
    AutoScalingGroup {
        auto_scaling_group_name, auto_scaling_group_arn as "AutoScalingGroupARN", desired_capacity,
        vpc_zone_identifier as "VPCZoneIdentifier", launch_configuration_name, launch_template,
        mixed_instances_policy, max_size, tags
    }
    MixedInstancesPolicy { launch_template, instances_distribution }
    InstancesDistribution { on_demand_percentage_above_base_capacity }
    LaunchTemplate { launch_template_specification, overrides }
    LaunchTemplateOverrides { instance_type, launch_template_specification }
    LaunchTemplateSpecification { launch_template_id, launch_template_name, version }
    TagDescription { key, value, propagate_at_launch }
    LaunchConfiguration {
        launch_configuration_name, launch_configuration_arn as "LaunchConfigurationARN", image_id, instance_type,
        user_data, iam_instance_profile, security_groups, associate_public_ip_address, metadata_options
    }
    InstanceMetadataOptions { http_endpoint, http_tokens, http_put_response_hop_limit };

    InstanceMetadataHttpTokensState, InstanceMetadataEndpointState
}
