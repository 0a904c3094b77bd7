//! Whatever goes wrong on the way, the verdict is right or unknown.
//!
//! The estate passes an audit, and fails with the hub's plan.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use willjoin_aws::observed::launch;

use crate::access::granted;
use crate::server::{Asked, Reply, Server};
use crate::support::Run;
use crate::{REGION, rules, verdicts};

/// Sent only for an access entry of Auto Mode's type.
const FOR_AUTO_MODE: &str = "eks:ListAssociatedAccessPolicies";

#[track_caller]
fn assert_whole(server: &Server) {
    let run = server.audit();
    assert_eq!(verdicts(&run), ["orders pass", "search pass"], "{}", run.stdout);
    assert_eq!(run.json()["coverage"][0]["gaps"], serde_json::json!([]));
}

#[track_caller]
fn assert_unknown(run: &Run, words: &str) {
    assert_eq!(run.code, 3, "{}", run.stdout);
    assert!(run.json()["findings"].to_string().contains(words), "{}", run.stdout);
}

/// Denies each action in turn, and counts the audits that this leaves unknown.
fn count_unknown_when_denied(actions: &[impl AsRef<str>]) -> usize {
    let mut unknown = 0;
    for action in actions.iter().map(AsRef::as_ref) {
        let server = Server::with_fault(action, |asked| asked.error(403, "AccessDenied"));
        let audit = server.audit();
        assert!(audit.json()["coverage"].to_string().contains(action), "{action}: {}", audit.stdout);
        if audit.code != 0 {
            assert_unknown(&audit, &format!("needs {action} failed: HTTP 403 AccessDenied"));
            unknown += 1;
        }
        let plan = server.check_hub_plan();
        assert!([1, 3].contains(&plan.code), "{action}: {}", plan.stdout);
    }
    unknown
}

#[test]
fn a_denial_in_each_protocol_names_the_permission() {
    let actions = [
        "ec2:DescribeSubnets",
        "eks:ListNodegroups",
        "iam:ListRolePolicies",
        "network-firewall:DescribeRuleGroup",
        "route53:ListHostedZonesByVPC",
    ];
    assert_eq!(count_unknown_when_denied(&actions), actions.len());
}

#[test]
#[ignore = "second tier: takes over a minute"]
fn a_denial_of_any_one_call_gives_the_right_verdict_or_names_the_permission() {
    let actions: Vec<_> = granted()
        .into_iter()
        .filter(|own| !launch::CALLS.contains(&&**own) && own != FOR_AUTO_MODE)
        .collect();
    assert!(count_unknown_when_denied(&actions) > actions.len() / 2);
}

#[test]
fn a_denial_of_an_entrys_policies_is_named() {
    let server = Server::start(|asked| match &*asked.action {
        "eks:DescribeAccessEntry" => asked.replay().edited(|body| body.replace("EC2_LINUX", "EC2")),
        FOR_AUTO_MODE => asked.error(403, "AccessDenied"),
        _ => asked.replay(),
    });
    assert!(server.audit().json()["coverage"].to_string().contains(FOR_AUTO_MODE));
}

#[test]
fn a_denial_for_one_cluster_leaves_the_other_checked() {
    let server = Server::start(|asked| match asked.text.starts_with("/clusters/search/") {
        true => asked.error(403, "AccessDeniedException"),
        false => asked.replay(),
    });
    assert_eq!(verdicts(&server.audit()), ["orders pass", "search unknown"]);
}

#[test]
fn a_firewall_on_a_route_is_not_lost_for_being_newer_than_the_sdk() {
    let server = Server::with_fault("ec2:DescribeRouteTables", |asked| {
        let firewall = "<igwFirewall><status>active</status></igwFirewall><gatewayId>";
        asked.replay().edited(|body| body.replace("<gatewayId>igw", &format!("{firewall}igw")))
    });
    assert_unknown(&server.audit(), "a route has an IgwFirewall");
}

#[test]
fn retry_after_is_waited_for() {
    let times: &Mutex<Vec<Instant>> = Box::leak(Box::default());
    assert_whole(&Server::with_fault("eks:ListClusters", |asked| {
        times.lock().unwrap().push(Instant::now());
        match asked.repeats {
            0 => asked.error(429, "TooManyRequestsException").with_header("Retry-After: 2"),
            _ => asked.replay(),
        }
    }));
    let times = times.lock().unwrap();
    assert!(times.len() == 2 && times[1] - times[0] >= Duration::from_secs(2));
}

#[test]
fn throttling_outlasts_the_tries_that_other_faults_get() {
    assert_whole(&Server::start(|asked| match &*asked.action {
        "ec2:DescribeSubnets" if asked.repeats < 4 => asked.error(503, "RequestLimitExceeded"),
        "route53resolver:ListResolverRules" if asked.repeats < 4 => asked.error(400, "ThrottlingException"),
        _ => asked.replay(),
    }));
}

#[test]
fn a_wait_of_an_hour_is_a_gap_instead() {
    let later = |asked: &Asked| asked.error(429, "Throttling").with_header("Retry-After: 3600");
    assert_unknown(&Server::with_fault("ec2:DescribeRouteTables", later).audit(), "HTTP 429 Throttling");
}

/// A fault, and the reason that its gap gives.
type Fault = (fn(&Asked) -> Reply, &'static str);

const PASSING_FAULTS: [Fault; 3] = [
    (|asked| asked.error(500, "InternalError"), "HTTP 500 InternalError"),
    (|_| Reply::Hangup, "the connection failed"),
    (|_| Reply::ok("<html>a proxy's page</html>"), "could not be understood"),
];

#[test]
fn a_fault_that_passes_leaves_no_trace() {
    for (fault, _) in PASSING_FAULTS {
        let is_hit = |asked: &Asked| asked.repeats == 0 && !asked.action.starts_with("route53");
        assert_whole(&Server::start(move |asked| if is_hit(asked) { fault(asked) } else { asked.replay() }));
    }
}

#[test]
fn a_fault_that_stays_is_a_gap() {
    for (fault, reason) in PASSING_FAULTS {
        let server = Server::with_fault("ec2:DescribeNetworkAcls", fault);
        assert_unknown(&server.audit(), reason);
        assert_eq!(
            server.asked().iter().filter(|asked| asked.action == "ec2:DescribeNetworkAcls").count(),
            3
        );
    }
}

#[test]
#[ignore = "second tier: waits for a time-out"]
fn a_server_that_never_answers_is_a_gap() {
    let server = Server::with_fault("ec2:DescribeNetworkAcls", |_| {
        std::thread::sleep(Duration::from_secs(300));
        Reply::Hangup
    });
    assert_unknown(
        &server.willjoin().env("AWS_MAX_ATTEMPTS", "1").check(&["--aws", REGION]),
        "no answer came in time",
    );
}

/// The request with the token of a page taken out, if it has one.
fn without_token(asked: &Asked) -> Option<String> {
    let tokens = [
        "&NextToken=next",
        "&nextToken=next",
        "&Marker=next",
        r#""NextToken":"next","#,
        r#","NextToken":"next""#,
    ];
    tokens.iter().find(|token| asked.text.contains(*token)).map(|token| asked.text.replace(token, ""))
}

/// A page with nothing but the token of the next, for one call in each way of paging.
fn empty_page(action: &str) -> Option<Reply> {
    Some(Reply::ok(match action {
        "ec2:DescribeRouteTables" => {
            "<DescribeRouteTablesResponse><routeTableSet/><nextToken>next</nextToken></DescribeRouteTablesResponse>"
        }
        "eks:ListClusters" => r#"{"clusters": [], "nextToken": "next"}"#,
        "network-firewall:ListFirewalls" => r#"{"Firewalls": [], "NextToken": "next"}"#,
        "iam:ListRolePolicies" => {
            "<ListRolePoliciesResponse><ListRolePoliciesResult><PolicyNames/><IsTruncated>true</IsTruncated>\
            <Marker>next</Marker></ListRolePoliciesResult></ListRolePoliciesResponse>"
        }
        "route53:ListResourceRecordSets" => {
            "<ListResourceRecordSetsResponse><ResourceRecordSets/><IsTruncated>true</IsTruncated><MaxItems>1</MaxItems>\
            <NextRecordName>next</NextRecordName><NextRecordType>A</NextRecordType></ListResourceRecordSetsResponse>"
        }
        _ => return None,
    }))
}

#[test]
fn an_empty_page_is_not_the_last() {
    let paged = Server::start(|asked| {
        let later =
            asked.text.contains("?name=next&type=A").then(|| asked.text.replace("?name=next&type=A", ""));
        match later.or_else(|| without_token(asked)) {
            Some(first) => asked.replay_as(&first),
            None => empty_page(&asked.action).unwrap_or_else(|| asked.replay()),
        }
    });
    let listings = |server: &Server| server.snapshot()["scopes"][0]["listings"].clone();
    assert_eq!(listings(&paged), listings(&Server::start(Asked::replay)));
    assert_eq!(paged.asked().iter().filter(|asked| asked.text.contains("next")).count(), 5);
}

#[test]
fn half_a_list_is_not_taken_for_the_whole() {
    let server = Server::with_fault("eks:ListClusters", |asked| match without_token(asked) {
        Some(_) => asked.error(403, "AccessDeniedException"),
        None => Reply::ok(r#"{"clusters": ["orders"], "nextToken": "next"}"#),
    });
    assert!(rules(&server.audit().json(), "unknown").contains("clusters-not-listed"));
}

#[test]
fn pages_that_go_round_come_to_an_end() {
    let server = Server::with_fault("ec2:DescribeRouteTables", |asked| empty_page(&asked.action).unwrap());
    assert_unknown(&server.audit(), "its pages do not come to an end");
}

#[test]
fn a_token_that_expires_at_any_point_never_gives_a_pass() {
    for last in [1, 10, 25, 40, 55, 70] {
        let count = AtomicUsize::new(0);
        let server = Server::start(move |asked| match count.fetch_add(1, Ordering::SeqCst) < last {
            true => asked.replay(),
            false => asked.error(400, "ExpiredToken"),
        });
        let run = server.check_hub_plan();
        assert!([1, 3].contains(&run.code) && run.stdout.contains("ExpiredToken"), "{last}: {}", run.stdout);
    }
}
