//! Which resource blocks Terraform finishes before which. Like its own graph, this ignores instance keys.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::{Configuration, Module, Repetition, call_path};
use crate::plan::Instance;
use crate::plan::address::block_name;
use crate::syntax::{Block, Name, Reference};

/// The names of the calls that lead from the root to a module.
type ModulePath = Vec<Name>;

type Vertex = (ModulePath, Node);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Node {
    Resource(Name),
    Variable(Name),
    Local(Name),
    Output(Name),
    /// The module's `count`, `for_each` and `depends_on`, which everything in it waits for.
    Start,
    /// Everything in the module, which a reference to all of it waits for.
    End,
}

/// What was asked so far, as every instance of a module asks the same.
#[derive(Default)]
pub(super) struct Dependencies(RefCell<HashMap<(Vertex, Vertex), Option<bool>>>);

impl Configuration {
    /// Whether one resource block waits for another. `None` if the chain could run through missing sources.
    pub(crate) fn depends_on(&self, from: &Instance, to: &Instance) -> Option<bool> {
        let pair = (vertex(from)?, vertex(to)?);
        *self
            .dependencies
            .0
            .borrow_mut()
            .entry(pair)
            .or_insert_with_key(|(start, target)| self.leads_to(start, target))
    }

    fn leads_to(&self, start: &Vertex, target: &Vertex) -> Option<bool> {
        let mut search = Search { root: &self.root, pending: Vec::new(), is_exhaustive: true };
        let mut seen = HashSet::new();
        search.expand(&start.0, &start.1);
        while let Some(found) = search.pending.pop() {
            if found == *target {
                return Some(true);
            }
            if seen.insert(found.clone()) {
                search.expand(&found.0, &found.1);
            }
        }
        search.is_exhaustive.then_some(false)
    }

    /// When each instance can begin, by the longest chain of blocks before it. A block takes as long as its slowest
    /// instance.
    pub(crate) fn start_times(&self, instances: &[(&Instance, u32)]) -> Vec<Option<u32>> {
        let blocks: Vec<_> = instances.iter().map(|(instance, _)| vertex(instance)).collect();
        let mut durations: HashMap<&Vertex, u32> = HashMap::new();
        for (block, (_, minutes)) in
            blocks.iter().zip(instances).filter_map(|(block, own)| Some((block.as_ref()?, own)))
        {
            durations.entry(block).and_modify(|most| *most = (*most).max(*minutes)).or_insert(*minutes);
        }
        let mut starts: HashMap<Vertex, Option<u32>> = HashMap::new();
        // A vertex comes up twice: to list what it waits for, and again once those are timed.
        let mut stack: Vec<(Vertex, Option<Vec<Vertex>>)> =
            durations.keys().map(|&block| (block.clone(), None)).collect();
        stack.sort();
        while let Some((own, awaited)) = stack.pop() {
            if let Some(awaited) = awaited {
                let end = |other: &Vertex| {
                    Some((*starts.get(other)?)?.saturating_add(durations.get(other).copied().unwrap_or(0)))
                };
                let start = awaited
                    .iter()
                    .filter(|other| **other != own)
                    .try_fold(0, |latest, other| Some(end(other)?.max(latest)));
                starts.insert(own, start);
            } else if !starts.contains_key(&own) {
                let mut search = Search { root: &self.root, pending: Vec::new(), is_exhaustive: true };
                search.expand(&own.0, &own.1);
                // Until it is timed, which cuts a cycle.
                starts.insert(own.clone(), search.is_exhaustive.then_some(0));
                if search.is_exhaustive {
                    stack.push((own, Some(search.pending.clone())));
                    stack.extend(search.pending.into_iter().map(|other| (other, None)));
                }
            }
        }
        blocks.iter().map(|block| *starts.get(block.as_ref()?)?).collect()
    }
}

fn vertex(instance: &Instance) -> Option<Vertex> {
    let path = call_path(&instance.module)?.into_iter().map(|(name, _)| name).collect();
    Some((path, Node::Resource((*instance.block).into())))
}

struct Search<'a> {
    root: &'a Module,
    pending: Vec<Vertex>,
    is_exhaustive: bool,
}

impl<'a> Search<'a> {
    fn module(&self, path: &[Name]) -> Option<&'a Module> {
        path.iter().try_fold(self.root, |module, name| Some(&**module.children.get(name)?))
    }

    fn expand(&mut self, path: &[Name], node: &Node) {
        let module = self.module(path);
        self.is_exhaustive &= module.is_some_and(Module::has_sources);
        let Some(module) = module else { return };
        let declared = &module.declarations;
        self.pending.push((path.to_vec(), Node::Start));
        match node {
            Node::Resource(name) => self.follow_block(path, declared.resources.get(name)),
            Node::Output(name) => self.follow_block(path, declared.outputs.get(name)),
            Node::Local(name) => {
                let references = declared.locals.get(name).map(|local| local.value.references());
                references.into_iter().flatten().for_each(|reference| self.follow(path, reference, false));
            }
            Node::Variable(name) => self.follow_call(path, &[name]),
            Node::Start => self.follow_call(path, &["count", "for_each", "depends_on"]),
            Node::End => {
                let resources = declared.resources.keys().cloned().map(Node::Resource);
                let own = resources.chain(declared.outputs.keys().cloned().map(Node::Output));
                self.pending.extend(own.map(|node| (path.to_vec(), node)));
                self.pending.extend(module.children.keys().map(|name| (child(path, name), Node::End)));
            }
        }
    }

    fn follow_block(&mut self, path: &[Name], block: Option<&Block>) {
        self.is_exhaustive &= block.is_some();
        let Some(block) = block else { return };
        block.references().into_iter().for_each(|reference| self.follow(path, reference, false));
        let explicit = block.body.arguments.get("depends_on").map(|argument| argument.value.references());
        explicit.into_iter().flatten().for_each(|reference| self.follow(path, reference, true));
    }

    /// Follows some arguments of the block that calls the module at `path`.
    fn follow_call(&mut self, path: &[Name], arguments: &[&str]) {
        let Some((name, caller)) = path.split_last() else { return };
        let Some(call) = self.module(caller).and_then(|module| module.declarations.calls.get(name)) else {
            return;
        };
        self.pending.push((caller.to_vec(), Node::Start));
        for (name, argument) in arguments.iter().filter_map(|name| call.body.arguments.get_key_value(*name)) {
            for reference in argument.value.references() {
                self.follow(caller, reference, &**name == "depends_on");
            }
        }
    }

    fn follow(&mut self, path: &[Name], reference: &Reference, is_explicit: bool) {
        let Some(module) = self.module(path) else { return };
        let steps = reference.static_path();
        let node = match (steps.first().map_or("", |root| root), steps.as_slice()) {
            ("var", [_, name, ..]) => Node::Variable(name.clone()),
            ("local", [_, name, ..]) => Node::Local(name.clone()),
            ("module", [_, name, rest @ ..]) => {
                return self.follow_module(module, child(path, name), rest, is_explicit);
            }
            ("data", [_, kind, name, ..]) => Node::Resource(block_name(true, kind, name).into()),
            (kind, [_, name, ..]) => Node::Resource(block_name(false, kind, name).into()),
            _ => return,
        };
        if !matches!(&node, Node::Resource(name) if !module.declarations.resources.contains_key(name)) {
            self.pending.push((path.to_vec(), node));
        }
    }

    fn follow_module(&mut self, caller: &Module, path: ModulePath, rest: &[Name], is_explicit: bool) {
        let call = path.last().and_then(|name| caller.declarations.calls.get(name));
        let is_keyed =
            call.is_some_and(|call| matches!(Repetition::of(call), Repetition::Count | Repetition::ForEach));
        let output = rest.get(usize::from(is_keyed)).filter(|_| !is_explicit);
        self.pending.push((path, output.cloned().map_or(Node::End, Node::Output)));
    }
}

fn child(path: &[Name], name: &Name) -> ModulePath {
    [path, std::slice::from_ref(name)].concat()
}
