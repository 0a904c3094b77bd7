//! Remedies in IAM and KMS. Each grants what the finding names, to the one role that lacks it.

use willjoin_records::{Code, Fault, Record, Remedy, body};

use super::{Proposals, command};
use crate::inventory::Inventory;

const ENTRY: &str = "aws_eks_access_entry";
const AUTO_SCALING_ROLE: &str =
    "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling";

fn partition(inventory: &Inventory) -> &'static str {
    match inventory.vpcs.iter().find_map(|own| own.data.region.as_deref()) {
        Some(region) if region.starts_with("cn-") => "aws-cn",
        Some(region) if region.starts_with("us-gov-") => "aws-us-gov",
        _ => "aws",
    }
}

pub(super) fn entry<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let (cluster, kind, role) =
        (fault.cluster()?, fault.wanted("type")?, inventory.roles.get(fault.wanted("role")?)?);
    if let Some(entry) = fault.cause_of_kind(ENTRY).filter(Record::is_kept) {
        return Some(vec![Remedy::edit(
            format!("make the access entry one of type {kind}"),
            [entry.set("type", kind)],
        )]);
    }
    let role = fault.record_of(role)?;
    if cluster.reading.is_some() {
        let flags = [
            ("cluster-name", cluster.after("name").as_str()?),
            ("principal-arn", role.after("arn").as_str()?),
            ("type", kind),
        ];
        return command(cluster, "aws eks create-access-entry", &flags);
    }
    let ends = body!["cluster_name" => cluster.reference("name"), "principal_arn" => role.reference("arn")];
    let anchor = if role.is_kept() && role.source_number == cluster.source_number { role } else { cluster };
    let mut edits = vec![anchor.add(ENTRY, "nodes", [ends.clone(), body!["type" => kind]].concat())];
    edits.extend(fault.wanted("policy").map(|name| {
        let policy = format!("arn:{}:eks::aws:cluster-access-policy/{name}", partition(inventory));
        let grant = body!["policy_arn" => policy, "access_scope" => Code::Block(body!["type" => "cluster"])];
        anchor.add("aws_eks_access_policy_association", "nodes", [ends, grant].concat())
    }));
    Some(vec![Remedy::edit("add an access entry for the nodes' role", edits)])
}

pub(super) fn attach_policy<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let (role, name) = (fault.cause_of_kind("aws_iam_role")?, fault.wanted("policy")?);
    let arn = format!("arn:{}:iam::aws:policy/{name}", partition(inventory));
    if role.reading.is_some() {
        return Some(vec![Remedy::run(
            "aws iam attach-role-policy",
            &[("role-name", role.after("name").as_str()?), ("policy-arn", &arn)],
        )]);
    }
    let edit = match role.writes("managed_policy_arns") {
        true => role.append("managed_policy_arns", arn),
        _ => role.add(
            "aws_iam_role_policy_attachment",
            name.trim_start_matches("Amazon").to_lowercase(),
            body!["role" => role.reference("name"), "policy_arn" => arn],
        ),
    };
    Some(vec![Remedy::edit(format!("attach {name}"), [edit])])
}

/// Adds a service or a subject beside the one that is trusted, which may have its own use for the role.
pub(super) fn trust<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let (wanted, old) = match fault.wanted("service") {
        Some(service) => (service, r#""[\w.-]+\.amazonaws\.com""#),
        None => (fault.wanted("subject")?, r#""system:serviceaccount:[^"]*""#),
    };
    let patterns = [
        (format!(r"(\[\s*{old})"), format!("$1, \"{wanted}\"")),
        (format!(r"([=:]\s*)({old})"), format!("$1[$2, \"{wanted}\"]")),
    ];
    Some(
        patterns
            .map(|own| Some(Remedy::substitute(format!("trust {wanted}"), fault.cause()?, [own])))
            .into_iter()
            .flatten()
            .collect(),
    )
}

pub(super) fn key_statement<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let (key, actions) = (fault.record_at(fault.cause()?)?, fault.wanted("actions")?);
    let principal = |name: &str| {
        let parts = [
            format!("arn:{}:iam::", partition(inventory)).into(),
            Code::Lookup("aws_caller_identity", "account_id"),
            format!(":{name}").into(),
        ];
        Code::Object(body!["AWS" => Code::Joined(parts.into())])
    };
    let allow = |name: &str, actions: Vec<String>| body!["Effect" => "Allow", "Principal" => principal(name), "Action" => actions, "Resource" => "*"];
    let (grants, others): (Vec<_>, Vec<_>) =
        actions.split(' ').map(|own| format!("kms:{own}")).partition(|own| own == "kms:CreateGrant");
    let for_resources = body!["Condition" => Code::Object(body!["Bool" => Code::Object(body!["kms:GrantIsForAWSResource" => "true"])])];
    let statements = [(others, Vec::new()), (grants, for_resources)]
        .into_iter()
        .filter(|(actions, _)| !actions.is_empty());
    let statements = statements
        .map(|(actions, condition)| Code::Object([allow(AUTO_SCALING_ROLE, actions), condition].concat()));
    let edits = match key.writes("policy") {
        true => statements.map(|own| key.append("policy.Statement", own)).collect(),
        // The first statement is all that the default policy says.
        false => {
            let all: Vec<_> = [Code::Object(allow("root", vec!["kms:*".to_owned()]))]
                .into_iter()
                .chain(statements)
                .collect();
            vec![key.set(
                "policy",
                Code::Json(Code::Object(body!["Version" => "2012-10-17", "Statement" => all]).into()),
            )]
        }
    };
    Some(vec![Remedy::edit("let Auto Scaling use the key", edits)])
}
