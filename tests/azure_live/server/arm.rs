//! Resource Manager: lists in pages, behind role-based access.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use serde_json::{Value, json};

use super::https::{Reply, Request};
use crate::{list, text};

/// The actions of the role that is shipped, in lower case.
pub(crate) fn role_actions() -> BTreeSet<String> {
    let role: Value = serde_json::from_str(include_str!("../../../examples/access/azure-role.json")).unwrap();
    list(&role["Actions"]).iter().map(|action| text(action).to_lowercase()).collect()
}

#[derive(Default)]
pub(crate) struct Arm {
    /// By id in lower case.
    objects: BTreeMap<String, Value>,
    /// What Resource Graph has last seen of them.
    pub(crate) cached: BTreeMap<String, Value>,
    /// By id.
    pub(crate) subscriptions: BTreeMap<String, Subscription>,
    pub(crate) page_size: usize,
    pub(crate) graph_page_size: usize,
    /// Whether a list that no role covers comes back empty, as when the identity has a role on some group.
    pub(crate) trims: bool,
    /// By how the call's path ends.
    pub(crate) launch_answers: BTreeMap<&'static str, Value>,
    /// The actions that were checked.
    pub(crate) needed: Mutex<BTreeSet<String>>,
}

pub(crate) struct Subscription {
    pub(crate) name: String,
    pub(crate) state: &'static str,
    pub(crate) actions: BTreeSet<String>,
}

impl Arm {
    pub(super) fn of(objects: Vec<Value>) -> Self {
        let objects: BTreeMap<_, _> =
            objects.into_iter().map(|one| (text(&one["id"]).to_lowercase(), one)).collect();
        let mut arm =
            Self { cached: objects.clone(), page_size: 50, graph_page_size: 1000, ..Self::default() };
        objects
            .keys()
            .map(|id| subscription(id))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .for_each(|id| arm.grant(id));
        Self { objects, ..arm }
    }

    /// Gives the identity the role on a subscription, whose name is `sub-` and the last digit of its id.
    pub(crate) fn grant(&mut self, id: &str) {
        let name = format!("sub-{}", id.chars().next_back().unwrap());
        self.subscriptions
            .insert(id.to_owned(), Subscription { name, state: "Enabled", actions: role_actions() });
    }

    pub(crate) fn revoke(&mut self, action: &str) {
        for one in self.subscriptions.values_mut() {
            one.actions.remove(&action.to_lowercase());
        }
    }

    pub(super) fn may_read(&self, subscription: &str, kind: &str) -> bool {
        let action = match kind.strip_prefix("microsoft.network/effective") {
            Some(rest) => format!("microsoft.network/virtualnetworks/listnetworkmanagereffective{rest}/read"),
            None => format!("{kind}/read"),
        };
        self.needed.lock().unwrap().insert(action.clone());
        self.subscriptions.get(subscription).is_some_and(|one| one.actions.contains(&action))
    }

    pub(super) fn answer(&self, request: &Request) -> Reply {
        match (&*request.method, &*request.path) {
            _ if request.parameter("api-version").is_empty() => {
                Reply::error(request, 400, "MissingApiVersionParameter")
            }
            ("POST", "/providers/microsoft.resourcegraph/resources") => self.query(request),
            ("GET", "/subscriptions") => {
                let all = self.subscriptions.iter();
                let all = all.filter(|(id, _)| self.may_read(id, "microsoft.resources/subscriptions"));
                let json = |(id, one): (_, &Subscription)| json!({"id": format!("/subscriptions/{id}"), "displayName": one.name, "state": one.state});
                self.page(request, &all.map(json).collect::<Vec<_>>().iter().collect::<Vec<_>>())
            }
            ("GET", path) if path.contains("/providers/") => self.list(request),
            _ => Reply::error(request, 405, "MethodNotAllowed"),
        }
    }

    fn list(&self, request: &Request) -> Reply {
        let (subscription, kind) = (subscription(&request.path), kind(&request.path));
        let (parent, last) = request.path.rsplit_once('/').unwrap();
        let is_top_level = kind.matches('/').count() == 1;
        if !self.may_read(subscription, &kind) {
            return match self.trims && is_top_level {
                true => self.page(request, &[]),
                false => Reply::error(request, 403, "AuthorizationFailed"),
            };
        }
        if kind == "microsoft.authorization/permissions" {
            let role = json!({"actions": self.subscriptions[subscription].actions, "notActions": []});
            return self.page(request, &[&role]);
        }
        if !is_top_level && !self.objects.contains_key(parent) {
            return Reply::error(request, 404, "ParentResourceNotFound");
        }
        let prefix =
            if is_top_level { format!("/subscriptions/{subscription}/") } else { format!("{parent}/") };
        let below = self.objects.range(prefix.clone()..).take_while(|(id, _)| id.starts_with(&prefix));
        let is_listed = |id: &str| match last {
            "all" => !self::kind(id).ends_with("/virtualnetworklinks"),
            _ => id.rsplit('/').nth(1) == Some(last) && self::kind(id) == kind,
        };
        self.page(
            request,
            &below.filter(|(id, _)| is_listed(id)).map(|(_, object)| object).collect::<Vec<_>>(),
        )
    }

    fn page(&self, request: &Request, items: &[&Value]) -> Reply {
        let start: usize = request.parameter("$skiptoken").parse().unwrap_or(0);
        let end = items.len().min(start + self.page_size);
        let mut page = json!({"value": items[start..end]});
        if end < items.len() {
            page["nextLink"] = request.link(&end.to_string()).into();
        }
        Reply::json(200, &page)
    }
}

impl Request {
    /// The URL of another page of the same list.
    pub(crate) fn link(&self, token: &str) -> String {
        let (host, version) = (&self.headers["host"], self.parameter("api-version"));
        format!("https://{host}{}?api-version={version}&%24skiptoken={token}", self.path)
    }
}

pub(super) fn subscription(id: &str) -> &str {
    id.split('/').nth(2).unwrap_or_default()
}

/// The type of an id, or of a list's path.
pub(super) fn kind(path: &str) -> String {
    let (namespace, rest) =
        path.rsplit_once("/providers/").and_then(|(_, path)| path.split_once('/')).unwrap();
    [namespace].into_iter().chain(rest.split('/').step_by(2)).collect::<Vec<_>>().join("/")
}
