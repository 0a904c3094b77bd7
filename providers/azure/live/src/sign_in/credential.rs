//! Picks a credential from the environment, in azurerm's order.
//!
//! The first that is set is the only one tried: going on after a refusal would read as somebody else.

use std::path::PathBuf;

use super::assertion::{Assertion, PipelineRun};
use crate::Error;
use crate::environment::{Environment, Variable};

const NOT_SET: &str = "\
\n  a client secret: neither ARM_CLIENT_SECRET nor AZURE_CLIENT_SECRET is set\
\n  an OIDC token: ARM_OIDC_TOKEN is not set, nor ARM_USE_OIDC in a pipeline that issues one\
\n  workload identity: AZURE_FEDERATED_TOKEN_FILE is not set\
\n  managed identity: not asked for with --azure-managed-identity";

const CERTIFICATES: [&str; 3] =
    ["ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH", "AZURE_CLIENT_CERTIFICATE_PATH"];

pub(crate) enum Credential {
    Application(Application),
    ManagedIdentity { client: Option<String> },
    Cli { tenant: Option<String>, passed_over: String },
}

pub(crate) struct Application {
    pub(super) tenant: String,
    pub(super) client: String,
    pub(super) proof: Proof,
    /// The variable that gave the proof.
    source: &'static str,
}

pub(super) enum Proof {
    Secret(Text),
    Assertion(Assertion),
}

/// A variable's value, or the content of the file that it names.
pub(super) enum Text {
    Given(String),
    /// Read anew for each token, since Kubernetes rotates it.
    File(&'static str, PathBuf),
}

impl Text {
    fn of(variable: Variable<'_>) -> Self {
        match variable.name.contains("_FILE") {
            true => Self::File(variable.name, variable.value.into()),
            false => Self::Given(variable.value.to_owned()),
        }
    }

    pub(super) fn read(&self) -> Result<String, String> {
        match self {
            Self::Given(text) => Ok(text.clone()),
            // The path is not quoted, in case the secret itself was put in its place.
            Self::File(variable, path) => match std::fs::read_to_string(path) {
                Ok(text) if text.trim().is_empty() => Err(format!("the file that {variable} names is empty")),
                Ok(text) => Ok(text.trim().to_owned()),
                Err(error) => Err(format!("the file that {variable} names cannot be read: {}", error.kind())),
            },
        }
    }
}

impl Credential {
    pub(crate) fn choose(environment: &Environment, wants_managed_identity: bool) -> Result<Self, Error> {
        let text = |names| environment.get(names).map(str::to_owned);
        let managed = || Self::ManagedIdentity { client: text(&["ARM_CLIENT_ID", "AZURE_CLIENT_ID"]) };
        if wants_managed_identity {
            return Ok(managed());
        }
        if let Some((source, proof)) = proof(environment)? {
            return Application::new(environment, source, proof).map(Self::Application);
        }
        if environment.flag("ARM_USE_MSI") == Some(true) {
            return Ok(managed());
        }
        let certificate = environment.first(&CERTIFICATES).map(|Variable { name, .. }| {
            format!(
                "\n  a certificate: willjoin cannot use {name}; pass it to `az login --service-principal`"
            )
        });
        let passed_over = format!("{}{NOT_SET}", certificate.unwrap_or_default());
        let cli = Self::Cli { tenant: text(&["ARM_TENANT_ID", "AZURE_TENANT_ID"]), passed_over };
        match environment.flag("ARM_USE_CLI") {
            Some(false) => Err(cli.failed("ARM_USE_CLI turns it off")),
            _ => Ok(cli),
        }
    }

    pub(super) fn failed(&self, reason: &str) -> Error {
        Error(match self {
            Self::Application(Application { source, .. }) => {
                format!("signing in with {source} failed: {reason}")
            }
            Self::ManagedIdentity { .. } => format!("signing in as the managed identity failed: {reason}"),
            Self::Cli { passed_over, .. } => {
                format!("no credentials were found. Tried:{passed_over}\n  the Azure CLI: {reason}")
            }
        })
    }
}

impl Application {
    fn new(environment: &Environment, source: &'static str, proof: Proof) -> Result<Self, Error> {
        // Both families may be set, for different applications. A proof goes with the ids of its own.
        let id = |mut names: Vec<&'static str>| {
            names.sort_by_key(|name| name.starts_with("AZURE_") != source.starts_with("AZURE_"));
            let missing = || format!("{source} is set, but {} is not", names.first().unwrap_or(&""));
            Text::of(environment.first(&names).ok_or_else(missing)?).read()
        };
        Ok(Self {
            client: id(vec!["ARM_CLIENT_ID", "ARM_CLIENT_ID_FILE_PATH", "AZURE_CLIENT_ID"]).map_err(Error)?,
            tenant: id(vec!["ARM_TENANT_ID", "AZURE_TENANT_ID"]).map_err(Error)?,
            proof,
            source,
        })
    }
}

/// What an application proves itself with, and the variable that gives it.
fn proof(environment: &Environment) -> Result<Option<(&'static str, Proof)>, Error> {
    let secret = |names| environment.first(names).map(|found| (found.name, Proof::Secret(Text::of(found))));
    let token = |names| {
        let found = environment.first(names)?;
        Some((found.name, Proof::Assertion(Assertion::Token(Text::of(found)))))
    };
    let of_terraform = secret(&["ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH"])
        .or_else(|| token(&["ARM_OIDC_TOKEN", "ARM_OIDC_TOKEN_FILE_PATH"]));
    if of_terraform.is_some() {
        return Ok(of_terraform);
    }
    let of_run =
        PipelineRun::of(environment)?.map(|(name, run)| (name, Proof::Assertion(Assertion::Run(run))));
    Ok(of_run.or_else(|| secret(&["AZURE_CLIENT_SECRET"])).or_else(|| token(&["AZURE_FEDERATED_TOKEN_FILE"])))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only chooses: nothing is asked for a token.
    fn chosen(names: &[&str]) -> String {
        let value =
            |name: &str| if name.contains("_USE_") { "true".to_owned() } else { format!("https://{name}") };
        match Credential::choose(&Environment::of(names.iter().map(|name| (*name, value(name)))), false) {
            Ok(Credential::Application(Application { source, client, .. })) => {
                format!("{source} of {client}")
            }
            Ok(Credential::ManagedIdentity { .. }) => "managed identity".to_owned(),
            Ok(Credential::Cli { .. }) => "az".to_owned(),
            Err(error) => error.to_string(),
        }
    }

    const IDS: [&str; 3] = ["ARM_CLIENT_ID", "AZURE_CLIENT_ID", "AZURE_TENANT_ID"];

    #[test]
    fn a_proof_goes_with_the_client_of_its_own_family() {
        let with = |names: &[&str]| chosen(&[&IDS, names].concat());
        assert_eq!(with(&["AZURE_CLIENT_SECRET"]), "AZURE_CLIENT_SECRET of https://AZURE_CLIENT_ID");
        assert_eq!(
            with(&["AZURE_CLIENT_SECRET", "ARM_OIDC_TOKEN"]),
            "ARM_OIDC_TOKEN of https://ARM_CLIENT_ID"
        );
        assert_eq!(chosen(&["ARM_CLIENT_SECRET"]), "ARM_CLIENT_SECRET is set, but ARM_CLIENT_ID is not");
    }

    #[test]
    fn what_a_machine_or_a_pipeline_offers_is_not_used_unasked() {
        let offered = ["IDENTITY_ENDPOINT", "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"];
        assert_eq!(chosen(&[IDS, offered].concat()), "az");
    }
}
