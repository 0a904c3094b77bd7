//! The roles of nodes and of their add-ons, with their policies.

use std::collections::BTreeSet;

use aws_sdk_iam::operation::get_role_policy;
use aws_sdk_iam::{Client, types};
use futures_util::future::{join, join_all};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use willjoin_aws::observed::{Fields, Kind, Wanted, calls};

use super::name_in;
use crate::printed::{Printed, shapes};
use crate::reader::{Reader, pages};

/// Gives the names of the roles that it has asked for.
pub(super) async fn read(reader: &Reader<'_>, wanted: &Wanted) -> BTreeSet<String> {
    let client = &Client::new(&reader.config);
    let own = |found: BTreeSet<String>, kind| -> BTreeSet<String> {
        let all = found.iter().map(String::as_str).chain(wanted.named(kind));
        all.filter(|arn| reader.owns(arn)).map(str::to_owned).collect()
    };
    let names = |arns: BTreeSet<String>| -> BTreeSet<String> {
        arns.iter().map(|arn| name_in(arn).to_owned()).collect()
    };

    let profiles = reader.texts(&[
        (calls::TEMPLATE_VERSIONS, "LaunchTemplateData.IamInstanceProfile.Arn"),
        (calls::TEMPLATE_VERSIONS, "LaunchTemplateData.IamInstanceProfile.Name"),
        (calls::LAUNCH_CONFIGURATIONS, "IamInstanceProfile"),
        (calls::INSTANCES, "Instances.IamInstanceProfile.Arn"),
    ]);
    join_all(names(own(profiles, Kind::InstanceProfile)).iter().map(|name| {
        let request = client.get_instance_profile().instance_profile_name(name);
        // Its roles are read in full below, so only their ARNs are kept here.
        let profile = pages!(once request, |output| {
            let roles = output.instance_profile.iter().flat_map(|profile| &profile.roles);
            let roles: Value = roles.map(|role| serde_json::json!({"Arn": role.arn})).collect();
            with(output.instance_profile.printed(), "Roles", |_| roles)
        });
        reader.describe(calls::INSTANCE_PROFILE, name, profile)
    }))
    .await;

    let mut places = vec![
        (calls::NODE_GROUP, "nodeRole"),
        (calls::INSTANCE_PROFILE, "Roles.Arn"),
        (calls::ADDON, "serviceAccountRoleArn"),
        (calls::POD_IDENTITY, "roleArn"),
        (calls::FARGATE_PROFILE, "podExecutionRoleArn"),
        (calls::CLUSTER, "computeConfig.nodeRoleArn"),
    ];
    // A cluster's own role matters only to pods on Windows, and in Auto Mode.
    let has_windows =
        reader.texts(&[(calls::NODE_GROUP, "amiType")]).iter().any(|kind| kind.starts_with("WINDOWS"));
    places.extend(has_windows.then_some((calls::CLUSTER, "roleArn")));
    let mut roles = reader.texts(&places);
    let clusters = reader.items(calls::CLUSTER);
    let automatic = clusters.iter().filter(|cluster| *cluster.one("computeConfig.enabled") == true);
    roles.extend(automatic.filter_map(|cluster| cluster.text("roleArn")).map(str::to_owned));
    let roles = names(own(roles, Kind::Role));
    join_all(roles.iter().map(|name| read_role(reader, client, name))).await;

    let policies = own(
        reader.texts(&[
            (calls::ATTACHED_POLICIES, "PolicyArn"),
            (calls::ROLE, "PermissionsBoundary.PermissionsBoundaryArn"),
        ]),
        Kind::Policy,
    );
    join_all(policies.iter().map(|arn| read_policy(reader, client, arn))).await;
    roles
}

async fn read_role(reader: &Reader<'_>, client: &Client, name: &str) {
    let role = pages!(once client.get_role().role_name(name), |output| {
        with(output.role.printed(), "AssumeRolePolicyDocument", decoded)
    });
    if reader.describe(calls::ROLE, name, role).await.is_empty() {
        return;
    }
    let attached =
        pages!(client.list_attached_role_policies().role_name(name), attached_policies, set_marker, marker);
    let inline = pages!(client.list_role_policies().role_name(name), policy_names, set_marker, marker);
    let (_, inline) = join(
        reader.list_of(calls::ATTACHED_POLICIES, name, attached),
        reader.list_of(calls::INLINE_POLICIES, name, inline),
    )
    .await;
    for policy in inline.texts("") {
        let request = client.get_role_policy().role_name(name).policy_name(policy);
        let document = pages!(once request, |output| with(output.printed(), "PolicyDocument", decoded));
        reader.describe(calls::INLINE_POLICY, &format!("{name}/{policy}"), document).await;
    }
}

async fn read_policy(reader: &Reader<'_>, client: &Client, arn: &str) {
    let policy = reader
        .describe(calls::POLICY, name_in(arn), pages!(once client.get_policy().policy_arn(arn), policy))
        .await;
    if let Some(version) = policy.text("DefaultVersionId") {
        let request = client.get_policy_version().policy_arn(arn).version_id(version);
        let document =
            pages!(once request, |output| with(output.policy_version.printed(), "Document", decoded));
        reader.describe(calls::POLICY_VERSION, name_in(arn), document).await;
    }
}

/// The item, with what `edit` makes of one of its fields.
fn with(mut item: Value, field: &str, edit: impl FnOnce(&Value) -> Value) -> Value {
    if let Some(fields) = item.as_object_mut() {
        let edited = edit(fields.get(field).unwrap_or(&Value::Null));
        fields.insert(field.to_owned(), edited);
    }
    item
}

/// IAM sends a policy percent-encoded.
fn decoded(document: &Value) -> Value {
    document.as_str().map(|text| percent_decode_str(text).decode_utf8_lossy()).into()
}

shapes! { get_role_policy, Pascal; GetRolePolicyOutput { role_name, policy_name, policy_document }; }

shapes! {
    types, Pascal;
    InstanceProfile { instance_profile_name, arn }
    Role { role_name, arn, path, assume_role_policy_document, permissions_boundary }
    AttachedPermissionsBoundary { permissions_boundary_arn }
    AttachedPolicy { policy_arn }
    Policy { policy_name, arn, default_version_id }
    PolicyVersion { document };
}
