//! A data source that waits for apply in order to read an object of the same plan.

use super::Evaluator;
use crate::config::is_resource_meta;
use crate::plan::Instance;
use crate::term::{Term, equals};

impl Evaluator {
    /// What a data source will read for an attribute, if it reads what the plan itself manages.
    pub(super) fn looked_up(&self, lookup: &Instance, name: &str) -> Option<Term> {
        self.attribute(self.object_sought(lookup)?, name).filter(|value| *value != Term::Null)
    }

    pub(super) fn object_sought(&self, lookup: &Instance) -> Option<&Instance> {
        let sought = self.in_block(lookup, |block, scope| {
            let has_filters = block.body.blocks.iter().any(|nested| !is_resource_meta(&nested.kind));
            let given = block.body.arguments.iter().filter(|(name, _)| !is_resource_meta(name));
            let given = given.map(|(name, argument)| (name.clone(), self.argument(argument, scope)));
            (!has_filters).then(|| given.filter(|(_, value)| *value != Term::Null).collect::<Vec<_>>())
        })??;
        let is_sought = |own: &&Instance| {
            !own.is_data()
                && own.kind == lookup.kind
                && own.is_declared()
                && (&own.provider, self.provider_key(own)) == (&lookup.provider, self.provider_key(lookup))
                && sought.iter().all(|(name, value)| self.is_named_by(own, name, value))
        };
        let mut found = self.plan.instances().iter().filter(is_sought);
        found.next().filter(|_| !sought.is_empty() && found.next().is_none())
    }

    fn is_named_by(&self, own: &Instance, name: &str, value: &Term) -> bool {
        let holds = |name| self.attribute(own, name).is_some_and(|own| equals(&own, value) == Some(true));
        // The id of many an object is its name.
        holds(name) || name == "name" && !value.is_known() && holds("id")
    }
}
