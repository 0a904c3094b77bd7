//! What may mend AWS's faults, in the provider's words or as an `aws` command.

mod access;
mod filters;
mod routes;
mod settings;

use willjoin_kubernetes::VERSION_OUT_OF_SUPPORT;
use willjoin_model::Rule;
use willjoin_model::shared_rules::{DISK_KEY_UNUSABLE, NOT_AUTHORIZED, ROUTE_DROPS, ROUTING_LOOP};
use willjoin_records::{Fault, Proposers, Reading, Record, Remedies, Remedy};

use crate::inventory::Inventory;
use crate::registry::{
    ACL_DENIES, CLASS_IMAGE_UNFIT, CLASS_SELECTS_NOTHING, CNI_MISCONFIGURED, CNI_MISSING, EKSCTL_REFUSED,
    ENDPOINT_MISSING, GROUP_DENIES, LAUNCH_REFUSED, METADATA_DISABLED, ROLE_LACKS_PERMISSION,
    ROLE_NOT_MAPPED, SUBNET_UNSUITABLE, VPC_DNS_OFF,
};

const CLUSTER: &str = "aws_eks_cluster";
const EVERYWHERE: &str = "0.0.0.0/0";

type Proposals<'a> = Option<Vec<Remedy<'a>>>;

pub(crate) struct AwsRemedies;

const PROPOSERS: Proposers<Inventory> = Proposers(&[
    // A second route would clash with one that is only switched off.
    (&ROUTE_DROPS, routes::switch_on),
    (&ROUTE_DROPS, routes::add_route),
    (&ROUTE_DROPS, routes::associate_table),
    (&ROUTING_LOOP, routes::move_gateway),
    (&ENDPOINT_MISSING, routes::mend_endpoint),
    (&ENDPOINT_MISSING, routes::add_endpoint),
    (&GROUP_DENIES, filters::group_rule),
    (&ACL_DENIES, filters::acl_rule),
    (&NOT_AUTHORIZED, filters::public_ranges),
    (&ROLE_NOT_MAPPED, access::entry),
    (&ROLE_LACKS_PERMISSION, access::attach_policy),
    (&ROLE_LACKS_PERMISSION, access::trust),
    (&DISK_KEY_UNUSABLE, access::key_statement),
    (&CNI_MISSING, settings::install_before_nodes),
    (&CNI_MISSING, settings::add_plugin),
    (&CNI_MISCONFIGURED, settings::install_before_nodes),
    (&METADATA_DISABLED, settings::metadata),
    (&LAUNCH_REFUSED, settings::launch_template),
    (&VPC_DNS_OFF, settings::vpc_dns),
    (&SUBNET_UNSUITABLE, settings::public_address),
    (&CLASS_IMAGE_UNFIT, settings::current_image),
    (&CLASS_SELECTS_NOTHING, settings::tag_spelling),
    (&EKSCTL_REFUSED, settings::current_image),
    (&EKSCTL_REFUSED, settings::private_group),
    (&VERSION_OUT_OF_SUPPORT, |fault, _| fault.supported_version(CLUSTER, "version")),
]);

impl Remedies for AwsRemedies {
    fn covers(&self, rule: &Rule) -> bool {
        PROPOSERS.covers(rule)
    }

    fn propose<'a>(
        &self,
        faults: &[Fault<'a>],
        records: &[Record<'a>],
        readings: &[Reading],
    ) -> Vec<Vec<Remedy<'a>>> {
        PROPOSERS.propose(faults, || Inventory::read(records, readings))
    }
}

/// A command in the region of the object that a cloud reported.
fn command<'a>(object: Record<'_>, program: &str, flags: &[(&str, &str)]) -> Proposals<'a> {
    let region =
        object.reading?.scope.name.rsplit_once('/').map(|(_, own)| own).filter(|own| own.contains('-'));
    Some(vec![Remedy::run(
        program,
        &Vec::from_iter(region.map(|own| ("region", own)).into_iter().chain(flags.iter().copied())),
    )])
}
