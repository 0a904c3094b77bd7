//! Edits between blocks: a new resource, and `depends_on`.

use std::sync::Arc;

use willjoin_records::{Body, Record};
use willjoin_text::{Splice, enclosed};

use super::code::Writer;
use super::layout::{add_block, add_element};
use super::{Target, Way, way};
use crate::eval::scope::Frame;
use crate::plan::address::within;
use crate::plan::{Instance, Key};
use crate::syntax::Block;

/// Names that say nothing, and so are not worth a place in a new one.
const BLANK_NAMES: [&str; 3] = ["this", "main", "default"];

/// The block that stands for an instance in its module and in each that calls it, innermost first.
fn holders<'f>(frame: &'f Arc<Frame>, instance: &Instance) -> Vec<(&'f Arc<Frame>, String, &'f Block)> {
    let own = frame
        .module
        .declarations
        .resources
        .get(&*instance.block)
        .map(|block| (frame, instance.block.to_string(), block));
    let calls = frame
        .callers()
        .filter_map(|caller| Some((&caller.frame, format!("module.{}", caller.name), caller.block()?)));
    own.into_iter().chain(calls).collect()
}

impl Target<'_> {
    /// Below the block, or below a call of its module. Places from which references reach everything come first.
    pub(super) fn add(&self, kind: &str, purpose: &str, body: &Body<'_>) -> Vec<Way> {
        let places = holders(self.frame, self.instance);
        let own = places.iter().filter(|(frame, ..)| !frame.module.is_downloaded);
        let ways =
            [true, false].into_iter().flat_map(|is_strict| own.clone().map(move |place| (is_strict, place)));
        let write = |(is_strict, (frame, _, block)): (bool, &(&Arc<Frame>, String, &Block))| {
            let writer = Writer::new(self.evaluator, self.source, Some(frame), None);
            let mut writer = if is_strict { writer.strict() } else { writer };
            let (file, name) = (&block.place.as_ref()?.file, self.new_name(frame, block, kind, purpose)?);
            let inside = self.provider_line(block)? + &writer.body(body)?;
            let blocks = [enclosed(&format!("resource \"{kind}\" \"{name}\" {{"), &inside, "}")]
                .into_iter()
                .chain(writer.lookups);
            let span = block.span.range()?;
            Some(way(file, blocks.map(|text| Splice::below(&file.text, span.clone(), &format!("\n{text}")))))
        };
        ways.filter_map(write).collect()
    }

    /// The new resource needs the same provider configuration. `None` where that cannot be named.
    fn provider_line(&self, beside: &Block) -> Option<String> {
        match self.block.body.arguments.get("provider") {
            Some(own) if std::ptr::eq(beside, self.block) => {
                Some(format!("provider = {}\n\n", self.header.file.text.get(own.value.span.range()?)?))
            }
            Some(_) => None,
            None => (!self
                .frame
                .callers()
                .filter_map(|own| own.block())
                .any(|call| call.body.arguments.contains_key("providers"))
                || std::ptr::eq(beside, self.block))
            .then(String::new),
        }
    }

    /// After the block that it stands beside, with the separator that the module's names use.
    fn new_name(&self, frame: &Frame, beside: &Block, kind: &str, purpose: &str) -> Option<String> {
        let declared = &frame.module.declarations.resources;
        let uses = |sign| {
            declared.values().filter(|own| own.labels.last().is_some_and(|name| name.contains(sign))).count()
        };
        let separator = if uses('-') > uses('_') { "-" } else { "_" };
        let key = self.instance.key.as_ref().map(|key| match key {
            Key::Index(index) => index.to_string(),
            Key::Name(name) => name.to_string(),
        });
        let own = beside.labels.last().map(|name| &**name).filter(|name| !BLANK_NAMES.contains(name));
        let words = own
            .into_iter()
            .chain([purpose])
            .chain(key.as_deref())
            .flat_map(|part| part.split(|own: char| !own.is_ascii_alphanumeric()));
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(separator);
        let numbered = (2..10).map(|number| format!("{name}{separator}{number}"));
        [name.clone()]
            .into_iter()
            .chain(numbered)
            .find(|own| !declared.contains_key(&*format!("{kind}.{own}")))
    }

    /// `depends_on` names only a neighbour, so it goes in the innermost module that holds both.
    pub(super) fn wait_for(&self, other: Record<'_>) -> Option<Way> {
        let (evaluator, plan) = (self.evaluator, &self.evaluator.plan);
        let needed = plan.find(other.address()).filter(|_| other.source.name() == self.source)?;
        let needed_frame = evaluator.frame(&needed.module)?;
        let theirs = holders(&needed_frame, needed);
        let (frame, waiter, block, awaited) =
            holders(self.frame, self.instance).into_iter().find_map(|(frame, waiter, block)| {
                let (_, awaited, _) = theirs.iter().find(|(own, ..)| own.address == frame.address)?;
                Some((frame, waiter, block, awaited))
            })?;
        let inside = |name: &str| {
            let address = within(&frame.address, name, None);
            let is_inside = |own: &&Instance| {
                own.address
                    .strip_prefix(&address)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            plan.starting_with(&address).filter(is_inside).collect::<Vec<_>>()
        };
        let waiting = inside(&waiter);
        let makes_cycle = inside(awaited).into_iter().any(|own| {
            waiting.iter().any(|other| evaluator.configuration.depends_on(own, other) == Some(true))
        });
        let file = &block
            .place
            .as_ref()
            .filter(|_| !makes_cycle && waiter != *awaited && !frame.module.is_downloaded)?
            .file;
        Some(way(
            file,
            match block.body.arguments.get("depends_on") {
                Some(list) => add_element(file, &list.value, awaited)?,
                None => vec![add_block(file, block, "depends_on", &format!("depends_on = [{awaited}]"))?],
            },
        ))
    }
}
