//! Compiles Bicep with the user's own compiler. It restores no module, so it opens no connection.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use willjoin_records::Drafts;

use crate::json;
use crate::lines::modules_of;
use crate::term::Term;

const NO_COMPILER: &str = "compiling it needs `bicep` or `az bicep`, and neither is on the PATH\n\
    install one with `az bicep install`, or give the JSON that `bicep build` writes";

/// The template and, for a `.bicepparam` file, its parameters. `None` when there is no compiler.
pub(crate) fn compile(path: &Path, drafts: &Drafts) -> anyhow::Result<Option<(Term, Term)>> {
    if !is_drafted(path, drafts) {
        return compile_file(path);
    }
    // The compiler reads only from the disk, so it gets a copy in a folder that only its owner can enter.
    let mut folder = tempfile::Builder::new();
    #[cfg(unix)]
    folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = folder.prefix("willjoin-").tempdir()?;
    let copy_of = |real: &Path| {
        folder
            .path()
            .join(PathBuf::from_iter(real.components().filter(|own| matches!(own, Component::Normal(_)))))
    };
    for (real, text) in inputs_of(path, drafts) {
        let copy = copy_of(&real);
        std::fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
        std::fs::write(copy, text)?;
    }
    compile_file(&copy_of(&path.canonicalize()?))?.map(Some).ok_or_else(no_compiler)
}

pub(crate) fn is_drafted(path: &Path, drafts: &Drafts) -> bool {
    !drafts.0.is_empty() && inputs_of(path, drafts).keys().any(|own| drafts.get(own).is_some())
}

/// The text of each file that the compiler reads for this one, by its real path.
fn inputs_of(path: &Path, drafts: &Drafts) -> BTreeMap<PathBuf, String> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![path.to_owned()]);
    while let Some(path) = pending.pop() {
        let Some(real) = path.canonicalize().ok().filter(|own| own.is_file() && !found.contains_key(own))
        else {
            continue;
        };
        let Ok(text) = drafts.read(&real) else { continue };
        let loaded = text.split("load").skip(1).filter_map(|own| {
            own.split_once("('")
                .filter(|(name, _)| name.chars().all(char::is_alphanumeric))?
                .1
                .split('\'')
                .next()
        });
        pending
            .extend(modules_of(&real, &text).into_iter().chain(loaded.map(|own| real.with_file_name(own))));
        pending.extend(real.ancestors().map(|own| own.join("bicepconfig.json")));
        found.insert(real, text);
    }
    found
}

fn compile_file(path: &Path) -> anyhow::Result<Option<(Term, Term)>> {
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
