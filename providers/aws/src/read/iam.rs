//! Roles, their policies, and policy documents in all their forms.

use std::cell::Cell;

use willjoin_kubernetes::UNKNOWN_TEXT;
use willjoin_records::{Known, Node, Side, Unread, Value};

use super::ids::{Ids, POLICY, ROLE};
use super::loader::Loader;
use super::text::{render, spell, spelt};
use crate::inventory::{Condition, Grant, Link, Patterns, Policy, Role, Statement};
use crate::observed::LEFT_OUT;

/// How many documents one policy may draw on, directly or not.
const MAX_SOURCES: usize = 128;

pub(super) fn role(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.roles,
        |node, ids| Role {
            trust: document(&node.at("assume_role_policy")),
            has_path: node.at("path").known_text().is_some_and(|path| path != "/"),
            name: spelling(node, "name"),
            arn: spelling(node, "arn"),
            boundary: Some(node.at("permissions_boundary"))
                .filter(|own| !own.is_absent())
                .map(|own| managed(&own, ids))
                .transpose(),
            boundary_at: node.at("permissions_boundary").written(),
        },
    );
    let role = loader.own();
    loader.inline("managed_policy_arns", |loader, arn| attach(loader, &role, arn));
    loader.inline("inline_policy", |loader, policy| {
        if !policy.at("policy").is_absent() {
            embed(loader, &role, policy);
        }
    });
}

fn spelling(role: &Node<'_>, attribute: &str) -> Option<String> {
    role.record().and_then(|record| spell(&record.exported(attribute), record))
}

pub(super) fn policy(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.policies, |node, _| document(&node.at("policy")));
}

pub(super) fn role_policy(loader: &mut Loader<'_, '_>) {
    embed(loader, &loader.ids.required(&loader.node.at("role"), ROLE), &loader.node.clone());
}

pub(super) fn attachment(loader: &mut Loader<'_, '_>) {
    attach(loader, &loader.ids.required(&loader.node.at("role"), ROLE), &loader.node.at("policy_arn"));
}

pub(super) fn attachment_to_many(loader: &mut Loader<'_, '_>) {
    let arn = loader.node.at("policy_arn");
    loader.inline("roles", |loader, role| attach(loader, &loader.ids.required(role, ROLE), &arn));
}

pub(super) fn exclusive_attachments(loader: &mut Loader<'_, '_>) {
    let role = loader.ids.required(&loader.node.at("role_name"), ROLE);
    loader.inline("policy_arns", |loader, arn| attach(loader, &role, arn));
}

pub(super) fn instance_profile(loader: &mut Loader<'_, '_>) {
    loader
        .object(|all| &mut all.instance_profiles, |node, ids| ids.required(&node.at("role|role_arn"), ROLE));
}

fn managed<'a>(arn: &Node<'a>, ids: &Ids<'a>) -> Known<Grant> {
    let of_aws = spelt(arn).ok().filter(|arn| arn.contains(":iam::aws:policy/"));
    match of_aws.as_deref().and_then(|arn| arn.rsplit('/').next()) {
        Some(name) => Ok(Grant::Aws(name.to_owned())),
        None => ids.required(arn, POLICY).map(Grant::Customer),
    }
}

fn attach<'a>(loader: &mut Loader<'_, 'a>, role: &Link, arn: &Node<'a>) {
    let grant = managed(arn, loader.ids);
    let key = match &grant {
        Ok(Grant::Aws(name)) => Some(name.clone()),
        Ok(Grant::Customer(id)) => Some(id.to_string()),
        _ => None,
    };
    loader.child(|all| &mut all.grants, role, key, arn, grant);
}

fn embed<'a>(loader: &mut Loader<'_, 'a>, role: &Link, node: &Node<'a>) {
    let key = node.at("name").known_text().map(|name| format!("inline {name}"));
    loader.child(|all| &mut all.grants, role, key, node, document(&node.at("policy")).map(Grant::Inline));
}

/// A policy that is JSON, `jsonencode`, or the result of an `aws_iam_policy_document` that waits for apply.
pub(super) fn document(node: &Node<'_>) -> Known<Policy> {
    document_within(node, &Cell::new(0))
}

fn document_within(node: &Node<'_>, drawn_on: &Cell<usize>) -> Known<Policy> {
    let source = match node.value()? {
        Value::Symbol(symbol) | Value::Derived(symbol) => {
            node.record().and_then(|record| record.sibling(&symbol.resource))
        }
        _ => None,
    };
    let Some(source) = source.filter(|source| source.kind() == "aws_iam_policy_document") else {
        let json = node.decoded();
        return match json.value()? {
            Value::Object(_) => json.at("Statement").each(json_statement),
            Value::String(_) => Err(node.because("is not a policy document")),
            _ => Err(node.not_known()),
        };
    };
    let source = source.node(Side::After);
    if !source.at("override_policy_documents").is_absent() {
        return Err(node.not_known());
    }
    if drawn_on.replace(drawn_on.get() + 1) >= MAX_SOURCES {
        let limit = format!("a policy draws on more than the limit of {MAX_SOURCES} documents");
        return Err(Unread::over_limit(&node.origin(), limit));
    }
    let drawn = source.at("source_policy_documents").each(|other| document_within(other, drawn_on))?;
    Ok([drawn.concat(), source.at("statement").each(block_statement)?].concat())
}

fn json_statement(node: &Node<'_>) -> Known<Statement> {
    let principals = |element: &Node<'_>| match element.entries() {
        Ok(types) => types.iter().flat_map(|(_, names)| texts(names)).collect(),
        Err(_) => texts(element),
    };
    let mut conditions = Vec::new();
    for (operator, tests) in node.at("Condition").entries()? {
        conditions.extend(tests.entries()?.iter().map(|(key, values)| condition(&operator, key, values)));
    }
    Ok(Statement {
        allows: node.at("Effect").word_or("")? == "allow",
        actions: patterns(node, ["Action", "NotAction"], texts),
        resources: patterns(node, ["Resource", "NotResource"], texts),
        principals: patterns(node, ["Principal", "NotPrincipal"], principals),
        conditions,
    })
}

fn block_statement(node: &Node<'_>) -> Known<Statement> {
    let principals = |blocks: &Node<'_>| match blocks.items() {
        Ok(blocks) => blocks.iter().flat_map(|block| texts(&block.at("identifiers"))).collect(),
        Err(unread) => vec![Err(unread)],
    };
    Ok(Statement {
        allows: node.at("effect").word_or("allow")? == "allow",
        actions: patterns(node, ["actions", "not_actions"], texts),
        resources: patterns(node, ["resources", "not_resources"], texts),
        principals: patterns(node, ["principals", "not_principals"], principals),
        conditions: node.at("condition").each(|test| {
            // The key of a web identity starts with an issuer that only apply names.
            let key = test.at("variable");
            let key = spelt(&key).or_else(|unread| match key.value()? {
                late @ Value::Template(_) => Ok(render(late, &mut |_| UNKNOWN_TEXT.to_string())),
                _ => Err(unread),
            })?;
            Ok(condition(&spelt(&test.at("test"))?, &key, &test.at("values")))
        })?,
    })
}

fn patterns(
    statement: &Node<'_>,
    [plain, negated]: [&str; 2],
    read: impl Fn(&Node<'_>) -> Vec<Known<String>>,
) -> Patterns {
    let is_negated = statement.at(plain).is_absent();
    Patterns { is_negated, items: read(&statement.at(if is_negated { negated } else { plain })) }
}

fn condition(operator: &str, key: &str, values: &Node<'_>) -> Condition {
    let unless_left_out = |value: Known<String>| match value? {
        text if text == LEFT_OUT => Err(values.because("was left out of the snapshot")),
        text => Ok(text),
    };
    Condition {
        operator: operator.to_ascii_lowercase(),
        key: key.to_ascii_lowercase(),
        values: texts(values).into_iter().map(unless_left_out).collect(),
    }
}

fn texts(list: &Node<'_>) -> Vec<Known<String>> {
    list.items().map_or_else(|unread| vec![Err(unread)], |items| items.iter().map(spelt).collect())
}
