//! The OIDC token that an application trades for an access token.

use azure_core::http::headers::AUTHORIZATION;
use azure_core::http::{Method, Request, Url};
use serde_json::Value;

use super::credential::Text;
use crate::environment::Environment;
use crate::http::{Http, https_url};
use crate::{Error, Failure};

const AUDIENCE: &str = "api://AzureADTokenExchange";

pub(super) enum Assertion {
    Token(Text),
    Run(PipelineRun),
}

/// A run of GitHub Actions or Azure Pipelines, which issues a token on request.
pub(super) struct PipelineRun {
    url: Url,
    request_token: String,
    /// Only Azure Pipelines has one.
    service_connection: Option<String>,
}

impl Assertion {
    pub(super) async fn read(&self, http: &Http) -> Result<String, String> {
        match self {
            Self::Token(text) => text.read(),
            Self::Run(run) => {
                run.ask(http).await.map_err(|failure| format!("the pipeline gave no OIDC token: {failure}"))
            }
        }
    }
}

impl PipelineRun {
    /// The run, and the variable that gives its URL. As for azurerm, a pipeline's own count only when asked for.
    pub(super) fn of(environment: &Environment) -> Result<Option<(&'static str, Self)>, Error> {
        const GIVEN: &str = "ARM_OIDC_REQUEST_URL";
        let url = environment.first(&[GIVEN, "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"]);
        let Some(url) = url.filter(|url| environment.flag("ARM_USE_OIDC").unwrap_or(url.name == GIVEN))
        else {
            return Ok(None);
        };
        let service_connection = environment.get(&[
            "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
            "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
            "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
        ]);
        let missing = |name| Error(format!("{} is set, but {name} is not", url.name));
        if url.name == "SYSTEM_OIDCREQUESTURI" && service_connection.is_none() {
            return Err(missing("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID"));
        }
        let request_token = environment
            .get(&["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"])
            .ok_or_else(|| missing("ARM_OIDC_REQUEST_TOKEN"))?;
        let run = Self {
            url: https_url(url.value).ok_or_else(|| Error(format!("{} is not an https URL", url.name)))?,
            request_token: request_token.to_owned(),
            service_connection: service_connection.map(str::to_owned),
        };
        Ok(Some((url.name, run)))
    }

    async fn ask(&self, http: &Http) -> Result<String, Failure> {
        let (method, parameters, field) = match &self.service_connection {
            Some(id) => {
                (Method::Post, vec![("api-version", "7.1"), ("serviceConnectionId", id)], "oidcToken")
            }
            None => (Method::Get, vec![("audience", AUDIENCE)], "value"),
        };
        let is_new = |(name, _): &(&str, &str)| self.url.query_pairs().all(|(given, _)| given != *name);
        let mut request = Request::new(self.url.clone(), method);
        request.url_mut().query_pairs_mut().extend_pairs(parameters.into_iter().filter(is_new));
        request.insert_header(AUTHORIZATION, format!("Bearer {}", self.request_token));
        request.insert_header("content-type", "application/json");
        let answer = http.json(request).await?;
        answer.get(field).and_then(Value::as_str).map(str::to_owned).ok_or(Failure::Malformed)
    }
}
