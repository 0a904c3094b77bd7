//! Where a template is deployed, and the ids of objects there.

use std::sync::Arc;

use crate::term::{Outcome, Term};

pub(crate) const GROUP_TYPE: &str = "Microsoft.Resources/resourceGroups";

/// Each part may be [late](crate::late).
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) subscription: Arc<str>,
    /// `None` for a deployment to a subscription, or above it.
    pub(crate) group: Option<Arc<str>>,
}

impl Target {
    pub(crate) fn subscription_id(&self) -> String {
        format!("/subscriptions/{}", self.subscription)
    }

    pub(crate) fn id(&self) -> String {
        self.group.iter().fold(self.subscription_id(), |own, group| format!("{own}/resourceGroups/{group}"))
    }

    /// `None` for a function that is none of the `*ResourceId` ones.
    pub(crate) fn call(&self, name: &str, arguments: &[Term]) -> Option<Outcome> {
        let kind = name.strip_suffix("resourceid")?;
        let id = || {
            let texts = arguments.iter().map(Term::text).collect::<Outcome<Vec<_>>>()?;
            let is_type = |own: &&str| own.contains('/') && !own.starts_with('/');
            let position = if kind == "extension" { Some(1) } else { texts.iter().position(is_type) };
            let Some((before, [own_type, names @ ..])) = position.and_then(|own| texts.split_at_checked(own))
            else {
                return Err("it names no type".into());
            };
            let scope = match (kind, before) {
                ("", []) => self.id(),
                ("", [group]) => format!("{}/resourceGroups/{group}", self.subscription_id()),
                ("", [subscription, group]) => {
                    format!("/subscriptions/{subscription}/resourceGroups/{group}")
                }
                ("subscription", []) => self.subscription_id(),
                ("subscription", [subscription]) => format!("/subscriptions/{subscription}"),
                ("tenant" | "managementgroup", _) => String::new(),
                ("extension", [scope]) => scope.trim_end_matches('/').to_owned(),
                _ => return Err("its id has too many parts".into()),
            };
            let is_plain = names.iter().all(|own| !own.contains('/'));
            id_in(&scope, own_type, names)
                .filter(|_| is_plain)
                .map(Term::from)
                .ok_or_else(|| "its names do not fit its type".into())
        };
        Some(id())
    }
}

/// `None` unless there is one name for each level of the type.
pub(crate) fn id_in(scope: &str, kind: &str, names: &[&str]) -> Option<String> {
    let (namespace, levels) = kind.trim_end_matches('/').split_once('/')?;
    let path: Vec<_> = levels.split('/').zip(names).map(|(level, name)| format!("{level}/{name}")).collect();
    let provider =
        if kind.eq_ignore_ascii_case(GROUP_TYPE) { String::new() } else { format!("/providers/{namespace}") };
    (levels.split('/').count() == names.len()).then(|| format!("{scope}{provider}/{}", path.join("/")))
}

/// The type of the object with an id.
pub(crate) fn type_of(id: &str) -> String {
    let Some((namespace, rest)) = id.rsplit_once("/providers/").and_then(|(_, own)| own.split_once('/'))
    else {
        return GROUP_TYPE.to_owned();
    };
    [namespace].into_iter().chain(rest.split('/').step_by(2)).collect::<Vec<_>>().join("/")
}

/// The id without its last type and name. For a top-level object, that is its scope.
pub(crate) fn parent_of(id: &str) -> &str {
    match id.rsplit_once("/providers/") {
        Some((scope, own)) if own.matches('/').count() == 2 => scope,
        _ => id.rsplitn(3, '/').nth(2).unwrap_or_default(),
    }
}
