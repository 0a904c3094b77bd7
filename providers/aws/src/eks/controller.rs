//! Karpenter's controller: where it runs, and what it calls in order to launch a node.

use wildmatch::WildMatch;
use willjoin_kubernetes::ImageFamily;
use willjoin_model::Os;
use willjoin_records::{Known, Object};

use super::{Eks, PodRole, Pool, PoolKind};
use crate::inventory::{Borrowed, ClassSource, Controller, ImageTerm};
use crate::service::Service;

const SERVICE_ACCOUNT: &str = "karpenter";

impl<'i> Eks<'i> {
    pub(crate) fn controller(&self) -> Option<&'i Object<Controller>> {
        self.inventory.controllers.iter().find(|controller| self.holds(&controller.data.cluster))
    }

    /// The pools of the EC2NodeClasses in the inputs.
    pub(crate) fn karpenter_pools(&self) -> impl Iterator<Item = &Pool<'i>> {
        self.pools.iter().filter(
            |pool| matches!(pool.kind, PoolKind::Karpenter(class) if class.source != ClassSource::Instances),
        )
    }

    /// The Fargate profiles that may run the pods of a namespace.
    pub(crate) fn profiles_for(&self, namespace: &str) -> Vec<&Pool<'i>> {
        let selects = |pool: &&Pool<'i>| match pool.kind {
            PoolKind::Fargate(profile) => profile
                .namespaces
                .as_ref()
                .map_or(true, |all| all.iter().any(|own| WildMatch::new(own).matches(namespace))),
            _ => false,
        };
        self.pools.iter().filter(selects).collect()
    }

    /// The pools with Linux nodes that Karpenter does not launch.
    pub(crate) fn standing_pools(&self) -> Vec<&Pool<'i>> {
        let stands = |pool: &&Pool<'i>| {
            !matches!(pool.kind, PoolKind::Karpenter(_) | PoolKind::Fargate(_)) && pool.os() == Os::Linux
        };
        self.pools.iter().filter(stands).collect()
    }

    /// A profile for kube-system usually picks CoreDNS alone, so it counts only where there is nothing else.
    pub(crate) fn controller_hosts(&self) -> Vec<&Pool<'i>> {
        let namespace = self.controller().and_then(|own| own.data.namespace.as_deref());
        let choices = match namespace {
            Some("kube-system") => [self.standing_pools(), self.profiles_for("kube-system"), Vec::new()],
            Some(own) => [self.profiles_for(own), self.standing_pools(), Vec::new()],
            None => [self.profiles_for("karpenter"), self.standing_pools(), self.profiles_for("kube-system")],
        };
        choices.into_iter().find(|hosts| !hosts.is_empty()).unwrap_or_default()
    }

    /// `None` when the inputs do not show it.
    pub(crate) fn controller_role(&self) -> Known<Option<PodRole>> {
        if let Some(role) = self.controller().map(|own| own.data.role.clone()).transpose()?.flatten() {
            return Ok(Some(PodRole::ServiceAccount(role)));
        }
        let identity =
            self.pod_identity(SERVICE_ACCOUNT).unwrap_or_default().map(|own| own.data.known()).transpose()?;
        Ok(identity.map(|identity| PodRole::PodIdentity(identity.role.clone())))
    }

    /// The services that it calls for the classes in the inputs.
    pub(crate) fn controller_services(&self) -> Vec<Service> {
        let controller = self.controller().map(|own| &own.data);
        let classes = || self.karpenter_pools().filter_map(Pool::class);
        let by_parameter = |term: &ImageTerm| matches!(term, ImageTerm::Alias(_) | ImageTerm::Parameter(_));
        let has_nodeadm =
            self.karpenter_pools().any(|pool| pool.family() == Ok(Some(ImageFamily::AmazonLinux2023)));
        let role = self.controller_role().unwrap_or_default();
        let services = [
            (Service::Ec2, true),
            (Service::Eks, has_nodeadm || controller.is_some_and(|own| own.describes_cluster)),
            (Service::Ssm, classes().any(|class| class.images.iter().any(by_parameter))),
            (Service::Iam, classes().any(|class| class.has_role)),
            (Service::Sts, matches!(role, Some(PodRole::ServiceAccount(_)))),
            (Service::PodIdentity, matches!(role, Some(PodRole::PodIdentity(_)))),
            (Service::PublicEcr, controller.is_some_and(|own| own.has_public_image)),
            (Service::Sqs, controller.is_some_and(|own| own.has_queue)),
        ];
        services
            .into_iter()
            .filter(|(_, is_called)| *is_called && classes().next().is_some())
            .map(|(service, _)| service)
            .collect()
    }
}
