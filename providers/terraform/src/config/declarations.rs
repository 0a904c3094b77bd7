//! What one module declares, gathered from all its files.

use std::collections::BTreeMap;

use crate::plan::address::block_name;
use crate::syntax::{Argument, Block, Body, Expr, ExprKind, Name};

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
    /// The versions that each provider may have, such as `~> 4.0`, by its local name.
    pub constraints: Vec<(Name, Name)>,
    /// Whether a block changes what a state's addresses stand for.
    pub has_moves: bool,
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
                ("moved" | "removed" | "import", _) => {
                    self.has_moves = true;
                    continue;
                }
                ("terraform", _) => {
                    let required =
                        block.body.blocks_of("required_providers").flat_map(|own| &own.body.arguments);
                    self.constraints.extend(
                        required.filter_map(|(name, own)| Some((name.clone(), version_in(&own.value)?))),
                    );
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

fn version_in(requirement: &Expr) -> Option<Name> {
    let ExprKind::Object(entries) = &requirement.kind else { return requirement.as_string().cloned() };
    let (_, version) =
        entries.iter().find(|(key, _)| key.as_string().is_some_and(|own| &**own == "version"))?;
    version.as_string().cloned()
}
