//! Roles and policies.

use willjoin_records::{Known, Written};

use super::Id;

#[derive(Debug, PartialEq)]
pub(crate) struct Role {
    pub(crate) trust: Known<Policy>,
    /// Whether its ARN holds a path, which aws-auth must leave out.
    pub(crate) has_path: bool,
    /// Its name and its ARN as a policy would spell them, which for a new role may be symbols.
    pub(crate) name: Option<String>,
    pub(crate) arn: Option<String>,
    pub(crate) boundary: Known<Option<Grant>>,
    pub(crate) boundary_at: Written,
}

/// A policy of a role.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Grant {
    /// One of AWS's own, by name.
    Aws(String),
    Customer(Id),
    Inline(Policy),
}

pub(crate) type Policy = Vec<Statement>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Statement {
    pub(crate) allows: bool,
    pub(crate) actions: Patterns,
    pub(crate) resources: Patterns,
    /// Of every type alike.
    pub(crate) principals: Patterns,
    pub(crate) conditions: Vec<Condition>,
}

/// An element such as `Action`, or its `Not` form. One that is left out is a `Not` with no pattern.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Patterns {
    pub(crate) is_negated: bool,
    pub(crate) items: Vec<Known<String>>,
}

/// In lower case.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Condition {
    pub(crate) operator: String,
    pub(crate) key: String,
    pub(crate) values: Vec<Known<String>>,
}
