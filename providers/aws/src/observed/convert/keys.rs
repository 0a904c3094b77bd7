//! KMS keys, and the account's defaults for disk encryption.

use super::{Resource, account_setting};
use crate::inventory::key_name;
use crate::observed::answers::Answers;
use crate::observed::{Fields, KeyFacts, launch};

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let defaults = [
        (
            launch::ENCRYPTION_BY_DEFAULT,
            "aws_ebs_encryption_by_default",
            [("enabled", "EbsEncryptionByDefault")],
        ),
        (launch::DEFAULT_KEY, "aws_ebs_default_kms_key", [("key_arn", "KmsKeyId")]),
    ];
    let answered = defaults.iter().filter(|(call, ..)| answers.whole(call).is_ok());
    let defaults = answered.filter_map(|(call, kind, mapping)| account_setting(answers, call, kind, mapping));
    defaults
        .chain(answers.subjects(launch::KEY).into_iter().flat_map(|reference| key(answers, reference)))
        .collect()
}

fn key(answers: &Answers<'_>, reference: &str) -> Vec<Resource> {
    let (Ok(item), name) = (answers.about(launch::KEY, reference), key_name(reference)) else {
        return Vec::new();
    };
    let (Some(id), Some(arn)) = (item.text("KeyId"), item.text("Arn")) else {
        return vec![Resource::new("aws_kms_key", name).set("is_enabled", false)];
    };
    let grants = answers.about(launch::KEY_GRANTS, arn);
    let key = Resource::new("aws_kms_key", arn)
        .set("id", id)
        .set("is_enabled", item.is("KeyState", &["Enabled", "Updating"]))
        .set("customer_master_key_spec", item.text("KeySpec"))
        .copy_answer(&answers.described(launch::KEY_POLICY, arn), &[("policy", "Policy")])
        .with_fact(KeyFacts {
            is_managed_by_aws: item.is("KeyManager", &["AWS"]),
            shows_grants: grants.is_ok(),
        });
    let alias =
        name.starts_with("alias/").then(|| Resource::new("aws_kms_alias", name).set("target_key_id", id));
    let grants = grants.unwrap_or_default().iter().enumerate().map(|(number, grant)| {
        let mapping = [("grantee_principal", "GranteePrincipal"), ("operations", "Operations")];
        Resource::new("aws_kms_grant", &format!("{arn}/grant/{number}"))
            .set("key_id", id)
            .copy(grant, &mapping)
    });
    [key].into_iter().chain(alias).chain(grants).collect()
}
