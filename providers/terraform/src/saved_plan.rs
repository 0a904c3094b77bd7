//! The zip archive that `terraform plan -out` writes.

use std::collections::BTreeMap;
use std::io::{Cursor, ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use memchr::memmem;
use zip::ZipArchive;

use crate::limits::SAVED_PLAN_BYTES;
use crate::plan::{Action, Plan};
use crate::{Error, Limit};

const CHANGES: &str = "tfplan";
const LOCK_FILE: &str = ".terraform.lock.hcl";

/// How many changes [`Marks`] are taken from, which keeps it linear in the plan's size.
const SAMPLE: usize = 64;

/// Whether the bytes are the file that `terraform plan -out` writes, or its start.
pub fn is_saved_plan(bytes: &[u8]) -> bool {
    const FIRST_NAME: usize = 30;
    // A plan that is cut short has lost the archive's index, but not its first entry's name.
    let is_first = bytes.get(FIRST_NAME..).is_some_and(|name| name.starts_with(CHANGES.as_bytes()));
    let is_listed =
        || ZipArchive::new(Cursor::new(bytes)).is_ok_and(|archive| archive.index_for_name(CHANGES).is_some());
    bytes.starts_with(b"PK\x03\x04") && (is_first || is_listed())
}

/// Expands the entries whose names are `wanted`.
pub(crate) fn entries(
    bytes: &[u8],
    wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, Vec<u8>>, Error> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| Error::Archive)?;
    let mut room = SAVED_PLAN_BYTES;
    let mut entries = BTreeMap::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(|_| Error::Archive)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if !wanted(&name) {
            continue;
        }
        // The declared size refuses an honest giant at once; `take` stops one that lies.
        let declared = entry.size();
        room = room.checked_sub(declared).ok_or(Limit::SavedPlan)?;
        let mut content = Vec::new();
        entry.take(declared + 1).read_to_end(&mut content).map_err(|_| Error::Archive)?;
        if content.len() as u64 != declared {
            return Err(Error::Archive);
        }
        entries.insert(name, content);
    }
    Ok(entries)
}

/// Turns a saved plan into JSON with `terraform show -json`, or with `tofu` if OpenTofu made it.
///
/// The program needs the plan's providers, so it runs in the nearest directory above the plan that has been
/// initialised, or else in the working directory.
pub fn show_saved_plan(path: &Path, bytes: &[u8]) -> Result<String, Error> {
    let program = maker(bytes)?;
    let failed = |failure: String| Error::Show { program, failure };
    let path = std::path::absolute(path).map_err(|cause| failed(format!("cannot find the plan: {cause}")))?;

    let mut command = Command::new(program);
    command
        .args(["show", "-json", "-no-color"])
        .arg(&path)
        .env("CHECKPOINT_DISABLE", "1")
        .stdin(Stdio::null());
    if let Some(directory) = path.ancestors().skip(1).find(|directory| directory.join(".terraform").is_dir())
    {
        command.current_dir(directory);
    }
    let output = command.output().map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => failed("is not on the PATH".into()),
        _ => failed(format!("could not start: {cause}")),
    })?;
    if !output.status.success() {
        // Only the summary is repeated: the detail below it may quote the configuration.
        let complaint = String::from_utf8_lossy(&output.stderr);
        let summary = complaint.lines().find_map(|line| Some(line.split_once("Error: ")?.1.trim()));
        return Err(failed(summary.map_or_else(|| "failed".into(), |summary| format!("failed ({summary})"))));
    }
    String::from_utf8(output.stdout).map_err(|_| failed("printed something other than text".into()))
}

fn maker(bytes: &[u8]) -> Result<&'static str, Error> {
    let entries = entries(bytes, |name| name == CHANGES || name == LOCK_FILE)?;
    let holds = |name, mark: &str| entries.get(name).is_some_and(|entry| contains(entry, mark));
    let by_tofu = holds(CHANGES, "provider[\"registry.opentofu.org/") || holds(LOCK_FILE, "\"tofu init\"");
    Ok(if by_tofu { "tofu" } else { "terraform" })
}

/// The changes that a saved plan holds, in its private format.
pub struct SavedChanges(Option<Vec<u8>>);

/// What the saved plan of a plan's JSON must hold. That format stores strings as they are, so these are the plan's
/// timestamp, and the addresses and planned strings of a sample of its changes.
pub struct Marks(Option<Vec<String>>);

impl SavedChanges {
    pub fn of(saved_plan: &[u8]) -> Self {
        Self(entries(saved_plan, |name| name == CHANGES).ok().and_then(|mut own| own.remove(CHANGES)))
    }

    /// Whether the JSON with these marks is what `terraform show -json` prints for it.
    pub fn has(&self, marks: &Marks) -> bool {
        self.0
            .as_ref()
            .zip(marks.0.as_ref())
            .is_some_and(|(changes, marks)| marks.iter().all(|mark| contains(changes, mark)))
    }
}

impl Marks {
    pub fn of(json: &str) -> Self {
        let of_plan = |plan: Plan| {
            let changing: Vec<_> =
                plan.instances().iter().filter(|instance| instance.action != Action::NoOp).collect();
            let sample = changing.iter().step_by(changing.len() / SAMPLE + 1).flat_map(|instance| {
                plan.after(instance)
                    .iter()
                    .filter_map(|(_, value)| value.as_str())
                    .chain([&*instance.address])
            });
            plan.timestamp.as_deref().into_iter().chain(sample).map(str::to_owned).collect()
        };
        Self(Plan::parse(json.to_owned()).ok().filter(|plan| plan.is_plan).map(of_plan))
    }
}

fn contains(bytes: &[u8], text: &str) -> bool {
    memmem::find(bytes, text.as_bytes()).is_some()
}
