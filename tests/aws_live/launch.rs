//! Quota, zones, keys, organisation policy and insights. moto answers for instance types and subnets; the other
//! answers are written from AWS's API models, and pass through the SDK that is generated from them.

use serde_json::json;
use willjoin_aws::observed::launch;

use crate::server::{Asked, Reply, Server};
use crate::support::Run;
use crate::{ACCOUNT, REGION, rules, verdicts};

/// An account that encrypts every disk with a key of its own, whose policy admits `principal`.
pub(crate) fn with_default_key(asked: &Asked, principal: &str) -> Reply {
    let arn = format!("arn:aws:kms:{REGION}:{ACCOUNT}:key/1234abcd");
    let statement = json!({"Effect": "Allow", "Principal": {"AWS": format!("arn:aws:iam::{ACCOUNT}:{principal}")}, "Action": "kms:*", "Resource": "*"});
    match &*asked.action {
        launch::ENCRYPTION_BY_DEFAULT => asked.replay().edited(|body| body.replace("false", "true")),
        launch::DEFAULT_KEY => Reply::ok(format!("<GetEbsDefaultKmsKeyIdResponse><kmsKeyId>{arn}</kmsKeyId></GetEbsDefaultKmsKeyIdResponse>")),
        launch::KEY => Reply::ok(json!({"KeyMetadata": {"KeyId": "1234abcd", "Arn": arn, "KeyState": "Enabled", "KeyManager": "CUSTOMER", "KeySpec": "SYMMETRIC_DEFAULT"}}).to_string()),
        launch::KEY_POLICY => Reply::ok(json!({"Policy": json!({"Statement": [statement]}).to_string()}).to_string()),
        launch::KEY_GRANTS => Reply::ok(r#"{"Grants": []}"#),
        _ => asked.replay(),
    }
}

#[track_caller]
fn assert_warns(run: &Run, rule: &str, words: &str) {
    assert!(
        run.code == 0 && rules(&run.json(), "warning").contains(rule) && run.stdout.contains(words),
        "{}",
        run.stdout
    );
}

#[test]
fn the_earlier_policy_gets_no_unknown_and_is_told_what_it_lacks() {
    let server = Server::start(|asked| {
        if launch::CALLS.contains(&&*asked.action) {
            asked.error(403, "AccessDenied")
        } else {
            asked.replay()
        }
    });
    let run = server.audit();
    assert_eq!(verdicts(&run), ["orders pass", "search pass"]);
    let not_checked = run.json()["not_checked"].to_string();
    for call in [launch::QUOTA, launch::OFFERINGS, launch::DEFAULT_KEY, launch::SIMULATION, launch::INSIGHTS]
    {
        assert!(not_checked.contains(call), "{call}: {not_checked}");
    }
    assert_eq!(server.willjoin().run(&["snapshot", "--aws", REGION]).code, 0);
}

#[test]
fn an_audit_says_whether_the_quota_leaves_room() {
    let with_quota = |vcpus: u32| {
        Server::with_fault(launch::QUOTA, move |_| Reply::ok(json!({"Quota": {"Value": vcpus}}).to_string()))
    };
    assert_warns(&with_quota(0).audit(), "quota-exhausted", "cannot replace a node");
    let server = with_quota(1000);
    let report = server.audit().json();
    assert!(
        rules(&report, "note").contains("room-to-grow")
            && !rules(&report, "warning").contains("quota-exhausted"),
        "{report}"
    );
    assert!(
        server.asked().iter().filter(|asked| asked.action == launch::QUOTA).all(|asked| asked.repeats == 0)
    );
}

#[test]
fn a_full_subnet_and_a_zone_without_the_type_are_told() {
    let count = regex::Regex::new(r"<availableIpAddressCount>\d+").unwrap();
    let full = Server::with_fault("ec2:DescribeSubnets", move |asked| {
        asked.replay().edited(|body| count.replace_all(body, "<availableIpAddressCount>0").into())
    });
    assert_warns(&full.audit(), "eks-subnet-exhausted", "0 are free");
    let elsewhere = Server::with_fault(launch::OFFERINGS, |asked| {
        asked.replay().edited(|body| body.replace("eu-west-1a", "eu-west-1z"))
    });
    assert_warns(&elsewhere.audit(), "machine-size-unavailable", "in eu-west-1a");
}

#[test]
fn the_accounts_default_key_must_admit_auto_scaling() {
    let audit =
        |principal: &'static str| Server::start(move |asked| with_default_key(asked, principal)).audit();
    assert_eq!(Vec::from_iter(rules(&audit("root").json(), "error")), ["disk-key-unusable"]);
    assert_eq!(audit("role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling").code, 0);
    let without_grants = Server::start(|asked| {
        if asked.action == launch::KEY_GRANTS {
            asked.error(403, "AccessDenied")
        } else {
            with_default_key(asked, "root")
        }
    });
    assert_warns(&without_grants.audit(), "disk-key-unusable", "may lack a right");
}

#[test]
fn the_organisation_and_the_insights_warn() {
    let refusal = "<SimulatePrincipalPolicyResponse><SimulatePrincipalPolicyResult><EvaluationResults><member>\
        <EvalActionName>ecr:BatchGetImage</EvalActionName><EvalDecision>explicitDeny</EvalDecision>\
        <OrganizationsDecisionDetail><AllowedByOrganizations>false</AllowedByOrganizations></OrganizationsDecisionDetail>\
        </member></EvaluationResults></SimulatePrincipalPolicyResult></SimulatePrincipalPolicyResponse>";
    let run = Server::with_fault(launch::SIMULATION, move |_| Reply::ok(refusal)).audit();
    assert_warns(
        &run,
        "eks-node-role-lacks-permission",
        "a service control policy refuses ecr:BatchGetImage",
    );
    let insight = json!({"name": "Deprecated APIs", "category": "UPGRADE_READINESS", "kubernetesVersion": "1.35", "insightStatus": {"status": "ERROR"}});
    let run =
        Server::with_fault(launch::INSIGHTS, move |_| Reply::ok(json!({"insights": [insight]}).to_string()))
            .audit();
    assert_warns(&run, "eks-upgrade-not-ready", "Deprecated APIs");
}
