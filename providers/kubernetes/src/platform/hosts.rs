//! The hosts that each installer's nodes reach on port 443. `{region}` stands for the cluster's.
//!
//! Sources, as of August 2026: "Configuring your firewall" in openshift/openshift-docs, the egress lists
//! of openshift/osd-network-verifier, and the book of kubernetes-sigs/cluster-api-provider-aws. They do not
//! say which hosts a node cannot do without: that grading is ours.

use willjoin_model::Impact;

use super::{Infrastructure, Installation, Installer};

pub(super) struct Hosts {
    pub(super) purpose: &'static str,
    pub(super) impact: Impact,
    /// Separated by spaces.
    pub(super) names: &'static str,
}

const fn fatal(purpose: &'static str, names: &'static str) -> Hosts {
    Hosts { purpose, impact: Impact::Fatal, names }
}

const fn degrading(purpose: &'static str, names: &'static str) -> Hosts {
    Hosts { purpose, impact: Impact::Degrading, names }
}

const RELEASE: Hosts = fatal(
    "the release images",
    "quay.io cdn01.quay.io cdn02.quay.io cdn03.quay.io cdn04.quay.io cdn05.quay.io cdn06.quay.io \
     quayio-production-s3.s3.amazonaws.com",
);
const RELEASE_NETWORK: Hosts = fatal("the release images", "cdn.quay.io");
const RED_HAT_IMAGES: Hosts =
    degrading("Red Hat's registries", "registry.redhat.io registry.access.redhat.com sso.redhat.com");
const SIGNATURES: Hosts = degrading("Red Hat's registries", "access.redhat.com");
const UPDATES: Hosts =
    degrading("Red Hat's update service", "api.openshift.com console.redhat.com mirror.openshift.com");
const BOOT_IMAGES: Hosts =
    degrading("the boot images and signatures", "rhcos.mirror.openshift.com storage.googleapis.com");
const TELEMETRY: Hosts = Hosts {
    impact: Impact::Optional,
    ..fatal(
        "Red Hat's telemetry",
        "cert-api.access.redhat.com api.access.redhat.com infogw.api.openshift.com",
    )
};

const AWS_MACHINES: Hosts =
    fatal("the AWS APIs", "ec2.{region}.amazonaws.com elasticloadbalancing.{region}.amazonaws.com");
const S3: Hosts = fatal("S3", "*.s3.{region}.amazonaws.com");
const STS: Hosts = fatal("STS", "sts.{region}.amazonaws.com");
const AWS_OPERATORS: Hosts = degrading(
    "the AWS APIs of the operators",
    "ec2.amazonaws.com iam.amazonaws.com route53.amazonaws.com sts.amazonaws.com sts.{region}.amazonaws.com \
     tagging.us-east-1.amazonaws.com tagging.{region}.amazonaws.com",
);
const AWS_INSTALLER: Hosts = degrading(
    "the AWS APIs of the operators",
    "events.amazonaws.com servicequotas.{region}.amazonaws.com *.s3.amazonaws.com *.s3.dualstack.{region}.amazonaws.com",
);
const ROSA_SERVICE: Hosts = degrading("ROSA's service", "infogw.api.openshift.com sts.amazonaws.com");
const ROSA_OPERATIONS: Hosts = degrading(
    "ROSA's operations",
    "catalog.redhat.com registry.connect.redhat.com oidc.op1.openshiftapps.com observatorium.api.openshift.com \
     observatorium-mst.api.openshift.com events.{region}.amazonaws.com quay-registry.s3.amazonaws.com \
     api.pagerduty.com events.pagerduty.com api.deadmanssnitch.com nosnch.in http-inputs-osdsecuritylogs.splunkcloud.com",
);
const ECR: Hosts = fatal("ECR", "api.ecr.{region}.amazonaws.com *.dkr.ecr.{region}.amazonaws.com");
const BOOTSTRAP_DATA: Hosts = fatal("their bootstrap data", "secretsmanager.{region}.amazonaws.com");

const AZURE_APIS: Hosts = fatal("the Azure APIs", "management.azure.com login.microsoftonline.com");
const IGNITION_BLOB: Hosts = fatal("the Ignition file's storage", "*.blob.core.windows.net");

const UPSTREAM_IMAGES: Hosts = degrading("the default image registry", "registry.k8s.io");

pub(super) fn of(installation: &Installation) -> Vec<&'static Hosts> {
    let (images, cloud): (&[_], &[_]) = match (installation.installer, installation.cloud) {
        (Installer::OpenShift, Infrastructure::Aws) => {
            (OPENSHIFT_IMAGES, &[&AWS_MACHINES, &S3, &AWS_OPERATORS, &AWS_INSTALLER])
        }
        (Installer::OpenShift, Infrastructure::Azure) => (OPENSHIFT_IMAGES, &[&AZURE_APIS, &IGNITION_BLOB]),
        (Installer::RosaClassic, _) => (
            &[&RELEASE, &RED_HAT_IMAGES],
            &[&AWS_MACHINES, &STS, &UPDATES, &TELEMETRY, &AWS_OPERATORS, &ROSA_OPERATIONS],
        ),
        (Installer::RosaHosted, _) => {
            (&[&RELEASE, &RED_HAT_IMAGES, &SIGNATURES], &[&STS, &UPDATES, &ROSA_SERVICE])
        }
        (Installer::RosaZeroEgress, _) => (&[], &[&STS, &ECR, &S3]),
        // What ARO cannot do without goes through the service's own gateway.
        (Installer::Aro, _) => (&[], &[]),
        (Installer::Kubeadm, _) => (&[&UPSTREAM_IMAGES], &[]),
        (Installer::ClusterApi, Infrastructure::Aws) => {
            (&[&UPSTREAM_IMAGES], &[&AWS_MACHINES, &BOOTSTRAP_DATA])
        }
        (Installer::ClusterApi, Infrastructure::Azure) => (&[&UPSTREAM_IMAGES], &[&AZURE_APIS]),
    };
    images.iter().filter(|_| !installation.has_mirror).chain(cloud).copied().collect()
}

const OPENSHIFT_IMAGES: &[&Hosts] =
    &[&RELEASE, &RELEASE_NETWORK, &RED_HAT_IMAGES, &SIGNATURES, &UPDATES, &BOOT_IMAGES, &TELEMETRY];
