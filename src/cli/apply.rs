//! `willjoin apply`: plan, check, and apply that very plan.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::gate::{self, GateArgs, History};
use super::{Exit, output};
use crate::apply::{Arguments, Plan, Runner, Tool};
use crate::estate::Estate;
use crate::input::{CloudArgs, InputArgs};
use crate::report::Format;

const EXIT_CODES: &str =
    "Exit codes: Terraform's own; or 1 blocked or declined, 2 willjoin could not run, 3 unknown";

/// With `-detailed-exitcode`, this says that the plan has changes. A wrapper may turn it into 0.
const HAS_CHANGES: u8 = 2;

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES)]
pub(super) struct Args {
    /// What to run [default: terraform, or tofu if only that is on the PATH]
    #[arg(long, value_enum)]
    tool: Option<Tool>,

    /// A further input, such as the hub's state (repeatable)
    #[arg(long, value_name = "INPUT")]
    with: Vec<PathBuf>,

    /// A central willjoin.toml (repeatable)
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,

    #[command(flatten)]
    gate: GateArgs,

    /// The arguments of `terraform apply`: options, -chdir=DIR, or a saved plan
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,

    #[command(flatten)]
    cloud: CloudArgs,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    let mut arguments = Arguments::with_environment(&args.arguments)?;
    let runner = Runner::new(args.tool, arguments.directory.clone())?;
    let saved = arguments.saved_plan.as_ref().map(|saved| runner.directory().join(saved));
    args.gate.refuse_to_replace(&args.with.iter().chain(&saved).collect::<Vec<_>>(), None)?;
    // Only its owner can enter the folder, and it is removed on every way out of here.
    let mut folder = tempfile::Builder::new();
    #[cfg(unix)]
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = folder.prefix("willjoin-").tempdir().context("cannot make a temporary folder")?;
    let folder_path = std::path::absolute(folder.path())?;
    let (plan, json) = (folder_path.join("plan.tfplan"), folder_path.join("plan.json"));

    let code = match &saved {
        // The copy cannot change between the check and the apply.
        Some(saved) => {
            std::fs::copy(saved, &plan).with_context(|| saved.display().to_string())?;
            runner.run("show", &arguments.display, &plan)?
        }
        None => {
            let mut out = OsString::from("-out=");
            out.push(&plan);
            arguments.planning.push("-detailed-exitcode".into());
            runner.run("plan", &arguments.planning, Path::new(&out))?
        }
    };
    let reports_changes = saved.is_none() && code == HAS_CHANGES;
    if code != 0 && !reports_changes {
        return Ok(Exit::Terraform(code));
    }
    match runner.show_json(&plan, &json)? {
        0 => {}
        code => return Ok(Exit::Terraform(code)),
    }

    let inputs = [vec![json.clone(), plan.clone()], args.with.clone()].concat();
    let estate =
        Estate::load(&InputArgs::of_plan(inputs, runner.directory(), &args.config, args.cloud.clone()))?;
    output::print("\n")?;
    let verdict =
        gate::run(&estate, &args.gate, Format::Text, &History { only_new: true, ..History::default() })?;
    if verdict != Exit::Pass {
        output::print("\nwilljoin stopped here. Nothing was applied.\n")?;
        return Ok(verdict);
    }
    let planned = Plan::read(&json)?;
    let has_changes = reports_changes || planned.has_changes(arguments.is_refresh_only);
    if has_changes && saved.is_none() && !arguments.is_approved {
        anyhow::ensure!(arguments.may_ask, "-input=false leaves no way to ask: add -auto-approve");
        output::print(
            "\nDo you want to perform these actions?\n  Only 'yes' will be accepted to approve.\n\n  Enter a value: ",
        )?;
        if runner.read_answer().as_deref().map(str::trim) != Some("yes") {
            output::print("\nApply cancelled.\n")?;
            return Ok(Exit::Fail);
        }
    }
    if planned.has_ephemeral_variables() {
        arguments.applying.append(&mut arguments.variables);
    }
    runner.run("apply", &arguments.applying, &plan).map(Exit::Terraform)
}
