//! The node classes that running instances show. AWS holds nothing else of them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::{Resource, eks};
use crate::observed::answers::Answers;
use crate::observed::{CLASS_TAGS, CLUSTER_TAG, Fields, calls};

const HEADERS: [(&str, &str); 2] =
    [("karpenter.k8s.aws/v1", "EC2NodeClass"), ("eks.amazonaws.com/v1", "NodeClass")];

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let clusters = eks::cluster_names(answers);
    let mut classes: BTreeMap<_, Vec<&Json>> = BTreeMap::new();
    let instances = answers.items(calls::INSTANCES).into_iter().flat_map(|launch| launch.all("Instances"));
    for instance in instances.filter(|own| own.is("State.Name", &["pending", "running"])) {
        let cluster = clusters.iter().find(|name| instance.tag(&format!("{CLUSTER_TAG}{name}")).is_some());
        let class = CLASS_TAGS
            .iter()
            .zip(HEADERS)
            .find_map(|(keys, header)| Some((header, keys.iter().find_map(|key| instance.tag(key))?)));
        // The cluster's own settings give Auto Mode's built-in class.
        if let Some((cluster, class)) =
            cluster.zip(class).filter(|(_, class)| *class != (HEADERS[1], "default"))
        {
            let settings =
                (instance.texts("SecurityGroups.GroupId"), instance.text("IamInstanceProfile.Arn"));
            classes.entry((*cluster, class, settings)).or_default().push(instance);
        }
    }
    // A class that has changed shows as several.
    let mut seen = BTreeMap::new();
    let mut all = Vec::new();
    for ((cluster, ((api, kind), name), _), instances) in classes {
        let arn = eks::arn_of(answers, cluster);
        let address = format!("{arn}/{kind}/{name}");
        let number = *seen.entry(address.clone()).and_modify(|number| *number += 1).or_insert(1);
        let address = if number > 1 { format!("{address}/{number}") } else { address };
        let manifest =
            json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec(&instances)});
        all.push(
            Resource::new("kubernetes_manifest", &address).set("cluster_name", arn).set("manifest", manifest),
        );
    }
    all
}

fn spec(instances: &[&Json]) -> Json {
    let by_id = |path| {
        let ids: BTreeSet<_> = instances.iter().flat_map(|own| own.texts(path)).collect();
        ids.iter().map(|id| json!({"id": id})).collect::<Vec<_>>()
    };
    let first = |path| instances.first().map(|own| own.one(path));
    json!({
        "subnetSelectorTerms": by_id("SubnetId"),
        "securityGroupSelectorTerms": by_id("SecurityGroups.GroupId"),
        "amiSelectorTerms": by_id("ImageId"),
        "instanceProfile": first("IamInstanceProfile.Arn"),
        "metadataOptions": first("MetadataOptions"),
    })
}
