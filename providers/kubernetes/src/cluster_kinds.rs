//! Tells from a name whether something is a Kubernetes cluster or a set of its nodes, in any vendor's spelling.

/// Vendors' words for Kubernetes.
const KUBERNETES: &[&str] = &[
    "ack",
    "aks",
    "aro",
    "cce",
    "containerengine",
    "containerinfra",
    "edgecontainer",
    "eks",
    "eksctl",
    "gke",
    "gkeonprem",
    "iks",
    "k0s",
    "k3d",
    "k3s",
    "k8s",
    "kaas",
    "kapsule",
    "kind",
    "kops",
    "kube",
    "kubeadm",
    "kubernetes",
    "lke",
    "minikube",
    "mks",
    "oke",
    "openshift",
    "rancher2",
    "rhcs",
    "rke",
    "rke2",
    "rosa",
    "ske",
    "sks",
    "tanzu",
    "tke",
    "vke",
];

/// A type with one of these only refers to a cluster, or is not about Kubernetes at all.
const REFERRING: &[&str] = &[
    "account",
    "argocd",
    "attached",
    "auth",
    "backup",
    "connection",
    "connector",
    "credentials",
    "integration",
    "nomad",
    "serviceendpoint",
];

/// Resource Manager's and CloudFormation's types, in lower case.
pub(crate) const API_TYPES: [&str; 15] = [
    "aws::eks::cluster",
    "aws::eks::fargateprofile",
    "aws::eks::nodegroup",
    "custom::awscdk-eks-cluster",
    "custom::awscdk-eks-fargateprofile",
    "microsoft.containerservice/managedclusters",
    "microsoft.containerservice/managedclusters/agentpools",
    "microsoft.containerservice/managedclusters/agentpools/machines",
    "microsoft.hybridcontainerservice/provisionedclusterinstances",
    "microsoft.hybridcontainerservice/provisionedclusterinstances/agentpools",
    "microsoft.networkcloud/kubernetesclusters",
    "microsoft.redhatopenshift/hcpopenshiftclusters",
    "microsoft.redhatopenshift/hcpopenshiftclusters/nodepools",
    "microsoft.redhatopenshift/openshiftclusters",
    "microsoft.redhatopenshift/openshiftclusters/machinepool",
];

/// For a Terraform type, such as `linode_lke_cluster`.
pub fn is_type(kind: &str) -> bool {
    let is_version = |word: &&str| word.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
    let words: Vec<&str> = kind.split('_').filter(|word| !is_version(word)).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let is_cluster = match words.as_slice() {
        ["azurerm", "arc", "kubernetes", "cluster"] | [_] => false,
        [.., "node" | "machine", "pool" | "pools"]
        | [.., "nodepool" | "nodepools" | "kubernetes" | "kube" | "k8s"] => true,
        ["rhcs", "cluster", "rosa", ..] | ["talos", "machine", "bootstrap"] | ["talos", .., "apply"] => true,
        ["spotinst", "ocean", "aks" | "aws" | "gke", ..] | [.., "fargate", "profile"] => true,
        [.., "cluster"] | [.., "worker", "pool"] => has(KUBERNETES) || has(&["container"]),
        [.., "node" | "nodes" | "nodegroup" | "pool"] | [.., "node", "group"] => has(KUBERNETES),
        _ => false,
    };
    is_cluster && !has(REFERRING)
}

/// For the `type` of azapi, or the `type_name` of Cloud Control.
pub fn is_api_type(name: &str) -> bool {
    let name = name.split('@').next().unwrap_or(name);
    API_TYPES.iter().any(|own| own.eq_ignore_ascii_case(name))
}

/// For the `source` of a module call, such as `terraform-aws-modules/eks/aws`.
pub fn is_module(source: &str) -> bool {
    const CLUSTERS: [&str; 7] =
        ["aks", "eks", "gke", "kubernetes-engine", "managedcluster", "oke", "rosa-hcp"];
    let path = source.split('?').next().unwrap_or(source).to_lowercase();
    path.split('/').any(|part| {
        let part = part.trim_end_matches(".git").trim_end_matches("-cluster").trim_end_matches("-node-group");
        CLUSTERS
            .iter()
            .any(|name| part.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('-')))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vendors_clusters_and_pools_are_known_by_their_type() {
        let kinds = "alicloud_cs_managed_kubernetes awscc_eks_cluster awscc_eks_fargate_profile awscc_eks_nodegroup \
            azurerm_arc_kubernetes_provisioned_cluster azurerm_kubernetes_automatic_cluster civo_kubernetes_cluster \
            digitalocean_kubernetes_node_pool exoscale_sks_nodepool google_container_cluster google_container_node_pool \
            huaweicloud_cce_node ibm_container_vpc_cluster ibm_container_vpc_worker_pool kind_cluster linode_lke_cluster \
            oci_containerengine_cluster openstack_containerinfra_cluster_v1 ovh_cloud_project_kube rancher2_cluster_v2 \
            rhcs_hcp_machine_pool scaleway_k8s_pool spotinst_ocean_aws talos_machine_bootstrap vultr_kubernetes \
            yandex_kubernetes_node_group";
        assert_eq!(kinds.split(' ').find(|kind| !is_type(kind)), None);
    }

    #[test]
    fn other_clusters_and_what_only_refers_to_one_are_not() {
        let kinds = "argocd_cluster aws_ecs_cluster aws_eks_addon aws_rds_cluster azuredevops_serviceendpoint_kubernetes \
            azurerm_arc_kubernetes_cluster azurerm_container_registry_agent_pool azurerm_kubernetes_cluster_extension \
            azurerm_data_protection_backup_instance_kubernetes_cluster google_cloudbuild_worker_pool \
            google_compute_node_group kubernetes_cluster_role_v1 kubernetes_node_taint mongodbatlas_cluster nomad_node_pool";
        assert_eq!(kinds.split(' ').find(|kind| is_type(kind)), None);
    }

    #[test]
    fn a_module_is_known_by_its_name() {
        for source in [
            "terraform-aws-modules/eks/aws",
            "./modules/aks",
            "git::https://x/terraform-aws-eks-cluster.git?ref=v1",
        ] {
            assert!(is_module(source), "{source}");
        }
        for source in ["terraform-aws-modules/vpc/aws", "aws-ia/eks-blueprints-addons/aws", "./oaks"] {
            assert!(!is_module(source), "{source}");
        }
    }
}
