//! Whether the nodes' role, and the VPC CNI's, may do what they need.

use willjoin_model::shared_rules::READ_FAILED;
use willjoin_model::{Finding, Holds, Origin, Os};
use willjoin_records::{Known, Object, Unread};

use super::{Findings, error, warning};
use crate::eks::{Eks, PluginRole, Pool};
use crate::inventory::{Borrowed, Find, Grant, Inventory, Role, Statement};
use crate::policy::{self, Request};
use crate::registry::{ROLE_LACKS_PERMISSION, WINDOWS_INCOMPLETE};
use crate::service::Service;

/// Something that a role must be allowed.
struct Permission {
    /// Completes "may not".
    task: &'static str,
    actions: &'static [&'static str],
    /// AWS's policies that are meant for it, the usual one first.
    policies: &'static [&'static str],
}

const DESCRIBE: Permission = Permission {
    task: "describe instances",
    actions: &["ec2:DescribeInstances"],
    policies: &[
        "AmazonEKSWorkerNodePolicy",
        "AmazonEC2FullAccess",
        "AmazonEC2ReadOnlyAccess",
        "ReadOnlyAccess",
    ],
};
const PULL: Permission = Permission {
    task: "pull from ECR",
    actions: &["ecr:GetAuthorizationToken", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"],
    policies: &[
        "AmazonEC2ContainerRegistryPullOnly",
        "AmazonEC2ContainerRegistryReadOnly",
        "AmazonEC2ContainerRegistryPowerUser",
        "AmazonEC2ContainerRegistryFullAccess",
        "ReadOnlyAccess",
    ],
};
const ASSIGN_IPV4: Permission = Permission {
    task: "manage interfaces for the VPC CNI",
    actions: &["ec2:DescribeNetworkInterfaces", "ec2:AssignPrivateIpAddresses"],
    policies: &["AmazonEKS_CNI_Policy", "AmazonEC2FullAccess"],
};
const ASSIGN_IPV6: Permission = Permission {
    task: "assign IPv6 addresses for the VPC CNI",
    actions: &["ec2:DescribeNetworkInterfaces", "ec2:AssignIpv6Addresses"],
    policies: &[],
};
const CONTROL_RESOURCES: Permission = Permission {
    task: "assign addresses to Windows pods",
    actions: &["ec2:AssignPrivateIpAddresses"],
    policies: &["AmazonEKSVPCResourceController"],
};
const CNI_ACCOUNT: &str = "system:serviceaccount:kube-system:aws-node";
/// Words in the names of AWS's policies that take permissions away.
const DENYING: [&str; 2] = ["Deny", "Quarantine"];
const ALLOW_EVERYTHING: [&str; 2] = ["AdministratorAccess", "PowerUserAccess"];

/// The starts of the names of AWS's policies that are for something else. Any other may grant anything.
const UNRELATED: [&str; 10] = [
    "AmazonEKS",
    "AmazonEC2ContainerRegistry",
    "AmazonSSM",
    "AmazonEBSCSI",
    "AmazonEFSCSI",
    "AmazonS3",
    "AmazonElasticContainerRegistryPublic",
    "AmazonRoute53",
    "CloudWatch",
    "AWSXray",
];

fn has(
    inventory: &Inventory,
    role: &Object<Role>,
    permission: &Permission,
    image: Option<&str>,
) -> Known<bool> {
    let (mut statements, mut is_granted): (Vec<&Statement>, _) = (Vec::new(), false);
    let mut gap = inventory.grants.complete().err();
    for object in inventory.grants.below(&role.id) {
        if let Ok(Grant::Aws(name)) = &object.data
            && DENYING.iter().any(|word| name.contains(word))
        {
            return Err(Unread::part(&object.origin, format!("what {name} denies is not in the inputs")));
        }
        let document = object.data.known().and_then(|grant| match grant {
            Grant::Aws(name)
                if permission.policies.iter().chain(&ALLOW_EVERYTHING).any(|own| own == name) =>
            {
                is_granted = true;
                Ok(None)
            }
            Grant::Aws(name) if UNRELATED.iter().any(|start| name.starts_with(start)) => Ok(None),
            Grant::Aws(name) => {
                Err(Unread::part(&object.origin, format!("what {name} allows is not in the inputs")))
            }
            Grant::Customer(id) => {
                inventory.policies.find(id, "policy", &object.origin)?.data.known().map(Some)
            }
            Grant::Inline(policy) => Ok(Some(policy)),
        });
        match document {
            Ok(document) => statements.extend(document.into_iter().flatten()),
            // A policy that a cloud has and would not show may deny what another allows.
            Err(unread) if unread.gap().rule.id == READ_FAILED.id => return Err(unread),
            Err(unread) => gap = gap.or(Some(unread)),
        }
    }
    let allows = |action: &&str| {
        let request = Request {
            action,
            resource: image.filter(|_| Service::EcrRegistry.actions().contains(action)),
            ..Request::default()
        };
        match is_granted {
            true => policy::not(policy::denies(statements.iter().copied(), request)),
            false => policy::allows(statements.iter().copied(), request),
        }
    };
    match (policy::all(permission.actions.iter().map(allows)), gap) {
        (Holds::Yes, _) => Ok(true),
        (_, Some(unread)) if !is_granted => Err(unread),
        (Holds::No, _) => Ok(false),
        (Holds::Maybe, _) => Err(Unread::value(
            &role.origin,
            format!("a condition decides whether it may {}", permission.task),
        )),
    }
}

fn lacks(eks: &Eks<'_>, role: &Object<Role>, permission: &Permission, user: &Origin) -> Finding {
    let is_meant = |grant: &&Object<Known<Grant>>| match &grant.data {
        Ok(Grant::Aws(name)) => permission.policies.contains(&name.as_str()),
        _ => true,
    };
    let grants = &eks.inventory.grants;
    let own = grants.below(&role.id).filter(|grant| !matches!(grant.data, Ok(Grant::Aws(_))));
    let suspects =
        grants.deleted_below(&role.id).filter(is_meant).chain(own).map(|grant| &grant.origin).take(1);
    let fix = match permission.policies.first() {
        Some(name) => format!("attach {name}"),
        None => format!("attach a policy that allows {}", permission.actions.join(" and ")),
    };
    let message = format!("the role {} of {} may not {}", role.name, eks.cluster.name, permission.task);
    let finding =
        error(&ROLE_LACKS_PERMISSION, &role.origin, message).label(format!("may not {}", permission.task));
    suspects.fold(finding, Finding::cause).cause(user).fix(fix)
}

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
        return Ok(vec![
            finding.label("has no instance profile").cause(pool.origin).fix("set iam_instance_profile"),
        ]);
    };
    let role = inventory.roles.find(&id, "role", pool.origin)?;
    let image = eks.region().and_then(|region| Service::EcrRegistry.resource(&region));
    let (mut needed, mut hidden) = (Vec::new(), None);
    if !pool.is_named_by_instance() {
        needed.push((role, &DESCRIBE));
    }
    if pool.os() == Os::Linux && eks.uses_vpc_cni() {
        needed.push((role, &PULL));
        let assign = if eks.settings().is_ipv6.clone()? { &ASSIGN_IPV6 } else { &ASSIGN_IPV4 };
        match eks.plugin_role()? {
            Some(PluginRole::ServiceAccount(id) | PluginRole::PodIdentity(id)) => {
                needed.push((inventory.roles.find(&id, "role", &eks.cluster.origin)?, assign))
            }
            // Asking the node role first spares most pools a search of every role.
            None if has(inventory, role, assign, image.as_deref()) == Ok(true)
                || has_annotated_plugin_role(inventory, assign) => {}
            None if eks.hides_plugin() && has(inventory, role, assign, None) == Ok(false) => {
                let label = "only Kubernetes shows which network plugin it runs, and with which role";
                hidden = Some(Err(Unread::part(&eks.cluster.origin, label)));
            }
            None => needed.push((role, assign)),
        }
    }
    let answers = needed.into_iter().map(|(role, permission)| {
        Ok((!has(inventory, role, permission, image.as_deref())?)
            .then(|| lacks(eks, role, permission, pool.origin)))
    });
    let (faults, gaps): (Vec<Known<_>>, Vec<_>) = answers
        .chain([distrust(role, pool)])
        .chain(hidden)
        .filter_map(Result::transpose)
        .partition(Result::is_ok);
    if faults.is_empty() { gaps } else { faults }.into_iter().collect()
}

fn distrust(role: &Object<Role>, pool: &Pool<'_>) -> Known<Option<Finding>> {
    let request =
        Request { action: "sts:AssumeRole", principal: Some("ec2.amazonaws.com"), ..Request::default() };
    // A condition, such as one on the source account, is taken to be met.
    let finding =
        error(&ROLE_LACKS_PERMISSION, &role.origin, format!("EC2 may not assume the role {}", role.name));
    let finding = finding
        .label("does not trust ec2.amazonaws.com")
        .cause(pool.origin)
        .fix("trust ec2.amazonaws.com in assume_role_policy");
    Ok((policy::allows(role.data.trust.known()?, request) == Holds::No).then_some(finding))
}

/// Whether a role is made for the CNI's service account, whose annotation is not in the inputs.
fn has_annotated_plugin_role(inventory: &Inventory, assign: &Permission) -> bool {
    let is_for_accounts = |role: &&Object<Role>| {
        role.data.trust.as_ref().is_ok_and(|trust| policy::trusts_service_account(trust, CNI_ACCOUNT))
    };
    inventory.roles.iter().filter(|role| !role.rank.is_observed()).filter(is_for_accounts).any(|role| {
        let is_admin = inventory.grants.below(&role.id).any(
            |grant| matches!(&grant.data, Ok(Grant::Aws(name)) if ALLOW_EVERYTHING.contains(&name.as_str())),
        );
        !is_admin && has(inventory, role, assign, None) == Ok(true)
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
    let role = eks.settings().role.as_ref().ok().and_then(|id| eks.inventory.roles.get(id));
    if let Some(role) = role.filter(|role| has(eks.inventory, role, &CONTROL_RESOURCES, None) == Ok(false)) {
        findings.push(
            incomplete(&role.origin, &format!("may not {}", CONTROL_RESOURCES.task))
                .fix("attach AmazonEKSVPCResourceController"),
        );
    }
    Ok(findings)
}
