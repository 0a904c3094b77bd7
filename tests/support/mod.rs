//! Runs the binary as a user does, and judges its reports.

#![allow(dead_code, reason = "each test file uses a part")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// A finding must name the fault among this many causes.
const CAUSES_READ: usize = 3;

/// Whether a finding comes from how a plan of many scenarios was written, and when, rather than from a scenario.
pub(crate) fn is_incidental(finding: &Value) -> bool {
    finding["rule"] == "version-out-of-support" || finding["rule"] == "created-too-early"
}

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn case(name: &str) -> PathBuf {
    root().join("tests/cases").join(name)
}

/// The cases whose names start with `prefix`, each with its `expect.json`.
pub(crate) fn cases(prefix: &str) -> Vec<(PathBuf, Value)> {
    let mut folders: Vec<_> =
        std::fs::read_dir(case("")).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.retain(|folder| folder.file_name().unwrap().to_str().unwrap().starts_with(prefix));
    folders.sort();
    let expectation = |folder: &Path| {
        Some(serde_json::from_slice(&std::fs::read(folder.join("expect.json")).ok()?).unwrap())
    };
    folders.into_iter().filter_map(|folder| Some((folder.clone(), expectation(&folder)?))).collect()
}

pub(crate) struct Willjoin {
    pub(crate) command: Command,
    stdin: Vec<u8>,
}

pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn willjoin(directory: impl AsRef<Path>) -> Willjoin {
    let mut command = Command::new(env!("CARGO_BIN_EXE_willjoin"));
    command.current_dir(directory).env("AWS_EC2_METADATA_DISABLED", "true");
    for variable in ["CLICOLOR_FORCE", "NO_COLOR", "WILLJOIN_CONFIG"] {
        command.env_remove(variable);
    }
    Willjoin { command, stdin: Vec::new() }
}

impl Willjoin {
    pub(crate) fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Makes a write fail once a file has 512 bytes. Only the variables that were set so far are passed on.
    pub(crate) fn with_little_disk(self) -> Self {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "ulimit -f 1 && exec \"$@\"", "sh"]).arg(self.command.get_program());
        command.env_clear().envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(self.command.get_current_dir().unwrap());
        Self { command, ..self }
    }

    pub(crate) fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: bytes.into(), ..self }
    }

    pub(crate) fn run(mut self, arguments: &[&str]) -> Run {
        let command =
            self.command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A run that ends before it reads its input is judged by its output, like any other.
        let _ = child.stdin.take().unwrap().write_all(&self.stdin);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// `willjoin check ARGUMENTS --format json`.
    pub(crate) fn check(self, arguments: &[&str]) -> Run {
        self.run(&[&["check", "--format", "json"], arguments].concat())
    }
}

impl Run {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("exit {}: {}", self.code, self.stderr))
    }
}

/// Why a run misses an `expect.json`, which `tests/cases/README.md` describes.
pub(crate) fn judge(expect: &Value, run: &Run) -> Result<(), String> {
    let verdicts = expect["verdict"].as_array().cloned().unwrap_or_else(|| vec![expect["verdict"].clone()]);
    if run.code == 2 {
        let is_wanted = verdicts.contains(&"refused".into())
            && run.stderr.contains(expect["names"].as_str().unwrap_or_default());
        return is_wanted.then_some(()).ok_or(format!("wanted {}, got {}", expect["verdict"], run.stderr));
    }
    let report = run.json();
    let findings = report["findings"].as_array().unwrap();
    let told = || {
        findings
            .iter()
            .map(|f| format!("{} {} on {}", f["severity"], f["rule"], f["cause"][0]["id"]))
            .collect::<Vec<_>>()
    };
    let code = [("pass", 0), ("fail", 1), ("unknown", 3)]
        .iter()
        .find(|(verdict, _)| report["verdict"] == *verdict)
        .unwrap()
        .1;
    if !verdicts.contains(&report["verdict"]) || run.code != code {
        return Err(format!(
            "wanted {}, got {} and exit {}: {:?}",
            expect["verdict"],
            report["verdict"],
            run.code,
            told()
        ));
    }
    let wanted = expect["findings"].as_array().unwrap();
    let is_found =
        |wanted: &&Value| findings.iter().any(|f| f["severity"] == wanted["severity"] && blames(f, wanted));
    if let Some(missing) = wanted.iter().find(|wanted| !is_found(wanted)) {
        return Err(format!("no finding like {missing}: {:?}", told()));
    }
    let is_unwanted = |finding: &Value| match finding["severity"].as_str() {
        Some("error") => !wanted.is_empty() && !wanted.iter().any(|wanted| blames(finding, wanted)),
        Some("warning") => expect["quiet"] == true,
        _ => false,
    };
    if findings.iter().any(is_unwanted) {
        Err(format!("blames something healthy: {:?}", told()))
    } else {
        Ok(())
    }
}

/// Whether one of the finding's first causes holds one of the wanted names, as a whole word.
pub(crate) fn blames(finding: &Value, wanted: &Value) -> bool {
    let is_word = |character: Option<char>| character.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_');
    let holds = |id: &str, name: &str| {
        id.match_indices(name).any(|(at, _)| {
            let (before, rest) = id.split_at(at);
            !is_word(before.chars().next_back()) && !is_word(rest.split_at(name.len()).1.chars().next())
        })
    };
    let names = wanted["cause_any"].as_array().unwrap();
    let mut causes = finding["cause"].as_array().unwrap().iter().take(CAUSES_READ);
    causes.any(|cause| names.iter().any(|name| holds(cause["id"].as_str().unwrap(), name.as_str().unwrap())))
}

/// A private copy of a case, to put a `willjoin.toml` beside or to edit.
pub(crate) struct Workspace(pub(crate) tempfile::TempDir);

impl Workspace {
    pub(crate) fn of(name: &str) -> Self {
        let workspace = Self(tempfile::tempdir().unwrap());
        workspace.add(name, ".");
        if case(name).join("exports").is_dir() {
            workspace.add(&format!("{name}/exports"), "exports");
        }
        // The search for configuration ends at a repository's root.
        std::fs::create_dir(workspace.0.path().join(".git")).unwrap();
        workspace
    }

    /// A case with its modules, and without the files that have one of these names.
    pub(crate) fn without(name: &str, left_out: &[&str]) -> Self {
        let workspace = Self(tempfile::tempdir().unwrap());
        let mut folders = vec![case(name)];
        while let Some(folder) = folders.pop() {
            for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if !left_out.iter().any(|own| path.ends_with(own)) {
                    workspace.write(
                        path.strip_prefix(case(name)).unwrap().to_str().unwrap(),
                        std::fs::read(&path).unwrap(),
                    );
                }
            }
        }
        std::fs::create_dir(workspace.0.path().join(".git")).unwrap();
        workspace
    }

    /// The sources of a case, with no plan.
    pub(crate) fn of_sources(name: &str) -> Self {
        Self::without(name, &["plan.json", "plan.tfplan", "expect.json"])
    }

    /// Replaces the first `old` of a file.
    pub(crate) fn replace(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old}");
        self.write(file, text.replacen(old, new, 1))
    }

    /// Copies the files of another case into a directory.
    pub(crate) fn add(&self, name: &str, directory: &str) -> &Self {
        for entry in
            std::fs::read_dir(case(name)).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file())
        {
            self.write(
                &format!("{directory}/{}", entry.file_name().display()),
                std::fs::read(entry.path()).unwrap(),
            );
        }
        self
    }

    /// Without its saved plan, a plan's JSON takes its sources from the directory.
    pub(crate) fn without_saved_plan(self) -> Self {
        std::fs::remove_file(self.0.path().join("plan.tfplan")).unwrap();
        self
    }

    pub(crate) fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    /// Edits the `change` of one resource of `plan.json`.
    pub(crate) fn edit(&self, address: &str, edit: impl FnOnce(&mut Value)) -> &Self {
        let mut plan: Value = serde_json::from_str(&self.read("plan.json")).unwrap();
        let resources = plan["resource_changes"].as_array_mut().unwrap();
        edit(&mut resources.iter_mut().find(|resource| resource["address"] == address).unwrap()["change"]);
        self.write("plan.json", plan.to_string())
    }

    pub(crate) fn willjoin(&self) -> Willjoin {
        willjoin(&self.0)
    }

    /// Checks `plan.json`.
    pub(crate) fn check(&self, flags: &[&str]) -> Run {
        self.willjoin().check(&[&["plan.json"], flags].concat())
    }
}

/// Each finding of a report that is more than a note, as `status severity rule`.
pub(crate) fn findings(run: &Run) -> Vec<String> {
    let report = run.json();
    let word = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    findings.map(|finding| ["status", "severity", "rule"].map(|key| word(finding, key)).join(" ")).collect()
}

/// The names of the cases that are one plan of new resources, with its sources.
pub(crate) fn new_plans() -> Vec<String> {
    let is_new = |(folder, expect): &(PathBuf, Value)| {
        let plan = std::fs::read(folder.join("plan.json"))
            .ok()
            .and_then(|own| serde_json::from_slice::<Value>(&own).ok());
        let changes = plan.as_ref().and_then(|plan| plan["resource_changes"].as_array());
        let makes = |own: &Value| matches!(own["change"]["actions"][0].as_str(), Some("create" | "read"));
        let has_sources = std::fs::read_dir(folder)
            .unwrap()
            .any(|own| own.unwrap().path().extension().is_some_and(|own| own == "tf"));
        expect["args"] == serde_json::json!(["plan.json"])
            && has_sources
            && changes.is_some_and(|all| all.iter().all(makes))
    };
    cases("")
        .into_iter()
        .filter(is_new)
        .map(|(folder, _)| folder.file_name().unwrap().to_str().unwrap().to_owned())
        .collect()
}
