//! What a key's policy says to whatever launches the nodes.

use wildmatch::WildMatch;
use willjoin_model::Holds;

use crate::inventory::{Condition, Role, Statement};
use crate::policy::element;

const SCALING_ROLE: &str = "role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling";

/// Who asks EC2 for the disks.
#[derive(Clone, Copy)]
pub(super) enum Launcher<'i> {
    /// Its service-linked role, whose own policy has no KMS action.
    AutoScaling,
    Controller(&'i Role),
}

pub(super) struct KeyRequest<'a> {
    pub(super) launcher: Launcher<'a>,
    /// Whether its own IAM policies allow the action, which counts where the key defers to the account.
    pub(super) is_allowed_by_iam: Holds,
    pub(super) region: Option<&'a str>,
}

impl Launcher<'_> {
    /// Whether an ARN, or a pattern of them, is its role. The account is taken to be the right one.
    pub(super) fn is(self, pattern: &str) -> Holds {
        let resource = pattern.splitn(6, ':').nth(5).unwrap_or(pattern);
        match self {
            Self::AutoScaling if pattern.contains("aws_iam_service_linked_role.") => Holds::Yes,
            Self::AutoScaling => {
                (resource.starts_with(SCALING_ROLE) || WildMatch::new(resource).matches(SCALING_ROLE)).into()
            }
            Self::Controller(role) if role.arn.as_deref() == Some(pattern) => Holds::Yes,
            Self::Controller(role) => match (
                role.name.as_deref(),
                resource.strip_prefix("role/").or(resource.starts_with('*').then_some(resource)),
            ) {
                (Some(name), Some(own)) if !name.contains("${") => {
                    WildMatch::new(own.rsplit('/').next().unwrap_or(own)).matches(name).into()
                }
                (_, Some(own)) if !own.starts_with("aws-service-role/") => Holds::Maybe,
                _ => Holds::No,
            },
        }
    }
}

impl KeyRequest<'_> {
    /// `policy` is `None` for the default one.
    pub(super) fn is_allowed(&self, policy: Option<&[Statement]>, action: &str) -> Holds {
        policy.map_or(self.is_allowed_by_iam, |own| self.any_applies(own, true, action))
    }

    pub(super) fn is_denied(&self, policy: Option<&[Statement]>, action: &str) -> Holds {
        self.any_applies(policy.unwrap_or_default(), false, action)
    }

    fn any_applies(&self, policy: &[Statement], allows: bool, action: &str) -> Holds {
        let wanted = format!("kms:{action}").to_ascii_lowercase();
        let is_account = |name: &str| name.ends_with(":root") || name.bytes().all(|own| own.is_ascii_digit());
        let principal = |name: &str| match name {
            "*" => Holds::Yes,
            _ if is_account(name) && allows => self.is_allowed_by_iam,
            _ if is_account(name) => Holds::Yes,
            _ => self.launcher.is(name),
        };
        let applies = |statement: &Statement| {
            let actions = element(&statement.actions, |own| {
                WildMatch::new(&own.to_ascii_lowercase()).matches(&wanted).into()
            });
            let conditions = statement.conditions.iter().map(|test| self.meets(test, action));
            Holds::all([actions, element(&statement.principals, principal)].into_iter().chain(conditions))
        };
        Holds::any(policy.iter().filter(|statement| statement.allows == allows).map(applies))
    }

    fn meets(&self, test: &Condition, action: &str) -> Holds {
        let any_value = |matches: &dyn Fn(&str) -> Holds| {
            Holds::any(test.values.iter().map(|own| own.as_deref().map_or(Holds::Maybe, matches)))
        };
        let is_ec2 = |service: &str| match self.region {
            Some(region) => WildMatch::new(service.trim_end_matches(".cn"))
                .matches(&format!("ec2.{region}.amazonaws.com"))
                .into(),
            None => (service.starts_with('*') || service.starts_with("ec2.")).into(),
        };
        let is_equal = match &*test.key {
            "kms:calleraccount" | "aws:principalaccount" | "aws:principalorgid" => Holds::Yes,
            "kms:viaservice" => any_value(&is_ec2),
            "aws:principalarn" => any_value(&|pattern| self.launcher.is(pattern)),
            "kms:grantisforawsresource" if action == "CreateGrant" => {
                any_value(&|own| (own == "true").into())
            }
            _ => Holds::Maybe,
        };
        match test.operator.trim_start_matches("foranyvalue:").trim_end_matches("ifexists") {
            "stringequals" | "stringlike" | "arnequals" | "arnlike" | "bool" => is_equal,
            "stringnotequals" | "stringnotlike" | "arnnotequals" | "arnnotlike" => !is_equal,
            _ => Holds::Maybe,
        }
    }
}
