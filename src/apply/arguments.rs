//! Reads the arguments of `terraform apply` as Go's `flag` package does, and deals them out to `plan`, `show`
//! and `apply`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};

/// Terraform puts the words of these before its arguments, in this order.
pub(super) const ENVIRONMENT: [&str; 2] = ["TF_CLI_ARGS_apply", "TF_CLI_ARGS"];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// On or off. A value may follow `=`.
    Switch,
    /// Its value follows `=`, or is the next argument.
    Value,
}

/// Who acts on an option.
#[derive(Clone, Copy, PartialEq)]
enum Taker {
    Plan,
    Apply,
    Both,
    Willjoin,
}

/// The options of `apply` in Terraform and OpenTofu. `plan` has more, and would act on one that `apply` refuses.
const OPTIONS: &[(&str, Form, Taker)] = &[
    ("allow-deferral", Form::Switch, Taker::Both),
    ("auto-approve", Form::Switch, Taker::Willjoin),
    ("backup", Form::Value, Taker::Apply),
    ("chdir", Form::Value, Taker::Willjoin),
    ("compact-warnings", Form::Switch, Taker::Both),
    ("concise", Form::Switch, Taker::Both),
    ("consolidate-errors", Form::Switch, Taker::Both),
    ("consolidate-warnings", Form::Switch, Taker::Both),
    ("deprecation", Form::Value, Taker::Both),
    ("destroy", Form::Switch, Taker::Plan),
    ("exclude", Form::Value, Taker::Plan),
    ("exclude-file", Form::Value, Taker::Plan),
    ("input", Form::Switch, Taker::Both),
    ("invoke", Form::Value, Taker::Plan),
    ("json", Form::Switch, Taker::Both),
    ("json-into", Form::Value, Taker::Apply),
    ("lock", Form::Switch, Taker::Both),
    ("lock-timeout", Form::Value, Taker::Both),
    ("no-color", Form::Switch, Taker::Both),
    ("parallelism", Form::Value, Taker::Both),
    ("refresh", Form::Switch, Taker::Plan),
    ("refresh-only", Form::Switch, Taker::Plan),
    ("replace", Form::Value, Taker::Plan),
    ("show-sensitive", Form::Switch, Taker::Both),
    ("state", Form::Value, Taker::Both),
    ("state-out", Form::Value, Taker::Apply),
    ("suppress-forget-errors", Form::Switch, Taker::Apply),
    ("target", Form::Value, Taker::Plan),
    ("target-file", Form::Value, Taker::Plan),
    ("var", Form::Value, Taker::Plan),
    ("var-file", Form::Value, Taker::Plan),
];

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Arguments {
    pub(crate) directory: Option<PathBuf>,
    pub(crate) saved_plan: Option<PathBuf>,
    pub(crate) planning: Vec<OsString>,
    pub(crate) display: Vec<OsString>,
    pub(crate) applying: Vec<OsString>,
    /// The variables given to the plan. Apply refuses them, in versions that have no ephemeral ones.
    pub(crate) variables: Vec<OsString>,
    pub(crate) is_approved: bool,
    pub(crate) may_ask: bool,
    pub(crate) is_refresh_only: bool,
}

impl Arguments {
    /// The words, after those that the environment adds.
    pub(crate) fn with_environment(given: &[OsString]) -> anyhow::Result<Self> {
        let mut words = Vec::new();
        for variable in ENVIRONMENT {
            let Some(line) = std::env::var_os(variable) else { continue };
            let added = line.to_str().and_then(shlex::split);
            words.extend(added.with_context(|| format!("{variable} is not a list of shell words"))?);
        }
        Self::parse(&words.into_iter().map(OsString::from).chain(given.iter().cloned()).collect::<Vec<_>>())
    }

    fn parse(words: &[OsString]) -> anyhow::Result<Self> {
        let mut arguments = Self { may_ask: true, ..Self::default() };
        let (mut for_plan_only, mut variables, mut is_json) = (Vec::new(), Vec::new(), false);
        let mut words = words.iter().peekable();
        while let Some(word) = words.next_if(|word| matches!(word.as_encoded_bytes(), [b'-', _, ..])) {
            let text = word.to_string_lossy();
            let option = text.strip_prefix("--").or(text.strip_prefix('-')).unwrap_or_default();
            if option.is_empty() {
                break;
            }
            let (name, value) =
                option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            let Some(&(_, form, taker)) = OPTIONS.iter().find(|(known, ..)| *known == name) else {
                bail!("-{name} is not an option of apply; to use one of plan's, give the saved plan");
            };
            let mut whole = vec![word.clone()];
            if form == Form::Value && value.is_none() && name != "chdir" {
                whole.push(words.next().with_context(|| format!("-{name} needs a value"))?.clone());
            }
            let is_on = form == Form::Switch && switch(name, value)?;
            match name {
                "auto-approve" => arguments.is_approved = is_on,
                "chdir" => {
                    let directory = value.filter(|directory| !directory.is_empty());
                    arguments.directory = Some(directory.context("write -chdir as -chdir=DIR")?.into());
                }
                "input" => arguments.may_ask = is_on,
                "json" => is_json = is_on,
                "no-color" => arguments.display.push(word.clone()),
                "refresh-only" => arguments.is_refresh_only = is_on,
                "var" | "var-file" => variables.extend(whole.clone()),
                _ => {}
            }
            match taker {
                Taker::Plan => for_plan_only.extend(whole),
                Taker::Apply => arguments.applying.extend(whole),
                Taker::Both => {
                    arguments.planning.extend(whole.clone());
                    arguments.applying.extend(whole);
                }
                Taker::Willjoin => {}
            }
        }
        arguments.saved_plan = words.next().map(PathBuf::from);
        ensure!(words.next().is_none(), "too many arguments: give the options, then at most one saved plan");
        // Beside a saved plan, Terraform takes ephemeral variables and refuses the rest by itself.
        if arguments.saved_plan.is_some() {
            arguments.applying.extend(for_plan_only);
        } else {
            ensure!(!is_json || arguments.is_approved, "-json needs -auto-approve or a saved plan");
            arguments.planning.extend(for_plan_only);
            arguments.variables = variables;
        }
        Ok(arguments)
    }
}

fn switch(name: &str, value: Option<&str>) -> anyhow::Result<bool> {
    match value {
        None | Some("1" | "t" | "T" | "true" | "True" | "TRUE") => Ok(true),
        Some("0" | "f" | "F" | "false" | "False" | "FALSE") => Ok(false),
        Some(_) => bail!("-{name} takes only true or false"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(Into::into).collect()
    }

    #[test]
    fn each_option_goes_to_the_step_that_takes_it() {
        let line = "-chdir=prod -var a=b -target=x.y -lock-timeout 5m -backup=old -auto-approve -destroy";
        let arguments = Arguments::parse(&words(line)).unwrap();
        assert_eq!(arguments.planning, words("-lock-timeout 5m -var a=b -target=x.y -destroy"));
        assert_eq!(arguments.applying, words("-lock-timeout 5m -backup=old"));
        assert_eq!((arguments.directory, arguments.saved_plan), (Some("prod".into()), None));
        assert!(arguments.is_approved);
    }

    #[test]
    fn a_bare_word_is_the_saved_plan_and_the_last_switch_counts() {
        let line = "--auto-approve -auto-approve=false -input=true -input=0 -- -my.tfplan";
        let arguments = Arguments::parse(&words(line)).unwrap();
        assert_eq!(arguments.saved_plan, Some("-my.tfplan".into()));
        assert!(!arguments.is_approved && !arguments.may_ask);
    }

    #[test]
    fn what_terraform_refuses_is_refused() {
        for line in [
            "-auto-approve=no",
            "-auto-approve=off",
            "-auto-approve=",
            "-auto-approve=tRUE",
            "---auto-approve",
            "-input=no",
            "-chdir=",
            "-chdir prod",
            "-generate-config-out=new.tf",
            "-json",
            "-var",
            "a.tfplan b.tfplan",
            "a.tfplan -auto-approve",
        ] {
            assert!(Arguments::parse(&words(line)).is_err(), "{line}");
        }
    }
}
