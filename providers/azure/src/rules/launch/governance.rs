//! What the subscription forbids: unregistered providers, locks and Azure Policy.

use serde_json::Value as Json;
use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::Change;

use super::Outlook;
use crate::id;
use crate::observed::arm::{items, text};
use crate::observed::launch::{LOCKS, POLICY, REGISTRATION};
use crate::observed::{PolicyQuestion, policy_questions};
use crate::registry::{POLICY_DENIES, PROVIDER_UNREGISTERED, SCOPE_LOCKED};

impl Outlook<'_> {
    pub(super) fn registration(&mut self) -> Option<Finding> {
        let aks = self.aks;
        if !aks.cluster.is_new() || !aks.settings().is_of_azurerm || self.inventory.registers_providers {
            return None;
        }
        let state = text(self.answer(&REGISTRATION, None)?.first()?, "registrationState");
        let message = format!("Azure will refuse {}, as its subscription has not registered AKS", aks.name());
        let finding =
            aks.finding(&PROVIDER_UNREGISTERED, Severity::Error, message).cause(&aks.cluster.origin);
        matches!(state, "NotRegistered" | "Unregistered" | "Unregistering")
            .then(|| finding.symptom("MissingSubscriptionRegistration"))
    }

    pub(super) fn locks(&mut self) -> Vec<Finding> {
        let (aks, locks) = (self.aks, self.answer(&LOCKS, None).unwrap_or_default());
        let own = id::split_subscription(&aks.cluster.id).map_or("", |(_, rest)| rest);
        let nodes = self
            .inventory
            .cluster_states
            .get(&aks.cluster.id)
            .map(|state| format!("/resourcegroups/{}", state.data.node_group));
        let is_changed = aks.cluster.change != Change::None
            || aks.pools.iter().any(|pool| pool.change != Change::None || aks.makes_nodes(pool));
        let finding = |lock: &Json| {
            let id = text(lock, "id").to_ascii_lowercase();
            let (_, scope) =
                id::split_subscription(id.rsplit_once("/providers/microsoft.authorization/locks/")?.0)?;
            let covers = |id: &str| {
                id.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            let is_on_nodes = scope.is_empty() || nodes.as_deref().is_some_and(covers);
            let (severity, message) = match text(lock, "level") {
                "ReadOnly" if is_on_nodes || covers(own) => (
                    if is_changed { Severity::Error } else { Severity::Warning },
                    "a ReadOnly lock forbids any change to",
                ),
                "CanNotDelete" if is_on_nodes => {
                    (Severity::Warning, "a CanNotDelete lock keeps AKS from removing nodes of")
                }
                _ => return None,
            };
            let finding = aks.finding(&SCOPE_LOCKED, severity, format!("{message} {}", aks.name()));
            Some(
                finding
                    .cause(&Origin::new(text(lock, "id")))
                    .cause(&aks.cluster.origin)
                    .symptom("ScopeLocked"),
            )
        };
        locks.iter().filter_map(finding).collect()
    }

    pub(super) fn policy(&mut self) -> Vec<Finding> {
        let (aks, mut findings) = (self.aks, Vec::new());
        for question in self.scope.map(|_| policy_questions(self.inventory, aks)).unwrap_or_default() {
            let evaluations = self.answer(&POLICY, Some(&question.key())).unwrap_or_default();
            for denial in evaluations.iter().filter(|own| is_denial(own, &question)) {
                let kind = text(&question.content, "type");
                let (severity, message) = match question.is_guess {
                    true => (
                        Severity::Warning,
                        format!("Azure Policy may deny the {kind} that AKS makes for {}", aks.name()),
                    ),
                    false => (Severity::Error, format!("Azure Policy denies {}", aks.name())),
                };
                let finding = aks.finding(&POLICY_DENIES, severity, message).cause(&aks.cluster.origin);
                let finding = finding.cause(&Origin::new(text(denial, "policyInfo.policyAssignmentId")));
                findings.push(
                    finding
                        .label(format!("it is denied for its {}", paths(denial).join(" and ")))
                        .symptom("RequestDisallowedByPolicy"),
                );
            }
        }
        findings
    }
}

fn paths(evaluation: &Json) -> Vec<&str> {
    items(evaluation, "evaluationDetails.evaluatedExpressions").iter().map(|own| text(own, "path")).collect()
}

/// A policy that looked at something which the question left out says nothing of the real object.
fn is_denial(evaluation: &Json, question: &PolicyQuestion) -> bool {
    let paths = paths(evaluation);
    text(evaluation, "evaluationResult") == "NonCompliant"
        && text(evaluation, "effectDetails.policyEffect").eq_ignore_ascii_case("deny")
        && !paths.is_empty()
        && paths.iter().all(|path| question.holds(path))
}
