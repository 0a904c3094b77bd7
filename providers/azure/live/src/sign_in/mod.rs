//! Signs in with whatever credential the user already has, and keeps the token fresh.

mod assertion;
mod credential;
mod token;

use std::time::Duration;

use azure_core::credentials::Secret;
use tokio::sync::Mutex;

pub(crate) use self::credential::Credential;
use crate::Error;
use crate::cloud::Endpoints;
use crate::http::Http;

const SIGN_IN_TIME: Duration = Duration::from_secs(20);

/// A token lasts an hour, so a server that refuses more than these will refuse any.
const MOST_RENEWALS: usize = 4;

pub(crate) struct Session {
    issuer: token::Issuer,
    held: Mutex<Held>,
}

struct Held {
    token: Secret,
    renewals_left: usize,
}

impl Session {
    pub(crate) async fn start(
        credential: Credential,
        endpoints: Endpoints,
        http: Http,
    ) -> Result<Self, Error> {
        let issuer = token::Issuer { credential, endpoints, http };
        let token = issuer.token(SIGN_IN_TIME).await.map_err(|reason| issuer.credential.failed(&reason))?;
        Ok(Self { issuer, held: Mutex::new(Held { token, renewals_left: MOST_RENEWALS }) })
    }

    pub(crate) async fn token(&self) -> Secret {
        self.held.lock().await.token.clone()
    }

    /// Whether there is now another token than the one that was refused. Of many callers, the first fetches it.
    pub(crate) async fn replace(&self, refused: &Secret) -> bool {
        let mut held = self.held.lock().await;
        if held.token == *refused && held.renewals_left > 0 {
            held.renewals_left -= 1;
            if let Ok(token) = self.issuer.token(SIGN_IN_TIME).await {
                held.token = token;
            }
        }
        held.token != *refused
    }
}
