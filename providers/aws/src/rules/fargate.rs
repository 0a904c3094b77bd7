//! The pod execution role of a Fargate profile.

use wildmatch::WildMatch;
use willjoin_model::Finding;
use willjoin_records::Known;

use super::auto_mode::as_warning;
use super::permissions::{PULL, Rights, faults_first};
use super::{Findings, error};
use crate::eks::{Eks, Pool};
use crate::inventory::{Borrowed, Condition, Statement};
use crate::policy::{self, Request};
use crate::registry::ROLE_LACKS_PERMISSION;
use crate::service::Service;

const FARGATE: &str = "eks-fargate-pods.amazonaws.com";

pub(super) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let Some(id) = (if pool.is_fargate() { pool.role(eks.inventory)? } else { None }) else {
        return Ok(Vec::new());
    };
    let rights = Rights::of(eks.inventory, &id, pool.origin)?;
    let image = eks.region().and_then(|region| Service::EcrRegistry.resource(&region));
    let pull =
        rights.lack(eks, &PULL, Request { resource: image.as_deref(), ..Request::default() }, pool.origin);
    let pull = as_warning(pull).map(|finding| finding.fix("attach AmazonEKSFargatePodExecutionRolePolicy"));
    let trust = match rights.distrust(("Fargate", FARGATE), false, pool.origin) {
        Ok(None) => other_source(eks, pool, &rights),
        distrust => distrust,
    };
    faults_first([trust, Ok(pull)])
}

fn other_source(eks: &Eks<'_>, pool: &Pool<'_>, rights: &Rights<'_>) -> Known<Option<Finding>> {
    let (role, region) = (rights.role, eks.region());
    let fits = |pattern: Option<&str>, own: Option<&str>| {
        pattern
            .zip(own)
            .is_none_or(|(pattern, own)| pattern.contains("${") || WildMatch::new(pattern).matches(own))
    };
    let may_be_ours = |arn: &str| {
        let cluster = arn.split_once(":fargateprofile/").and_then(|(_, rest)| rest.split('/').next());
        fits(cluster, eks.settings().name.as_deref())
            && fits(arn.split(':').nth(3).filter(|_| !arn.contains("${")), region.as_deref())
    };
    let may_hold = |test: &Condition| {
        test.key != "aws:sourcearn"
            || test.operator.contains("not")
            || test.values.iter().any(|arn| arn.as_deref().map_or(true, may_be_ours))
    };
    let statements =
        role.data.trust.known()?.iter().filter(|own: &&Statement| own.conditions.iter().all(may_hold));
    let finding =
        error(&ROLE_LACKS_PERMISSION, &role.origin, format!("Fargate may not assume the role {}", role.name));
    let fix =
        format!("have aws:SourceArn end in :fargateprofile/{}/*, in the cluster's region", eks.cluster.name);
    let finding = finding.label("trusts only the profiles of another cluster").cause(pool.origin).fix(fix);
    Ok((!policy::trusts_service(statements, FARGATE, "sts:AssumeRole")).then_some(finding))
}
