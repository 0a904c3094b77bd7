//! A new cluster's disk encryption set, and the vault that holds its key.

use willjoin_model::shared_rules::DISK_KEY_UNUSABLE;
use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Known, Object};

use super::Outlook;
use crate::id;
use crate::inventory::{EncryptionSet, Principal, Vault};
use crate::rules::identity::Grants;

const KEY_ROLE: &str = "Key Vault Crypto Service Encryption User";

impl Outlook<'_> {
    pub(super) fn disk_key(&mut self, grants: &Grants<'_>) -> Option<Finding> {
        let (aks, inventory) = (self.aks, self.inventory);
        let id = aks.settings().disk_encryption_set.as_ref()?;
        let unusable = |severity, cause: &Origin, label: &str, symptom| {
            let message = format!("the disks of {} cannot be encrypted with their key", aks.name());
            aks.finding(&DISK_KEY_UNUSABLE, severity, message)
                .cause(cause)
                .cause(&aks.cluster.origin)
                .label(label)
                .symptom(symptom)
        };
        let is_abroad = |region: &Known<String>| {
            region.as_deref().ok().zip(aks.region().ok()).is_some_and(|(own, wanted)| own != wanted)
        };
        let abroad = |origin| {
            unusable(
                aks.refusal(),
                origin,
                "is in another region than the cluster",
                "KeyVaultAndDiskInDifferentRegions",
            )
            .fix("keep the cluster, the set and the vault in one region")
        };
        let set = inventory.encryption_sets.get(id);
        if let Some(set) = set.filter(|set| is_abroad(&set.data.region)) {
            return Some(abroad(&set.origin));
        }
        let vault = set.and_then(|set| {
            inventory.vaults.iter().find(|own| set.data.vault_name.as_deref() == Some(id::name(&own.id)))
        });
        let Some((set, vault)) = set.zip(vault) else {
            self.not_checked.insert(format!(
                "the disk key of {}, as its set or its vault is not in the inputs",
                aks.name()
            ));
            return None;
        };
        if is_abroad(&vault.data.region) {
            Some(abroad(&vault.origin))
        } else if vault.data.has_purge_protection == Ok(false) {
            let finding = unusable(
                aks.refusal(),
                &vault.data.purge_protection_at,
                "has no purge protection",
                "KeyVaultNotPurgeProtectionEnabled",
            );
            Some(finding.fix("turn purge protection on"))
        } else {
            // The right may come through a group.
            let finding = unusable(
                Severity::Warning,
                &set.origin,
                "nothing in the inputs gives its identity a right on the key",
                "KeyVaultAccessForbidden",
            );
            (set.is_new() && !self.may_use(grants, set, vault)).then(|| {
                finding.fix(format!(
                    "give it {KEY_ROLE} on {}, or an access policy with Get, WrapKey and UnwrapKey",
                    vault.name
                ))
            })
        }
    }

    fn may_use(&self, grants: &Grants<'_>, set: &Object<EncryptionSet>, vault: &Object<Vault>) -> bool {
        let Some(principal) = &set.data.principal else { return true };
        let name = match principal {
            Principal::Guid(guid) => guid,
            Principal::Of(owner) => &**owner,
        };
        let has_policy = self
            .inventory
            .vault_policies
            .iter()
            .any(|policy| policy.data.as_ref().map_or(true, |own| own == principal));
        has_policy || !grants.giving(Some(&[name]), KEY_ROLE, &vault.id).is_empty()
    }
}
