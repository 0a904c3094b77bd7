//! Several deployments, of which one may read what another writes.

use std::collections::HashMap;
use std::rc::Rc;

use crate::deploy::{Deployment, Ledger};
use crate::lines::Written;
use crate::term::Term;

/// A deployment whose files are read and compiled.
pub(crate) struct Loaded {
    pub(crate) name: String,
    pub(crate) template: Term,
    pub(crate) parameters: Term,
    pub(crate) settings: Deployment,
    pub(crate) written: Written,
}

impl Loaded {
    /// Nothing says which deployment comes first, so one that reads another's objects is run again with them.
    pub(crate) fn run_all(all: &[Self]) -> Vec<Ledger> {
        let alone: Vec<_> = all.iter().map(|own| own.run(Rc::default())).collect();
        if alone.len() == 1 {
            return alone;
        }
        let mut agreed: HashMap<String, Option<Term>> = HashMap::new();
        for (id, body) in alone.iter().flat_map(Ledger::known_objects) {
            agreed
                .entry(id)
                .and_modify(|held| drop(held.take_if(|held| *held != body)))
                .or_insert(Some(body));
        }
        let others: Rc<HashMap<_, _>> =
            Rc::new(agreed.into_iter().filter_map(|(id, body)| Some((id, body?))).collect());
        let again = |(own, ledger): (&Self, Ledger)| {
            let reads_others = ledger.asked.borrow().iter().any(|id| others.contains_key(id));
            if reads_others { own.run(others.clone()) } else { ledger }
        };
        all.iter().zip(alone).map(again).collect()
    }

    fn run(&self, others: Rc<HashMap<String, Term>>) -> Ledger {
        Ledger::of(&self.name, &self.template, &self.parameters, &self.settings, &self.written, others)
    }
}
