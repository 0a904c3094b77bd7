//! Remembers how nested blocks expand, as readers ask for the line of one element after another.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use willjoin_records::Step;

use super::Evaluator;
use super::blocks::Expanded;
use super::scope::Scope;
use crate::plan::Instance;
use crate::syntax::Body;
use crate::term::Term;

/// A body, and one type of its blocks.
type Blocks<'a> = (&'a Body, &'a str);

/// The expansions in the instance that was searched last, by the way to them.
#[derive(Default)]
pub(super) struct Searched {
    instance: Arc<str>,
    turns: HashMap<String, Arc<Turns>>,
}

pub(super) struct Turns {
    pub all: Vec<Turn>,
    by_name: OnceLock<HashMap<String, usize>>,
}

/// An [`Expanded`] that borrows nothing.
pub(super) struct Turn {
    /// Its block's position among those of its type.
    block: usize,
    iterator: Option<Term>,
    pub value: OnceLock<Term>,
}

impl Turn {
    pub(super) fn expanded<'a>(&self, (body, kind): Blocks<'a>, scope: &Scope<'a>) -> Option<Expanded<'a>> {
        let block = body.blocks_of(kind).nth(self.block)?;
        let bound = self.iterator.clone().map(|own| (block.iterator().clone(), own));
        Some(Expanded { block, scope: scope.with(bound) })
    }
}

impl Turns {
    pub(super) fn named<'a>(
        &self,
        evaluator: &Evaluator,
        name: &str,
        blocks: Blocks<'a>,
        scope: &Scope<'a>,
    ) -> Option<&Turn> {
        let entry = |(position, turn): (usize, &Turn)| match evaluator.name_of(&turn.expanded(blocks, scope)?)
        {
            Term::String(name) => Some((name.to_string(), position)),
            _ => None,
        };
        let by_name =
            self.by_name.get_or_init(|| self.all.iter().enumerate().rev().filter_map(entry).collect());
        self.all.get(*by_name.get(name)?)
    }
}

impl Evaluator {
    pub(super) fn expansion_at<'a>(
        &self,
        instance: &Instance,
        way: &[Step<'_>],
        (body, kind): Blocks<'a>,
        scope: &Scope<'a>,
    ) -> Option<Arc<Turns>> {
        let mut searched = self.searched.take();
        if searched.instance != instance.address {
            searched = Searched { instance: instance.address.clone(), turns: HashMap::new() };
        }
        let way = format!("{way:?}");
        let turns = searched.turns.get(&way).cloned().or_else(|| {
            let (expanded, _) = self.expand(body, kind, scope).ok()?;
            let mut blocks = body.blocks_of(kind).enumerate().peekable();
            let turn = |Expanded { block, scope }: &Expanded<'_>| {
                while blocks.next_if(|(_, own)| !std::ptr::eq(*own, *block)).is_some() {}
                let iterator = scope.bound(block.iterator()).filter(|_| block.is_dynamic()).cloned();
                Some(Turn { block: blocks.peek()?.0, iterator, value: OnceLock::new() })
            };
            Some(Arc::new(Turns {
                all: expanded.iter().filter_map(turn).collect(),
                by_name: OnceLock::new(),
            }))
        });
        searched.turns.extend(turns.clone().map(|own| (way, own)));
        self.searched.replace(searched);
        turns
    }

    pub(super) fn name_of(&self, Expanded { block, scope }: &Expanded<'_>) -> Term {
        self.written(block.content(), "name", scope)
    }
}
