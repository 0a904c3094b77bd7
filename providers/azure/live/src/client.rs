//! Signed requests to Resource Manager, and to no other host.

use std::sync::Arc;

use azure_core::http::headers::{AUTHORIZATION, CONTENT_TYPE};
use azure_core::http::{Method, Request, Url};
use serde_json::Value;
use tokio::sync::Semaphore;
use willjoin_records::Progress;

use crate::Failure;
use crate::http::Http;
use crate::sign_in::Session;

/// A throttled request keeps its place while it waits, which slows the rest down too.
const MOST_AT_ONCE: usize = 16;

pub(crate) struct Client {
    resource_manager: Url,
    http: Http,
    session: Session,
    places: Semaphore,
    progress: Arc<dyn Progress>,
}

impl Client {
    pub(crate) fn new(
        resource_manager: Url,
        http: Http,
        session: Session,
        progress: Arc<dyn Progress>,
    ) -> Self {
        Self { resource_manager, http, session, places: Semaphore::new(MOST_AT_ONCE), progress }
    }

    pub(crate) fn host(&self) -> &str {
        self.resource_manager.authority()
    }

    pub(crate) fn url(&self, path: &str, version: &str) -> Url {
        let mut url = self.resource_manager.clone();
        url.set_path(path);
        url.query_pairs_mut().append_pair("api-version", version);
        url
    }

    /// A GET, or with a `query` a POST that only reads.
    pub(crate) async fn ask(&self, url: Url, query: Option<&Value>) -> Result<Value, Failure> {
        if url.origin() != self.resource_manager.origin() {
            return Err(Failure::OtherHost);
        }
        let mut request = Request::new(url, if query.is_some() { Method::Post } else { Method::Get });
        if let Some(query) = query {
            request.insert_header(CONTENT_TYPE, "application/json");
            request.set_body(query.to_string());
        }
        self.progress.asked();
        let answer = self.send(request).await;
        self.progress.answered();
        answer
    }

    async fn send(&self, mut request: Request) -> Result<Value, Failure> {
        let _place = self.places.acquire().await;
        loop {
            let token = self.session.token().await;
            request.insert_header(AUTHORIZATION, format!("Bearer {}", token.secret()));
            match self.http.json(request.clone()).await {
                Err(failure) if failure.is_expired_token() && self.session.replace(&token).await => {}
                answer => return answer,
            }
        }
    }
}
