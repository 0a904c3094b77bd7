//! Files that look like an input, by name or by content, and that no reader takes.
//!
//! A step that failed leaves such a file, and the other units of a tree must not pass without it.

use std::collections::BTreeSet;

use serde_json::Value;
use willjoin_records::File;
use willjoin_terraform::Kind;
use willjoin_text::json;

pub(super) const HOW_TO_PLAN: &str =
    "make the input with: terraform plan -out=plan.tfplan && terraform show -json plan.tfplan > plan.json";

/// The endings of files that a program's output is put in. Any other, such as `py`, only quotes it.
const OUTPUT_ENDINGS: [&str; 11] =
    ["", "bin", "binary", "cache", "json", "jsonl", "ndjson", "out", "plan", "tfplan", "txt"];
/// Words of a file's name that do not tell one unit from another.
const PLAIN_WORDS: [&str; 13] = [
    "",
    "apply",
    "events",
    "gz",
    "log",
    "output",
    "show",
    "stream",
    "terraform",
    "text",
    "tf",
    "tfstate",
    "tofu",
];
const NODE_WORDS: [&str; 7] =
    ["kubeadm", "kubelet", "nodeclass", "nodeconfig", "user-data", "user_data", "userdata"];
/// Keys of the JSON that we read, which still show in a file whose start is damaged.
const JSON_MARKS: [&str; 3] = ["\"planned_values\"", "\"resource_changes\"", "\"terraform_version\""];

/// A file in a directory that ends the run.
pub(super) struct Unreadable {
    pub(super) file: File,
    pub(super) reason: String,
    /// Whether it may be another form of a plan that lies beside it, such as its printed text.
    may_be_twin: bool,
}

/// A file's name in lower case and without `.gz`, split at its last dot.
struct Name {
    stem: String,
    ending: String,
}

impl Name {
    fn of(file: &File) -> Self {
        let name = file.file_name().to_lowercase();
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { stem: stem.to_owned(), ending: ending.to_owned() }
    }

    fn says_plan(&self) -> bool {
        ["plan", "tfplan"].contains(&self.stem.rsplit('.').next().unwrap_or_default())
            || self.stem.ends_with("tfplan")
    }

    fn is_plan(&self) -> bool {
        let is_data = OUTPUT_ENDINGS.contains(&&*self.ending) && self.ending != "txt";
        self.says_plan() && is_data || ["plan", "tfplan"].contains(&&*self.ending)
    }

    fn is_input(&self) -> bool {
        self.is_plan()
            || ["ign", "tfstate"].contains(&&*self.ending)
            || self.stem.ends_with(".tfstate") && self.ending == "json"
            || self.stem == "install-config" && ["yaml", "yml"].contains(&&*self.ending)
    }
}

/// Whether the name alone says that it is an input.
pub(super) fn is_named_as_input(file: &File) -> bool {
    Name::of(file).is_input()
}

pub(super) fn is_named_as_plan(file: &File) -> bool {
    Name::of(file).is_plan()
}

impl Unreadable {
    /// Gives `None` for a text that is plainly no input.
    pub(super) fn of(file: &File, text: &str) -> Option<Self> {
        let (name, kind) = (Name::of(file), willjoin_terraform::recognise(text));
        let is_output = OUTPUT_ENDINGS.contains(&&*name.ending) || name.ending == "log" && name.says_plan();
        let is_blank = text.trim().is_empty();
        let is_twin = is_output && kind.is_some()
            || is_output && name.says_plan() && name.ending != "json" && is_error(text)
            // Terraform leaves this behind when the state moves to a backend.
            || name.ending == "tfstate" && (kind.is_some() || is_blank);
        let is_node_file = NODE_WORDS.iter().any(|word| name.stem.contains(word)) && !file.only_quotes();
        let looks_like_input = is_twin
            || name.is_input()
            || name.ending == "json" && !file.only_quotes() && is_failed_json(text)
            || is_node_file && (is_blank || is_error(text));
        // A failed step may have overwritten the saved plan, and left an older JSON.
        let may_be_twin = is_twin && (kind.is_some() || !name.is_plan());
        (looks_like_input && !text.starts_with("#!") && !is_report(text)).then(|| Self {
            file: file.clone(),
            reason: why_unread(file, text),
            may_be_twin,
        })
    }

    /// Whether this plan, which was read, is the same unit's.
    pub(super) fn is_twin_of(&self, plan: &File) -> bool {
        let own = unit_words(&self.file);
        self.may_be_twin
            && self.file.directory() == plan.directory()
            && (own.is_empty() || own == unit_words(plan))
    }
}

fn unit_words(file: &File) -> BTreeSet<String> {
    let name = file.file_name().to_lowercase();
    let words = name.split(|character: char| !character.is_alphanumeric());
    words
        .filter(|word| !PLAIN_WORDS.contains(word) && !OUTPUT_ENDINGS.contains(word))
        .map(str::to_owned)
        .collect()
}

/// Whether it starts as Terraform, kubectl and the clouds' CLIs start a complaint.
fn is_error(text: &str) -> bool {
    let start = text.trim_start().chars().take(40).collect::<String>().to_lowercase();
    start.contains('╷') || ["error", "an error occurred"].iter().any(|word| start.starts_with(word))
}

fn is_report(text: &str) -> bool {
    text.contains("\"schema_version\"")
        && text.contains("\"verdict\"")
        && !text.contains("\"format_version\"")
}

/// Whether a `.json` file holds what a failed command leaves. Comments and placeholders are no sign of that.
fn is_failed_json(text: &str) -> bool {
    match serde_json::from_str::<Value>(text) {
        Ok(Value::Object(fields)) => {
            fields.len() == 1 && fields.keys().all(|key| key.eq_ignore_ascii_case("error"))
        }
        Ok(_) => false,
        Err(error) if error.is_eof() || JSON_MARKS.iter().any(|mark| text.contains(mark)) => true,
        Err(_) => {
            let is_logged =
                json::documents(text).any(|own| own.stands_alone() && own.parse::<Value>().is_ok());
            !is_logged && !text.trim_start().starts_with(['{', '[', '/', '#', '$', '%', '<'])
        }
    }
}

/// Why no reader takes a text.
pub(super) fn why_unread(file: &File, text: &str) -> String {
    let is_source = willjoin_terraform::is_source(file.file_name()) || file.name.ends_with(".tfvars");
    let first = json::documents(text).next().filter(|first| first.before.trim().is_empty());
    let what = match (willjoin_terraform::recognise(text), first.map(json::Document::parse::<Value>)) {
        _ if text.trim().is_empty() => "it is empty",
        _ if is_source => "this is one file of a Terraform module; give its directory, or a plan",
        (Some(Kind::Encrypted), _) => {
            "OpenTofu has encrypted it; give the output of `tofu show -json` for it"
        }
        (Some(Kind::PlanText), _) => "this is the output of `terraform plan`, which leaves most values out",
        (_, Some(Err(fault))) => return fault.to_string(),
        _ if is_error(text) => "it holds an error message, so the command that wrote it failed",
        _ => "not a Terraform plan or state, nor a snapshot, export or node file that willjoin reads",
    };
    format!("{what}\n{HOW_TO_PLAN}")
}
