//! Evaluates the expressions of one template, with its parameters, variables and functions.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use crate::functions::ids::Target;
use crate::functions::{self, collections};
use crate::late::{Late, Marks};
use crate::syntax::{self, Expr};
use crate::term::{Outcome, Term, with_stack};
use crate::{json, late};

const MOST_STEPS: usize = 10_000_000;
const MOST_DEPTH: usize = 1_000;
/// Resource Manager's own limit.
pub(crate) const MOST_COPIES: i64 = 800;
const WITH_LAMBDA: [&str; 7] = ["filter", "groupby", "map", "mapvalues", "reduce", "sort", "toobject"];
const ENVIRONMENT: &str = include_str!("../data/environment.json");

/// What all the templates of one deployment share.
#[derive(Default)]
pub(crate) struct Run {
    pub(crate) marks: Marks,
    /// The region of each resource group that the deployment makes, by its id in lower case.
    pub(crate) regions: RefCell<HashMap<String, Term>>,
    pub(crate) region: Option<Arc<str>>,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

impl Run {
    /// Runs `work` one level deeper. All recursion that a template controls passes through here.
    pub(crate) fn nested<T>(&self, cost: usize, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        self.steps.set(self.steps.get().saturating_add(cost));
        if self.depth.get() >= MOST_DEPTH {
            self.steps.set(usize::MAX);
        }
        self.within_limits()?;
        self.depth.set(self.depth.get() + 1);
        let result = with_stack(work);
        self.depth.set(self.depth.get() - 1);
        result
    }

    pub(crate) fn within_limits(&self) -> Outcome<()> {
        let limit =
            || format!("evaluation passes the limit of {MOST_STEPS} steps, or of {MOST_DEPTH} levels").into();
        if self.steps.get() > MOST_STEPS { Err(limit()) } else { Ok(()) }
    }

    fn region(&self) -> Term {
        self.region.clone().map_or_else(|| self.marks.mark(Late::Region), Term::Text)
    }
}

/// One template, as one deployment uses it.
pub(crate) struct Frame<'r> {
    pub(crate) run: &'r Run,
    pub(crate) template: Term,
    pub(crate) target: Target,
    pub(crate) name: Term,
    /// The values of its parameters.
    pub(crate) given: Term,
    pub(crate) is_root: bool,
    /// Parameters and variables. `None` while one is being evaluated.
    pub(crate) memo: RefCell<HashMap<(bool, String), Option<Term>>>,
}

/// Answers for `reference` and its kin.
pub(crate) trait Resources {
    fn call(&self, name: &str, arguments: &[Term]) -> Option<Outcome>;
}

#[derive(Clone)]
pub(crate) struct Scope<'s> {
    pub(crate) frame: &'s Frame<'s>,
    pub(crate) resources: Option<&'s dyn Resources>,
    /// The loops around it, outermost first. A resource's own is there under the empty name too.
    pub(crate) loops: Vec<(Arc<str>, Term)>,
    lambda_variables: Vec<(Arc<str>, Term)>,
    /// Those of the user's function that it is in.
    arguments: Option<Term>,
}

impl<'s> Scope<'s> {
    pub(crate) fn of(frame: &'s Frame<'s>) -> Self {
        Self { frame, resources: None, loops: Vec::new(), lambda_variables: Vec::new(), arguments: None }
    }

    /// A part of a template with all its expressions and loops worked out.
    pub(crate) fn value(&self, written: &Term) -> Term {
        Term::settled(self.frame.run.nested(1, || match written {
            Term::Text(text) if text.starts_with('[') => self.evaluate(&syntax::parse(text)?),
            Term::List(_) => Term::list(written.items()?.iter().map(|item| self.value(item))).usable(),
            Term::Object(object) => {
                let mut entries = Vec::new();
                for (key, value) in &object.entries {
                    match value.items() {
                        Ok(loops)
                            if key.eq_ignore_ascii_case("copy")
                                && loops.iter().all(|own| *own.at("count") != Term::Null) =>
                        {
                            for each in loops {
                                entries.push((
                                    self.value(each.at("name")).text()?.to_owned(),
                                    Term::settled(self.copies(each, each.at("name"))),
                                ));
                            }
                        }
                        _ => entries.push((
                            self.value(&Term::Text(key.clone())).text()?.to_owned(),
                            self.value(value),
                        )),
                    }
                }
                Term::object(entries).usable()
            }
            other => Ok(other.clone()),
        }))
    }

    pub(crate) fn count(&self, each: &Term) -> Outcome<i64> {
        Some(self.value(each.at("count")).integer()?)
            .filter(|own| (0..=MOST_COPIES).contains(own))
            .ok_or_else(|| "its count is out of range".into())
    }

    pub(crate) fn in_loop(&self, name: &str, index: Term) -> Self {
        let mut inner = self.clone();
        inner.loops.push((name.into(), index));
        inner
    }

    /// The array that a `copy` entry makes.
    pub(crate) fn copies(&self, each: &Term, name: &Term) -> Outcome {
        let name = name.text().unwrap_or_default();
        Term::list(
            (0..self.count(each)?)
                .map(|index| self.in_loop(name, Term::Integer(index)).value(each.at("input"))),
        )
        .usable()
    }

    fn evaluate(&self, expr: &Expr) -> Outcome {
        let value = self.frame.run.nested(1, || match expr {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Index(subject, key) => self
                .index(&self.evaluate(subject)?, &self.evaluate(key)?)?
                .ok_or_else(|| "it reads a property or an element that is not there".into()),
            Expr::Call(name, arguments) => self.call(name, arguments),
        });
        value?.usable()
    }

    fn index(&self, subject: &Term, key: &Term) -> Outcome<Option<Term>> {
        let marks = &self.frame.run.marks;
        let within =
            |id: &Arc<str>, path: &str| {
                let step = key.text().map_or_else(
                    |_| key.integer().map(|index| format!("[{index}]")),
                    |name| Ok(format!(".{name}")),
                )?;
                Ok(Some(marks.mark(Late::Answer(
                    id.clone(),
                    format!("{path}{step}").trim_start_matches('.').to_owned(),
                ))))
            };
        match subject {
            Term::Object(object) => match (object.get(key.text()?), &object.answer) {
                (None, Some((id, path))) => within(id, path),
                (None, None) if late::is_in(key.text()?) => Err(self.needs(key)),
                (found, _) => Ok(found.cloned()),
            },
            Term::Text(text) => match marks.whole(text) {
                Some(Late::Answer(id, path)) => within(&id, &path),
                Some(Late::Opaque(name)) => Ok(Some(
                    marks.opaque(format!("{name}-{}", functions::hashes::unique_string(&json::print(key)?))),
                )),
                _ => Err(self.needs(subject)),
            },
            list => Ok(usize::try_from(key.integer()?)
                .ok()
                .and_then(|index| list.items().map(|all| all.get(index).cloned()).transpose())
                .transpose()?),
        }
    }

    /// Why a value cannot be used, with the flag that would settle it.
    fn needs(&self, value: &Term) -> Arc<str> {
        let mut marks =
            value.text().unwrap_or_default().chars().filter_map(|own| self.frame.run.marks.meaning(own));
        marks.find_map(|own| own.advice()).unwrap_or_else(|| value.unfit("an object or an array"))
    }

    fn call(&self, name: &str, written: &[Expr]) -> Outcome {
        match (name, written) {
            ("if", [test, yes, no]) => match self.evaluate(test).and_then(|own| own.flag()) {
                Ok(flag) => self.evaluate(if flag { yes } else { no }),
                Err(reason) => {
                    self.evaluate(yes).ok().filter(|own| self.evaluate(no).as_ref() == Ok(own)).ok_or(reason)
                }
            },
            ("and" | "or", _) => {
                let (decisive, mut doubt) = (name == "or", None);
                for operand in written {
                    match self.evaluate(operand).and_then(|own| own.flag()) {
                        Ok(flag) if flag == decisive => return Ok(flag.into()),
                        answer => doubt = doubt.or(answer.err()),
                    }
                }
                doubt.map_or(Ok((!decisive).into()), Err)
            }
            _ => {
                let is_lambda = |own: &Expr| matches!(own, Expr::Call(name, _) if name == "lambda");
                let values: Vec<_> = written
                    .iter()
                    .map(|own| if is_lambda(own) { Term::Null } else { Term::settled(self.evaluate(own)) })
                    .collect();
                let cost = values.iter().map(Term::weight).sum::<usize>() / 16;
                self.frame.run.nested(cost, || match WITH_LAMBDA.contains(&name) {
                    true => collections::with_lambda(name, &values, &|position, arguments| {
                        self.apply(written.get(position), arguments)
                    }),
                    false => self.function(name, &values).map_err(|reason| self.advised(reason, &values)),
                })
            }
        }
    }

    fn advised(&self, reason: Arc<str>, arguments: &[Term]) -> Arc<str> {
        let marks = arguments.iter().flat_map(|own| own.text().unwrap_or_default().chars());
        marks
            .filter_map(|own| self.frame.run.marks.meaning(own))
            .find_map(|own| own.advice())
            .unwrap_or(reason)
    }

    fn apply(&self, lambda: Option<&Expr>, arguments: &[Term]) -> Outcome {
        let Some(Expr::Call(_, parts)) = lambda else { return Err("a lambda is required".into()) };
        let (body, names) = parts.split_last().ok_or("a lambda is empty")?;
        let mut inner = self.clone();
        for (name, value) in names.iter().zip(arguments) {
            inner.lambda_variables.push((self.evaluate(name)?.text()?.into(), value.clone()));
        }
        inner.evaluate(body)
    }

    fn function(&self, name: &str, arguments: &[Term]) -> Outcome {
        let (frame, marks) = (self.frame, &self.frame.run.marks);
        let bound = |all: &[(Arc<str>, Term)], name: &str| {
            let found =
                all.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.clone());
            found.ok_or("it uses a name that nothing binds")?.usable()
        };
        let is_missing =
            |own: &Term| matches!(marks.whole(own.text().unwrap_or_default()), Some(Late::Parameter(_)));
        match (name, arguments) {
            ("parameters", [name]) => match &self.arguments {
                Some(own) => Ok(own.at(name.text()?).clone()),
                None => Ok(frame.named(true, name.text()?)),
            },
            ("variables", [name]) => Ok(frame.named(false, name.text()?)),
            ("lambdavariables", [name]) => bound(&self.lambda_variables, name.text()?),
            ("copyindex", _) => {
                let index =
                    bound(&self.loops, arguments.iter().find_map(|own| own.text().ok()).unwrap_or_default())?
                        .integer()?;
                Ok(Term::Integer(
                    index.saturating_add(arguments.iter().find_map(|own| own.integer().ok()).unwrap_or(0)),
                ))
            }
            // It forgives only its first step.
            ("tryget", [Term::Null, ..]) => Ok(Term::Null),
            ("tryget", [subject, first, rest @ ..]) => {
                match self.index(subject, first)?.filter(|own| *own != Term::Null) {
                    Some(found) => rest.iter().try_fold(found, |own, key| {
                        self.index(&own, key)?.ok_or_else(|| "it reads a property that is not there".into())
                    }),
                    None => Ok(Term::Null),
                }
            }
            // A parameter that was not given may yet be given as an empty string.
            ("empty", [value]) | ("equals", [value, _] | [_, value]) if is_missing(value) => {
                Err(self.needs(value))
            }
            _ => {
                let of_resources = || self.resources?.call(name, arguments);
                let found = frame
                    .context(name)
                    .map(Ok)
                    .or_else(|| frame.target.call(name, arguments))
                    .or_else(of_resources);
                let found = found
                    .or_else(|| functions::call(name, arguments, marks))
                    .or_else(|| self.user_function(name, arguments));
                found.unwrap_or_else(|| {
                    Err(format!("willjoin does not evaluate this call of `{name}`").into())
                })
            }
        }
    }

    fn user_function(&self, name: &str, values: &[Term]) -> Option<Outcome> {
        let (namespace, member) = name.split_once('.')?;
        let mut namespaces = self.frame.template.at("functions").items().ok()?.iter();
        let is_it = |own: &&Term| {
            own.at("namespace").text().is_ok_and(|own| own.eq_ignore_ascii_case(namespace))
                && *own.at("members").at(member) != Term::Null
        };
        let function = namespaces.find(is_it)?.at("members").at(member);
        let names = function
            .at("parameters")
            .items()
            .unwrap_or_default()
            .iter()
            .map(|own| own.at("name").text().unwrap_or_default());
        let inner =
            Self { arguments: Some(Term::object(names.zip(values.iter().cloned()))), ..Self::of(self.frame) };
        Some(Ok(inner.value(function.at("output").at("value"))))
    }
}

impl Frame<'_> {
    fn named(&self, is_parameter: bool, name: &str) -> Term {
        let key = (is_parameter, name.to_ascii_lowercase());
        if let Some(held) = self.memo.borrow().get(&key) {
            return held.clone().unwrap_or_else(|| Term::Unknown("it depends on itself".into()));
        }
        self.memo.borrow_mut().insert(key.clone(), None);
        let value = Term::settled(if is_parameter { self.parameter(name) } else { self.variable(name) });
        self.memo.borrow_mut().insert(key, Some(value.clone()));
        value
    }

    /// A parameter's declaration, with the type that its `$ref` names.
    pub(crate) fn declaration(&self, name: &str) -> impl Iterator<Item = &Term> {
        let referred = |own: &&Term| {
            Some(self.template.at("definitions").at(own.at("$ref").text().ok()?.rsplit('/').next()?))
        };
        std::iter::successors(Some(self.template.at("parameters").at(name)), referred).take(8)
    }

    /// A null counts as not given.
    fn parameter(&self, name: &str) -> Outcome {
        let says = |key| self.declaration(name).map(|own| own.at(key)).find(|own| **own != Term::Null);
        match (self.given.clone().usable()?.at(name), says("defaultValue")) {
            (Term::Null, Some(default)) => Ok(Scope::of(self).value(default)),
            (Term::Null, None) => {
                let has_null_default = self
                    .declaration(name)
                    .any(|own| own.fields().is_ok_and(|own| own.get("defaultValue").is_some()));
                let is_text = says("type")
                    .and_then(|own| own.text().ok())
                    .is_some_and(|own| own.to_lowercase().ends_with("string"));
                let late = if name.eq_ignore_ascii_case("location") {
                    Late::Region
                } else {
                    Late::Parameter(name.to_owned())
                };
                match says("nullable") {
                    _ if has_null_default => Ok(Term::Null),
                    Some(Term::Bool(true)) => Ok(Term::Null),
                    _ if !self.is_root => Err(format!("a module is not given its parameter {name}").into()),
                    _ if late == Late::Region => Ok(self.run.region()),
                    _ if is_text => Ok(self.run.marks.mark(late)),
                    _ => Err(late.advice().unwrap_or_default()),
                }
            }
            (given, _) => Ok(given.clone()),
        }
    }

    fn variable(&self, name: &str) -> Outcome {
        let (all, scope) = (self.template.at("variables"), Scope::of(self));
        let is_it = |own: &&Term| own.at("name").text().is_ok_and(|own| own.eq_ignore_ascii_case(name));
        match all.at("copy").items().unwrap_or_default().iter().find(is_it) {
            Some(each) => scope.copies(each, each.at("name")),
            None => {
                Ok(scope.value(all.fields()?.get(name).ok_or("it uses a variable that is not declared")?))
            }
        }
    }

    /// What a function says of the deployment's surroundings.
    fn context(&self, name: &str) -> Option<Term> {
        let (run, target) = (self.run, &self.target);
        let tenant = || run.marks.opaque("tenant");
        Some(match name {
            "resourcegroup" => {
                let region = run
                    .regions
                    .borrow()
                    .get(&target.id().to_lowercase())
                    .cloned()
                    .unwrap_or_else(|| run.region());
                Term::object([
                    ("id", target.id().into()),
                    ("name", Term::Text(target.group.clone()?)),
                    ("location", region),
                ])
            }
            "subscription" => Term::object([
                ("id", target.subscription_id().into()),
                ("subscriptionId", Term::Text(target.subscription.clone())),
                ("tenantId", tenant()),
                ("displayName", run.marks.opaque("subscription-name")),
            ]),
            "tenant" => Term::object([("tenantId", tenant())]),
            "deployment" => Term::object([("name", self.name.clone()), ("location", run.region())]),
            "environment" => json::parse(ENVIRONMENT).ok()?,
            "deployer" | "managementgroup" | "newguid" | "utcnow" | "datetimeadd" => run.marks.opaque(name),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answers are those of Microsoft's engine, Azure.Deployments 1.71.
    #[test]
    fn expressions_give_the_engines_answers() {
        let run = Run::default();
        let target = Target {
            subscription: "7d3f2a10-6c54-4e8b-b1a9-52e0c8d47f36".into(),
            group: Some("rg-one".into()),
        };
        let frame = Frame {
            run: &run,
            template: Term::Null,
            target,
            name: Term::Null,
            given: Term::Null,
            is_root: true,
            memo: RefCell::default(),
        };
        let cases: Vec<_> = include_str!("../tests/engine/answers.jsonl")
            .lines()
            .map(|line| json::parse(line).unwrap())
            .collect();
        let differs = |case: &&Term| match (Scope::of(&frame).value(case.at("expression")), case.at("error"))
        {
            (own, Term::Null) => own != *case.at("value"),
            (own, _) => !matches!(own, Term::Unknown(_)),
        };
        let misses: Vec<_> =
            cases.iter().filter(differs).map(|case| case.at("expression").text().unwrap()).collect();
        // The engine evaluates an argument that it does not use, and refuses the template for it.
        assert_eq!(misses, ["[coalesce(1,div(1,0))]"]);
        assert_eq!(cases.len(), 119);
    }
}
