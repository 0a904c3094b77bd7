//! Whether the nodes' role, and the VPC CNI's, may do what they need.

use willjoin_model::{Finding, Origin, Os};
use willjoin_records::{Known, Object, Unread};

use super::permissions::{
    ASSIGN_IPV4, ASSIGN_IPV6, CONTROL_RESOURCES, DESCRIBE, GIVE_IDENTITIES, LAUNCH, NAME_NODES, PULL,
    Permission, Rights, faults_first,
};
use super::{Findings, error, warning};
use crate::eks::{Eks, PodRole, Pool};
use crate::inventory::{Borrowed, Id, Inventory, Role};
use crate::policy::{self, Request};
use crate::registry::{ROLE_LACKS_PERMISSION, WINDOWS_INCOMPLETE};
use crate::service::Service;

pub(super) const EC2: (&str, &str) = ("EC2", "ec2.amazonaws.com");
const CNI_ACCOUNT: &str = "system:serviceaccount:kube-system:aws-node";

pub(super) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let inventory = eks.inventory;
    if !pool.is_ec2() {
        return Ok(Vec::new());
    }
    let Some(id) = pool.role(inventory)? else {
        let finding = error(
            &ROLE_LACKS_PERMISSION,
            pool.settings_origin(),
            format!("the nodes of {} have no role", pool.name),
        );
        // A class without either is refused, or is a patch whose selectors are reported.
        let finding =
            finding.label("has no instance profile").cause(pool.origin).fix("set iam_instance_profile");
        return Ok(pool.class().is_none().then_some(finding).into_iter().collect());
    };
    let rights = Rights::of(inventory, &id, pool.origin)?;
    let image = eks.region().and_then(|region| Service::EcrRegistry.resource(&region));
    let about = Request { resource: image.as_deref(), ..Request::default() };
    let lack = |permission| rights.lack(eks, permission, about, pool.origin);
    let mut answers = Vec::new();
    if !pool.is_named_by_instance() {
        answers.push(lack(&DESCRIBE));
    }
    if pool.os() == Os::Linux && eks.uses_vpc_cni() {
        answers.push(lack(&PULL));
        let assign = if eks.settings().is_ipv6.clone()? { &ASSIGN_IPV6 } else { &ASSIGN_IPV4 };
        match eks.plugin_role()?.filter(|_| !starts_without_own_role(eks, pool)) {
            Some(own) => {
                let (PodRole::ServiceAccount(id) | PodRole::PodIdentity(id)) = &own;
                let user = eks.addon("vpc-cni")?.map_or(&eks.cluster.origin, |addon| &addon.origin);
                let plugin = Rights::of(inventory, id, &eks.cluster.origin)?;
                answers.push(plugin.lack(eks, assign, about, pool.origin));
                answers.push(distrust_of_pod(&plugin, &own, CNI_ACCOUNT, user));
                answers.extend(matches!(own, PodRole::PodIdentity(_)).then(|| lack(&GIVE_IDENTITIES)));
            }
            // Asking the node role first spares most pools a search of every role.
            None if rights.have(assign, about) == Ok(true) => {}
            None if matches!(eks.plugin_role(), Ok(None)) && has_annotated_plugin_role(inventory, assign) => {
            }
            None if eks.hides_plugin() && rights.have(assign, about) == Ok(false) => {
                let label = "only Kubernetes shows which network plugin it runs, and with which role";
                answers.push(Err(Unread::part(&eks.cluster.origin, label)));
            }
            None => answers.push(lack(assign)),
        }
    }
    answers.push(rights.distrust(EC2, false, pool.origin));
    faults_first(answers)
}

/// A new cluster's own role. One that is not in the inputs is named as not checked.
pub(super) fn of_cluster(eks: &Eks<'_>) -> Findings {
    let origin = &eks.cluster.origin;
    let role =
        eks.settings().role.as_ref().ok().filter(|_| eks.cluster.is_new() && !eks.settings().is_on_outpost);
    let is_configured = |id: &&Id| eks.inventory.roles.get(id).is_some_and(|own| !own.is_observed);
    let rights = role.map(|id| Rights::of(eks.inventory, id, origin));
    let rights = if role.as_ref().is_some_and(is_configured) {
        rights.transpose()?
    } else {
        rights.and_then(Result::ok)
    };
    let Some(rights) = rights else { return Ok(Vec::new()) };
    let distrust = rights.distrust(("EKS", "eks.amazonaws.com"), false, origin);
    // The authenticator asks EC2 for the private name that such a node registers under.
    let names_nodes = eks.pools.iter().any(|pool| pool.is_ec2() && !pool.is_named_by_instance());
    let lack = names_nodes.then(|| rights.lack(eks, &NAME_NODES, Request::default(), origin));
    Ok([distrust].into_iter().chain(lack).flatten().flatten().collect())
}

/// Whether the pool's first nodes run the default plugin, as the add-on with the role waits for them.
fn starts_without_own_role<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> bool {
    let addon = eks.addon("vpc-cni").ok().flatten().and_then(|addon| addon.data.as_ref().ok());
    eks.cluster.is_new()
        && eks.settings().has_default_addons == Ok(true)
        && matches!(eks.pod_identity("aws-node"), Ok(None))
        && addon.is_some_and(|addon| eks.is_after(&addon.waits_for, pool) == Ok(true))
}

/// The finding if a pod with this service account may not assume its role.
pub(super) fn distrust_of_pod(
    rights: &Rights<'_>,
    how: &PodRole,
    account: &str,
    user: &Origin,
) -> Known<Option<Finding>> {
    let role = rights.role;
    if let PodRole::PodIdentity(_) = how {
        return rights.distrust(("Pod Identity", "pods.eks.amazonaws.com"), true, user);
    }
    let finding = error(
        &ROLE_LACKS_PERMISSION,
        &role.origin,
        format!("{account} may not assume the role {}", role.name),
    );
    let fix = format!(
        "let the cluster's OIDC provider call sts:AssumeRoleWithWebIdentity for the subject {account} and the audience sts.amazonaws.com"
    );
    let finding =
        finding.label("does not trust that service account").cause(user).fix(fix).wants("subject", account);
    Ok((!policy::trusts_service_account(role.data.trust.known()?, account)).then_some(finding))
}

/// Whether a role is made for the CNI's service account, whose annotation is not in the inputs.
fn has_annotated_plugin_role(inventory: &Inventory, assign: &Permission) -> bool {
    let is_for_account = |role: &&Object<Role>| {
        role.data.trust.as_ref().is_ok_and(|trust| policy::trusts_service_account(trust, CNI_ACCOUNT))
    };
    let roles = inventory.roles.iter().filter(|role| !role.rank.is_observed()).filter(is_for_account);
    roles.filter_map(|role| Rights::of(inventory, &role.id, &role.origin).ok()).any(|rights| {
        // One that may launch instances too is a pipeline's or an administrator's.
        let has = |permission| rights.have(permission, Request::default()) == Ok(true);
        has(assign) && !has(&LAUNCH)
    })
}

/// It only ever warns, so what is not known is passed over.
pub(super) fn of_windows<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let mut findings = Vec::new();
    if pool.os() != Os::Windows {
        return Ok(findings);
    }
    let incomplete = |cause, label: &str| {
        warning(
            &WINDOWS_INCOMPLETE,
            cause,
            format!("pods on the Windows nodes of {} will not work", pool.name),
        )
        .label(label)
    };
    if eks.cluster.is_new() && eks.pools.iter().all(|pool| pool.os() == Os::Windows) {
        findings.push(
            incomplete(&eks.cluster.origin, "has no Linux node for CoreDNS")
                .fix("add a Linux node group or a Fargate profile"),
        );
    }
    let rights =
        eks.settings().role.as_ref().ok().and_then(|id| Rights::of(eks.inventory, id, pool.origin).ok());
    if let Some(Rights { role, .. }) =
        rights.filter(|own| own.have(&CONTROL_RESOURCES, Request::default()) == Ok(false))
    {
        findings.push(
            incomplete(&role.origin, &format!("may not {}", CONTROL_RESOURCES.task))
                .fix("attach AmazonEKSVPCResourceController"),
        );
    }
    Ok(findings)
}
