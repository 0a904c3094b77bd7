//! Works out what a plan leaves unknown, by evaluating its configuration lazily over symbols.
//!
//! The aim is the value at apply time. Whatever the plan knows is taken from it, and never computed.

mod blocks;
mod calls;
mod expansion;
mod expression;
mod files;
mod fill;
mod hidden;
mod locate;
mod lookups;
mod loops;
mod matching;
mod modules;
mod operators;
mod own_lines;
mod references;
mod resources;
mod rewrite;
mod scope;
mod shapes;
#[cfg(test)]
mod tests;
mod turns;
mod unplanned;
mod variables;

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

pub(crate) use expansion::Expansion;
use foldhash::HashMap;
use scope::Frame;
pub(crate) use unplanned::Unplanned;
use willjoin_model::Location;
use willjoin_records::Unknown;

use crate::config::Configuration;
use crate::limits::{EVALUATION_DEPTH, STEPS, STEPS_PER_INSTANCE, with_stack};
use crate::plan::Plan;
use crate::syntax::Name;
use crate::term::{Outcome, Stop, Term};
use crate::{Error, Limit};

/// A plan, its configuration, and what has been worked out so far.
pub(crate) struct Evaluator {
    pub plan: Plan,
    pub configuration: Configuration,
    /// What origins add to an address, to tell it from the same one in another document.
    pub qualifier: Option<String>,
    /// Set when there is no plan, and the instances come from the sources too.
    pub unplanned: Option<Unplanned>,
    memo: RefCell<Memo>,
    /// Module instances by address.
    frames: RefCell<HashMap<Arc<str>, Arc<Frame>>>,
    excerpts: RefCell<Excerpts>,
    searched: RefCell<turns::Searched>,
    steps_left: Cell<usize>,
    depth: Cell<usize>,
    doubt: Cell<Doubt>,
    /// The first limit that was passed, and the innermost expression around it that has a place.
    passed: OnceCell<(Limit, OnceCell<Location>)>,
}

/// Values by the address of a module instance or a resource instance. `None` while one is being evaluated.
type Memo = HashMap<(Arc<str>, Slot), Option<Term>>;

/// Lines as origins show them, by file, number and whether it is a header. Instances share them.
type Excerpts = HashMap<(Arc<str>, u32, bool), Arc<Location>>;

/// Something whose value is worked out once.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Slot {
    Variable(Name),
    Local(Name),
    Output(Name),
    /// All the instances of a resource block, or of `module.name`, as one value.
    Instances(Name),
    /// The `count` or `for_each` of a resource block, or of `module.name`.
    Repetition(Name),
    Attribute(Name),
    /// All the attributes of a resource instance, or all the outputs of a module instance.
    Whole,
}

/// Whether the expression in hand, which gave us no error, could still give Terraform one during apply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    None,
    /// It steps into a computed attribute, and the element may not exist.
    MayBeAbsent,
    /// It uses something unknown.
    Unknown,
}

impl Evaluator {
    pub(crate) fn new(plan: Plan, configuration: Configuration) -> Self {
        let steps = STEPS.saturating_add(STEPS_PER_INSTANCE.saturating_mul(plan.instances().len()));
        Self {
            plan,
            configuration,
            qualifier: None,
            unplanned: None,
            memo: RefCell::default(),
            frames: RefCell::default(),
            excerpts: RefCell::default(),
            searched: RefCell::default(),
            steps_left: Cell::new(steps),
            depth: Cell::new(0),
            doubt: Cell::new(Doubt::None),
            passed: OnceCell::new(),
        }
    }

    pub(crate) fn within_limits(&self) -> Result<(), Error> {
        match self.passed.get() {
            Some((limit, location)) => {
                Err(Error::OverLimit { limit: *limit, location: location.get().cloned() })
            }
            None if self.plan.is_too_deep() => Err(Limit::JsonDepth.into()),
            None => Ok(()),
        }
    }

    /// Makes an unknown of a stop that nothing can catch. After a limit, nothing more is evaluated.
    fn settle(&self, stop: Stop) -> Unknown {
        if let Stop::Over(limit) = stop {
            self.passed.get_or_init(|| (limit, OnceCell::new()));
            self.steps_left.set(0);
        }
        stop.into_unknown()
    }

    /// Computes a slot once. Errors and doubts end here: `try` does not see into a local or a variable.
    fn memoised(&self, owner: &Arc<str>, slot: Slot, compute: impl FnOnce() -> Outcome) -> Term {
        let key = (owner.clone(), slot);
        if let Some(found) = self.memo.borrow().get(&key) {
            return found.clone().unwrap_or_else(|| Term::unknown("it depends on itself"));
        }
        self.memo.borrow_mut().insert(key.clone(), None);
        let (outcome, _) = self.observed(|| self.nested(compute)?.within_limits());
        let value = outcome.unwrap_or_else(|stop| self.settle(stop).into());
        self.memo.borrow_mut().insert(key, Some(value.clone()));
        value
    }

    /// Runs `work` and returns its doubt, which does not pass to the expression around it.
    fn observed<T>(&self, work: impl FnOnce() -> T) -> (T, Doubt) {
        let outer = self.doubt.replace(Doubt::None);
        let result = work();
        (result, self.doubt.replace(outer))
    }

    fn raise(&self, doubt: Doubt) {
        self.doubt.set(self.doubt.get().max(doubt));
    }

    /// Runs `work` one level deeper. All recursion that an input controls passes through here.
    fn nested<T>(&self, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        self.spend(1)?;
        let depth = self.depth.get();
        if depth >= EVALUATION_DEPTH {
            return Err(Stop::Unknown(self.settle(Stop::Over(Limit::EvaluationDepth))));
        }
        self.depth.set(depth + 1);
        let result = with_stack(work);
        self.depth.set(depth);
        result.map_err(|stop| match stop {
            // Terraform fails on a long range too, so that stays an error for `try` to catch.
            Stop::Over(limit) if limit != Limit::Range => Stop::Unknown(self.settle(stop)),
            _ => stop,
        })
    }

    fn spend(&self, steps: usize) -> Outcome<()> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| Stop::Unknown(self.settle(Stop::Over(Limit::Steps))))
    }

    /// Pays for one pass over a value, which costs far less per element than evaluating an expression.
    fn spend_on(&self, value: &Term) -> Outcome<()> {
        self.spend(value.extent().elements / 8)
    }
}
