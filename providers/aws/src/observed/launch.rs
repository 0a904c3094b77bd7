//! The calls that foretell whether instances will be launched. None is needed for a verdict.

pub const QUOTA: &str = "servicequotas:GetServiceQuota";
pub const INSTANCE_TYPES: &str = "ec2:DescribeInstanceTypes";
pub const OFFERINGS: &str = "ec2:DescribeInstanceTypeOfferings";
pub const ENCRYPTION_BY_DEFAULT: &str = "ec2:GetEbsEncryptionByDefault";
pub const DEFAULT_KEY: &str = "ec2:GetEbsDefaultKmsKeyId";
pub const KEY: &str = "kms:DescribeKey";
pub const KEY_POLICY: &str = "kms:GetKeyPolicy";
pub const KEY_GRANTS: &str = "kms:ListGrants";
pub const SIMULATION: &str = "iam:SimulatePrincipalPolicy";
pub const INSIGHTS: &str = "eks:ListInsights";

pub const CALLS: [&str; 10] = [
    QUOTA,
    INSTANCE_TYPES,
    OFFERINGS,
    ENCRYPTION_BY_DEFAULT,
    DEFAULT_KEY,
    KEY,
    KEY_POLICY,
    KEY_GRANTS,
    SIMULATION,
    INSIGHTS,
];

/// The field that the reader adds to a quota, as AWS gives no usage with it.
pub const RUNNING_VCPUS: &str = "RunningVCpus";
/// What a managed group gets if it names none.
pub const DEFAULT_INSTANCE_TYPE: &str = "t3.medium";

/// The letters that start the types of a class, and the codes of its On-Demand and its Spot quota.
#[rustfmt::skip]
const CLASSES: [(&[&str], &str, Option<&str>); 10] = [
    (&["a", "c", "d", "h", "i", "im", "is", "m", "r", "t", "z"], "L-1216C47A", Some("L-34B43A08")),
    (&["g", "gr", "vt"], "L-DB2E81BA", Some("L-3819A6DF")),
    (&["p"], "L-417A185B", Some("L-7212CCBC")),
    (&["inf"], "L-1945791B", Some("L-B5D1601B")),
    (&["trn"], "L-2C3B7624", None),
    (&["dl"], "L-6E869C2A", None),
    (&["f"], "L-74FC7D96", None),
    (&["x"], "L-7295265B", None),
    (&["hpc"], "L-F7808C92", None),
    (&["u"], "L-43DA4232", None),
];

/// The quota that an instance of a type counts against.
pub fn quota_code(instance_type: &str, is_spot: bool) -> Option<&'static str> {
    let letters = instance_type.split(|own: char| !own.is_ascii_alphabetic()).next()?;
    let (_, on_demand, spot) = CLASSES.iter().find(|(starts, ..)| starts.contains(&letters))?;
    if is_spot { *spot } else { Some(on_demand) }
}
