//! Where an expression is evaluated.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::config::Module;
use crate::plan::Key;
use crate::syntax::{Block, Name, SourceFile};
use crate::term::Term;

/// One instance of a module.
pub(super) struct Frame {
    /// Empty for the root.
    pub address: Arc<str>,
    pub module: Arc<Module>,
    pub caller: Option<Caller>,
}

impl Frame {
    /// The calls that lead here, innermost first.
    pub(super) fn callers(&self) -> impl Iterator<Item = &Caller> {
        std::iter::successors(self.caller.as_ref(), |caller| caller.frame.caller.as_ref())
    }
}

/// The call that made a module instance.
pub(super) struct Caller {
    pub frame: Arc<Frame>,
    pub name: Name,
    pub key: Option<Key>,
}

impl Caller {
    pub(super) fn block(&self) -> Option<&Block> {
        self.frame.module.declarations.calls.get(&self.name)
    }
}

/// The instance of a resource or module block that `count.index` and `each` refer to.
#[derive(Clone)]
pub(super) struct Repeated<'a> {
    /// The block's address within its module.
    pub name: Name,
    pub block: &'a Block,
    pub key: Option<&'a Key>,
}

#[derive(Clone)]
pub(super) struct Scope<'a> {
    /// `None` in a template file or a default, which see only the names that they are given.
    pub frame: Option<&'a Arc<Frame>>,
    pub repeated: Option<Repeated<'a>>,
    /// Where the expression is written.
    pub file: Option<&'a SourceFile>,
    bindings: Option<Rc<Bindings>>,
}

/// The names that a `for`, a `dynamic` block or a template's caller introduces.
struct Bindings {
    values: BTreeMap<Name, Term>,
    outer: Option<Rc<Bindings>>,
}

impl<'a> Scope<'a> {
    pub(super) const EMPTY: Self = Self { frame: None, repeated: None, file: None, bindings: None };

    pub(super) fn of(frame: &'a Arc<Frame>) -> Self {
        Self { frame: Some(frame), ..Self::EMPTY }
    }

    pub(super) fn of_instance(frame: &'a Arc<Frame>, repeated: Repeated<'a>) -> Self {
        Self { repeated: Some(repeated), ..Self::of(frame) }
    }

    pub(super) fn in_file(&self, file: Option<&'a SourceFile>) -> Self {
        Self { file, ..self.clone() }
    }

    pub(super) fn with(&self, values: impl IntoIterator<Item = (Name, Term)>) -> Self {
        let bindings = Bindings { values: values.into_iter().collect(), outer: self.bindings.clone() };
        Self { bindings: Some(Rc::new(bindings)), ..self.clone() }
    }

    pub(super) fn bound(&self, name: &str) -> Option<&Term> {
        std::iter::successors(self.bindings.as_deref(), |bindings| bindings.outer.as_deref())
            .find_map(|bindings| bindings.values.get(name))
    }
}
