//! Reads Azure through Resource Manager.
//!
//! The answers stay in Resource Manager's own JSON, which `willjoin_azure::observed` turns into the inventory.

mod calls;
mod client;
mod cloud;
mod crawl;
mod environment;
mod failure;
mod graph;
mod http;
mod id;
mod launch;
mod pages;
mod references;
mod rights;
mod sign_in;
mod subscriptions;

use std::sync::Arc;

use futures_util::future::join_all;
use willjoin_azure::observed::{Launch, Wanted};
use willjoin_records::{Progress, Scope};

use self::client::Client;
use self::cloud::Endpoints;
use self::environment::Environment;
use self::failure::Failure;
use self::http::Http;
use self::sign_in::{Credential, Session};

/// What to read.
#[derive(Debug)]
pub struct Request {
    /// The subscriptions whose every cluster is to be checked, by id or name, or `all`.
    pub subscriptions: Vec<String>,
    /// A cloud's name, or the URL of its Resource Manager. With `None`, the environment picks.
    pub cloud: Option<String>,
    /// Whether the machine's managed identity may be used.
    pub managed_identity: bool,
    /// What plans refer to.
    pub wanted: Wanted,
}

/// Why nothing could be read. A single call that fails is a gap instead.
///
/// It never quotes a credential, or text that a server wrote.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Reads the scopes. The caller gives them their time.
pub async fn read(request: &Request, progress: Arc<dyn Progress>) -> Result<Vec<Scope>, Error> {
    let environment = Environment::of_process();
    let credential = Credential::choose(&environment, request.managed_identity)?;
    let http = Http::new()?;
    let endpoints = Endpoints::choose(request.cloud.as_deref(), &environment, &http).await?;
    let session = Session::start(credential, endpoints.clone(), http.clone()).await?;
    let client = Client::new(endpoints.resource_manager, http, session, progress);
    let (start, default) = subscriptions::choose(&client, request, &environment).await?;
    // A plan may change what clusters in any subscription depend on. An audit checks only those it names.
    let wants_clusters = |subscription: &str| !request.wanted.is_empty() || start.contains(subscription);
    let mut scopes = crawl::read(&client, start.clone(), wants_clusters).await;
    let launches = scopes.iter_mut().filter(|scope| start.contains(&scope.name)).map(async |scope| {
        let is_here = |launch: &&Launch| {
            launch.subscription.as_ref().or(default.as_ref()).is_none_or(|own| *own == scope.name)
        };
        let own: Vec<_> = request.wanted.launches.iter().filter(is_here).collect();
        launch::read(&client, scope, &own).await;
    });
    join_all(launches).await;
    Ok(scopes)
}
