//! Decides whether IAM policy statements allow one request.

use wildmatch::WildMatch;
use willjoin_model::Holds;
use willjoin_records::Known;

use crate::inventory::{Condition, Patterns, Role, Statement};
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
    /// The role that it is about, in place of `resource`.
    pub(crate) role: Option<&'a Role>,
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
    Holds::all([grants(statements.clone(), request), !denies(statements, request)])
}

/// Whether some statement allows the request, whatever others deny.
pub(crate) fn grants<'s>(statements: impl IntoIterator<Item = &'s Statement>, request: Request<'_>) -> Holds {
    Holds::any(
        statements
            .into_iter()
            .filter(|statement| statement.allows)
            .map(|statement| applies(statement, request)),
    )
}

/// Whether a trust policy could let this service account assume its role.
pub(crate) fn trusts_service_account(trust: &[Statement], account: &str) -> bool {
    let request = Request { action: "sts:AssumeRoleWithWebIdentity", ..Request::default() };
    let may_name_it = |test: &Condition| {
        let claims = [(":sub", account), (":aud", "sts.amazonaws.com")];
        claims.iter().all(|(claim, own)| !test.key.ends_with(claim) || may_accept(test, own))
    };
    allows(trust.iter().filter(|statement| statement.conditions.iter().all(may_name_it)), request)
        != Holds::No
}

/// Whether a test of a string could hold for this value. Only the operators that end in `Like` take wildcards.
fn may_accept(test: &Condition, own: &str) -> bool {
    let is_it = |value: &String| {
        value.contains("${")
            || value == own
            || test.operator.contains("like") && WildMatch::new(value).matches(own)
    };
    test.operator.contains("not") || test.values.iter().any(|value| value.as_ref().map_or(true, is_it))
}

/// Whether a trust policy could let a service do this. A condition, such as one on the source account, is taken
/// to be met.
pub(crate) fn trusts_service<'s>(
    trust: impl IntoIterator<Item = &'s Statement> + Clone,
    service: &str,
    action: &str,
) -> bool {
    allows(trust, Request { action, principal: Some(service), ..Request::default() }) != Holds::No
}

/// Whether a pattern of ARNs holds a role. A new role's ARN is a symbol, and its account is taken to be right.
fn holds_role(pattern: &str, role: &Role) -> Holds {
    let is_symbol = |text: &str| text.starts_with("${") && text.ends_with(".arn}");
    match (role.arn.as_deref(), role.name.as_deref(), pattern.split_once(":role/")) {
        (Some(arn), ..) if WildMatch::new(pattern).matches(arn) => Holds::Yes,
        (Some(_), ..) if is_symbol(pattern) => Holds::No,
        (Some(arn), ..) if !arn.contains("${") && !pattern.contains("${") => Holds::No,
        (_, Some(name), Some((_, own))) if !name.contains("${") && !own.contains("${") => {
            WildMatch::new(own.rsplit('/').next().unwrap_or(own)).matches(name).into()
        }
        _ => Holds::Maybe,
    }
}

/// Whether some statement denies the request.
pub(crate) fn denies<'s>(statements: impl IntoIterator<Item = &'s Statement>, request: Request<'_>) -> Holds {
    Holds::any(
        statements
            .into_iter()
            .filter(|statement| !statement.allows)
            .map(|statement| applies(statement, request)),
    )
}

fn applies(statement: &Statement, request: Request<'_>) -> Holds {
    let action = request.action.to_ascii_lowercase();
    let resource = |pattern: &str| match request.resource {
        _ if request.role.is_some() => request.role.map_or(Holds::No, |role| holds_role(pattern, role)),
        Some(arn) if WildMatch::new(pattern).matches(arn) => Holds::Yes,
        Some(_) if request.resource_account() != Some(OTHER_IMAGE_ACCOUNT) => Holds::No,
        _ if pattern == "*" => Holds::Yes,
        _ if action.starts_with("kms:") && pattern.contains("aws_kms_") => Holds::Maybe,
        // An ARN of another service cannot be what the action is about.
        _ if pattern.split(':').nth(2) != action.split(':').next() => Holds::No,
        _ => Holds::Maybe,
    };
    let principal = |pattern: &str| match request.principal {
        _ if pattern == "*" => Holds::Yes,
        Some(name) => Holds::from(pattern.trim_end_matches(".cn") == name),
        None if request.is_signed_by_aws => Holds::No,
        None if pattern.ends_with(":root") => Holds::Yes,
        None => Holds::Maybe,
    };
    let elements = [
        element(&statement.actions, |pattern| {
            Holds::from(WildMatch::new(&pattern.to_ascii_lowercase()).matches(&action))
        }),
        element(&statement.resources, resource),
        element(&statement.principals, principal),
    ];
    Holds::all(elements.into_iter().chain(statement.conditions.iter().map(|test| condition(test, request))))
}

pub(crate) fn element(patterns: &Patterns, matches: impl Fn(&str) -> Holds) -> Holds {
    let found = Holds::any(patterns.items.iter().map(|item| item.as_deref().map_or(Holds::Maybe, &matches)));
    if patterns.is_negated { !found } else { found }
}

/// Whether a rule looks at the values of a key, and not only at how many there are.
pub(crate) fn reads_values_of(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    OWN_RESOURCE_KEYS
        .iter()
        .chain(&[
            "aws:principalarn",
            "kms:viaservice",
            "kms:grantisforawsresource",
            "aws:securetransport",
            "aws:sourcearn",
            ":sub",
            ":aud",
        ])
        .any(|own| key.ends_with(own))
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
        "aws:securetransport" => Holds::from(test.values.iter().any(|value| is_value(value, "true"))),
        _ => Holds::Maybe,
    };
    match test.operator.trim_end_matches("ifexists") {
        "stringequals" | "stringlike" | "bool" => is_equal,
        "stringnotequals" | "stringnotlike" => !is_equal,
        _ => Holds::Maybe,
    }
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
        role: None,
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
