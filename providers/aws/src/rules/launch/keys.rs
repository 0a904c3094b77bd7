//! Whether whatever launches a pool may use the keys of its disks.

use willjoin_model::shared_rules::{DISK_KEY_UNUSABLE, READ_FAILED};
use willjoin_model::{Finding, Holds, Origin, Severity};
use willjoin_records::{Known, Object, Unread};

use super::disks;
use super::key_policy::{KeyRequest, Launcher};
use crate::eks::{Eks, PodRole, Pool, PoolKind};
use crate::inventory::{Borrowed, Id, Key, Statement, account_setting, key_name};
use crate::policy::Request;
use crate::rules::permissions::{Rights, USE_KEY, faults_first};
use crate::rules::{Findings, error};

const NEEDED: [&str; 3] = ["CreateGrant", "Decrypt", "GenerateDataKeyWithoutPlaintext"];
/// AWS asks for these too.
const ADVISED: [&str; 4] = ["DescribeKey", "Encrypt", "ReEncryptFrom", "ReEncryptTo"];

/// A customer's key that a pool's disks get.
struct KeyUse<'a, 'i> {
    eks: &'a Eks<'i>,
    pool: &'a Pool<'i>,
    reference: Known<Id>,
    /// Where it is chosen.
    at: &'i Origin,
}

pub(in crate::rules) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    faults_first(uses(eks, pool).iter().map(KeyUse::fault))
}

/// Whether some key of the pool's goes unchecked.
pub(super) fn has_unseen_key<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> bool {
    let is_seen = |used: &KeyUse<'_, '_>| {
        used.key()
            .is_some_and(|key| key.data.is_managed_by_aws || used.request().is_some() && !is_withheld(key))
    };
    !uses(eks, pool).iter().all(is_seen)
}

fn is_withheld(key: &Object<Key>) -> bool {
    key.data.policy.as_ref().is_err_and(|unread| unread.gap().rule.id == READ_FAILED.id)
}

fn uses<'a, 'i>(eks: &'a Eks<'i>, pool: &'a Pool<'i>) -> Vec<KeyUse<'a, 'i>> {
    if !pool.is_ec2() {
        return Vec::new();
    }
    let (inventory, own) = (eks.inventory, disks::of(pool));
    let mut keys: Vec<(Known<Id>, &Origin)> =
        own.iter().filter_map(|disk| Some((disk.key.clone().transpose()?, &*disk.key_at))).collect();
    if inventory.default_disk_keys.iter().next().is_some() {
        let (account, region) = (eks.account(), eks.region());
        let is_forced = account_setting(&inventory.disk_encryption, account, region.as_deref())
            .is_some_and(|own| own.data == Ok(true));
        // Karpenter encrypts the disk that it maps by itself.
        let takes_default = own.is_empty() && (is_forced || pool.class().is_some())
            || own.iter().any(|disk| disk.key == Ok(None) && (is_forced || disk.is_encrypted));
        let default = account_setting(&inventory.default_disk_keys, account, region.as_deref())
            .filter(|_| takes_default);
        keys.extend(default.map(|setting| (setting.data.clone(), &setting.origin)));
    }
    keys.retain(|(key, _)| !key.as_ref().is_ok_and(|own| key_name(own).starts_with("alias/aws/")));
    keys.into_iter().map(|(reference, at)| KeyUse { eks, pool, reference, at }).collect()
}

impl<'i> KeyUse<'_, 'i> {
    fn key(&self) -> Option<&'i Object<Key>> {
        let (inventory, name) = (self.eks.inventory, key_name(self.reference.as_ref().ok()?));
        let target = inventory.key_aliases.get(name).and_then(|alias| alias.data.as_ref().ok());
        inventory.keys.get(target.map_or(name, |own| key_name(own)))
    }

    /// `None` when the inputs do not show who launches the pool. Its region is filled in by the caller.
    fn request(&self) -> Option<KeyRequest<'i>> {
        let (launcher, is_allowed_by_iam) = match self.pool.kind {
            PoolKind::SelfManaged(machines) if !machines.is_group => return None,
            PoolKind::Karpenter(_) => {
                let (PodRole::ServiceAccount(id) | PodRole::PodIdentity(id)) =
                    self.eks.controller_role().ok()??;
                let rights = Rights::of(self.eks.inventory, &id, self.pool.origin).ok()?;
                (
                    Launcher::Controller(&rights.role.data),
                    rights.have(&USE_KEY, Request::default()).map_or(Holds::Maybe, Holds::from),
                )
            }
            _ => (Launcher::AutoScaling, Holds::No),
        };
        Some(KeyRequest { launcher, is_allowed_by_iam, region: None })
    }

    fn unusable(&self, cause: &Origin, label: impl Into<String>, fix: impl Into<String>) -> Finding {
        let message =
            format!("no node of {} will start, as the key of its disks cannot be used", self.pool.name);
        let finding =
            error(&DISK_KEY_UNUSABLE, cause, message).label(label).cause(self.at).cause(self.pool.origin);
        finding.symptom("Client.InternalError: Client error on launch").fix(fix)
    }

    fn fault(&self) -> Known<Option<Finding>> {
        let region = self.eks.region();
        let of_arn = self
            .reference
            .as_ref()
            .ok()
            .filter(|own| own.starts_with("arn:"))
            .and_then(|arn| arn.split(':').nth(3));
        if let Some((own, _)) =
            of_arn.zip(region.as_deref()).filter(|(own, wanted)| own != wanted && !own.contains('$'))
        {
            return Ok(Some(self.unusable(
                self.at,
                format!("the key is in {own}"),
                "use a key of the cluster's region",
            )));
        }
        let Some(key) = self.key().filter(|key| !key.data.is_managed_by_aws) else { return Ok(None) };
        key.read.clone()?;
        if !key.data.is_enabled {
            return Ok(Some(self.unusable(
                &key.origin,
                "is disabled, or is not there",
                "enable the key, or use another",
            )));
        }
        if !key.data.is_symmetric {
            return Ok(Some(self.unusable(
                &key.origin,
                "is not a symmetric key",
                "use a SYMMETRIC_DEFAULT key",
            )));
        }
        let request = self.request().filter(|_| !is_withheld(key));
        request.map_or(Ok(None), |request| {
            self.refusal(key, &KeyRequest { region: region.as_deref(), ..request })
        })
    }

    fn refusal(&self, key: &Object<Key>, request: &KeyRequest<'_>) -> Known<Option<Finding>> {
        let inventory = self.eks.inventory;
        let (policy, origin): (Option<&[Statement]>, _) = match inventory.key_policies.below(&key.id).next() {
            Some(own) => (Some(own.data.known()?), &own.origin),
            None => (inventory.key_policies.complete().and(key.data.policy.known())?.as_deref(), &key.origin),
        };
        let may = |action: &str| {
            let granted = inventory.key_grants.below(&key.id).map(|grant| match &grant.data {
                Ok(grant) if grant.operations.iter().any(|own| own == action) => {
                    request.launcher.is(&grant.grantee)
                }
                Ok(_) => Holds::No,
                Err(_) => Holds::Maybe,
            });
            let unplaced = inventory.key_grants.complete().map_or(Holds::Maybe, |()| Holds::No);
            let allowed = Holds::any(granted.chain([unplaced, request.is_allowed(policy, action)]));
            Holds::all([allowed, !request.is_denied(policy, action)])
        };
        let refused = |actions: &[&'static str]| {
            actions.iter().copied().filter(|own| may(own) == Holds::No).collect::<Vec<_>>()
        };
        let (who, role) = match request.launcher {
            Launcher::AutoScaling => {
                ("Auto Scaling", "the key's policy, to the role AWSServiceRoleForAutoScaling")
            }
            Launcher::Controller(_) => ("Karpenter's controller", "the controller's IAM policy or the key's"),
        };
        let finding = |actions: Vec<&str>| {
            let actions = actions.iter().map(|own| format!("kms:{own}")).collect::<Vec<_>>().join(", ");
            let subject = if policy.is_none() { "its default policy" } else { "its policy" };
            self.unusable(
                origin,
                format!("{subject} does not let {who} call {actions}"),
                format!("allow {actions} in {role}"),
            )
        };
        let (needed, advised) = (refused(&NEEDED), refused(&ADVISED));
        if !needed.is_empty() && key.data.shows_grants {
            let (missing, is_auto_scaling) =
                ([needed, advised].concat(), matches!(request.launcher, Launcher::AutoScaling));
            let finding = finding(missing.clone());
            return Ok(Some(if is_auto_scaling {
                finding.wants("actions", missing.join(" "))
            } else {
                finding
            }));
        }
        if NEEDED.iter().any(|action| may(action) == Holds::Maybe) {
            return Err(Unread::value(
                origin,
                format!("a condition, or a value that is not known, decides whether {who} may use it"),
            ));
        }
        let rest = [needed, advised].concat();
        let message = format!("{who} may lack a right on the key of the disks of {}", self.pool.name);
        Ok((!rest.is_empty()).then(|| Finding { severity: Severity::Warning, message, ..finding(rest) }))
    }
}
