//! An existing cluster's state, for tests to edit.

use serde_json::{Value, json};

use crate::support::{Run, case, willjoin};

pub(crate) fn read(name: &str, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(case(name).join(file)).unwrap()).unwrap()
}

pub(crate) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

/// The state of a healthy cluster, `shop`, whose nodes leave through a NAT gateway in each of two zones.
#[derive(Clone)]
pub(crate) struct State(pub(crate) Value);

impl State {
    pub(crate) fn new() -> Self {
        Self(read("aws-brownfield-nat-shared", "plan.json")["prior_state"].take())
    }

    pub(crate) fn resources(&mut self) -> &mut Vec<Value> {
        self.0["values"]["root_module"]["resources"].as_array_mut().unwrap()
    }

    pub(crate) fn get(&self, address: &str, pointer: &str) -> Value {
        let resource =
            list(&self.0["values"]["root_module"]["resources"]).find(|own| own["address"] == address);
        resource.unwrap()["values"].pointer(pointer).unwrap().clone()
    }

    pub(crate) fn id(&self, address: &str) -> Value {
        self.get(address, "/id")
    }

    pub(crate) fn set(mut self, address: &str, pointer: &str, value: Value) -> Self {
        let resource = self.resources().iter_mut().find(|own| own["address"] == address);
        *resource.unwrap()["values"].pointer_mut(pointer).unwrap() = value;
        self
    }

    pub(crate) fn with(mut self, address: &str, values: Value) -> Self {
        let (kind, name) = address.split_once('.').unwrap();
        self.resources().push(
            json!({"address": address, "mode": "managed", "type": kind, "name": name, "values": values}),
        );
        self
    }

    pub(crate) fn without(mut self, start: &str) -> Self {
        self.resources().retain(|own| !own["address"].as_str().unwrap().starts_with(start));
        self
    }

    pub(crate) fn check(&self, arguments: &[&str]) -> Run {
        let nowhere = tempfile::tempdir().unwrap();
        willjoin(nowhere.path()).stdin(self.0.to_string()).check(&[&["-"], arguments].concat())
    }

    pub(crate) fn findings(&self) -> Vec<String> {
        told(&self.check(&[]))
    }

    /// The same cluster with an instance for a node, whose role only aws-auth can map.
    pub(crate) fn self_managed(self) -> Self {
        let instance = json!({
            "id": "i-0123",
            "ami": "ami-0123",
            "subnet_id": self.id("aws_subnet.private_a"),
            "iam_instance_profile": "node",
            "vpc_security_group_ids": [self.get(CLUSTER, "/vpc_config/0/cluster_security_group_id")],
            "user_data": "#!/bin/bash\n/etc/eks/bootstrap.sh shop\n",
        });
        self.without(GROUP)
            .set(CLUSTER, "/version", json!("1.32"))
            .set(CLUSTER, "/access_config/0/authentication_mode", json!("CONFIG_MAP"))
            .with(
                "aws_iam_instance_profile.node",
                json!({"name": "node", "role": "shop-node", "arn": PROFILE}),
            )
            .with("aws_instance.node", instance)
    }

    pub(crate) fn with_aws_auth(self, arn: &str, user: &str, groups: &str) -> Self {
        let rows = format!("- rolearn: {arn}\n  username: {user}\n  groups: [{groups}]\n");
        self.with(AWS_AUTH, json!({"metadata": [{"name": "aws-auth"}], "data": {"mapRoles": rows}}))
    }
}

pub(crate) const CLUSTER: &str = "aws_eks_cluster.main";
pub(crate) const GROUP: &str = "aws_eks_node_group.general";
pub(crate) const AWS_AUTH: &str = "kubernetes_config_map.auth";
pub(crate) const ROLE: &str = "arn:aws:iam::123456789012:role/shop-node";
pub(crate) const PROFILE: &str = "arn:aws:iam::123456789012:instance-profile/node";
pub(crate) const NODE_USER: &str = "system:node:{{EC2PrivateDNSName}}";
pub(crate) const NODE_GROUPS: &str = "system:bootstrappers, system:nodes";
pub(crate) const NONE: [&str; 0] = [];

/// Each finding but the notes, as its severity, rule and first cause.
pub(crate) fn told(run: &Run) -> Vec<String> {
    let report = run.json();
    let words = |found: &Value| {
        [&found["severity"], &found["rule"], &found["cause"][0]["id"]]
            .map(|word| word.as_str().unwrap())
            .join(" ")
    };
    list(&report["findings"]).filter(|found| found["severity"] != "note").map(words).collect()
}
