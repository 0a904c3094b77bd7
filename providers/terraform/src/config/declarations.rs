//! What one module declares, gathered from all its files.

use std::collections::BTreeMap;

use crate::plan::address::block_name;
use crate::syntax::{Argument, Block, Body, Name};

/// A module's top-level blocks, by the names that refer to them.
#[derive(Default)]
pub(crate) struct Declarations {
    pub variables: BTreeMap<Name, Block>,
    pub locals: BTreeMap<Name, Argument>,
    pub outputs: BTreeMap<Name, Block>,
    pub calls: BTreeMap<Name, Block>,
    /// By address within the module, such as `data.aws_vpc.main`.
    pub resources: BTreeMap<Name, Block>,
    /// By `name` or `name.alias`.
    pub providers: BTreeMap<Name, Block>,
}

impl Declarations {
    /// Adds a file. A block that is declared already is overridden, so override files come last.
    pub(super) fn add(&mut self, file: Body) {
        for block in file.blocks {
            let (table, name) = match (&*block.kind, block.labels.as_slice()) {
                ("variable", [name]) => (&mut self.variables, name.clone()),
                ("output", [name]) => (&mut self.outputs, name.clone()),
                ("module", [name]) => (&mut self.calls, name.clone()),
                (mode @ ("resource" | "data"), [kind, name]) => {
                    (&mut self.resources, block_name(mode == "data", kind, name).into())
                }
                ("provider", [name]) => match block.body.string("alias") {
                    Some(alias) => (&mut self.providers, format!("{name}.{alias}").into()),
                    None => (&mut self.providers, name.clone()),
                },
                ("locals", []) => {
                    self.locals.extend(block.body.arguments);
                    continue;
                }
                // A check's data source is planned like any other.
                ("check", _) => {
                    self.add(block.body);
                    continue;
                }
                _ => continue,
            };
            match table.get_mut(&name) {
                Some(original) => merge(&mut original.body, block.body),
                None => drop(table.insert(name, block)),
            }
        }
    }
}

/// An override replaces arguments one by one, and nested blocks a whole type at a time.
fn merge(original: &mut Body, overriding: Body) {
    let is_overridden =
        |name: &str| overriding.arguments.contains_key(name) || overriding.blocks_of(name).next().is_some();
    original.arguments.retain(|name, _| !is_overridden(name));
    original.blocks.retain(|block| &*block.kind == "lifecycle" || !is_overridden(block.produces()));
    original.arguments.extend(overriding.arguments);
    original.blocks.extend(overriding.blocks);
}
