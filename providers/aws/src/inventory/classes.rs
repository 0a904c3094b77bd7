//! The objects of Karpenter and of Auto Mode, and the tags that they select by.

use willjoin_model::Finding;
use willjoin_records::{Known, Written};

use super::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Launcher {
    Karpenter,
    AutoMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ClassSource {
    /// It is made up from the instances that are running.
    Instances,
    File,
    Terraform,
}

/// An EC2NodeClass, or Auto Mode's NodeClass.
#[derive(Debug, PartialEq)]
pub(crate) struct NodeClass {
    pub(crate) launcher: Launcher,
    pub(crate) source: ClassSource,
    /// `None` when only its selectors can tell.
    pub(crate) cluster: Option<Id>,
    pub(crate) subnets: Selector,
    pub(crate) groups: Selector,
    /// `None` when it names an instance profile, which its template holds.
    pub(crate) role: Known<Option<Id>>,
    pub(crate) has_role: bool,
    pub(crate) images: Vec<ImageTerm>,
    pub(crate) images_at: Written,
    /// The fields of `spec.kubelet` that are known.
    pub(crate) kubelet: Vec<(String, serde_json::Value, Written)>,
    /// What is wrong with it whatever else the inputs hold.
    pub(crate) faults: Vec<Finding>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum ImageTerm {
    /// The family's part of it, in lower case.
    Alias(String),
    Parameter(Option<String>),
    Named(String),
    /// An id or tags, which say nothing of the image.
    Other,
}

/// It selects what any of its terms does.
#[derive(Debug, PartialEq)]
pub(crate) struct Selector {
    pub(crate) terms: Known<Vec<Term>>,
    pub(crate) at: Written,
}

/// Names and the values of tags are patterns.
#[derive(Debug, PartialEq)]
pub(crate) enum Term {
    Id(Id),
    Name(String),
    Tags(Vec<(String, String)>),
}

/// What a subnet or a security group can be selected by.
#[derive(Debug, PartialEq)]
pub(crate) struct Tags {
    pub(crate) tags: Vec<(String, Known<String>)>,
    /// An error when it may have others.
    pub(crate) rest: Known<()>,
    /// A group's name.
    pub(crate) name: Known<String>,
    /// `None` where its source does not say.
    pub(crate) vpc: Option<Id>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct NodePool {
    pub(crate) cluster: Option<Id>,
    pub(crate) launcher: Launcher,
    pub(crate) class: Known<String>,
    pub(crate) class_at: Written,
    /// Those on the zone's name or id that are known.
    pub(crate) zones: Vec<ZoneRequirement>,
    pub(crate) labels: Vec<(String, String)>,
    pub(crate) faults: Vec<Finding>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ZoneRequirement {
    pub(crate) is_by_id: bool,
    pub(crate) is_negated: bool,
    pub(crate) zones: Vec<String>,
    pub(crate) at: Written,
}

/// Karpenter's controller. What is not known of it is taken to be as its chart's defaults.
#[derive(Debug, PartialEq)]
pub(crate) struct Controller {
    pub(crate) cluster: Option<Id>,
    pub(crate) namespace: Option<String>,
    pub(crate) service_account: Option<String>,
    /// Its major and minor version.
    pub(crate) version: Vec<u16>,
    pub(crate) describes_cluster: bool,
    pub(crate) uses_cluster_dns: bool,
    pub(crate) has_public_image: bool,
    pub(crate) has_queue: bool,
    /// The role in its service account's annotation.
    pub(crate) role: Known<Option<Id>>,
}
