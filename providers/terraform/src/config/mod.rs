//! The tree of modules that a plan was made from.
//!
//! Each module comes from its sources where we have them, and otherwise from the outline in the plan's JSON.
//! Both have the same form, so one evaluator serves.

mod declarations;
mod declared;
mod dependencies;
mod drift;
mod edits;
mod files;
mod load;
mod outline;
mod store;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use declarations::Declarations;
pub use declared::{Declared, declared_in};
pub use files::is_source;
pub(crate) use files::{SourceTree, clean};
pub use store::Sources;
use willjoin_records::{Remark, Value};

use crate::plan::{Key, collect_text};
use crate::syntax::{Access, Block, Body, Expr, ExprKind, Name, SourceFile, native};

/// Everything that we know of a plan's configuration. A state has an empty one.
#[derive(Default)]
pub(crate) struct Configuration {
    pub root: Arc<Module>,
    pub tree: Option<SourceTree>,
    pub remarks: Vec<Remark>,
    /// The plan's own `configuration` section.
    outline: Option<Value>,
    dependencies: dependencies::Dependencies,
}

/// The module that one `module` block calls, or the root.
#[derive(Default)]
pub(crate) struct Module {
    pub declarations: Arc<Declarations>,
    pub children: BTreeMap<Name, Arc<Module>>,
    /// The value of `path.module`. `None` when the sources are missing and the outline stands in.
    pub directory: Option<String>,
    /// It, or a module that calls it, comes from a registry or a repository.
    pub is_downloaded: bool,
    /// The key of each resource block's provider configuration.
    pub provider_keys: BTreeMap<Name, Name>,
}

impl Module {
    pub(crate) fn has_sources(&self) -> bool {
        self.directory.is_some()
    }

    pub(crate) fn has_all_sources(&self) -> bool {
        self.has_sources() && self.children.values().all(|child| child.has_all_sources())
    }
}

impl Configuration {
    /// Whether the input has a configuration at all.
    pub(crate) fn is_present(&self) -> bool {
        self.outline.is_some()
    }

    /// The `.tfvars` files beside the root module. Those that Terraform reads unasked come first.
    pub(crate) fn variable_files(&self) -> Vec<Body> {
        let Some(tree) = &self.tree else { return Vec::new() };
        let entries = std::fs::read_dir(tree.join(".")).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| name.ends_with(".tfvars"));
        names.sort_by_key(|name| (!name.ends_with(".auto.tfvars"), name != "terraform.tfvars", name.clone()));
        let parse = |name: &String| {
            let text = willjoin_text::decode(&tree.read(name).ok()??).ok()?.into_owned();
            native::body(&SourceFile::new(tree.display(name), text)).ok()
        };
        names.iter().filter_map(parse).collect()
    }

    /// The module and the name of the provider block with this key, which is `module.a:name.alias`.
    pub(crate) fn provider_block(key: &str) -> (&str, &str) {
        key.rsplit_once(':').unwrap_or(("", key))
    }

    /// Adds the text of each sensitive variable's default, and of what it is given.
    pub(crate) fn collect_secrets(&self, inputs: &BTreeMap<String, Value>, found: &mut BTreeSet<String>) {
        let Some(root) = self.outline.as_ref().and_then(|outline| outline.get("root_module")) else { return };
        let mut pending = vec![(root, None)];
        while let Some((module, call)) = pending.pop() {
            for (name, variable) in outline::entries(module, "variables") {
                if variable.get("sensitive") == Some(&Value::Bool(true)) {
                    let given = match call {
                        None => inputs.get(&**name),
                        Some(call) => outline::constant_argument(call, name),
                    };
                    given
                        .into_iter()
                        .chain(variable.get("default"))
                        .for_each(|value| collect_text(value, found));
                }
            }
            let calls = outline::entries(module, "module_calls");
            pending.extend(calls.filter_map(|(_, call)| Some((call.get("module")?, Some(call)))));
        }
    }
}

/// The calls that lead to a module instance, from its address: `module.a["x"].module.b`.
pub(crate) fn call_path(address: &str) -> Option<Vec<(Name, Option<Key>)>> {
    if address.is_empty() {
        return Some(Vec::new());
    }
    let ExprKind::Reference(reference) = native::expression(address, 0).ok()?.kind else { return None };
    let mut accesses = reference.accesses.into_iter().peekable();
    let mut calls = Vec::new();
    while let Some(Access::Attribute(name)) = accesses.next() {
        let key = match accesses.next_if(|access| matches!(access, Access::Index(_))) {
            Some(Access::Index(Expr { kind: ExprKind::String(key), .. })) => Some(Key::Name(key)),
            Some(Access::Index(Expr { kind: ExprKind::Number(index), .. })) => {
                Some(Key::Index(index as usize))
            }
            Some(_) => return None,
            None => None,
        };
        calls.push((name, key));
        // The word `module` again.
        accesses.next();
    }
    Some(calls)
}

/// How a resource or module block makes its instances.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repetition {
    Single,
    Count,
    ForEach,
    /// OpenTofu's `lifecycle { enabled = .. }`: one instance, or null.
    Enabled,
}

impl Repetition {
    pub(crate) fn of(block: &Block) -> Self {
        let arguments = &block.body.arguments;
        if arguments.contains_key("count") {
            Self::Count
        } else if arguments.contains_key("for_each") {
            Self::ForEach
        } else if block.body.blocks_of("lifecycle").any(|block| block.body.arguments.contains_key("enabled"))
        {
            Self::Enabled
        } else {
            Self::Single
        }
    }
}

/// Whether Terraform itself reads this argument or block of a resource, rather than the provider.
pub(crate) fn is_resource_meta(name: &str) -> bool {
    matches!(
        name,
        "count" | "for_each" | "depends_on" | "provider" | "lifecycle" | "provisioner" | "connection"
    )
}
