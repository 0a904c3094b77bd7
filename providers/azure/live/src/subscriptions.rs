//! Turns `all`, names and the default subscription into ids.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::client::Client;
use crate::environment::Environment;
use crate::{Error, Failure, Request, id, pages};

/// How many subscriptions an error lists.
const MOST_LISTED: usize = 20;

struct Subscription {
    id: String,
    name: String,
    /// A disabled subscription runs no machine.
    is_active: bool,
}

/// The subscriptions that the identity can see, or why they could not be listed.
struct Visible(Result<Vec<Subscription>, Failure>);

/// The subscriptions to start from, and among them the one that the environment picks for the plans.
pub(crate) async fn choose(
    client: &Client,
    request: &Request,
    environment: &Environment,
) -> Result<(BTreeSet<String>, Option<String>), Error> {
    // This is asked even when ids are given: a wrong host or audience then ends the run with one clear error.
    let visible = match pages::list(client, "/subscriptions", &["2022-12-01"]).await {
        Err(failure) if failure.is_total() => return Err(Error(format!("{}: {failure}", client.host()))),
        answer => Visible(answer.and_then(|all| all.iter().map(Subscription::of).collect())),
    };
    let mut chosen: BTreeSet<_> =
        request.wanted.subscriptions.iter().filter(|id| id::is_guid(id)).cloned().collect();
    for given in &request.subscriptions {
        if given.eq_ignore_ascii_case("all") {
            chosen.extend(visible.active()?.map(|one| one.id.clone()));
        } else {
            chosen.insert(visible.find(given)?);
        }
    }
    let default = match environment.default_subscription() {
        _ if !request.wanted.default_subscription => None,
        Some(given) => Some(visible.find(&given)?),
        None if request.subscriptions.is_empty() => Some(visible.only()?),
        None => None,
    };
    chosen.extend(default.clone());
    Ok((chosen, default))
}

impl Subscription {
    fn of(json: &Value) -> Result<Self, Failure> {
        let text = |key| json.get(key).and_then(Value::as_str).unwrap_or_default();
        Ok(Self {
            id: id::subscription(&id::of(json)).ok_or(Failure::Malformed)?.to_owned(),
            name: text("displayName").to_owned(),
            is_active: !matches!(text("state"), "Disabled" | "Deleted"),
        })
    }
}

impl Visible {
    fn all(&self) -> Result<&[Subscription], Error> {
        self.0.as_deref().map_err(|failure| {
            Error(format!("the subscriptions could not be listed: {failure}. Give each one by its id"))
        })
    }

    fn active(&self) -> Result<impl Iterator<Item = &Subscription>, Error> {
        Ok(self.all()?.iter().filter(|one| one.is_active))
    }

    fn find(&self, given: &str) -> Result<String, Error> {
        let lower = given.to_lowercase();
        if let Some(id) = id::subscription(&lower).or(id::is_guid(&lower).then_some(&lower)) {
            return Ok(id.to_owned());
        }
        let all = self.all()?;
        let named: Vec<_> = all.iter().filter(|one| one.name.to_lowercase() == lower).collect();
        match named.as_slice() {
            [only] => Ok(only.id.clone()),
            [] => {
                let names = listed(all.iter().map(|one| &*one.name));
                Err(Error(format!("no subscription is called {given}; the identity sees {names}")))
            }
            _ => {
                let ids = listed(named.iter().map(|one| &*one.id));
                Err(Error(format!("several subscriptions are called {given}; give one of {ids}")))
            }
        }
    }

    /// An identity that sees one subscription can deploy to no other.
    fn only(&self) -> Result<String, Error> {
        match self.active()?.collect::<Vec<_>>().as_slice() {
            [only] => Ok(only.id.clone()),
            _ => Err(Error(
                "the plan does not say which subscription it deploys to: set ARM_SUBSCRIPTION_ID".to_owned(),
            )),
        }
    }
}

fn listed<'n>(names: impl ExactSizeIterator<Item = &'n str>) -> String {
    let count = names.len();
    let shown = names.take(MOST_LISTED).collect::<Vec<_>>().join(", ").replace(char::is_control, " ");
    match count.saturating_sub(MOST_LISTED) {
        _ if count == 0 => "none".to_owned(),
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
