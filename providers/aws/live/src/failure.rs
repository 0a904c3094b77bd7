//! Why a request failed, and whether to try it again.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_sts::config::http::HttpResponse;
use aws_sdk_sts::error::{ProvideErrorMetadata, SdkError};

use crate::newer_fields::NewerField;

/// Throttling ends if one waits, so it is given more tries than other faults.
const ATTEMPTS_WHEN_THROTTLED: u32 = 9;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_CODE: usize = 64;

const THROTTLED: [&str; 6] = [
    "RequestLimitExceeded",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
    "PriorRequestNotComplete",
    "RequestThrottled",
];
const NOT_FOUND: [&str; 4] =
    ["NoSuchEntity", "NotFoundException", "ResourceNotFoundException", "InvalidInstanceID.NotFound"];
const NOT_OFFERED: [&str; 2] = ["InvalidAction", "UnsupportedOperation"];

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) kind: Kind,
    /// Never a server's free text, which may quote a credential.
    pub(crate) reason: String,
    retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Throttled,
    /// It may work the next time.
    Passing,
    NotFound,
    /// The region does not have the feature.
    NotOffered,
    NoCredentials,
    Other,
}

impl Failure {
    pub(crate) fn new(kind: Kind, reason: &str) -> Self {
        Self { kind, reason: reason.to_owned(), retry_after: None }
    }

    pub(crate) fn of<E: ProvideErrorMetadata + Error + 'static>(error: SdkError<E>) -> Self {
        match &error {
            _ if causes(&error).any(<dyn Error>::is::<NewerField>) => {
                Self::new(Kind::Other, &NewerField.to_string())
            }
            SdkError::ServiceError(answer) => Self::of_answer(answer.raw(), answer.err().code()),
            SdkError::TimeoutError(_) => Self::new(Kind::Passing, "no answer came in time"),
            SdkError::ResponseError(_) => Self::new(Kind::Passing, "the answer broke off"),
            SdkError::DispatchFailure(failure) => match failure.as_connector_error() {
                Some(cause) if is_about_credentials(cause) => {
                    Self::new(Kind::NoCredentials, "there are no credentials")
                }
                _ => Self::new(Kind::Passing, "the connection failed"),
            },
            _ => Self::new(Kind::Other, "the request could not be made"),
        }
    }

    fn of_answer(response: &HttpResponse, code: Option<&str>) -> Self {
        let is_plain = |code: &&str| {
            code.len() <= LONGEST_CODE
                && code.chars().all(|character| character.is_ascii_alphanumeric() || character == '.')
        };
        let (status, code) = (response.status().as_u16(), code.filter(is_plain).unwrap_or_default());
        let kind = match status {
            200..300 => return Self::new(Kind::Passing, "the answer could not be understood"),
            _ if status == 429 || THROTTLED.contains(&code) => Kind::Throttled,
            408 | 500.. => Kind::Passing,
            _ if NOT_FOUND.contains(&code) => Kind::NotFound,
            _ if NOT_OFFERED.contains(&code) => Kind::NotOffered,
            _ => Kind::Other,
        };
        let seconds = response.headers().get("retry-after").and_then(|text| text.trim().parse().ok());
        let reason = format!("HTTP {status} {code}").trim_end().to_owned();
        Self { kind, reason, retry_after: seconds.map(Duration::from_secs) }
    }

    /// How long to wait after so many attempts, unless it is time to give up.
    fn pause(&self, made: u32, allowed: u32) -> Option<Duration> {
        let allowed = match self.kind {
            Kind::Throttled => allowed.max(ATTEMPTS_WHEN_THROTTLED),
            Kind::Passing => allowed,
            _ => 0,
        };
        // Requests that were throttled together must not come back together.
        let share = 50 + u32::try_from(RandomState::new().hash_one(made) % 50).unwrap_or(0);
        let backoff =
            FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(made - 1)).min(LONGEST_PAUSE) * share / 100;
        Some(self.retry_after.unwrap_or(backoff)).filter(|pause| made < allowed && *pause <= LONGEST_PAUSE)
    }
}

/// The SDK reports credentials that it cannot get as a request that it could not send. Its error for those
/// that take too long is private, and known only by its words.
fn is_about_credentials(error: &(dyn Error + 'static)) -> bool {
    causes(error).any(|cause| {
        cause.is::<CredentialsError>() || cause.to_string().starts_with("identity resolver timed out")
    })
}

fn causes<'e>(error: &'e (dyn Error + 'static)) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

/// Makes a request until it works, or fails for good.
pub(crate) async fn retrying<T, F>(attempts: u32, request: impl Fn() -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    let mut made = 0;
    loop {
        let answer = request().await;
        made += 1;
        match answer.as_ref().err().and_then(|failure| failure.pause(made, attempts)) {
            Some(pause) => tokio::time::sleep(pause).await,
            None => return answer,
        }
    }
}
