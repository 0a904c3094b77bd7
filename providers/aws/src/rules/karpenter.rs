//! Whether Karpenter's controller runs, and may launch the nodes of its classes.

use willjoin_model::{Finding, Origin};
use willjoin_records::Known;

use super::permissions::{
    DESCRIBE_CLUSTER, DISCOVER, LAUNCH, MAKE_PROFILES, PASS_ROLE, READ_PARAMETERS, Rights, faults_first,
};
use super::role::distrust_of_pod;
use super::{Findings, error, plugin, warning};
use crate::eks::{Eks, PodRole, Pool, PoolKind};
use crate::policy::Request;
use crate::registry::{KARPENTER_NODES_UNCHECKED, KARPENTER_UNFIT};
use crate::service::Service;

/// Each Kubernetes minor, and the first minor of Karpenter 1 that supports it.
const COMPATIBILITY: [(u16, u16); 4] = [(33, 5), (34, 6), (35, 9), (36, 13)];

/// What shows that the cluster runs Karpenter, if no class or instance shows its nodes.
pub(super) fn without_classes<'i>(eks: &Eks<'i>) -> Option<&'i Origin> {
    let identity = || Some(&eks.pod_identity("karpenter").ok()??.origin);
    let has_pools = eks.pools.iter().any(|pool| matches!(pool.kind, PoolKind::Karpenter(_)));
    eks.controller().map(|own| &own.origin).or_else(identity).filter(|_| !has_pools)
}

pub(super) fn check(eks: &Eks<'_>) -> Findings {
    if let Some(sign) = without_classes(eks) {
        let message = format!("the nodes that Karpenter launches for {} were not checked", eks.cluster.name);
        return Ok(vec![
            warning(&KARPENTER_NODES_UNCHECKED, sign, message).label("no EC2NodeClass is in the inputs"),
        ]);
    }
    if eks.karpenter_pools().next().is_none() {
        return Ok(Vec::new());
    }
    faults_first(
        [Ok(placement(eks)), Ok(outdated(eks))]
            .into_iter()
            .chain(rights(eks).unwrap_or_else(|unread| vec![Err(unread)])),
    )
}

fn placement(eks: &Eks<'_>) -> Option<Finding> {
    let (controller, hosts) = (eks.controller()?, eks.controller_hosts());
    let unfit = |label: &str, fix: &str| {
        let message =
            format!("Karpenter's controller will not run in {}, so no node is launched", eks.cluster.name);
        Some(error(&KARPENTER_UNFIT, &controller.origin, message).label(label).fix(fix))
    };
    let is_on_fargate = !hosts.is_empty() && hosts.iter().all(|pool| pool.is_fargate());
    if is_on_fargate && matches!(eks.controller_role(), Ok(Some(PodRole::PodIdentity(_)))) {
        return unfit(
            "runs on Fargate, which has no Pod Identity",
            "give its service account a role by annotation",
        );
    }
    // An existing cluster may have nodes in another state.
    if !eks.cluster.is_new() || !eks.standing_pools().is_empty() {
        return None;
    }
    if hosts.is_empty() {
        return unfit(
            "has no node to run on, as it refuses Karpenter's own",
            "add a small node group, or a Fargate profile for its namespace",
        );
    }
    let lacks_dns = controller.data.uses_cluster_dns && eks.profiles_for("kube-system").is_empty();
    unfit(
        "asks CoreDNS for names, which has no node to run on",
        "set dnsPolicy to Default, or run CoreDNS on Fargate",
    )
    .filter(|_| lacks_dns)
}

fn outdated(eks: &Eks<'_>) -> Option<Finding> {
    let (controller, version) = (eks.controller()?, eks.version().ok()??);
    let (_, least) = COMPATIBILITY.into_iter().rfind(|(minor, _)| *minor <= version.minor())?;
    let [major, minor, ..] = controller.data.version[..] else { return None };
    let message = format!("Karpenter {major}.{minor} does not support Kubernetes {version}");
    ((major, minor) < (1, least)).then(|| {
        warning(&KARPENTER_UNFIT, &controller.origin, message).fix(format!("use version 1.{least} or later"))
    })
}

fn rights(eks: &Eks<'_>) -> Known<Vec<Known<Option<Finding>>>> {
    let Some(how) = eks.controller_role()? else { return Ok(Vec::new()) };
    let (PodRole::ServiceAccount(id) | PodRole::PodIdentity(id)) = &how;
    let controller = eks.controller();
    let user = controller.map_or(&eks.cluster.origin, |own| &own.origin);
    let (rights, services) = (Rights::of(eks.inventory, id, user)?, eks.controller_services());
    let needed = [
        (Service::Ec2, &LAUNCH),
        (Service::Ec2, &DISCOVER),
        (Service::Eks, &DESCRIBE_CLUSTER),
        (Service::Ssm, &READ_PARAMETERS),
        (Service::Iam, &MAKE_PROFILES),
    ];
    let needed = needed.into_iter().filter(|(service, _)| services.contains(service));
    let mut answers: Vec<_> =
        needed.map(|(_, permission)| rights.lack(eks, permission, Request::default(), user)).collect();
    let may_pass = |pool: &Pool<'_>| {
        // A role that is not known is reported for its pool.
        let role = eks.inventory.roles.get(&pool.role(eks.inventory).ok()??)?;
        let lack = rights.lack(
            eks,
            &PASS_ROLE,
            Request { role: Some(&role.data), ..Request::default() },
            pool.origin,
        );
        let fix =
            format!("let it pass the role {}, or have {} use a role that it may pass", role.name, pool.name);
        Some(lack.map(|lack| lack.map(|finding| finding.fix(fix))))
    };
    answers.extend(eks.karpenter_pools().filter_map(may_pass));
    match (&how, controller.and_then(|own| own.data.namespace.as_ref())) {
        (PodRole::PodIdentity(_), _) => {
            answers.push(distrust_of_pod(&rights, &how, "", user));
            answers.push(Ok(plugin::agent_missing(eks, "Karpenter's controller", user)
                .filter(|_| eks.settings().has_auto_mode != Ok(true))));
        }
        (PodRole::ServiceAccount(_), Some(namespace)) => {
            let account = controller.and_then(|own| own.data.service_account.as_ref());
            answers.extend(account.map(|name| {
                distrust_of_pod(&rights, &how, &format!("system:serviceaccount:{namespace}:{name}"), user)
            }));
        }
        (PodRole::ServiceAccount(_), None) => {}
    }
    Ok(answers)
}
