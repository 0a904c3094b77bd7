//! Why a request failed, in words of our own. A server's text may quote a credential, so none is kept.

use std::error::Error as StdError;

use azure_core::error::ErrorKind;
use azure_core::http::RawResponse;
use serde_json::Value;

const EXPIRED: [&str; 2] = ["ExpiredAuthenticationToken", "InvalidAuthenticationToken"];
const UNKNOWN_VERSION: [&str; 3] =
    ["InvalidApiVersionParameter", "InvalidResourceType", "NoRegisteredProviderFound"];
const UNREGISTERED: [&str; 2] = ["MissingSubscriptionRegistration", "SubscriptionNotRegistered"];

/// The other error codes that are worth repeating.
const TELLING: [&str; 8] = [
    "AccessDenied",
    "AuthorizationFailed",
    "InvalidAuthenticationTokenAudience",
    "InvalidAuthenticationTokenTenant",
    "ParentResourceNotFound",
    "ResourceGroupNotFound",
    "ResourceNotFound",
    "SubscriptionNotFound",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    #[error("HTTP {status}{}", code.map(|code| format!(" {code}")).unwrap_or_default())]
    Refused { status: u16, code: Option<&'static str> },
    #[error("no connection could be made")]
    Unreachable,
    #[error("the server's certificate is not trusted")]
    Untrusted,
    #[error("the connection broke")]
    Broken,
    #[error("no answer came in time")]
    TimedOut,
    #[error("the answer is not what the API documents")]
    Malformed,
    #[error("its next page is on another host")]
    OtherHost,
    #[error("its pages do not end")]
    Endless,
    #[error("the answer was cut short")]
    Truncated,
}

impl Failure {
    pub(crate) fn of_response(response: &RawResponse) -> Self {
        let body: Value = response.body().json().unwrap_or_default();
        let given = body.pointer("/error/code").and_then(Value::as_str);
        let mut known =
            [&EXPIRED[..], &UNKNOWN_VERSION, &UNREGISTERED, &TELLING].into_iter().flatten().copied();
        Self::Refused { status: response.status().into(), code: known.find(|code| Some(*code) == given) }
    }

    pub(crate) fn of_error(error: &azure_core::Error) -> Self {
        let transport = causes(error).find_map(|cause| cause.downcast_ref::<reqwest::Error>());
        let status = causes(error).find_map(|cause| cause.downcast_ref::<azure_core::Error>()?.http_status());
        match (status, transport) {
            (Some(status), _) => Self::Refused { status: status.into(), code: None },
            (_, Some(transport)) if transport.is_timeout() => Self::TimedOut,
            // rustls's error is several wrappers down, in types that reqwest does not export.
            _ if causes(error).any(|cause| cause.to_string().contains("invalid peer certificate")) => {
                Self::Untrusted
            }
            (_, Some(transport)) if transport.is_connect() => Self::Unreachable,
            (_, Some(_)) => Self::Broken,
            _ if *error.kind() == ErrorKind::Io => Self::Broken,
            _ => Self::Malformed,
        }
    }

    pub(crate) fn is_expired_token(&self) -> bool {
        self.is_among(&EXPIRED)
    }

    pub(crate) fn is_unknown_version(&self) -> bool {
        self.is_among(&UNKNOWN_VERSION)
    }

    /// Whether the subscription has never used the provider, and so holds none of its objects.
    pub(crate) fn is_unregistered(&self) -> bool {
        self.is_among(&UNREGISTERED)
    }

    /// Whether every other request would fail in the same way.
    pub(crate) fn is_total(&self) -> bool {
        matches!(
            self,
            Self::Unreachable | Self::Untrusted | Self::TimedOut | Self::Refused { status: 401, .. }
        )
    }

    fn is_among(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Refused { code: Some(code), .. } if codes.contains(code))
    }
}

/// The error, and each that led to it.
pub(crate) fn causes(error: &azure_core::Error) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    std::iter::successors(Some(error as &dyn StdError), |&error| error.source())
}
