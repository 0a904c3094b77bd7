//! Compiles Bicep with the user's own compiler. It restores no module, so it opens no connection.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, bail};

use crate::json;
use crate::term::Term;

const NO_COMPILER: &str = "compiling it needs `bicep` or `az bicep`, and neither is on the PATH\n\
    install one with `az bicep install`, or give the JSON that `bicep build` writes";

/// The template and, for a `.bicepparam` file, its parameters. `None` when there is no compiler.
pub(crate) fn compile(path: &Path) -> anyhow::Result<Option<(Term, Term)>> {
    let has_parameters = path.extension().is_some_and(|own| own == "bicepparam");
    let verb = if has_parameters { "build-params" } else { "build" };
    // A relative path could be taken for an option.
    let path = Path::new(".").join(path);
    let az = if cfg!(windows) { "az.cmd" } else { "az" };
    for (program, before) in [("bicep", &[verb][..]), (az, &["bicep", verb, "--file"])] {
        let mut command = Command::new(program);
        command.args(before).arg(&path).args(["--stdout", "--no-restore"]).stdin(Stdio::null());
        let output = match command
            .env("AZURE_BICEP_CHECK_VERSION", "false")
            .env("AZURE_CORE_COLLECT_TELEMETRY", "false")
            .output()
        {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            output => output.with_context(|| format!("`{program}` could not be run"))?,
        };
        if !output.status.success() {
            bail!("it does not compile{}", first_error(&String::from_utf8_lossy(&output.stderr)));
        }
        let parse =
            |text: &str| json::parse(text).map_err(|_| anyhow::anyhow!("`{program}` printed no template"));
        let printed = parse(&willjoin_text::decode(&output.stdout)?)?;
        let part = |key| parse(printed.at(key).text().unwrap_or_default());
        return Ok(Some(if has_parameters {
            (part("templateJson")?, part("parametersJson")?)
        } else {
            (printed, Term::Null)
        }));
    }
    Ok(None)
}

pub(crate) fn no_compiler() -> anyhow::Error {
    anyhow::anyhow!(NO_COMPILER)
}

/// Its place and its code. The message may quote a secret.
fn first_error(complaints: &str) -> String {
    let found = complaints.lines().find_map(|line| {
        let (place, rest) = line.split_once(" : Error ")?;
        Some((place.trim_start_matches("ERROR: "), rest.split(':').next()?))
    });
    match found {
        Some((place, "BCP190")) => {
            format!(": {place} names a module that is not restored; run `bicep restore`")
        }
        Some((place, code)) => format!(": {place} has the error {code}; `bicep build` says more"),
        None => "; `bicep build` says why".to_owned(),
    }
}
