//! Lists, with all their pages. One that breaks off gives nothing, so no part can pass for the whole.

use std::collections::HashSet;

use azure_core::http::Url;
use serde_json::{Value, json};

use crate::Failure;
use crate::client::Client;

/// The API version to ask for, and an older one for a cloud that lags.
pub(crate) type Versions = &'static [&'static str];

const MOST_PAGES: usize = 10_000;

const GRAPH: &str = "/providers/Microsoft.ResourceGraph/resources";
const GRAPH_VERSIONS: Versions = &["2024-04-01", "2022-10-01"];
const GRAPH_PAGE_SIZE: usize = 1000;

/// The items of a Resource Manager list.
pub(crate) async fn list(client: &Client, path: &str, versions: Versions) -> Result<Vec<Value>, Failure> {
    list_under(client, path, versions, "value", None).await
}

/// An answer that is no list, as its only item.
pub(crate) async fn one(
    client: &Client,
    path: &str,
    versions: Versions,
    body: Option<&Value>,
) -> Result<Vec<Value>, Failure> {
    in_newest(versions, async |version| Ok(vec![client.ask(client.url(path, version), body).await?])).await
}

/// A list whose items are under `key`.
pub(crate) async fn list_under(
    client: &Client,
    path: &str,
    versions: Versions,
    key: &str,
    filter: Option<&str>,
) -> Result<Vec<Value>, Failure> {
    let all_pages = async |version| {
        let (mut pages, mut url) = (Pages::default(), client.url(path, version));
        url.query_pairs_mut().extend_pairs(filter.map(|own| ("$filter", own)));
        while let Some(link) = pages.add(client.ask(url, None).await?, key, "nextLink")? {
            url = Url::parse(&link).map_err(|_| Failure::Malformed)?;
        }
        Ok(pages.items)
    };
    in_newest(versions, all_pages).await
}

/// The rows of a Resource Graph query over these subscriptions, or with `None` over all that are visible.
pub(crate) async fn query(
    client: &Client,
    text: &str,
    over: Option<&[String]>,
) -> Result<Vec<Value>, Failure> {
    let all_pages = async |version| {
        let (mut pages, mut token) = (Pages::default(), None);
        loop {
            let page = client.ask(client.url(GRAPH, version), Some(&query_body(text, over, token))).await?;
            let is_truncated = page.get("resultTruncated").is_some_and(|flag| flag == "true" || flag == true);
            token = pages.add(page, "data", "$skipToken")?;
            if token.is_none() {
                return if is_truncated { Err(Failure::Truncated) } else { Ok(pages.items) };
            }
        }
    };
    in_newest(GRAPH_VERSIONS, all_pages).await
}

fn query_body(text: &str, over: Option<&[String]>, token: Option<String>) -> Value {
    let options = [("resultFormat", json!("objectArray")), ("$top", json!(GRAPH_PAGE_SIZE))];
    let options = options.into_iter().chain(token.map(|token| ("$skipToken", json!(token))));
    let fields = [("query", json!(text)), ("options", options.collect())];
    fields.into_iter().chain(over.map(|over| ("subscriptions", json!(over)))).collect()
}

async fn in_newest(
    versions: Versions,
    read: impl AsyncFn(&'static str) -> Result<Vec<Value>, Failure>,
) -> Result<Vec<Value>, Failure> {
    let mut answer = Err(Failure::Malformed);
    for version in versions {
        answer = read(version).await;
        if !answer.as_ref().is_err_and(Failure::is_unknown_version) {
            break;
        }
    }
    answer
}

#[derive(Default)]
struct Pages {
    items: Vec<Value>,
    followed: HashSet<String>,
}

impl Pages {
    /// Takes a page's items, and gives what leads to the next page. Even an empty page may have that.
    fn add(&mut self, mut page: Value, items: &str, next: &str) -> Result<Option<String>, Failure> {
        let Some(Value::Array(items)) = page.get_mut(items).map(Value::take) else {
            return Err(Failure::Malformed);
        };
        self.items.extend(items);
        match page.get_mut(next).map(Value::take).unwrap_or_default() {
            Value::Null => Ok(None),
            Value::String(next) if next.is_empty() => Ok(None),
            Value::String(next) if self.followed.len() < MOST_PAGES && self.followed.insert(next.clone()) => {
                Ok(Some(next))
            }
            Value::String(_) => Err(Failure::Endless),
            _ => Err(Failure::Malformed),
        }
    }
}
