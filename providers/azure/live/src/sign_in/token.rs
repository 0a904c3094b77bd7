//! Gets an access token through azure_identity.

use std::sync::Arc;
use std::time::Duration;

use azure_core::cloud::CustomConfiguration;
use azure_core::credentials::{Secret, TokenCredential};
use azure_core::http::{ClientMethodOptions, ClientOptions};
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, ClientAssertion, ClientAssertionCredential,
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId,
};

use super::credential::{Application, Credential, Proof};
use crate::Failure;
use crate::cloud::Endpoints;
use crate::failure::causes;
use crate::http::Http;

const BAD_TENANT: &str = "the tenant is not an id or a domain name";

/// What the commonest of Entra ID's error numbers mean.
const MEANINGS: [(u32, &str); 8] = [
    (50173, "the sign-in was revoked"),
    (90002, "there is no such tenant"),
    (700_016, "the tenant has no such client"),
    (700_024, "the OIDC token has expired"),
    (700_082, "the sign-in has expired"),
    (700_213, "no federated credential matches the token's subject"),
    (7_000_215, "the secret is wrong"),
    (7_000_222, "the secret has expired"),
];

pub(super) struct Issuer {
    pub(super) credential: Credential,
    pub(super) endpoints: Endpoints,
    pub(super) http: Http,
}

impl Issuer {
    /// A new token, or why there is none.
    pub(super) async fn token(&self, limit: Duration) -> Result<Secret, String> {
        let ask = async {
            // Each credential caches its token by the clock, and would hand back one that was refused.
            let credential = self.new_credential().await?;
            let token = credential.get_token(&[&self.endpoints.scope], None).await;
            token.map(|token| token.token).map_err(|error| self.reason(&error))
        };
        tokio::time::timeout(limit, ask).await.unwrap_or_else(|_| Err(Failure::TimedOut.to_string()))
    }

    async fn new_credential(&self) -> Result<Arc<dyn TokenCredential>, String> {
        Ok(match &self.credential {
            Credential::Application(application) => self.of_application(application).await?,
            Credential::ManagedIdentity { client } => {
                let options = ManagedIdentityCredentialOptions {
                    user_assigned_id: client.clone().map(UserAssignedId::ClientId),
                    client_options: Http::without_proxy().map_err(|error| error.0)?.options(),
                };
                // The error is the crate's own, and names the kind of host that it does not support.
                ManagedIdentityCredential::new(Some(options)).map_err(|error| error.to_string())?
            }
            Credential::Cli { tenant, .. } => {
                let options = AzureCliCredentialOptions { tenant_id: tenant.clone(), ..Default::default() };
                AzureCliCredential::new(Some(options)).map_err(|_| BAD_TENANT)?
            }
        })
    }

    async fn of_application(&self, application: &Application) -> Result<Arc<dyn TokenCredential>, String> {
        let mut cloud = CustomConfiguration::default();
        cloud.authority_host = self.endpoints.authority.to_string();
        let client_options = ClientOptions { cloud: Some(Arc::new(cloud.into())), ..self.http.options() };
        let (tenant, client) = (application.tenant.clone(), application.client.clone());
        Ok(match &application.proof {
            Proof::Secret(secret) => {
                let options = Some(ClientSecretCredentialOptions { client_options });
                ClientSecretCredential::new(&tenant, client, secret.read()?.into(), options)
                    .map_err(|_| BAD_TENANT)?
            }
            Proof::Assertion(assertion) => {
                let assertion = Fetched(assertion.read(&self.http).await?.into());
                let options = Some(ClientAssertionCredentialOptions { client_options });
                ClientAssertionCredential::new(tenant, client, assertion, options).map_err(|_| BAD_TENANT)?
            }
        })
    }

    /// The error's text comes from a server or from `az`, so only what is recognised in it is told.
    fn reason(&self, error: &azure_core::Error) -> String {
        let text = causes(error).map(ToString::to_string).collect::<Vec<_>>().join(" ");
        match (&self.credential, entra_error(&text)) {
            (_, Some(error)) => error,
            (Credential::Application(_), _) => {
                format!(
                    "{}: {}",
                    self.endpoints.authority.host_str().unwrap_or_default(),
                    Failure::of_error(error)
                )
            }
            (Credential::ManagedIdentity { .. }, _) => Failure::of_error(error).to_string(),
            _ if text.contains("not found on PATH") => "az is not installed".to_owned(),
            _ if text.contains("az login") => "nobody is signed in; run `az login`".to_owned(),
            _ if text.contains("expires_on") => "az is older than 2.54".to_owned(),
            _ => "it gave no token; run `az account get-access-token` to see why".to_owned(),
        }
    }
}

fn entra_error(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("AADSTS")?;
    let number: u32 = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    let meaning =
        MEANINGS.iter().find(|(known, _)| *known == number).map(|(_, meaning)| format!(": {meaning}"));
    Some(format!("Entra ID answered AADSTS{number}{}", meaning.unwrap_or_default()))
}

#[derive(Debug)]
struct Fetched(Secret);

#[async_trait::async_trait]
impl ClientAssertion for Fetched {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.secret().to_owned())
    }
}
