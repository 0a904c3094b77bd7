//! Deploys the resources of one template, each after those that it depends on.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use willjoin_records::Remark;

use super::Ledger;
use super::instances::{self, Instance};
use crate::eval::{Frame, Resources, Scope};
use crate::functions::hashes::unique_string;
use crate::functions::ids::{GROUP_TYPE, Target};
use crate::lines::Written;
use crate::term::{Object, Outcome, Reason, Term};
use crate::writes::{Order, Write};

/// The keys of a resource that Azure is sent.
const BODY: [&str; 6] = ["identity", "kind", "location", "properties", "sku", "zones"];

/// What a template inherits from the module that deploys it.
pub(super) struct Caller {
    target: Target,
    written: Written,
    order: Order,
    /// Why it may not be deployed at all.
    doubt: Option<Reason>,
}

impl Caller {
    pub(super) fn root(target: Target, written: Written) -> Self {
        Self { target, written, order: Order::default(), doubt: None }
    }
}

#[derive(Clone)]
enum Progress {
    Waiting,
    Begun,
    /// With what `reference` gives for it, unless that is Azure's answer.
    Done(Order, Option<Term>),
}

pub(super) struct Stage<'a> {
    ledger: &'a Ledger,
    /// The outer template's, for a nested one that shares its parameters and variables.
    frame: &'a Frame<'a>,
    template: &'a Term,
    caller: Caller,
    instances: Vec<(Instance, RefCell<Progress>)>,
}

impl<'a> Stage<'a> {
    pub(super) fn new(ledger: &'a Ledger, frame: &'a Frame<'a>, template: &'a Term, caller: Caller) -> Self {
        let all = instances::all(frame, template, &caller.target, &caller.written);
        Self {
            ledger,
            frame,
            template,
            caller,
            instances: all.into_iter().map(|own| (own, RefCell::new(Progress::Waiting))).collect(),
        }
    }

    /// Gives its outputs.
    pub(super) fn deploy(&self) -> Term {
        self.instances.iter().for_each(|own| drop(self.finish(own)));
        let scope = self.scope(&[]);
        let output = |(name, own): &(Arc<str>, Term)| {
            let value = match own.at("copy") {
                Term::Null => scope.value(own.at("value")),
                each => Term::settled(scope.copies(each, &Term::Null)),
            };
            (name.clone(), Term::object([("value", value)]))
        };
        Term::object(self.template.at("outputs").entries().iter().map(output))
    }

    fn scope(&self, loops: &[(Arc<str>, Term)]) -> Scope<'_> {
        let mut scope = Scope::of(self.frame);
        scope.resources = Some(self);
        scope.loops = loops.to_vec();
        scope
    }

    fn finish(&self, (instance, progress): &(Instance, RefCell<Progress>)) -> Outcome<(Order, Option<Term>)> {
        let held = progress.borrow().clone();
        match held {
            Progress::Done(order, answer) => Ok((order, answer)),
            Progress::Begun => Err("it depends on itself".into()),
            Progress::Waiting => self.ledger.run.nested(self.instances.len() / 16 + 1, || {
                progress.replace(Progress::Begun);
                let scope = self.scope(&instance.loops);
                let order = self.order_of(instance, &scope);
                let answer = self.run(instance, &scope, &order);
                progress.replace(Progress::Done(order.clone(), answer.clone()));
                Ok((order, answer))
            }),
        }
    }

    fn order_of(&self, instance: &Instance, scope: &Scope<'_>) -> Order {
        let mut after: HashSet<usize> = (*self.caller.order.after).clone();
        let names = scope.value(instance.written.at("dependsOn"));
        for name in names.items().unwrap_or_default().iter().filter_map(|own| own.text().ok()) {
            for (order, _) in
                self.instances.iter().filter(|(own, _)| own.is_called(name)).flat_map(|own| self.finish(own))
            {
                after.extend(order.after.iter().chain(order.within.last()));
            }
        }
        let serial = self.ledger.serials.replace(self.ledger.serials.get() + 1);
        Order { within: [&self.caller.order.within[..], &[serial]].concat(), after: Rc::new(after) }
    }

    fn run(&self, instance: &Instance, scope: &Scope<'_>, order: &Order) -> Option<Term> {
        let written = &instance.written;
        let condition = match written.at("condition") {
            _ if *written.at("existing") == Term::Bool(true) => return None,
            Term::Null => Ok(true),
            own => scope.value(own).flag(),
        };
        if condition == Ok(false) {
            return instance
                .is_module()
                .then(|| Term::Unknown("it reads the outputs of a module that is not deployed".into()));
        }
        let unsure = condition
            .err()
            .or(instance.doubt.clone())
            .map(|reason| format!("whether it is deployed is not known, as {reason}").into());
        let optional = (*written.at("@options").at("onlyIfNotExists") != Term::Null)
            .then(|| "it is written only if it does not exist".into());
        let doubt = self.caller.doubt.clone().or(unsure);
        if instance.is_module() {
            return Some(Term::settled(
                self.module(instance, scope, order, doubt)
                    .map(|outputs| Term::object([("outputs", outputs)])),
            ));
        }
        let sent =
            written.entries().iter().filter(|(key, _)| BODY.iter().any(|own| key.eq_ignore_ascii_case(own)));
        let body =
            doubt.or(optional).map_or_else(|| scope.value(&Term::object(sent.cloned())), Term::Unknown);
        if let Ok(id) = &instance.id {
            self.ledger.latest.borrow_mut().insert(id.to_lowercase(), self.ledger.writes.borrow().len());
            if instance.kind.eq_ignore_ascii_case(GROUP_TYPE) && *body.at("location") != Term::Null {
                self.ledger.run.regions.borrow_mut().insert(id.to_lowercase(), body.at("location").clone());
            }
        }
        let api_version = scope.value(written.at("apiVersion")).text().unwrap_or_default().to_owned();
        let (id, kind, place) = (instance.id.clone(), instance.kind.clone(), instance.place.clone());
        self.ledger.writes.borrow_mut().push(Write {
            id,
            kind,
            api_version,
            body,
            place,
            order: order.clone(),
        });
        None
    }

    fn module(
        &self,
        instance: &Instance,
        scope: &Scope<'_>,
        order: &Order,
        doubt: Option<Reason>,
    ) -> Outcome {
        let settings = instance.written.at("properties");
        // Bicep puts a template that it loads from a file into a variable.
        let variable = settings
            .at("template")
            .text()
            .ok()
            .and_then(|own| own.strip_prefix("[variables('")?.strip_suffix("')]"));
        let template =
            variable.map_or(settings.at("template"), |name| self.frame.template.at("variables").at(name));
        if template.fields().is_err() {
            let message = "a linked template is not read, and may hold anything".to_owned();
            self.ledger.gaps.borrow_mut().push(Remark { message, location: instance.place.location(&[]) });
            return Err("it comes from a linked template".into());
        }
        let written = self.caller.written.module_at(&instance.place);
        let caller = Caller { target: instance.target.clone(), written, order: order.clone(), doubt };
        if !settings
            .at("expressionEvaluationOptions")
            .at("scope")
            .text()
            .is_ok_and(|own| own.eq_ignore_ascii_case("inner"))
        {
            return Ok(Stage::new(self.ledger, self.frame, template, caller).deploy());
        }
        let entries = scope.value(settings.at("parameters"));
        let value = |(name, entry): &(Arc<str>, Term)| match entry {
            Term::Unknown(_) => (name.clone(), entry.clone()),
            _ if *entry.at("reference") != Term::Null => {
                (name.clone(), self.ledger.run.marks.opaque(format!("secret-{name}")))
            }
            _ => (name.clone(), entry.at("value").clone()),
        };
        let frame = Frame {
            run: &self.ledger.run,
            template: template.clone(),
            target: instance.target.clone(),
            name: scope.value(instance.written.at("name")),
            given: Term::settled(
                entries.clone().usable().map(|own| Term::object(own.entries().iter().map(value))),
            ),
            is_root: false,
            memo: RefCell::default(),
        };
        Ok(Stage::new(self.ledger, &frame, template, caller).deploy())
    }

    /// What Azure says of an object, whole. It is taken to repeat what was written, and the rest is late.
    fn answer(&self, name: &str) -> Outcome {
        let own = self.instances.iter().find(|(own, _)| own.names.first().is_some_and(|own| own == name));
        let own = own.or_else(|| {
            self.instances.iter().rfind(|(own, _)| {
                own.is_called(name) && !matches!(own.written.at("condition"), Term::Bool(false))
            })
        });
        let mut twins = self
            .instances
            .iter()
            .filter(|(other, _)| own.is_some_and(|(own, _)| own.id == other.id && name.starts_with('/')));
        // Two modules with one name and opposite conditions have one id.
        let outputs = twins.find_map(|own| self.finish(own).ok()?.1.filter(|own| own.fields().is_ok()));
        if let Some(outputs) =
            outputs.or(own.map(|own| self.finish(own)).transpose()?.and_then(|(_, outputs)| outputs))
        {
            return Ok(Term::object([("properties", outputs)]));
        }
        let id: Arc<str> = own.map_or_else(|| Ok(name.to_owned()), |(own, _)| own.id.clone())?.into();
        let body = self
            .ledger
            .body_of(&id)
            .filter(|own| own.fields().is_ok())
            .unwrap_or_default()
            .with("id", Some(Term::Text(id.clone())))
            .with("name", id.rsplit('/').next().map(Term::from));
        let body = if body.at("properties").fields().is_ok() {
            body
        } else {
            body.with("properties", Some(Object::default().into()))
        };
        self.ledger.run.nested(body.weight(), || Ok(answered(&body, &id, String::new(), None)))
    }
}

/// `list` is the id that an element of this array would have, without its name.
fn answered(value: &Term, id: &Arc<str>, path: String, list: Option<&str>) -> Term {
    match value {
        Term::List(_) => {
            let items = value.items().unwrap_or_default().iter().enumerate();
            Term::list(items.map(|(index, own)| answered(own, id, format!("{path}[{index}]"), list)))
        }
        Term::Object(object) => {
            let entry = |(key, own): &(Arc<str>, Term)| {
                let children = (path == "properties").then(|| format!("{id}/{key}"));
                (
                    key.clone(),
                    answered(
                        own,
                        id,
                        format!("{path}.{key}").trim_start_matches('.').to_owned(),
                        children.as_deref(),
                    ),
                )
            };
            let own_id = list
                .zip(value.at("name").text().ok())
                .filter(|_| path.ends_with(']') && *value.at("id") == Term::Null);
            let own_id = own_id.map(|(list, name)| ("id".into(), format!("{list}/{name}").into()));
            let mut answer = Object::new(
                object
                    .entries
                    .iter()
                    .filter(|(_, own)| *own != Term::Null)
                    .map(entry)
                    .chain(own_id)
                    .collect(),
            );
            answer.answer = Some((id.clone(), path));
            answer.into()
        }
        other => other.clone(),
    }
}

impl Resources for Stage<'_> {
    fn call(&self, name: &str, arguments: &[Term]) -> Option<Outcome> {
        let subject = arguments.first().unwrap_or(&Term::Null).text();
        let is_full =
            arguments.iter().skip(1).any(|own| own.text().is_ok_and(|own| own.eq_ignore_ascii_case("full")));
        let reference = |name: &str| {
            self.answer(name).map(|own| if is_full { own } else { own.at("properties").clone() })
        };
        Some(match name {
            "reference" => subject.and_then(reference),
            "references" => subject.map(|all| {
                let members = self.instances.iter().filter(|(own, _)| own.is_called(all));
                Term::list(
                    members.filter_map(|(own, _)| own.names.first()).map(|own| Term::settled(reference(own))),
                )
            }),
            "resourceinfo" => subject.and_then(|name| self.answer(name)),
            "listoutputswithsecurevalues" => subject.and_then(|name| self.answer(name)).map(|own| {
                Term::object(
                    own.at("properties")
                        .at("outputs")
                        .entries()
                        .iter()
                        .map(|(key, own)| (key.clone(), own.at("value").clone())),
                )
            }),
            _ if name.starts_with("list") => {
                let marks = &self.ledger.run.marks;
                subject.map(|own| marks.opaque(format!("secret-{}", unique_string(&marks.spelt(own)))))
            }
            _ => return None,
        })
    }
}
