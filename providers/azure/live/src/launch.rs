//! Quota, sizes, versions, locks and Azure Policy. Each is asked once for all the clusters that share it.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use serde_json::{Value, json};
use willjoin_azure::observed::launch::{
    Call, LOCKS, POLICY, REGISTRATION, SIZES, UPGRADES, USAGES, VERSIONS,
};
use willjoin_azure::observed::{CLUSTER_CALL, Launch};
use willjoin_records::{Gap, Listing, Scope};

use crate::client::Client;
use crate::pages::{self, Versions};
use crate::{calls, id};

const AKS: Versions = &["2026-05-01", "2025-01-01"];

struct Request {
    call: &'static Call,
    of: Option<String>,
    /// It follows the subscription's id.
    path: String,
    versions: Versions,
    form: Form,
}

enum Form {
    /// Its items are under this key, and it may have a `$filter`.
    List(&'static str, Option<String>),
    /// With a body, it is a POST that only reads.
    One(Option<Value>),
}

/// Adds the answers for the clusters that the subscription has, and for those that plans bring to it.
pub(crate) async fn read(client: &Client, scope: &mut Scope, launches: &[&Launch]) {
    let clusters = scope.answers(CLUSTER_CALL).flat_map(|listing| &listing.items);
    let mut regions: BTreeSet<_> =
        clusters.map(|cluster| id::at(cluster, "/location").replace(' ', "")).collect();
    regions.extend(launches.iter().filter_map(|launch| launch.region.clone()));
    // A region's name goes into a path and a filter.
    regions.retain(|region| !region.is_empty() && region.chars().all(|own| own.is_ascii_alphanumeric()));
    if regions.is_empty() {
        return;
    }
    let requests = regions.iter().flat_map(|region| of_region(region)).chain(of_subscription(launches));
    let listings = join_all(requests.map(|request| request.send(client, &scope.name))).await;
    scope.listings.extend(listings);
}

fn of_region(region: &str) -> [Request; 3] {
    let request = |call, path: String, versions, form| Request {
        call,
        of: Some(region.to_owned()),
        path: format!("providers/{path}"),
        versions,
        form,
    };
    [
        request(
            &USAGES,
            format!("Microsoft.Compute/locations/{region}/usages"),
            &["2026-04-01", "2024-07-01"],
            Form::List("value", None),
        ),
        request(
            &SIZES,
            SIZES.name.to_owned(),
            &["2021-07-01"],
            Form::List("value", Some(format!("location eq '{region}'"))),
        ),
        request(
            &VERSIONS,
            format!("Microsoft.ContainerService/locations/{region}/kubernetesVersions"),
            AKS,
            Form::List("values", None),
        ),
    ]
}

fn of_subscription(launches: &[&Launch]) -> Vec<Request> {
    let mut all = vec![Request {
        call: &LOCKS,
        of: None,
        path: format!("providers/{}", LOCKS.name),
        versions: &["2020-05-01"],
        form: Form::List("value", None),
    }];
    all.extend((!launches.is_empty()).then(|| Request {
        call: &REGISTRATION,
        of: None,
        path: "providers/Microsoft.ContainerService".to_owned(),
        versions: &["2025-04-01", "2021-04-01"],
        form: Form::One(None),
    }));
    for cluster in launches.iter().filter_map(|launch| launch.upgraded.as_ref()) {
        let path = format!("{}/upgradeProfiles/default", cluster.splitn(4, '/').nth(3).unwrap_or_default());
        all.push(Request {
            call: &UPGRADES,
            of: Some(cluster.clone()),
            path,
            versions: AKS,
            form: Form::One(None),
        });
    }
    let questions: BTreeMap<_, _> =
        launches.iter().flat_map(|launch| &launch.questions).map(|own| (own.key(), own)).collect();
    for (key, question) in questions {
        let group = question
            .resource_group
            .as_ref()
            .map(|name| format!("resourceGroups/{name}/"))
            .unwrap_or_default();
        let body = json!({"resourceDetails": {"resourceContent": question.content, "apiVersion": question.api_version}});
        all.push(Request {
            call: &POLICY,
            of: Some(key),
            path: format!("{group}providers/{}", POLICY.name),
            versions: &["2024-10-01", "2023-03-01"],
            form: Form::One(Some(body)),
        });
    }
    all
}

impl Request {
    async fn send(self, client: &Client, subscription: &str) -> Listing {
        let path = format!("/subscriptions/{subscription}/{}", self.path);
        let answer = match &self.form {
            Form::List(key, filter) => {
                pages::list_under(client, &path, self.versions, key, filter.as_deref()).await
            }
            Form::One(body) => pages::one(client, &path, self.versions, body.as_ref()).await,
        };
        let gap = answer.as_ref().err().map(|failure| Gap {
            permission: calls::permission(self.call.name),
            reason: failure.to_string(),
        });
        Listing {
            call: self.call.name.to_owned(),
            of: self.of,
            revision: 0,
            gap,
            items: self.call.reduce(answer.unwrap_or_default()),
        }
    }
}
