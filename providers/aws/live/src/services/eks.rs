//! EKS, which has no call that describes more than one object.

use std::collections::BTreeSet;

use aws_sdk_eks::{Client, types};
use futures_util::future::{join_all, join5};
use serde_json::json;
use willjoin_aws::observed::{ADDONS_READ, Fields, SERVICE_ACCOUNTS_READ, calls};

use super::name_in;
use crate::printed::shapes;
use crate::reader::{Reader, pages};

pub(super) async fn read(reader: &Reader<'_>) {
    let client = &Client::new(&reader.config);
    let names = reader.list(calls::CLUSTERS, pages!(client.list_clusters().max_results(100), clusters)).await;
    join_all(names.texts("").into_iter().map(|name| Box::pin(read_cluster(reader, client, name)))).await;
}

async fn read_cluster(reader: &Reader<'_>, client: &Client, name: &str) {
    let subject = |part: &str| format!("{name}/{part}");
    let cluster = async {
        let cluster = reader
            .describe(calls::CLUSTER, name, pages!(once client.describe_cluster().name(name), cluster))
            .await;
        // EKS refuses the call for a cluster that takes no access entries.
        if cluster.is("accessConfig.authenticationMode", &["API", "API_AND_CONFIG_MAP"]) {
            let request = client.list_access_entries().cluster_name(name).max_results(100);
            reader.list_of(calls::ACCESS_ENTRIES, name, pages!(request, access_entries)).await;
        }
    };
    let groups = async {
        let request = client.list_nodegroups().cluster_name(name).max_results(100);
        let groups = reader.list_of(calls::NODE_GROUPS, name, pages!(request, nodegroups)).await;
        join_all(groups.texts("").into_iter().map(async |group| {
            let request = client.describe_nodegroup().cluster_name(name).nodegroup_name(group);
            reader.describe(calls::NODE_GROUP, &subject(group), pages!(once request, nodegroup)).await
        }))
        .await
    };
    let profiles = async {
        let request = client.list_fargate_profiles().cluster_name(name).max_results(100);
        for profile in reader
            .list_of(calls::FARGATE_PROFILES, name, pages!(request, fargate_profile_names))
            .await
            .texts("")
        {
            let request = client.describe_fargate_profile().cluster_name(name).fargate_profile_name(profile);
            reader
                .describe(calls::FARGATE_PROFILE, &subject(profile), pages!(once request, fargate_profile))
                .await;
        }
    };
    let addons = async {
        let request = client.list_addons().cluster_name(name).max_results(100);
        let addons = reader.list_of(calls::ADDONS, name, pages!(request, addons)).await;
        for addon in addons.texts("").into_iter().filter(|addon| ADDONS_READ.contains(addon)) {
            let request = client.describe_addon().cluster_name(name).addon_name(addon);
            reader.describe(calls::ADDON, &subject(addon), pages!(once request, addon)).await;
        }
    };
    let identities = async {
        let request = client.list_pod_identity_associations().cluster_name(name).namespace("kube-system");
        let all =
            reader.list_of(calls::POD_IDENTITIES, name, pages!(request.max_results(100), associations)).await;
        let read = all.iter().filter(|own| own.is("serviceAccount", &SERVICE_ACCOUNTS_READ));
        for id in read.filter_map(|own| own.text("associationId")) {
            let request = client.describe_pod_identity_association().cluster_name(name).association_id(id);
            reader.describe(calls::POD_IDENTITY, &subject(id), pages!(once request, association)).await;
        }
    };
    join5(cluster, groups, profiles, addons, identities).await;
}

/// Describes the access entries of the roles with these names. The others are people's.
pub(super) async fn read_access_entries(reader: &Reader<'_>, roles: &BTreeSet<String>) {
    let client = &Client::new(&reader.config);
    let mut entries = Vec::new();
    for cluster in reader.texts(&[(calls::CLUSTERS, "")]) {
        let listed = reader.items_of(calls::ACCESS_ENTRIES, &cluster);
        let own = listed.texts("").into_iter().filter(|arn| roles.contains(name_in(arn)));
        entries.extend(own.map(|arn| (cluster.clone(), arn.to_owned())));
    }
    join_all(entries.into_iter().map(async |(cluster, arn)| {
        let request = client.describe_access_entry().cluster_name(&cluster).principal_arn(&arn);
        let subject = format!("{cluster}/{arn}");
        // Only Auto Mode's type of entry needs a policy.
        if reader
            .describe(calls::ACCESS_ENTRY, &subject, pages!(once request, access_entry))
            .await
            .is("type", &["EC2"])
        {
            let request = client.list_associated_access_policies().cluster_name(&cluster).principal_arn(&arn);
            let policies =
                reader.fetch(calls::ACCESS_POLICIES, &pages!(request, associated_access_policies)).await;
            let whole = |all| {
                vec![json!({"clusterName": cluster, "principalArn": arn, "associatedAccessPolicies": all})]
            };
            reader.keep(calls::ACCESS_POLICIES, Some(&subject), policies.map(whole));
        }
    }))
    .await;
}

shapes! {
    types, Camel;
    Cluster {
        name, arn, status, health, version, endpoint, role_arn, resources_vpc_config, kubernetes_network_config,
        access_config, compute_config, remote_network_config, outpost_config
    }
    ClusterHealth { issues }
    ClusterIssue { code }
    VpcConfigResponse {
        vpc_id, subnet_ids, security_group_ids, cluster_security_group_id, endpoint_public_access,
        endpoint_private_access, public_access_cidrs
    }
    KubernetesNetworkConfigResponse { ip_family, service_ipv4_cidr }
    AccessConfigResponse { authentication_mode }
    ComputeConfigResponse { enabled, node_pools, node_role_arn }
    RemoteNetworkConfigResponse { remote_node_networks, remote_pod_networks }
    RemoteNodeNetwork { cidrs }
    RemotePodNetwork { cidrs }
    OutpostConfigResponse { control_plane_instance_type }
    Nodegroup {
        cluster_name, nodegroup_name, status, health, version, ami_type, instance_types, scaling_config, subnets,
        node_role, launch_template, labels, capacity_type, update_config
    }
    NodegroupHealth { issues }
    Issue { code }
    NodegroupScalingConfig { desired_size, max_size }
    NodegroupUpdateConfig { max_unavailable }
    InsightSummary { name, category, kubernetes_version, insight_status }
    InsightStatus { status }
    LaunchTemplateSpecification { id, name, version }
    FargateProfile { cluster_name, fargate_profile_name, status, subnets, pod_execution_role_arn, selectors }
    FargateProfileSelector { namespace }
    AssociatedAccessPolicy { policy_arn }
    Addon { cluster_name, addon_name, addon_version, service_account_role_arn, configuration_values }
    PodIdentityAssociationSummary { association_id, namespace, service_account }
    PodIdentityAssociation { cluster_name, association_id, service_account, role_arn, target_role_arn }
    AccessEntry { cluster_name, principal_arn, r#type };

    ClusterStatus, ClusterIssueCode, IpFamily, AuthenticationMode, NodegroupStatus, NodegroupIssueCode, AmiTypes,
    FargateProfileStatus, CapacityTypes, Category, InsightStatusValue
}
