//! Runs a deployment on paper: which objects it writes, with what, and in which order.

mod instances;
mod parameters;
mod stage;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use willjoin_records::Remark;

use self::stage::{Caller, Stage};
use crate::eval::{Frame, Run};
use crate::functions::ids::Target;
use crate::late;
use crate::lines::Written;
use crate::term::Term;
use crate::writes::{Objects, Write};

/// One use of a template: where it goes, and with which parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deployment {
    pub template: PathBuf,
    pub parameters: Option<PathBuf>,
    /// Parameters as text. For one that is no string, it is JSON.
    pub values: Vec<(String, String)>,
    pub subscription: Option<String>,
    pub resource_group: Option<String>,
    pub location: Option<String>,
}

/// All that a deployment and its modules do.
#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) run: Run,
    /// In an order that `dependsOn` allows.
    pub(crate) writes: RefCell<Vec<Write>>,
    /// The latest write to each id, in lower case.
    latest: RefCell<HashMap<String, usize>>,
    pub(crate) gaps: RefCell<Vec<Remark>>,
    pub(crate) secrets: Vec<String>,
    serials: Cell<usize>,
    /// What the run's other deployments write, by id in lower case.
    others: Rc<HashMap<String, Term>>,
    /// The ids, in lower case, that it reads and does not write.
    pub(crate) asked: RefCell<HashSet<String>>,
}

impl Ledger {
    /// `name` tells the deployment's group from another's when neither is given. `file` holds its parameters.
    pub(crate) fn of(
        name: &str,
        template: &Term,
        file: &Term,
        settings: &Deployment,
        written: &Written,
        others: Rc<HashMap<String, Term>>,
    ) -> Self {
        let mut ledger = Self { others, ..Self::default() };
        ledger.run.region = settings.location.as_ref().map(|own| own.replace(' ', "").to_lowercase().into());
        let marks = &ledger.run.marks;
        let or_late = |given: &Option<String>, late: String| {
            given.as_deref().map_or_else(|| marks.opaque(late), Term::from).text().unwrap_or_default().into()
        };
        let is_to_group = template
            .at("$schema")
            .text()
            .is_ok_and(|own| own.to_lowercase().contains("/deploymenttemplate.json"));
        let own_name = crate::functions::hashes::unique_string(name);
        let target = Target {
            subscription: or_late(&settings.subscription, "subscription".to_owned()),
            group: is_to_group.then(|| or_late(&settings.resource_group, format!("group-{own_name}"))),
        };
        let mut frame = Frame {
            run: &ledger.run,
            template: template.clone(),
            target: target.clone(),
            name: marks.opaque(format!("deployment-{own_name}")),
            given: Term::Null,
            is_root: true,
            memo: RefCell::default(),
        };
        let secrets;
        (frame.given, secrets) = parameters::given(&frame, file, &settings.values);
        Stage::new(&ledger, &frame, template, Caller::root(target, written.clone())).deploy();
        Self { secrets, ..ledger }
    }

    /// The objects that another deployment can name, with as much of each as is known before this one runs.
    pub(crate) fn known_objects(&self) -> impl Iterator<Item = (String, Term)> {
        let named = Objects::of(self.writes.borrow().clone()).named.into_iter();
        named
            .filter(|(id, _)| !late::is_in(id))
            .filter_map(|(id, write)| Some((id, without_late(&write.body)?)))
    }

    /// What was last written to an id, by this deployment or else by another. A child may be listed in its parent.
    fn body_of(&self, id: &str) -> Option<Term> {
        let written = |id: &str| Some(self.writes.borrow().get(*self.latest.borrow().get(id)?)?.body.clone());
        let id = id.to_lowercase();
        let inline = || {
            let [name, list, parent] = id.rsplitn(3, '/').collect::<Vec<_>>()[..] else { return None };
            let is_it = |own: &&Term| own.at("name").text().is_ok_and(|own| own.eq_ignore_ascii_case(name));
            written(parent)?.at("properties").at(list).items().ok()?.iter().find(is_it).cloned()
        };
        written(&id).or_else(inline).or_else(|| {
            self.asked.borrow_mut().insert(id.clone());
            self.others.get(&id).cloned()
        })
    }
}

/// A mark means something only to the deployment that made it.
fn without_late(value: &Term) -> Option<Term> {
    match value {
        Term::Unknown(_) => None,
        Term::Text(text) if late::is_in(text) => None,
        Term::List(_) => {
            value.items().ok()?.iter().map(without_late).collect::<Option<Vec<_>>>().map(Term::list)
        }
        Term::Object(object) => {
            let named = object.entries.iter().filter(|(key, _)| !late::is_in(key));
            Some(Term::object(named.filter_map(|(key, own)| Some((key.clone(), without_late(own)?)))))
        }
        other => Some(other.clone()),
    }
}
