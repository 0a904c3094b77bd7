//! What the environment variables and the Azure CLI's own files say.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;

/// The variables that are set and not blank.
pub(crate) struct Environment(HashMap<String, String>);

/// A variable that is set.
#[derive(Clone, Copy)]
pub(crate) struct Variable<'e> {
    pub(crate) name: &'static str,
    pub(crate) value: &'e str,
}

impl Environment {
    pub(crate) fn of_process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self::of(std::env::vars_os().filter_map(text))
    }

    pub(crate) fn of(variables: impl IntoIterator<Item = (impl Into<String>, impl AsRef<str>)>) -> Self {
        let trimmed =
            variables.into_iter().map(|(name, value)| (name.into(), value.as_ref().trim().to_owned()));
        Self(trimmed.filter(|(_, value)| !value.is_empty()).collect())
    }

    /// The first of these that is set.
    pub(crate) fn first(&self, names: &[&'static str]) -> Option<Variable<'_>> {
        names.iter().find_map(|&name| Some(Variable { name, value: self.0.get(name)? }))
    }

    pub(crate) fn get(&self, names: &[&'static str]) -> Option<&str> {
        self.first(names).map(|variable| variable.value)
    }

    /// A switch, in the spellings that Terraform takes.
    pub(crate) fn flag(&self, name: &'static str) -> Option<bool> {
        match &*self.get(&[name])?.to_ascii_lowercase() {
            "1" | "t" | "true" => Some(true),
            "0" | "f" | "false" => Some(false),
            _ => None,
        }
    }

    /// The subscription that Terraform's providers use when their configuration names none.
    pub(crate) fn default_subscription(&self) -> Option<String> {
        let of_cli = || {
            let profile: Value = serde_json::from_str(&self.cli_file("azureProfile.json")?).ok()?;
            let mut all = profile.get("subscriptions")?.as_array()?.iter();
            let default = all.find(|one| one.get("isDefault") == Some(&Value::Bool(true)))?;
            Some(default.get("id")?.as_str()?.to_owned())
        };
        self.get(&["ARM_SUBSCRIPTION_ID", "AZURE_SUBSCRIPTION_ID"]).map(str::to_owned).or_else(of_cli)
    }

    /// The cloud that `az cloud set` chose.
    pub(crate) fn cli_cloud(&self) -> Option<String> {
        let config = self.cli_file("config")?;
        let after_header = config.lines().map(str::trim).skip_while(|line| *line != "[cloud]").skip(1);
        let section = after_header.take_while(|line| !line.starts_with('['));
        let (_, name) =
            section.filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == "name")?;
        Some(name.trim().to_owned())
    }

    fn cli_file(&self, name: &str) -> Option<String> {
        let in_home = || Some(PathBuf::from(self.get(&["USERPROFILE", "HOME"])?).join(".azure"));
        let folder = self.get(&["AZURE_CONFIG_DIR"]).map(PathBuf::from).or_else(in_home)?;
        // The CLI starts its profile with a byte order mark.
        Some(std::fs::read_to_string(folder.join(name)).ok()?.trim_start_matches('\u{feff}').to_owned())
    }
}
