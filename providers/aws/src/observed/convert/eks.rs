//! EKS clusters, and what belongs to them.

use serde_json::{Value as Json, json};

use super::Resource;
use crate::inventory::IDENTITY_AGENT;
use crate::observed::answers::{Answer, Answers};
use crate::observed::{ADDONS_READ, Fields, ReportedFaults, SERVICE_ACCOUNTS_READ, calls, partition_of};

const CLUSTER: [(&str, &str); 9] = [
    ("version", "version"),
    ("endpoint", "endpoint"),
    ("role_arn", "roleArn"),
    ("vpc_config", "resourcesVpcConfig"),
    ("kubernetes_network_config", "kubernetesNetworkConfig"),
    ("access_config", "accessConfig"),
    ("compute_config", "computeConfig"),
    ("remote_network_config", "remoteNetworkConfig"),
    ("outpost_config", "outpostConfig"),
];

const NODE_GROUP: [(&str, &str); 10] = [
    ("capacity_type", "capacityType"),
    ("update_config", "updateConfig"),
    ("subnet_ids", "subnets"),
    ("node_role_arn", "nodeRole"),
    ("ami_type", "amiType"),
    ("version", "version"),
    ("instance_types", "instanceTypes"),
    ("scaling_config", "scalingConfig"),
    ("launch_template", "launchTemplate"),
    ("labels", "labels"),
];

const FARGATE_PROFILE: [(&str, &str); 3] =
    [("subnet_ids", "subnets"), ("pod_execution_role_arn", "podExecutionRoleArn"), ("selector", "selectors")];

struct Cluster<'a, 's> {
    answers: &'a Answers<'s>,
    name: &'s str,
    arn: String,
}

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let mut all = Vec::new();
    for name in cluster_names(answers) {
        let item = answers.described(calls::CLUSTER, name);
        if is_deleting(&item) {
            continue;
        }
        let cluster = Cluster { answers, name, arn: arn_of(answers, name) };
        let resource =
            Resource::new("aws_eks_cluster", &cluster.arn).set("arn", &*cluster.arn).set("name", name);
        let mut resource = resource.copy_answer(&item, &CLUSTER).with_fact(faults(&item));
        // Which built-in pools it has was not kept then, and it is taken to have one.
        if answers.is_abridged(calls::CLUSTER)
            && item.is_ok_and(|item| *item.one("computeConfig.enabled") == true)
        {
            resource = resource.set("compute_config", json!({"enabled": true, "node_pools": ["system"]}));
        }
        all.push(resource);
        all.extend(cluster.pools());
        all.extend(cluster.identities());
    }
    all
}

/// The clusters that are listed or, if that list is not whole, described.
pub(super) fn cluster_names<'s>(answers: &Answers<'s>) -> Vec<&'s str> {
    let listed = answers.items(calls::CLUSTERS).into_iter().filter_map(Json::as_str);
    let described = answers.items(calls::CLUSTER).into_iter().filter_map(|item| item.text("name"));
    let is_whole = answers.whole(calls::CLUSTERS).is_ok();
    let mut names: Vec<_> = listed.chain(described.filter(|_| !is_whole)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub(super) fn arn_of(answers: &Answers<'_>, name: &str) -> String {
    if let Some(arn) = answers.described(calls::CLUSTER, name).ok().and_then(|item| item.text("arn")) {
        return arn.to_owned();
    }
    let (account, region) = (answers.account.unwrap_or_default(), answers.region.unwrap_or_default());
    format!("arn:{}:eks:{region}:{account}:cluster/{name}", partition_of(region))
}

fn is_deleting(item: &Answer<&Json>) -> bool {
    item.as_ref().is_ok_and(|item| item.is("status", &["DELETING"]))
}

fn faults(item: &Answer<&Json>) -> ReportedFaults {
    let item = item.as_ref().map_or(&Json::Null, |item| *item);
    let status = item.text("status").filter(|status| status.ends_with("FAILED") || *status == "DEGRADED");
    ReportedFaults(status.into_iter().chain(item.texts("health.issues.code")).map(str::to_owned).collect())
}

impl<'s> Cluster<'_, 's> {
    /// The names that a call lists for this cluster. Only without that list do descriptions count, since an
    /// older snapshot may describe what has gone since.
    fn names(&self, list: &str, describe: &str) -> Vec<&'s str> {
        if let Ok(listed) = self.answers.about(list, self.name) {
            return listed.texts("");
        }
        let subjects = self.answers.subjects(describe).into_iter();
        subjects.filter_map(|subject| subject.strip_prefix(self.name)?.strip_prefix('/')).collect()
    }

    fn described(&self, call: &str, name: &str) -> Answer<&'s Json> {
        self.answers.described(call, &format!("{}/{name}", self.name))
    }

    /// Its `id` is the provider's, and its address the start of its ARN.
    fn part(&self, kind: &'static str, word: &str, name: &str) -> Resource {
        let address = format!("{}/{name}", self.arn.replacen(":cluster/", &format!(":{word}/"), 1));
        Resource::new(kind, &address)
            .set("id", format!("{}:{name}", self.name))
            .set("cluster_name", &*self.arn)
    }

    fn pools(&self) -> Vec<Resource> {
        let mut all = Vec::new();
        for name in self.names(calls::NODE_GROUPS, calls::NODE_GROUP) {
            let item = self.described(calls::NODE_GROUP, name);
            let group = self.part("aws_eks_node_group", "nodegroup", name).set("node_group_name", name);
            let group = group.copy_answer(&item, &NODE_GROUP).with_fact(faults(&item));
            all.extend((!is_deleting(&item)).then_some(group));
        }
        for name in self.names(calls::FARGATE_PROFILES, calls::FARGATE_PROFILE) {
            let item = self.described(calls::FARGATE_PROFILE, name);
            let profile = self
                .part("aws_eks_fargate_profile", "fargateprofile", name)
                .set("fargate_profile_name", name);
            all.extend((!is_deleting(&item)).then(|| profile.copy_answer(&item, &FARGATE_PROFILE)));
        }
        all
    }

    /// What gives nodes and their add-ons a role, and admits that role.
    fn identities(&self) -> Vec<Resource> {
        let mut all = Vec::new();
        for name in
            self.names(calls::ADDONS, calls::ADDON).into_iter().filter(|name| ADDONS_READ.contains(name))
        {
            let mapping = [
                ("addon_version", "addonVersion"),
                ("service_account_role_arn", "serviceAccountRoleArn"),
                ("configuration_values", "configurationValues"),
            ];
            let addon = self.part("aws_eks_addon", "addon", name).set("addon_name", name);
            all.push(addon.copy_answer(&self.described(calls::ADDON, name), &mapping));
        }
        if self.names(calls::ADDONS, calls::ADDON).contains(&IDENTITY_AGENT) {
            all.push(self.part("aws_eks_addon", "addon", IDENTITY_AGENT).set("addon_name", IDENTITY_AGENT));
        }
        for item in self.answers.about(calls::POD_IDENTITIES, self.name).unwrap_or_default() {
            let is_read =
                item.is("namespace", &["kube-system"]) && item.is("serviceAccount", &SERVICE_ACCOUNTS_READ);
            let Some(id) = item.text("associationId").filter(|_| is_read) else { continue };
            all.push(
                self.part("aws_eks_pod_identity_association", "podidentityassociation", id)
                    .copy(item, &[("service_account", "serviceAccount")])
                    .copy_answer(&self.described(calls::POD_IDENTITY, id), &[("role_arn", "roleArn")]),
            );
        }
        for arn in self.names(calls::ACCESS_ENTRIES, calls::ACCESS_ENTRY) {
            let Some((_, role)) = arn.split_once(":role/") else { continue };
            let account = arn.split(':').nth(4).unwrap_or_default();
            let (entry, name) = (self.described(calls::ACCESS_ENTRY, arn), format!("role/{account}/{role}"));
            if entry.as_ref().is_ok_and(|entry| entry.is("type", &["EC2"])) {
                let listed = self.answers.about(calls::ACCESS_POLICIES, &format!("{}/{arn}", self.name));
                let policies = listed.map_or_else(
                    |hole| vec![Err(hole)],
                    |all| all.texts("associatedAccessPolicies.policyArn").into_iter().map(Ok).collect(),
                );
                all.extend(policies.into_iter().enumerate().map(|(number, policy)| {
                    let link = self.part(
                        "aws_eks_access_policy_association",
                        "access-entry",
                        &format!("{name}/policy/{number}"),
                    );
                    link.set("principal_arn", arn).answered("policy_arn", policy)
                }));
            }
            let resource = self.part("aws_eks_access_entry", "access-entry", &name).set("principal_arn", arn);
            all.push(resource.copy_answer(&entry, &[("type", "type")]));
        }
        all
    }
}
