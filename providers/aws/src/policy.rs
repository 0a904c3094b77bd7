//! Decides whether IAM policy statements allow one request.

use wildmatch::WildMatch;
use willjoin_model::Holds;
use willjoin_records::Known;

use crate::inventory::{Condition, Patterns, Statement};
use crate::service::OTHER_IMAGE_ACCOUNT;

/// Keys that a policy sets to its owner's own network. Only a call through an endpoint has them.
const OWN_NETWORK_KEYS: [&str; 2] = ["aws:sourcevpc", "aws:sourcevpce"];
const OWN_CALLER_KEYS: [&str; 2] = ["aws:principalaccount", "aws:principalorgid"];
const OWN_RESOURCE_KEYS: [&str; 3] = ["aws:resourceaccount", "aws:resourceorgid", "s3:resourceaccount"];

/// What is asked for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    pub(crate) action: &'a str,
    /// An ARN of AWS's own. With `None` it is something in the user's account.
    pub(crate) resource: Option<&'a str>,
    /// With `None` it is a role in the user's account.
    pub(crate) principal: Option<&'a str>,
    /// Whether AWS signs it, as it does the links to image layers.
    pub(crate) is_signed_by_aws: bool,
    pub(crate) is_through_endpoint: bool,
}

impl Request<'_> {
    fn resource_account(&self) -> Option<&str> {
        self.resource?.split(':').nth(4)
    }
}

/// Whether some statement allows the request, and none denies it.
pub(crate) fn allows<'s>(
    statements: impl IntoIterator<Item = &'s Statement> + Clone,
    request: Request<'_>,
) -> Holds {
    let matching = |allows| {
        any(statements.clone().into_iter().filter(|s| s.allows == allows).map(|s| applies(s, request)))
    };
    all([matching(true), not(matching(false))])
}

/// Whether a trust policy could let this service account assume its role.
pub(crate) fn trusts_service_account(trust: &[Statement], account: &str) -> bool {
    let request = Request { action: "sts:AssumeRoleWithWebIdentity", ..Request::default() };
    let may_name_it = |test: &Condition| {
        let is_it = |value: &Known<String>| {
            value.as_ref().map_or(true, |value| WildMatch::new(value).matches(account))
        };
        !test.key.ends_with(":sub") || test.operator.contains("not") || test.values.iter().any(is_it)
    };
    allows(trust.iter().filter(|statement| statement.conditions.iter().all(may_name_it)), request)
        != Holds::No
}

/// Whether some statement denies the request.
pub(crate) fn denies<'s>(statements: impl IntoIterator<Item = &'s Statement>, request: Request<'_>) -> Holds {
    any(statements
        .into_iter()
        .filter(|statement| !statement.allows)
        .map(|statement| applies(statement, request)))
}

fn applies(statement: &Statement, request: Request<'_>) -> Holds {
    let action = request.action.to_ascii_lowercase();
    let resource = |pattern: &str| match request.resource {
        Some(arn) if WildMatch::new(pattern).matches(arn) => Holds::Yes,
        Some(_) if request.resource_account() != Some(OTHER_IMAGE_ACCOUNT) => Holds::No,
        _ if pattern == "*" => Holds::Yes,
        // An ARN of another service cannot be what the action is about.
        _ if pattern.split(':').nth(2) != action.split(':').next() => Holds::No,
        _ => Holds::Maybe,
    };
    let principal = |pattern: &str| match request.principal {
        _ if pattern == "*" => Holds::Yes,
        Some(name) => sure(pattern.trim_end_matches(".cn") == name),
        None if request.is_signed_by_aws => Holds::No,
        None if pattern.ends_with(":root") => Holds::Yes,
        None => Holds::Maybe,
    };
    let elements = [
        element(&statement.actions, |pattern| {
            sure(WildMatch::new(&pattern.to_ascii_lowercase()).matches(&action))
        }),
        element(&statement.resources, resource),
        element(&statement.principals, principal),
    ];
    all(elements.into_iter().chain(statement.conditions.iter().map(|test| condition(test, request))))
}

fn element(patterns: &Patterns, matches: impl Fn(&str) -> Holds) -> Holds {
    let found = any(patterns.items.iter().map(|item| item.as_deref().map_or(Holds::Maybe, &matches)));
    if patterns.is_negated { not(found) } else { found }
}

/// Whether [`condition`] looks at the values of a key, and not only at how many there are.
pub(crate) fn reads_values_of(key: &str) -> bool {
    OWN_RESOURCE_KEYS.iter().chain(&["aws:securetransport"]).any(|own| own.eq_ignore_ascii_case(key))
}

/// Only the conditions that fence in an account are decided. Their one value is taken to be the user's own.
fn condition(test: &Condition, request: Request<'_>) -> Holds {
    let key = test.key.as_str();
    let unless_listed = || if test.values.len() > 1 { Holds::Maybe } else { Holds::No };
    let is_value = |value: &Known<String>, text: &str| value.as_deref().is_ok_and(|value| value == text);
    let is_equal = match key {
        _ if OWN_NETWORK_KEYS.contains(&key) && request.is_through_endpoint => Holds::Yes,
        _ if OWN_CALLER_KEYS.contains(&key) && request.is_signed_by_aws => unless_listed(),
        _ if OWN_RESOURCE_KEYS.contains(&key) && request.resource.is_some() => {
            let is_listed =
                |value| request.resource_account().is_some_and(|account| is_value(value, account));
            if test.values.iter().any(is_listed) { Holds::Yes } else { unless_listed() }
        }
        _ if OWN_CALLER_KEYS.contains(&key) || OWN_RESOURCE_KEYS.contains(&key) => Holds::Yes,
        "aws:securetransport" => sure(test.values.iter().any(|value| is_value(value, "true"))),
        _ => Holds::Maybe,
    };
    match test.operator.trim_end_matches("ifexists") {
        "stringequals" | "stringlike" | "bool" => is_equal,
        "stringnotequals" | "stringnotlike" => not(is_equal),
        _ => Holds::Maybe,
    }
}

fn sure(is_so: bool) -> Holds {
    if is_so { Holds::Yes } else { Holds::No }
}

pub(crate) fn not(holds: Holds) -> Holds {
    match holds {
        Holds::Yes => Holds::No,
        Holds::No => Holds::Yes,
        Holds::Maybe => Holds::Maybe,
    }
}

pub(crate) fn any(answers: impl IntoIterator<Item = Holds>) -> Holds {
    answers.into_iter().fold(Holds::No, |so_far, next| match (so_far, next) {
        (Holds::Yes, _) | (_, Holds::Yes) => Holds::Yes,
        (Holds::No, Holds::No) => Holds::No,
        _ => Holds::Maybe,
    })
}

pub(crate) fn all(answers: impl IntoIterator<Item = Holds>) -> Holds {
    not(any(answers.into_iter().map(not)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAYER: Request<'_> = Request {
        is_through_endpoint: true,
        action: "s3:GetObject",
        resource: Some("arn:aws:s3:::prod-eu-west-1-starport-layer-bucket/layer"),
        principal: None,
        is_signed_by_aws: true,
    };

    fn statement(allows: bool, action: &str, resource: &str) -> Statement {
        let one = |text: &str| Patterns { is_negated: false, items: vec![Ok(text.to_owned())] };
        Statement {
            allows,
            actions: one(action),
            resources: one(resource),
            principals: one("*"),
            conditions: Vec::new(),
        }
    }

    fn when(operator: &str, key: &str, statement: Statement) -> Statement {
        let test = Condition {
            operator: operator.to_owned(),
            key: key.to_owned(),
            values: vec![Ok("own".to_owned())],
        };
        Statement { conditions: vec![test], ..statement }
    }

    #[test]
    fn wildcards_match_and_a_deny_wins() {
        assert_eq!(allows(&[statement(true, "S3:Get*", "arn:aws:s3:::prod-*/*")], LAYER), Holds::Yes);
        assert_eq!(allows(&[statement(true, "s3:*", "arn:aws:s3:::ours/*")], LAYER), Holds::No);
        assert_eq!(allows(&[statement(true, "*", "*"), statement(false, "s3:*", "*")], LAYER), Holds::No);
    }

    #[test]
    fn a_perimeter_keeps_out_aws_s_bucket_but_not_the_nodes_own_calls() {
        let describe = Request { action: "ec2:DescribeInstances", ..Request::default() };
        for key in ["aws:principalorgid", "aws:resourceaccount"] {
            let policy = [when("stringequals", key, statement(true, "*", "*"))];
            assert_eq!((allows(&policy, LAYER), allows(&policy, describe)), (Holds::No, Holds::Yes), "{key}");
        }
        let fence =
            [statement(true, "*", "*"), when("stringnotequals", "aws:sourcevpc", statement(false, "*", "*"))];
        assert_eq!(allows(&fence, LAYER), Holds::Yes);
    }

    #[test]
    fn another_condition_leaves_the_answer_open() {
        assert_eq!(
            allows(&[when("stringequals", "aws:principaltag/team", statement(true, "*", "*"))], LAYER),
            Holds::Maybe
        );
    }
}
