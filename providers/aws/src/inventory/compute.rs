//! Launch settings, and the machines that are started with them.

use willjoin_kubernetes::{ImageFamily, Joiner, UserData};
use willjoin_records::{Known, Written};

use super::{Disk, Id};

/// A launch template, a launch configuration, or an instance's own settings.
#[derive(Debug, PartialEq)]
pub(crate) struct Template {
    pub(crate) image: Known<Option<Image>>,
    pub(crate) instance_type: Option<String>,
    pub(crate) user_data: Known<Option<Script>>,
    /// Set when Karpenter or eksctl writes the template, and knows more of it than AWS is told.
    pub(crate) generated: Option<Generated>,
    pub(crate) instance_groups: Known<Vec<Id>>,
    pub(crate) interface_groups: Known<Vec<Id>>,
    pub(crate) subnet: Known<Option<Id>>,
    pub(crate) assigns_public_ip: Known<Option<bool>>,
    pub(crate) profile: Known<Option<Id>>,
    pub(crate) metadata: Known<Metadata>,
    pub(crate) metadata_at: Written,
    pub(crate) disks: Vec<Disk>,
    /// The keys of the tags that it gives instances.
    pub(crate) tags: Vec<String>,
    pub(crate) is_spot: bool,
    /// The number of the version that these settings are, unless apply will make it.
    pub(crate) latest_version: Option<u32>,
    pub(crate) default_version: Option<u32>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Script {
    pub(crate) user_data: UserData,
    /// The clusters whose attributes it holds.
    pub(crate) clusters: Vec<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Generated {
    pub(crate) joiner: Joiner,
    /// The family that its user data is written for.
    pub(crate) family: Option<ImageFamily>,
}

/// A machine image.
#[derive(Debug, PartialEq)]
pub(crate) struct Image {
    /// Its name or that of its SSM parameter, which a bare id does not give.
    pub(crate) name: Option<String>,
}

/// The options of the instance metadata service. `None` leaves one to the account and the image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Metadata {
    pub(crate) is_enabled: Option<bool>,
    pub(crate) requires_tokens: Option<bool>,
    pub(crate) hop_limit: Option<u32>,
    pub(crate) serves_tags: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TemplateUse {
    pub(crate) id: Id,
    pub(crate) version: TemplateVersion,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TemplateVersion {
    Latest,
    Default,
    Number(u32),
}

/// An Auto Scaling group or an instance, which may be nodes.
#[derive(Debug, PartialEq)]
pub(crate) struct Machines {
    pub(crate) is_group: bool,
    pub(crate) template: Known<TemplateUse>,
    pub(crate) subnets: Known<Vec<Id>>,
    pub(crate) count: Option<u32>,
    pub(crate) max_count: Option<u32>,
    /// Those that take the place of its template's.
    pub(crate) instance_types: Vec<String>,
    /// Whether some of its instances may be Spot and others not.
    pub(crate) mixes_markets: bool,
    /// The keys of the tags that its instances get.
    pub(crate) tags: Vec<String>,
    /// The cluster that its tags name.
    pub(crate) tagged_for: Option<Id>,
}
