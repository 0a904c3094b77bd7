//! Launch templates and configurations, and the groups and instances that may be nodes.

use serde_json::{Value as Json, json};

use super::{Resource, account_setting, blocks, each};
use crate::observed::answers::{Answer, Answers, not_given};
use crate::observed::{Abridged, CLUSTER_TAG, Fields, calls, is_launched_by_controller, template_of};
use crate::read::decode_user_data;

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let defaults = [
        ("http_endpoint", "HttpEndpoint"),
        ("http_tokens", "HttpTokens"),
        ("http_put_response_hop_limit", "HttpPutResponseHopLimit"),
        ("instance_metadata_tags", "InstanceMetadataTags"),
    ];
    let versions = answers.items(calls::TEMPLATE_VERSIONS);
    let clusters = super::eks::cluster_names(answers);
    let mut all = each(answers, calls::IMAGES, "aws_ami", "ImageId", &[("name", "Name")]);
    all.extend(account_setting(
        answers,
        calls::METADATA_DEFAULTS,
        "aws_ec2_instance_metadata_defaults",
        &defaults,
    ));
    all.extend(versions.iter().filter_map(|version| template(answers, version, &versions)));
    all.extend(
        answers
            .items(calls::LAUNCH_CONFIGURATIONS)
            .into_iter()
            .filter_map(|item| configuration(answers, item)),
    );
    let groups = answers.items(calls::SCALING_GROUPS).into_iter();
    all.extend(groups.filter(|group| may_be_nodes(answers, group, &clusters)).filter_map(scaling_group));
    let instances = answers.items(calls::INSTANCES).into_iter().flat_map(|launch| launch.all("Instances"));
    let single = instances.filter(|item| {
        !is_launched_by_controller(item)
            && !item.is("State.Name", &["terminated", "shutting-down"])
            && is_tagged(item, &clusters)
    });
    all.extend(single.filter_map(|item| instance(answers, item)));
    all
}

/// What templates, launch configurations and instances have in common.
fn launched(answers: &Answers<'_>, resource: Resource, data: &Json, user_data: Answer<&Json>) -> Resource {
    let user_data = user_data.and_then(|value| match value {
        Json::Bool(_) => Err(not_given("its description", "user data that could be freed of secrets")),
        text => Ok(text.clone()),
    });
    // Only an image's name tells which user data fits it.
    let image = match (data.text("ImageId"), answers.failure(calls::IMAGES)) {
        (Some(id), Some(hole)) if id.starts_with("ami-") => Err(hole),
        (id, _) => Ok(id),
    };
    let calls = [calls::TEMPLATE_VERSIONS, calls::LAUNCH_CONFIGURATIONS, calls::INSTANCE_USER_DATA];
    let resource = if calls.iter().any(|call| answers.is_abridged(call)) {
        resource.with_fact(Abridged)
    } else {
        resource
    };
    resource
        .copy(
            data,
            &[
                ("instance_type", "InstanceType"),
                ("metadata_options", "MetadataOptions"),
                ("block_device_mappings", "BlockDeviceMappings"),
                ("instance_market_options", "InstanceMarketOptions"),
            ],
        )
        .answered("image_id", image)
        .answered("user_data", user_data)
}

/// The latest version goes by the template's id, as in a plan. An earlier one is its child.
fn template(answers: &Answers<'_>, item: &Json, versions: &[&Json]) -> Option<Resource> {
    let (id, number) = (item.text("LaunchTemplateId")?, item.one("VersionNumber").as_u64()?);
    let siblings = || versions.iter().filter(|other| other.text("LaunchTemplateId") == Some(id));
    let default = siblings().find(|other| *other.one("DefaultVersion") == true);
    let is_latest = siblings().all(|other| other.one("VersionNumber").as_u64() <= Some(number));
    let name = item.text("LaunchTemplateName");
    let resource = match is_latest {
        true => Resource::new("aws_launch_template", id).set("name", name),
        false => {
            Resource::new("aws_launch_template", &format!("{id}/{number}")).set("tags", json!({"Name": name}))
        }
    };
    let data = item.one("LaunchTemplateData");
    let interface = [
        ("security_groups", "Groups"),
        ("subnet_id", "SubnetId"),
        ("associate_public_ip_address", "AssociatePublicIpAddress"),
    ];
    Some(
        launched(answers, resource, data, Ok(data.one("UserData")))
            .set("latest_version", number)
            // No version has the number 0, so a default that was not read is not found.
            .set(
                "default_version",
                default.and_then(|version| version.one("VersionNumber").as_u64()).unwrap_or(0),
            )
            .set(
                "iam_instance_profile",
                blocks(data, "IamInstanceProfile", &[("arn", "Arn"), ("name", "Name")]),
            )
            .set("network_interfaces", blocks(data, "NetworkInterfaces", &interface))
            .copy(
                data,
                &[("vpc_security_group_ids", "SecurityGroupIds"), ("security_groups", "SecurityGroups")],
            ),
    )
}

fn configuration(answers: &Answers<'_>, item: &Json) -> Option<Resource> {
    let mapping = [
        ("arn", "LaunchConfigurationARN"),
        ("name", "LaunchConfigurationName"),
        ("security_groups", "SecurityGroups"),
        ("iam_instance_profile", "IamInstanceProfile"),
        ("associate_public_ip_address", "AssociatePublicIpAddress"),
    ];
    let resource =
        Resource::of("aws_launch_configuration", item, "LaunchConfigurationARN")?.copy(item, &mapping);
    Some(launched(answers, resource, item, Ok(item.one("UserData"))))
}

fn is_tagged(item: &Json, clusters: &[&str]) -> bool {
    let names = item.texts("Tags.Key").into_iter().filter_map(|key| key.strip_prefix(CLUSTER_TAG));
    names.chain(item.tag("eks:cluster-name")).any(|name| clusters.contains(&name))
}

/// Most groups of an account have nothing to do with EKS, and what is odd about them must not count.
fn may_be_nodes(answers: &Answers<'_>, group: &Json, clusters: &[&str]) -> bool {
    let own = |call, path: &str, name: Option<&str>| -> Vec<&Json> {
        answers.items(call).into_iter().filter(|item| name.is_some() && item.text(path) == name).collect()
    };
    let versions =
        own(calls::TEMPLATE_VERSIONS, "LaunchTemplateId", template_of(group).text("LaunchTemplateId"));
    let configurations =
        own(calls::LAUNCH_CONFIGURATIONS, "LaunchConfigurationName", group.text("LaunchConfigurationName"));
    let settings: Vec<_> =
        versions.iter().map(|version| version.one("LaunchTemplateData")).chain(configurations).collect();
    let may_join = |settings: &&Json| match settings.one("UserData") {
        Json::String(encoded) => {
            decode_user_data(encoded).ok().is_none_or(|text| clusters.iter().any(|name| text.contains(name)))
        }
        other => other.is_boolean(),
    };
    !is_launched_by_controller(group)
        && (is_tagged(group, clusters) || settings.is_empty() || settings.iter().any(may_join))
}

fn scaling_group(item: &Json) -> Option<Resource> {
    let mapping = [
        ("arn", "AutoScalingGroupARN"),
        ("name", "AutoScalingGroupName"),
        ("launch_configuration", "LaunchConfigurationName"),
        ("desired_capacity", "DesiredCapacity"),
        ("max_size", "MaxSize"),
        ("tag", "Tags"),
    ];
    let subnets = item.text("VPCZoneIdentifier").unwrap_or_default().split(',').map(str::trim);
    let group = Resource::of("aws_autoscaling_group", item, "AutoScalingGroupARN")?.copy(item, &mapping);
    Some(
        group
            .set("launch_template", template_of(item).clone())
.set("mixed_instances_policy", json!({
    "instances_distribution": item.one("MixedInstancesPolicy.InstancesDistribution"),
    "launch_template": {"override": item.all("MixedInstancesPolicy.LaunchTemplate.Overrides")},
}))
            .set("vpc_zone_identifier", subnets.filter(|id| !id.is_empty()).collect::<Vec<_>>()),
    )
}

fn instance(answers: &Answers<'_>, item: &Json) -> Option<Resource> {
    let mapping = [
        ("subnet_id", "SubnetId"),
        ("private_ip", "PrivateIpAddress"),
        ("source_dest_check", "SourceDestCheck"),
        ("vpc_security_group_ids", "SecurityGroups.GroupId"),
        ("iam_instance_profile", "IamInstanceProfile.Arn"),
    ];
    let user_data = answers.described(calls::INSTANCE_USER_DATA, item.text("InstanceId")?);
    // One that is stopped has given its public address back, and may get another.
    let has_address = item.is("State.Name", &["running"]).then(|| item.text("PublicIpAddress").is_some());
    let resource = Resource::of("aws_instance", item, "InstanceId")?.copy(item, &mapping);
    let resource = resource.set("associate_public_ip_address", has_address);
    Some(launched(answers, resource, item, user_data.map(|answer| answer.one("UserData.Value"))))
}
