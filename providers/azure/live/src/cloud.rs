//! Which Azure cloud to read, and where its endpoints are.

use azure_core::http::{Method, Request, Url};
use serde_json::Value;

use crate::environment::Environment;
use crate::http::{Http, https_url};
use crate::{Error, Failure};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Endpoints {
    /// The one host that is ever sent an access token.
    pub(crate) resource_manager: Url,
    /// Where to sign in.
    pub(crate) authority: Url,
    /// What a token is asked for.
    pub(crate) scope: String,
}

struct Cloud {
    /// Ours and azurerm's first, then the Azure CLI's and the SDKs'.
    names: &'static [&'static str],
    resource_manager: &'static str,
    authority: &'static str,
}

const PUBLIC: Cloud = Cloud {
    names: &["public", "global", "AzureCloud", "AzurePublicCloud"],
    resource_manager: "https://management.azure.com/",
    authority: "https://login.microsoftonline.com/",
};

const CLOUDS: [Cloud; 3] = [
    PUBLIC,
    Cloud {
        names: &["usgovernment", "usgovernmentl4", "AzureUSGovernment", "AzureUSGovernmentCloud"],
        resource_manager: "https://management.usgovcloudapi.net/",
        authority: "https://login.microsoftonline.us/",
    },
    Cloud {
        names: &["china", "AzureChinaCloud"],
        resource_manager: "https://management.chinacloudapi.cn/",
        authority: "https://login.chinacloudapi.cn/",
    },
];

impl Endpoints {
    pub(crate) async fn choose(
        flag: Option<&str>,
        environment: &Environment,
        http: &Http,
    ) -> Result<Self, Error> {
        match configured(flag, environment)? {
            (resource_manager, Some(authority)) => {
                Ok(Self { scope: scope(resource_manager.as_str()), resource_manager, authority })
            }
            (resource_manager, None) => Self::published(&resource_manager, http).await.map_err(|failure| {
                Error(format!(
                    "{resource_manager} does not say where to sign in: {failure}. Check the URL, or set AZURE_AUTHORITY_HOST"
                ))
            }),
        }
    }

    /// What a Resource Manager says of its own cloud.
    async fn published(resource_manager: &Url, http: &Http) -> Result<Self, Failure> {
        let mut url = resource_manager.clone();
        url.set_path("metadata/endpoints");
        url.set_query(Some("api-version=2022-09-01"));
        let answer = http.json(Request::new(url, Method::Get)).await?;
        let text = |pointer| answer.pointer(pointer).and_then(Value::as_str).ok_or(Failure::Malformed);
        Ok(Self {
            resource_manager: resource_manager.clone(),
            authority: https_url(text("/authentication/loginEndpoint")?).ok_or(Failure::Malformed)?,
            scope: scope(text("/authentication/audiences/0")?),
        })
    }
}

fn scope(audience: &str) -> String {
    format!("{}/.default", audience.trim_end_matches('/'))
}

/// Resource Manager's URL, and the authority if that is known without asking.
fn configured(flag: Option<&str>, environment: &Environment) -> Result<(Url, Option<Url>), Error> {
    let authority = environment.get(&["AZURE_AUTHORITY_HOST"]).map(|host| {
        https_url(&with_scheme(host))
            .ok_or_else(|| Error("AZURE_AUTHORITY_HOST is not an https URL".to_owned()))
    });
    let authority = authority.transpose()?;
    let (source, choice) = choice(flag, environment, authority.as_ref());
    let named = CLOUDS.iter().find(|cloud| cloud.names.iter().any(|name| name.eq_ignore_ascii_case(&choice)));
    let is_host_alone = |url: &Url| url.as_str().trim_end_matches('/') == url.origin().ascii_serialization();
    // The choice is not quoted, since a URL may hold a password.
    let url = https_url(named.map_or(&choice, |cloud| cloud.resource_manager))
        .filter(is_host_alone)
        .ok_or_else(|| {
            Error(format!(
                "{source} must be public, usgovernment, china, or a Resource Manager's URL as https://HOST"
            ))
        })?;
    let known = CLOUDS.iter().find(|cloud| cloud.resource_manager == url.as_str());
    Ok((url, authority.or_else(|| https_url(known?.authority))))
}

/// Who chose the cloud, and its name or URL.
fn choice(flag: Option<&str>, environment: &Environment, authority: Option<&Url>) -> (&'static str, String) {
    let of_host =
        || environment.first(&["ARM_METADATA_HOSTNAME"]).map(|host| (host.name, with_scheme(host.value)));
    let of_name = || {
        let name = environment.first(&["ARM_ENVIRONMENT", "AZURE_ENVIRONMENT", "AZURE_CLOUD_NAME"])?;
        Some((name.name, name.value.to_owned()))
    };
    // Workload identity says no more of a pod's cloud than this.
    let of_authority = || {
        let cloud = CLOUDS.iter().find(|cloud| Some(cloud.authority) == authority.map(Url::as_str))?;
        Some(("AZURE_AUTHORITY_HOST", cloud.resource_manager.to_owned()))
    };
    flag.map(|flag| ("--azure-cloud", flag.to_owned()))
        .or_else(of_host)
        .or_else(of_name)
        .or_else(of_authority)
        .or_else(|| Some(("--azure-cloud, in place of az's own cloud,", environment.cli_cloud()?)))
        .unwrap_or(("the default", PUBLIC.resource_manager.to_owned()))
}

fn with_scheme(host: &str) -> String {
    if host.contains("://") { host.to_owned() } else { format!("https://{host}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(flag: Option<&str>, variables: &[(&str, &str)]) -> String {
        match configured(flag, &Environment::of(variables.iter().copied())) {
            Ok((arm, authority)) => {
                format!("{} {}", arm.authority(), authority.as_ref().map_or("?", Url::authority))
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn each_way_to_name_a_cloud_gives_both_its_hosts() {
        let government = "management.usgovcloudapi.net login.microsoftonline.us";
        assert_eq!(hosts(None, &[]), "management.azure.com login.microsoftonline.com");
        assert_eq!(hosts(Some("usgovernment"), &[("ARM_ENVIRONMENT", "china")]), government);
        assert_eq!(hosts(Some("https://management.usgovcloudapi.net:443"), &[]), government);
        assert_eq!(hosts(None, &[("AZURE_AUTHORITY_HOST", "https://login.microsoftonline.us")]), government);
        assert_eq!(
            hosts(None, &[("ARM_ENVIRONMENT", "China")]),
            "management.chinacloudapi.cn login.chinacloudapi.cn"
        );
        assert_eq!(
            hosts(None, &[("ARM_METADATA_HOSTNAME", "arm.example"), ("ARM_ENVIRONMENT", "china")]),
            "arm.example ?"
        );
    }

    #[test]
    fn anything_but_an_https_host_is_refused_unquoted() {
        for choice in
            ["german", "http://arm.example", "https://me:secret@arm.example", "https://arm.example/x"]
        {
            let error = hosts(Some(choice), &[]);
            assert!(error.starts_with("--azure-cloud must be") && !error.contains(choice), "{error}");
        }
    }
}
