//! Roles, their policies, and instance profiles.

use serde_json::Value as Json;

use super::Resource;
use crate::observed::answers::Answers;
use crate::observed::{Fields, calls};

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let mut all = Vec::new();
    all.extend(answers.items(calls::ROLE).into_iter().filter_map(|item| role(answers, item)).flatten());
    for item in answers.items(calls::INSTANCE_PROFILE) {
        let mapping = [("arn", "Arn"), ("name", "InstanceProfileName"), ("role", "Roles.Arn")];
        all.extend(Resource::of("aws_iam_instance_profile", item, "Arn").map(|own| own.copy(item, &mapping)));
    }
    let attached = answers.items(calls::ATTACHED_POLICIES).into_iter().map(|policy| policy.text("PolicyArn"));
    let described = answers.items(calls::POLICY).into_iter().map(|policy| policy.text("Arn"));
    let own = attached.chain(described).flatten().filter(|arn| !arn.contains(":iam::aws:policy/"));
    all.extend(own.map(|arn| policy(answers, arn)));
    all
}

fn role(answers: &Answers<'_>, item: &Json) -> Option<Vec<Resource>> {
    let (arn, name) = (item.text("Arn")?, item.text("RoleName")?);
    let mapping = [
        ("arn", "Arn"),
        ("name", "RoleName"),
        ("path", "Path"),
        ("permissions_boundary", "PermissionsBoundary.PermissionsBoundaryArn"),
        ("assume_role_policy", "AssumeRolePolicyDocument"),
    ];
    let inline = answers.about(calls::INLINE_POLICIES, name);
    let role = Resource::new("aws_iam_role", arn)
        .copy(item, &mapping)
        .answered(
            "managed_policy_arns",
            answers.about(calls::ATTACHED_POLICIES, name).map(|all| all.texts("PolicyArn")),
        )
        .answered("inline_policy", inline.clone().map(|_| Json::Null));
    let embedded = inline.unwrap_or_default().texts("").into_iter().map(|own| {
        let document = answers.described(calls::INLINE_POLICY, &format!("{name}/{own}"));
        Resource::link("aws_iam_role_policy", ("role", arn), ("name", own))
            .copy_answer(&document, &[("policy", "PolicyDocument")])
    });
    Some([role].into_iter().chain(embedded).collect())
}

fn policy(answers: &Answers<'_>, arn: &str) -> Resource {
    let name = arn.rsplit('/').next().unwrap_or(arn);
    // Without the policy's own description, there is no version to ask for.
    let version = answers
        .described(calls::POLICY_VERSION, name)
        .map_err(|hole| answers.described(calls::POLICY, name).err().unwrap_or(hole));
    Resource::new("aws_iam_policy", arn)
        .set("arn", arn)
        .set("name", name)
        .copy_answer(&version, &[("policy", "Document")])
}
