//! The IAM policy that ships with willjoin.

use std::collections::BTreeSet;

use serde_json::Value;
use willjoin_aws::observed::{calls, launch};

use crate::launch::with_default_key;
use crate::list;
use crate::server::{Reply, Server};
use crate::support::root;

pub(crate) fn granted() -> BTreeSet<String> {
    let policy: Value =
        serde_json::from_slice(&std::fs::read(root().join("examples/access/aws-policy.json")).unwrap())
            .unwrap();
    let actions = list(&policy["Statement"]).flat_map(|statement| list(&statement["Action"]));
    actions.map(|action| action.as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_policy_grants_each_call_that_is_sent_and_no_other() {
    // Only an entry of Auto Mode's type has its policies read.
    let server = Server::start(|asked| match &*asked.action {
        "eks:DescribeAccessEntry" => asked.replay().edited(|body| body.replace("EC2_LINUX", "EC2")),
        "eks:ListAssociatedAccessPolicies" => Reply::ok("{}"),
        _ => with_default_key(asked, "root"),
    });
    server.audit();
    let mut sent: BTreeSet<_> = server.asked().into_iter().map(|asked| asked.action).collect();
    // Every caller may ask who it is.
    assert!(sent.remove("sts:GetCallerIdentity"));
    assert_eq!(sent, granted());
    assert_eq!(
        sent,
        calls::ALL.iter().map(|call| call.action).chain(launch::CALLS).map(str::to_owned).collect()
    );
}

#[test]
fn the_policy_only_reads() {
    for action in granted() {
        let (_, operation) = action.split_once(':').unwrap();
        assert!(
            ["Describe", "Get", "List", "Search", "Simulate"].iter().any(|verb| operation.starts_with(verb)),
            "{action}"
        );
    }
}
