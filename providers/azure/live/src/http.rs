//! The azure_core pipeline: retries, throttling and time-outs.

use std::sync::Arc;
use std::time::Duration;

use azure_core::http::headers::{HeaderName, Headers, RETRY_AFTER, RETRY_AFTER_MS, X_MS_RETRY_AFTER_MS};
use azure_core::http::policies::{RetryHeaders, get_retry_after};
use azure_core::http::{
    ClientOptions, Context, ExponentialRetryOptions, Pipeline, PipelineOptions, PipelineSendOptions,
    RawResponse, Request, RetryOptions, StatusCode, Transport, Url,
};
use azure_core::time::OffsetDateTime;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};

use crate::{Error, Failure};

const CONNECT_TIME: Duration = Duration::from_secs(10);
const TRY_TIME: Duration = Duration::from_secs(50);

/// For one request, with all its tries and the waits between them.
const REQUEST_TIME: Duration = Duration::from_secs(120);

/// After a fault, as opposed to throttling.
const RETRIES: u32 = 3;

/// The wait after a 429 that names none. Resource Graph's quota is counted over this long.
const USUAL_PAUSE: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

const WAIT_HEADERS: [HeaderName; 3] = [X_MS_RETRY_AFTER_MS, RETRY_AFTER_MS, RETRY_AFTER];

#[derive(Clone)]
pub(crate) struct Http {
    options: ClientOptions,
    pipeline: Pipeline,
    request_time: Duration,
}

impl Http {
    pub(crate) fn new() -> Result<Self, Error> {
        Self::with(reqwest::Client::builder())
    }

    /// For a machine's own identity endpoint, which no proxy can reach.
    pub(crate) fn without_proxy() -> Result<Self, Error> {
        Self::with(reqwest::Client::builder().no_proxy())
    }

    fn with(builder: reqwest::ClientBuilder) -> Result<Self, Error> {
        // A redirect would carry a token or a secret wherever it points.
        let builder = builder.redirect(reqwest::redirect::Policy::none());
        let client = builder.connect_timeout(CONNECT_TIME).timeout(TRY_TIME).build().map_err(|_| {
            Error("no trusted certificates were found: install the system's, or set SSL_CERT_FILE".to_owned())
        })?;
        Ok(Self::over(Transport::new(Arc::new(client)), REQUEST_TIME))
    }

    fn over(transport: Transport, request_time: Duration) -> Self {
        let retry =
            RetryOptions::exponential(ExponentialRetryOptions { max_retries: RETRIES, ..Default::default() });
        let options = ClientOptions { retry, transport: Some(transport), ..Default::default() };
        // 429 is left to `send`, so that being told to wait does not use up the retries.
        let faults = PipelineOptions {
            retry_headers: RetryHeaders { retry_headers: WAIT_HEADERS.into() },
            retry_status_codes: [408, 500, 502, 503, 504].map(StatusCode::from).into(),
        };
        let version = Some(env!("CARGO_PKG_VERSION"));
        let pipeline =
            Pipeline::new(Some("willjoin"), version, options.clone(), Vec::new(), Vec::new(), Some(faults));
        Self { options, pipeline, request_time }
    }

    /// For the pipelines that azure_identity builds.
    pub(crate) fn options(&self) -> ClientOptions {
        self.options.clone()
    }

    /// The body of a 200. Any other status is a failure.
    pub(crate) async fn json(&self, mut request: Request) -> Result<Value, Failure> {
        let deadline = Instant::now() + self.request_time;
        let response = timeout_at(deadline, self.send(&mut request, deadline)).await;
        let response = response.map_err(|_| Failure::TimedOut)?.map_err(|error| Failure::of_error(&error))?;
        match response.status() {
            StatusCode::Ok => response.body().json().map_err(|_| Failure::Malformed),
            _ => Err(Failure::of_response(&response)),
        }
    }

    /// Waits for as long as throttling asks, unless that would pass the deadline.
    async fn send(&self, request: &mut Request, deadline: Instant) -> azure_core::Result<RawResponse> {
        loop {
            let options = PipelineSendOptions { skip_checks: true, ..Default::default() };
            let response = self.pipeline.send(&Context::new(), request, Some(options)).await?;
            let pause = (response.status() == StatusCode::TooManyRequests).then(|| pause(response.headers()));
            match pause.filter(|pause| *pause < deadline.saturating_duration_since(Instant::now())) {
                Some(pause) => sleep(pause).await,
                None => return Ok(response),
            }
        }
    }
}

fn pause(headers: &Headers) -> Duration {
    let asked = get_retry_after(headers, OffsetDateTime::now_utc, &WAIT_HEADERS);
    asked.and_then(|asked| asked.try_into().ok()).unwrap_or(USUAL_PAUSE).max(SHORTEST_PAUSE)
}

pub(crate) fn https_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| url.scheme() == "https")
}

#[cfg(test)]
mod tests {
    use azure_core::http::{AsyncRawResponse, HttpClient, Method};

    use super::*;

    #[derive(Debug)]
    struct Silent;

    #[async_trait::async_trait]
    impl HttpClient for Silent {
        async fn execute_request(&self, _: &Request) -> azure_core::Result<AsyncRawResponse> {
            std::future::pending().await
        }
    }

    #[tokio::test]
    async fn a_request_that_gets_no_answer_ends() {
        let http = Http::over(Transport::new(Arc::new(Silent)), Duration::from_millis(20));
        let request = Request::new(https_url("https://arm.example").unwrap(), Method::Get);
        assert_eq!(http.json(request).await, Err(Failure::TimedOut));
    }

    #[test]
    fn a_pause_is_what_the_server_asks_but_never_nothing() {
        let seconds = |asked: &'static str| {
            let mut headers = Headers::new();
            headers.insert(RETRY_AFTER, asked);
            pause(&headers).as_secs()
        };
        assert_eq!(["17", "0", "-3", "soon"].map(seconds), [17, 1, 5, 5]);
    }
}
