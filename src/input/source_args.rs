//! The flags that stand in for a plan or a deployment: variables, parameters and the target.

use std::path::PathBuf;

use willjoin_arm::Deployment;
use willjoin_terraform::Variables;

const VARIABLE_PREFIX: &str = "TF_VAR_";

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Without a plan")]
pub(super) struct SourceArgs {
    /// A Terraform variable (repeatable) [env: TF_VAR_NAME]
    #[arg(long, value_name = "NAME=VALUE", value_parser = Assignment)]
    var: Vec<(String, String)>,

    /// A file of Terraform variables (repeatable)
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,

    /// A parameter of the Bicep or ARM template (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = Assignment)]
    parameter: Vec<(String, String)>,

    /// The id of the subscription that the template is deployed to
    #[arg(long, value_name = "ID")]
    subscription: Option<String>,

    /// The resource group that the template is deployed to
    #[arg(long, value_name = "NAME")]
    resource_group: Option<String>,

    /// The region of that group, or of a subscription's deployment
    #[arg(long, value_name = "REGION")]
    location: Option<String>,
}

impl SourceArgs {
    pub(super) fn variables(&self) -> Variables {
        let of_environment = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.to_str()?.strip_prefix(VARIABLE_PREFIX)?.to_owned(), value.into_string().ok()?))
        };
        Variables {
            environment: std::env::vars_os().filter_map(of_environment).collect(),
            files: self.var_file.clone(),
            flags: self.var.clone(),
        }
    }

    /// What holds for every template.
    pub(super) fn deployment(&self) -> Deployment {
        Deployment {
            subscription: self.subscription.clone(),
            resource_group: self.resource_group.clone(),
            location: self.location.clone(),
            values: self.parameter.clone(),
            ..Deployment::default()
        }
    }
}

/// Unlike a plain function, it does not make clap quote a bad value, which may be a secret.
#[derive(Clone)]
struct Assignment;

impl clap::builder::TypedValueParser for Assignment {
    type Value = (String, String);

    fn parse_ref(
        &self,
        command: &clap::Command,
        flag: Option<&clap::Arg>,
        text: &std::ffi::OsStr,
    ) -> Result<Self::Value, clap::Error> {
        let (name, value) = text.to_str().and_then(|own| own.split_once('=')).ok_or_else(|| {
            let message =
                format!("--{} takes NAME=VALUE\n", flag.and_then(clap::Arg::get_long).unwrap_or_default());
            clap::Error::raw(clap::error::ErrorKind::ValueValidation, message).with_cmd(command)
        })?;
        Ok((name.to_owned(), value.to_owned()))
    }
}
