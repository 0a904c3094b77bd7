//! What a role must be allowed, and whether its policies allow it.

use willjoin_model::shared_rules::READ_FAILED;
use willjoin_model::{Finding, Holds, Origin};
use willjoin_records::{Known, Object, Rank, Unread};

use super::{Findings, error};
use crate::eks::Eks;
use crate::inventory::{Borrowed, Find, Grant, Inventory, Role, Statement};
use crate::managed_policies::ManagedPolicy;
use crate::policy::{self, Request};
use crate::registry::ROLE_LACKS_PERMISSION;
use crate::service::Service;

/// Something that a role must be allowed.
pub(super) struct Permission {
    /// Completes "may not".
    pub(super) task: &'static str,
    actions: &'static [&'static str],
    /// The policy of AWS's that is meant for it.
    policy: Option<&'static str>,
    /// Whether policies for it are usually fenced in by tags, which its user is sure to set.
    is_fenced: bool,
}

macro_rules! permissions {
    ($($name:ident: $task:literal, $actions:expr, $policy:expr, $is_fenced:literal;)*) => {
        $(pub(super) const $name: Permission = Permission { task: $task, actions: &$actions, policy: $policy, is_fenced: $is_fenced };)*
        #[cfg(test)]
        const ALL: &[Permission] = &[$($name),*];
    };
}

permissions! {
    DESCRIBE: "describe instances", ["ec2:DescribeInstances"], Some("AmazonEKSWorkerNodePolicy"), false;
    PULL: "pull from ECR", ["ecr:GetAuthorizationToken", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"],
        Some("AmazonEC2ContainerRegistryPullOnly"), false;
    ASSIGN_IPV4: "manage interfaces for the VPC CNI", ["ec2:DescribeNetworkInterfaces", "ec2:AssignPrivateIpAddresses"],
        Some("AmazonEKS_CNI_Policy"), false;
    ASSIGN_IPV6: "assign IPv6 addresses for the VPC CNI", ["ec2:DescribeNetworkInterfaces", "ec2:AssignIpv6Addresses"],
        None, false;
    CONTROL_RESOURCES: "assign addresses to Windows pods", ["ec2:AssignPrivateIpAddresses"],
        Some("AmazonEKSVPCResourceController"), false;
    GIVE_IDENTITIES: "get credentials for Pod Identity", ["eks-auth:AssumeRoleForPodIdentity"],
        Some("AmazonEKSWorkerNodePolicy"), false;
    LAUNCH_IN_AUTO_MODE: "launch Auto Mode's nodes", ["ec2:RunInstances", "ec2:CreateFleet"],
        Some("AmazonEKSComputePolicy"), true;
    CONNECT_PODS: "give pods their network", ["ec2:CreateNetworkInterface"], Some("AmazonEKSNetworkingPolicy"), true;
    LAUNCH: "launch instances", ["ec2:RunInstances", "ec2:CreateFleet", "ec2:CreateLaunchTemplate", "ec2:CreateTags"],
        None, true;
    DISCOVER: "look up images, subnets and instance types", ["ec2:DescribeImages", "ec2:DescribeSubnets",
        "ec2:DescribeSecurityGroups", "ec2:DescribeInstanceTypes", "ec2:DescribeInstanceTypeOfferings"], None, true;
    DESCRIBE_CLUSTER: "describe the cluster", ["eks:DescribeCluster"], None, true;
    READ_PARAMETERS: "look up an image's alias", ["ssm:GetParameter"], None, true;
    MAKE_PROFILES: "make instance profiles", ["iam:CreateInstanceProfile", "iam:AddRoleToInstanceProfile"], None, true;
    NAME_NODES: "look up the instances that ask to join", ["ec2:DescribeInstances"], Some("AmazonEKSClusterPolicy"), true;
    USE_KEY: "use the disks' key", ["kms:CreateGrant", "kms:Decrypt", "kms:GenerateDataKeyWithoutPlaintext"], None, true;
    PASS_ROLE: "pass the nodes' role", ["iam:PassRole"], None, true;
}

/// The policies of a role.
pub(super) struct Rights<'i> {
    pub(super) role: &'i Object<Role>,
    inventory: &'i Inventory,
    managed: Vec<ManagedPolicy>,
    statements: Vec<&'i Statement>,
    /// Why it may have more.
    gap: Option<Unread>,
}

impl<'i> Rights<'i> {
    pub(super) fn of(inventory: &'i Inventory, id: &str, referrer: &Origin) -> Known<Self> {
        let role = inventory.roles.find(id, "role", referrer)?;
        let mut rights = Self {
            role,
            inventory,
            managed: Vec::new(),
            statements: Vec::new(),
            gap: inventory.grants.complete().err(),
        };
        for object in inventory.grants.below(id) {
            match object.data.known().and_then(|grant| rights.add(grant, &object.origin)) {
                // A policy that a cloud has and would not show may deny what another allows.
                Err(unread) if unread.gap().rule.id == READ_FAILED.id => return Err(unread),
                added => rights.gap = rights.gap.or(added.err()),
            }
        }
        Ok(rights)
    }

    fn add(&mut self, grant: &'i Grant, origin: &Origin) -> Known<()> {
        match grant {
            Grant::Aws(name) => {
                let unlisted = || Unread::part(origin, format!("what {name} allows is not in the inputs"));
                self.managed.push(ManagedPolicy::named(name).ok_or_else(unlisted)?);
            }
            Grant::Customer(id) => {
                self.statements.extend(self.inventory.policies.find(id, "policy", origin)?.data.known()?)
            }
            Grant::Inline(policy) => self.statements.extend(policy),
        }
        Ok(())
    }

    /// The policy that is its permissions boundary, as if it were all that the role had.
    pub(super) fn boundary(&self) -> Known<Option<Self>> {
        let Some(policy) = self.role.data.boundary.known()? else { return Ok(None) };
        let mut bound = Self { managed: Vec::new(), statements: Vec::new(), gap: None, ..*self };
        bound.add(policy, &self.role.data.boundary_at).map(|()| Some(bound))
    }

    /// A boundary that no configuration of the inputs holds is named as not checked.
    fn is_bounded_from(&self, permission: &Permission, about: Request<'_>) -> Known<bool> {
        let is_configured = || match &self.role.data.boundary {
            Ok(Some(Grant::Customer(id))) => {
                self.inventory.policies.get(id).is_some_and(|own| own.rank > Rank::Lookup && !own.is_observed)
            }
            _ => false,
        };
        match self.boundary() {
            Err(unread) if is_configured() => Err(unread),
            bound => {
                Ok(bound.ok().flatten().is_some_and(|own| own.are_granted(permission, about) == Ok(false)))
            }
        }
    }

    /// `about` gives the resource or the role that the actions are about, if one is known.
    pub(super) fn have(&self, permission: &Permission, about: Request<'_>) -> Known<bool> {
        if self.is_bounded_from(permission, about)? { Ok(false) } else { self.are_granted(permission, about) }
    }

    fn are_granted(&self, permission: &Permission, about: Request<'_>) -> Known<bool> {
        let judge =
            |own: fn(ManagedPolicy, &str) -> Holds, written: &dyn Fn(Request<'_>) -> Holds, action: &str| {
                let resource = about.resource.filter(|_| Service::EcrRegistry.actions().contains(&action));
                let managed = self.managed.iter().map(|policy| own(*policy, action));
                Holds::any(managed.chain([written(Request { action, resource, ..about })]))
            };
        let (statements, actions) = (|| self.statements.iter().copied(), permission.actions.iter());
        let granted =
            Holds::all(actions.clone().map(|action| {
                judge(ManagedPolicy::grants, &|own| policy::grants(statements(), own), action)
            }));
        let denied =
            Holds::any(actions.map(|action| {
                judge(ManagedPolicy::denies, &|own| policy::denies(statements(), own), action)
            }));
        match (Holds::all([granted, !denied]), &self.gap) {
            (Holds::Yes, _) => Ok(true),
            (Holds::Maybe, _) if permission.is_fenced => Ok(true),
            (_, Some(unread)) if granted != Holds::Yes && denied != Holds::Yes => Err(unread.clone()),
            (Holds::No, _) => Ok(false),
            (Holds::Maybe, _) => Err(Unread::value(
                &self.role.origin,
                format!("a condition decides whether it may {}", permission.task),
            )),
        }
    }

    /// The finding if it lacks a permission that `user` needs of it.
    pub(super) fn lack(
        &self,
        eks: &Eks<'_>,
        permission: &Permission,
        about: Request<'_>,
        user: &Origin,
    ) -> Known<Option<Finding>> {
        if self.have(permission, about)? {
            return Ok(None);
        }
        let (role, grants) = (self.role, &self.inventory.grants);
        let message = format!("the role {} of {} may not {}", role.name, eks.cluster.name, permission.task);
        if self.is_bounded_from(permission, about)? {
            let policy = match &role.data.boundary {
                Ok(Some(Grant::Customer(id))) => self.inventory.policies.get(id),
                _ => None,
            };
            let finding = error(&ROLE_LACKS_PERMISSION, &role.data.boundary_at, message)
                .label("its permissions boundary does not allow that");
            let finding = policy.into_iter().map(|own| &own.origin).fold(finding, Finding::cause).cause(user);
            return Ok(Some(
                finding.fix(format!("allow {} in the boundary too", permission.actions.join(" and "))),
            ));
        }
        let is_meant = |grant: &&Object<Known<Grant>>| match &grant.data {
            Ok(Grant::Aws(name)) => ManagedPolicy::named(name)
                .is_none_or(|own| permission.actions.iter().any(|action| own.grants(action) != Holds::No)),
            _ => true,
        };
        let own = grants.below(&role.id).filter(|grant| !matches!(grant.data, Ok(Grant::Aws(_))));
        let suspects =
            grants.deleted_below(&role.id).filter(is_meant).chain(own).map(|grant| &grant.origin).take(1);
        let fix = match permission.policy {
            Some(name) => format!("attach {name}"),
            None => format!("attach a policy that allows {}", permission.actions.join(" and ")),
        };
        let finding = error(&ROLE_LACKS_PERMISSION, &role.origin, message)
            .label(format!("may not {}", permission.task));
        let finding = permission.policy.into_iter().fold(finding, |own, name| own.wants("policy", name));
        Ok(Some(suspects.fold(finding, Finding::cause).cause(user).fix(fix)))
    }

    /// The finding if a service may not assume it. `title` is the service's name in words.
    pub(super) fn distrust(
        &self,
        (title, service): (&str, &str),
        tags_session: bool,
        user: &Origin,
    ) -> Known<Option<Finding>> {
        let (role, trust) = (self.role, self.role.data.trust.known()?);
        let (label, fix) = if !policy::trusts_service(trust, service, "sts:AssumeRole") {
            (format!("does not trust {service}"), format!("trust {service} in assume_role_policy"))
        } else if tags_session && !policy::trusts_service(trust, service, "sts:TagSession") {
            (
                format!("does not let {service} tag its session"),
                "add sts:TagSession to the actions of assume_role_policy".to_owned(),
            )
        } else {
            return Ok(None);
        };
        let finding = error(
            &ROLE_LACKS_PERMISSION,
            &role.origin,
            format!("{title} may not assume the role {}", role.name),
        );
        Ok(Some(finding.label(label).cause(user).fix(fix).wants("service", service)))
    }
}

/// The faults among some answers or, if there are none, the first gap.
pub(super) fn faults_first(answers: impl IntoIterator<Item = Known<Option<Finding>>>) -> Findings {
    let (faults, gaps): (Vec<_>, Vec<_>) =
        answers.into_iter().filter_map(Result::transpose).partition(Result::is_ok);
    if faults.is_empty() { gaps } else { faults }.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::managed_policies::column;

    #[test]
    fn the_table_has_every_action_and_each_usual_policy_grants_its_own() {
        for permission in ALL {
            for action in permission.actions {
                assert!(column(action).is_some(), "{action}");
                let usual = permission.policy.map(|name| ManagedPolicy::named(name).unwrap().grants(action));
                assert!(
                    matches!(
                        (usual, permission.is_fenced),
                        (None | Some(Holds::Yes), _) | (Some(Holds::Maybe), true)
                    ),
                    "{action}"
                );
            }
        }
    }
}
