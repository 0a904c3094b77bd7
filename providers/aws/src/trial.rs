//! A small EKS cluster with the service's defaults, and a network to try one in.

use serde_json::json;
use willjoin_model::Segment;
use willjoin_records::{Definition, Trial};

pub(crate) fn cluster(trial: &Trial<'_>) -> Vec<Definition> {
    let (name, region, Trial { nodes, control_plane, .. }) = (trial.identifier(), trial.region(), trial);
    let ids = |segments: &[&Segment]| segments.iter().map(|segment| segment.id.clone()).collect::<Vec<_>>();
    let role = format!("arn:aws:iam::111111111111:role/{name}");
    let trust = json!({"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": ["ec2.amazonaws.com", "eks.amazonaws.com"]}}]});
    let policies = [
        "AmazonEKSClusterPolicy",
        "AmazonEKSWorkerNodePolicy",
        "AmazonEC2ContainerRegistryPullOnly",
        "AmazonEKS_CNI_Policy",
    ];
    let policies = policies.map(|policy| format!("arn:aws:iam::aws:policy/{policy}"));
    let network = json!({
        "subnet_ids": ids(if control_plane.is_empty() { nodes } else { control_plane }),
        "endpoint_private_access": trial.has_private_api,
        "endpoint_public_access": !trial.has_private_api,
    });
    let cluster = json!({
        "name": name,
        "region": region,
        "role_arn": role,
        "vpc_config": [network],
        "kubernetes_network_config": [{"service_ipv4_cidr": trial.free_ranges().next()}],
    });
    let group = json!({
        "cluster_name": name,
        "node_group_name": "nodes",
        "region": region,
        "node_role_arn": role,
        "subnet_ids": ids(nodes),
        "scaling_config": [{"desired_size": Trial::NODES, "min_size": Trial::NODES, "max_size": Trial::NODES}],
    });
    let role = json!({"name": name, "arn": role, "assume_role_policy": trust.to_string(), "managed_policy_arns": policies});
    let resources = [("aws_eks_cluster", cluster), ("aws_eks_node_group", group), ("aws_iam_role", role)];
    resources.map(|(kind, values)| trial.object(kind, values)).into()
}

/// Every name of AWS's regions has a dash.
pub(crate) fn network_in(region: &str) -> Option<[Definition; 2]> {
    const RANGE: &str = "10.0.0.0/16";
    let vpc = json!({"id": "vpc-0", "cidr_block": RANGE, "region": region});
    let subnet = json!({"id": "subnet-0", "vpc_id": "vpc-0", "cidr_block": RANGE, "availability_zone": format!("{region}a")});
    let both = [("aws_vpc", vpc), ("aws_subnet", subnet)];
    region
        .contains('-')
        .then(|| both.map(|(kind, values)| Definition::new(format!("{kind}.trial"), kind, values)))
}
