//! The keys of nodes' disks.

use aws_sdk_kms::{Client, types};
use futures_util::future::{join, join_all};
use serde_json::{Value, json};
use willjoin_aws::observed::{Fields, Kind, Wanted, calls, launch};

use crate::printed::shapes;
use crate::reader::{Reader, pages};

pub(super) async fn read(reader: &Reader<'_>, wanted: &Wanted) {
    if !super::launch::has_nodes(reader, wanted) {
        return;
    }
    let is_on = pages!(once reader.ec2.get_ebs_encryption_by_default(), |own| json!({"EbsEncryptionByDefault": own.ebs_encryption_by_default}));
    let default =
        pages!(once reader.ec2.get_ebs_default_kms_key_id(), |own| json!({"KmsKeyId": own.kms_key_id}));
    reader.list_all(vec![(launch::ENCRYPTION_BY_DEFAULT, is_on), (launch::DEFAULT_KEY, default)]).await;

    let mut references = reader.texts(&[
        (launch::DEFAULT_KEY, "KmsKeyId"),
        (calls::TEMPLATE_VERSIONS, "LaunchTemplateData.BlockDeviceMappings.Ebs.KmsKeyId"),
    ]);
    references.extend(wanted.named(Kind::Key).map(str::to_owned));
    // Another account shows no policy, and a key of another region is a fault whatever it says.
    references.retain(|own| reader.owns(own) && !own.contains("alias/aws/"));
    let client = &Client::new(&reader.config);
    join_all(references.iter().map(|own| {
        reader.describe(launch::KEY, own, pages!(once client.describe_key().key_id(own), key_metadata))
    }))
    .await;

    let mut keys = reader.items(launch::KEY);
    keys.retain(|key| !key.is("KeyManager", &["AWS"]));
    let arns: std::collections::BTreeSet<_> = keys.texts("Arn").into_iter().collect();
    join_all(arns.into_iter().map(|arn| read_access(reader, client, arn))).await;
}

async fn read_access(reader: &Reader<'_>, client: &Client, arn: &str) {
    let policy = pages!(once client.get_key_policy().key_id(arn).policy_name("default"), |own| json!({"Policy": own.policy}));
    let grants = async {
        let all = pages!(client.list_grants().key_id(arn).limit(100), grants, set_marker, next_marker);
        // EBS holds one for each disk, in the name of a service or a session.
        let is_for_role =
            |grant: &Value| grant.text("GranteePrincipal").is_some_and(|own| own.contains(":role/"));
        let answer = reader.fetch(launch::KEY_GRANTS, &all).await;
        reader.keep(
            launch::KEY_GRANTS,
            Some(arn),
            answer.map(|all| all.into_iter().filter(is_for_role).collect()),
        );
    };
    join(reader.list_of(launch::KEY_POLICY, arn, policy), grants).await;
}

shapes! {
    types, Pascal;
    KeyMetadata { key_id, arn, key_state, key_manager, key_spec }
    GrantListEntry { grantee_principal, operations };

    KeyState, KeyManagerType, KeySpec, GrantOperation
}
