//! What the AWS provider would fill in during a plan, for sources that nobody planned.

use willjoin_records::{UnplannedBlock, Value};

use crate::observed::partition_of;

/// Stands for the caller's account. No account has this number.
const ACCOUNT: &str = "000000000000";

pub(crate) fn defaults(block: &UnplannedBlock<'_>) -> Vec<(&'static str, Value)> {
    if !block.is_lookup {
        let is_selectable =
            matches!(block.kind, "aws_subnet" | "aws_security_group" | "aws_default_security_group");
        let tags = || match (block.provider_setting)("default_tags") {
            Value::List(blocks) => blocks.first()?.get("tags").cloned(),
            other => Some(other).filter(|own| matches!(own, Value::Unknown(_))),
        };
        return is_selectable.then(tags).flatten().map(|tags| ("tags_all", tags)).into_iter().collect();
    }
    let region = (block.provider_setting)("region");
    let partition = partition_of(region.as_str().unwrap_or_default());
    let caller = || format!("arn:{partition}:iam::{ACCOUNT}:role/caller").into();
    match (block.kind, region.as_str()) {
        ("aws_partition", _) => {
            let suffix = if partition == "aws-cn" { "amazonaws.com.cn" } else { "amazonaws.com" };
            vec![("id", partition.into()), ("partition", partition.into()), ("dns_suffix", suffix.into())]
        }
        ("aws_caller_identity", _) => {
            vec![("id", ACCOUNT.into()), ("account_id", ACCOUNT.into()), ("arn", caller())]
        }
        ("aws_iam_session_context", _) => vec![("issuer_arn", caller())],
        ("aws_region", Some(name)) => {
            ["id", "name", "region"].map(|attribute| (attribute, name.into())).into()
        }
        ("aws_availability_zones", Some(name)) => {
            let zones = |spell: &dyn Fn(char, u8) -> String| {
                Vec::from([('a', 1), ('b', 2), ('c', 3)].map(|(letter, number)| spell(letter, number))).into()
            };
            vec![
                ("names", zones(&|letter, _| format!("{name}{letter}"))),
                ("zone_ids", zones(&|_, number| format!("{name}-az{number}"))),
            ]
        }
        _ => Vec::new(),
    }
}
