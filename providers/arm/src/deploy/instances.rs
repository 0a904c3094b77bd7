//! The resources of one template with their loops unrolled, before any of them is deployed.

use std::sync::Arc;

use crate::eval::{Frame, Scope};
use crate::functions::ids::{Target, id_in};
use crate::lines::{Place, Written};
use crate::term::{Outcome, Reason, Term, with_stack};

pub(super) const MODULE_TYPE: &str = "Microsoft.Resources/deployments";

pub(super) struct Instance {
    pub(super) written: Term,
    pub(super) place: Place,
    /// What `dependsOn` and `reference` may call it, besides its id: its symbol, its loop and its name.
    pub(super) names: Vec<String>,
    pub(super) loops: Vec<(Arc<str>, Term)>,
    pub(super) kind: String,
    pub(super) id: Outcome<String>,
    pub(super) target: Target,
    /// Why it is not known how many there are.
    pub(super) doubt: Option<Reason>,
}

impl Instance {
    pub(super) fn is_module(&self) -> bool {
        self.kind.eq_ignore_ascii_case(MODULE_TYPE)
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        let ends_id = |id: &String| {
            id.len().checked_sub(name.len()).and_then(|at| id.split_at_checked(at)).is_some_and(
                |(before, own)| {
                    own.eq_ignore_ascii_case(name) && (before.is_empty() || before.ends_with("/providers/"))
                },
            )
        };
        self.names.iter().any(|own| own.eq_ignore_ascii_case(name)) || self.id.as_ref().is_ok_and(ends_id)
    }
}

pub(super) fn all(frame: &Frame<'_>, template: &Term, target: &Target, written: &Written) -> Vec<Instance> {
    let resources = template.at("resources");
    let listed = resources.items().unwrap_or_default().iter().map(|own| (None, own));
    let mut found = Vec::new();
    for (position, (symbol, resource)) in
        listed.chain(resources.entries().iter().map(|(key, own)| (Some(&**key), own))).enumerate()
    {
        // An extension's resource, such as one of Microsoft Graph's, is not Resource Manager's.
        if ["extension", "import"].iter().all(|key| *resource.at(key) == Term::Null) {
            let place = written.place_of(resource, symbol, position);
            Unrolling { frame, target, place, found: &mut found }.add(resource, symbol);
        }
    }
    found
}

struct Unrolling<'a> {
    frame: &'a Frame<'a>,
    target: &'a Target,
    place: Place,
    found: &'a mut Vec<Instance>,
}

impl Unrolling<'_> {
    fn add(&mut self, resource: &Term, symbol: Option<&str>) {
        let (scope, each) = (Scope::of(self.frame), resource.at("copy"));
        let names: Vec<_> = symbol.into_iter().chain(each.at("name").text()).map(str::to_owned).collect();
        if *each == Term::Null {
            return self.add_one(resource, &scope, names, None, None);
        }
        let turn = |index: Term| {
            scope.in_loop(each.at("name").text().unwrap_or_default(), index.clone()).in_loop("", index)
        };
        match scope.count(each) {
            Ok(count) => (0..count).for_each(|index| {
                let own = symbol.map(|symbol| format!("{symbol}[{index}]"));
                self.add_one(
                    resource,
                    &turn(Term::Integer(index)),
                    own.into_iter().chain(names.clone()).collect(),
                    None,
                    None,
                );
            }),
            Err(reason) => {
                self.add_one(resource, &turn(Term::Unknown(reason.clone())), names, Some(reason), None)
            }
        }
    }

    /// A child that is written within its `parent` may leave out the parent's type and name.
    fn add_one(
        &mut self,
        resource: &Term,
        scope: &Scope<'_>,
        mut names: Vec<String>,
        doubt: Option<Reason>,
        parent: Option<(&str, &Outcome<String>)>,
    ) {
        let text = |key| scope.value(resource.at(key)).text().map(str::to_owned);
        let given = |key| {
            (*resource.at(key) != Term::Null)
                .then(|| text(key))
                .transpose()
                .map(|own| own.filter(|own| !own.is_empty()))
        };
        let (mut kind, mut name) = (text("type").unwrap_or_default(), text("name"));
        if let Some((parent_kind, parent_name)) = parent.filter(|_| !kind.contains('.')) {
            (kind, name) = (
                format!("{parent_kind}/{kind}"),
                parent_name.clone().and_then(|own| Ok(format!("{own}/{}", name?))),
            );
        }
        let aimed = given("subscriptionId").and_then(|subscription| {
            let group = given("resourceGroup")?
                .map(Into::into)
                .or_else(|| self.target.group.clone().filter(|_| subscription.is_none()));
            Ok(Target {
                subscription: subscription.map_or_else(|| self.target.subscription.clone(), Into::into),
                group,
            })
        });
        let id = aimed.clone().and_then(|target| {
            let within = match given("scope")? {
                Some(own) if own.starts_with('/') => own.trim_end_matches('/').to_owned(),
                Some(own) => format!("{}/providers/{own}", target.id()),
                None => target.id(),
            };
            id_in(&within, &kind, &name.clone()?.split('/').collect::<Vec<_>>())
                .ok_or_else(|| "its name does not fit its type".into())
        });
        names.extend(name.clone());
        let doubt = doubt.or(aimed.as_ref().err().cloned());
        let target = aimed.unwrap_or_else(|_| self.target.clone());
        let (written, loops) = (resource.clone(), scope.loops.clone());
        self.found.push(Instance {
            written,
            place: self.place.narrowed(resource),
            names,
            loops,
            kind: kind.clone(),
            id,
            target,
            doubt: doubt.clone(),
        });
        for child in resource.at("resources").items().unwrap_or_default() {
            with_stack(|| self.add_one(child, scope, Vec::new(), doubt.clone(), Some((&kind, &name))));
        }
    }
}
