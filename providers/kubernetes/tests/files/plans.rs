//! What a cloud's provider hands over from a plan.

use serde_json::json;
use willjoin_kubernetes::{Bootstrap, Settings, UNKNOWN_TEXT, UserData};
use willjoin_model::{Origin, Os};

use super::*;

#[test]
fn a_plans_settings_blame_the_resource_and_then_themselves() {
    let pool = Origin::new("pool.main");
    let mut settings = Settings::default();
    settings.label("node-role.kubernetes.io/ci", "", &pool).taint("a=b:Never", &pool).field(
        "imageGCHighThresholdPercent",
        &json!(70),
        &pool,
    );
    let findings = willjoin_kubernetes::check(&settings, Version::parse("1.30"), Os::Linux);
    let causes: Vec<_> =
        findings.iter().map(|finding| [&*finding.causes[0].id, &*finding.causes[1].id]).collect();
    assert_eq!(
        causes,
        [
            ["pool.main", "node-role.kubernetes.io/ci"],
            ["pool.main", "a"],
            ["pool.main", "imageGCHighThresholdPercent"]
        ]
    );
}

#[test]
fn a_managed_pool_has_its_reservations_and_gates_set_for_it() {
    let (pool, mut settings) = (Origin::new("pool.main"), Settings::default());
    settings.field("cpuManagerPolicy", &json!("static"), &pool).field(
        "cpuCFSQuotaPeriod",
        &json!("200ms"),
        &pool,
    );
    assert_eq!(willjoin_kubernetes::check(&settings, Version::parse("1.30"), Os::Linux), []);
}

#[test]
fn user_data_that_is_partly_known_says_how_it_joins() {
    let text = format!(
        "#!/bin/bash\n/etc/eks/bootstrap.sh --b64-cluster-ca {UNKNOWN_TEXT} --apiserver-endpoint {UNKNOWN_TEXT} prod \
        --kubelet-extra-args '--max-pods={UNKNOWN_TEXT} --gone'"
    );
    let data = UserData::parse(&text, &Origin::new("template.main")).unwrap();
    let join = data.join();
    assert_eq!((join.bootstrap, join.cluster_name.as_deref()), (Some(Bootstrap::EksScript), Some("prod")));
    assert!(join.has_certificate_authority && join.endpoint.is_some());
    assert_eq!(brief(&data.check(Version::parse("1.30"))), ["Error kubelet-flag-unknown template.main"]);
    assert_eq!(data.not_checked(), ["kubelet arguments that are filled in later"]);
}

#[test]
fn user_data_in_no_known_format_joins_nothing() {
    assert_eq!(UserData::parse("#!/usr/bin/python3\npass", &Origin::new("t")).unwrap().bootstrap(), None);
}
