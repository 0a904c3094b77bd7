//! Follows a value back to where the user wrote it: to their line for a downloaded module, or to the literal to edit.

use std::sync::Arc;

use willjoin_model::Location;
use willjoin_records::PartType;

use super::Evaluator;
use super::scope::{Frame, Repeated, Scope};
use crate::plan::{Instance, Key};
use crate::syntax::{
    Access, Argument, BinaryOperator, Block, Body, Expr, ExprKind, Name, Reference, SourceFile, SourceLine,
    UnaryOperator,
};
use crate::term::{Term, equals};

/// How many expressions one search may visit.
const VISITS: usize = 4_000;

/// The steps that are still to be taken into a value. `None` is any element.
type Path = Vec<Option<Name>>;

/// A name that a loop binds, the collection that it runs over, and the element of it that is meant.
type Binding<'a> = (&'a Name, &'a Expr, Option<Name>);

/// Where an expression is written.
#[derive(Clone)]
struct Site<'a> {
    scope: Scope<'a>,
    place: SourceLine,
    bindings: Vec<Binding<'a>>,
    is_sensitive: bool,
}

struct Search<'e> {
    evaluator: &'e Evaluator,
    visits_left: usize,
    found: Vec<Arc<Location>>,
    /// With this, the search goes on through the user's own modules.
    literals: Option<Vec<Literal>>,
}

/// A constant or a collection that is written out, and that a value comes from.
pub(super) struct Literal {
    pub file: Arc<SourceFile>,
    pub expr: Expr,
    /// The module instance whose names can be used there.
    pub frame: Option<Arc<Frame>>,
    pub lack: Option<Lack>,
}

/// What has to be added, where a value is a default.
pub(super) enum Lack {
    /// An argument of the user's call of a downloaded module. The literal is the default.
    Argument(Block, Name),
    /// An entry of the literal, which is an object.
    Key(Name),
}

impl Evaluator {
    /// The user's lines that decide `line` of an instance, likeliest first. A fault at its header is often a part
    /// that it lacks, so then those that decide whether its `parts` are made.
    pub(crate) fn own_lines(
        &self,
        instance: &Instance,
        line: &Location,
        parts: &[PartType],
    ) -> Vec<Arc<Location>> {
        let search = Search { evaluator: self, visits_left: VISITS, found: Vec::new(), literals: None };
        search.run(instance, line, parts).found
    }

    /// The literals that decide whether an instance gets its `parts`.
    pub(super) fn switches(
        &self,
        instance: &Instance,
        header: &Location,
        parts: &[PartType],
    ) -> Vec<Literal> {
        let header = Location { excerpt: Some("".into()), ..header.clone() };
        Search::for_literals(self).run(instance, &header, parts).literals.unwrap_or_default()
    }

    pub(super) fn literals<'a>(&self, expr: &'a Expr, place: &SourceLine, scope: &Scope<'a>) -> Vec<Literal> {
        let mut search = Search::for_literals(self);
        search.follow(
            expr,
            &Site { scope: scope.clone(), place: place.clone(), bindings: Vec::new(), is_sensitive: false },
            &[],
        );
        search.literals.unwrap_or_default()
    }
}

impl<'e> Search<'e> {
    fn for_literals(evaluator: &'e Evaluator) -> Self {
        Self { evaluator, visits_left: VISITS, found: Vec::new(), literals: Some(Vec::new()) }
    }

    fn keep(&mut self, expr: &Expr, site: &Site<'_>, lack: Option<Lack>) {
        let is_own = !site.is_sensitive && !site.scope.frame.is_some_and(|frame| frame.module.is_downloaded);
        if let Some(literals) = self.literals.as_mut().filter(|_| is_own) {
            literals.push(Literal {
                file: site.place.file.clone(),
                expr: expr.clone(),
                frame: site.scope.frame.cloned(),
                lack,
            });
        }
    }

    fn run(self, instance: &Instance, line: &Location, parts: &[PartType]) -> Self {
        let (evaluator, mut search) = (self.evaluator, self);
        evaluator.in_block(instance, |block, scope| {
            let (header, frame) = block.place.clone().zip(scope.frame)?;
            let site = Site {
                scope: scope.clone(),
                place: header,
                bindings: Vec::new(),
                is_sensitive: line.excerpt.is_none(),
            };
            if site.place.line != line.line {
                search.line_in(&block.body, line.line, &site);
                return Some(());
            }
            for (name, part) in parts_of(frame, &instance.block, parts) {
                let scope =
                    Scope::of_instance(frame, Repeated { name: name.clone(), block: part, key: None });
                search.repetition(part, &Site { scope, ..site.clone() }, &[]);
            }
            if let Some(Key::Name(key)) = instance.key.as_ref().filter(|_| search.found.is_empty()) {
                search.repetition(block, &site, &[Some(key.clone())]);
            }
            Some(())
        });
        search
    }
}

/// The blocks of the module that attach one of the parts to the block `owner`.
fn parts_of<'a>(frame: &'a Frame, owner: &str, parts: &[PartType]) -> Vec<(&'a Name, &'a Block)> {
    let names_owner = |reference: &&Reference| {
        reference.static_path().iter().take(2).map(|step| &**step).eq(owner.split('.'))
    };
    let of_type = |&(kind, argument): &PartType| {
        frame.module.declarations.resources.iter().filter(move |(name, block)| {
            name.split('.').next() == Some(kind) && block.body.arguments.contains_key(argument)
        })
    };
    parts.iter().flat_map(of_type).filter(|(_, block)| block.references().iter().any(names_owner)).collect()
}

impl Search<'_> {
    /// Starts from whatever is written on a line of a body.
    fn line_in<'a>(&mut self, body: &'a Body, line: u32, site: &Site<'a>) {
        let start =
            |place: &Option<SourceLine>| place.as_ref().map(|own| own.line).filter(|own| *own <= line);
        let argument = body
            .arguments
            .values()
            .max_by_key(|own| start(&own.place))
            .filter(|own| start(&own.place).is_some());
        let block =
            body.blocks.iter().rfind(|own| start(&own.place) > argument.and_then(|own| start(&own.place)));
        match (block, argument) {
            (Some(block), _) if start(&block.place) == Some(line) => self.repetition(block, site, &[]),
            (Some(block), _) => {
                let over =
                    block.body.arguments.get("for_each").map(|over| (block.iterator(), &over.value, None));
                let bindings = site.bindings.iter().cloned().chain(over).collect();
                self.line_in(block.content(), line, &Site { bindings, ..site.clone() });
            }
            (None, Some(argument)) => self.follow(part_on(&argument.value, line), site, &[]),
            (None, None) => {}
        }
    }

    fn repetition<'a>(&mut self, block: &'a Block, site: &Site<'a>, path: &[Option<Name>]) {
        for over in ["count", "for_each"].iter().filter_map(|name| block.body.arguments.get(*name)) {
            self.follow(&over.value, site, path);
        }
    }

    /// Follows an argument, which the user may have written.
    fn argument<'a>(
        &mut self,
        argument: &'a Argument,
        scope: Scope<'a>,
        is_sensitive: bool,
        path: &[Option<Name>],
    ) {
        let Some(place) = argument.place.clone() else { return };
        let is_downloaded = scope.frame.is_some_and(|frame| frame.module.is_downloaded);
        let site = Site { scope, place, bindings: Vec::new(), is_sensitive };
        if is_downloaded || self.literals.is_some() {
            return self.follow(&argument.value, &site, path);
        }
        let Some((expr, line, path)) = written_part(&argument.value, site.place.line, path) else { return };
        let before = self.found.len();
        // A name alone only passes a value on.
        if matches!(expr.kind, ExprKind::Reference(_)) {
            self.follow(expr, &site, path);
        }
        let own = self.evaluator.excerpted(&SourceLine { line, ..site.place }, false, !is_sensitive);
        if self.found.len() == before {
            self.found.push(own);
        }
    }

    fn follow<'a>(&mut self, expr: &'a Expr, site: &Site<'a>, path: &[Option<Name>]) {
        let Some(left) = self.visits_left.checked_sub(1) else { return };
        self.visits_left = left;
        crate::limits::with_stack(|| self.follow_kind(expr, site, path));
    }

    fn follow_kind<'a>(&mut self, expr: &'a Expr, site: &Site<'a>, path: &[Option<Name>]) {
        let (first, inside) =
            path.split_first().map_or((None, path), |(first, inside)| (first.as_ref(), inside));
        match &expr.kind {
            ExprKind::Bool(_)
            | ExprKind::Number(_)
            | ExprKind::String(_)
            | ExprKind::Tuple(_)
            | ExprKind::Object(_)
                if path.is_empty() && self.literals.is_some() =>
            {
                self.keep(expr, site, None)
            }
            ExprKind::For(each) if path.is_empty() && self.literals.is_some() => {
                self.follow(&each.head.collection, site, &[])
            }
            ExprKind::Reference(reference) => self.reference(reference, site, path),
            ExprKind::Traversal(subject, accesses) => {
                self.follow(subject, site, &self.joined(accesses, site, path))
            }
            // The object leaves an optional attribute out.
            ExprKind::Object(entries)
                if self.literals.is_some()
                    && inside.is_empty()
                    && first.is_some()
                    && entries
                        .iter()
                        .all(|(key, _)| key.as_string().is_some_and(|own| Some(own) != first)) =>
            {
                self.keep(expr, site, first.cloned().map(Lack::Key));
            }
            ExprKind::Tuple(items) => items.iter().for_each(|item| self.follow(item, site, inside)),
            ExprKind::Object(entries) => {
                let is_meant =
                    |key: &Expr| first.zip(key.as_string()).is_none_or(|(wanted, own)| wanted == own);
                entries
                    .iter()
                    .filter(|(key, _)| is_meant(key))
                    .for_each(|(_, value)| self.follow(value, site, inside));
            }
            ExprKind::For(each) => {
                let own = (&each.head.value, &each.head.collection, first.cloned());
                let bindings = site.bindings.iter().cloned().chain([own]).collect();
                self.follow(&each.value, &Site { bindings, ..site.clone() }, inside);
            }
            ExprKind::Call(call) => match (&*call.name, call.arguments.as_slice()) {
                ("lookup", [map, key, ..]) => {
                    self.follow(map, site, &[&[key.as_string().cloned()], path].concat())
                }
                ("merge", maps) => maps.iter().rev().for_each(|map| self.follow(map, site, path)),
                (_, arguments) => arguments.iter().for_each(|argument| self.follow(argument, site, path)),
            },
            ExprKind::Conditional(operands) => {
                let ([condition, yes, no], before) = (&**operands, self.found.len());
                let outcome = self.truth(condition, site);
                let taken = [(true, yes), (false, no)].into_iter().filter(|(side, _)| outcome != Some(!side));
                taken.for_each(|(_, result)| self.follow(result, site, path));
                // A condition that holds lets the value through. One that does not withholds it.
                if self.found.len() == before && (outcome != Some(true) || yes.references().is_empty()) {
                    self.follow(condition, site, &[]);
                }
            }
            ExprKind::Binary(BinaryOperator::And | BinaryOperator::Or, operands) => {
                let outcome = self.truth(expr, site);
                for operand in operands.iter() {
                    if self.truth(operand, site) == outcome {
                        self.follow(operand, site, &[]);
                    }
                }
            }
            ExprKind::Unary(UnaryOperator::Not, operand) => self.follow(operand, site, &[]),
            _ => expr.references().into_iter().for_each(|reference| self.reference(reference, site, &[])),
        }
    }

    fn joined(&self, accesses: &[Access], site: &Site<'_>, path: &[Option<Name>]) -> Path {
        let step = |access: &Access| match access {
            Access::Attribute(name) => Some(name.clone()),
            Access::Index(key) => {
                match self.evaluator.observed(|| self.evaluator.evaluate(key, &site.scope)).0 {
                    Ok(Term::String(key)) => Some(key),
                    _ => None,
                }
            }
            Access::Splat { .. } => None,
        };
        accesses.iter().map(step).chain(path.iter().cloned()).collect()
    }

    fn truth(&self, condition: &Expr, site: &Site<'_>) -> Option<bool> {
        self.evaluator.observed(|| self.evaluator.evaluate(condition, &site.scope)).0.ok()?.boolean().ok()
    }

    fn reference<'a>(&mut self, reference: &'a Reference, site: &Site<'a>, path: &[Option<Name>]) {
        let path = self.joined(&reference.accesses, site, path);
        if let Some(position) = site.bindings.iter().rposition(|(name, ..)| **name == reference.root) {
            let mut outer = site.clone();
            let Some((_, over, element)) = outer.bindings.drain(position..).next() else { return };
            // The iterator of a dynamic block holds its element under `value`.
            let inside = path.iter().skip_while(|step| step.as_deref() == Some("value")).cloned();
            return self.follow(over, &outer, &std::iter::once(element).chain(inside).collect::<Path>());
        }
        let (Some(frame), [Some(name), path @ ..]) = (site.scope.frame, path.as_slice()) else { return };
        match (&*reference.root, &site.scope.repeated) {
            ("var", _) => self.variable(frame, name, site.is_sensitive, path),
            ("local", _) => {
                if let Some(local) = frame.module.declarations.locals.get(name) {
                    self.argument(local, Scope::of(frame), site.is_sensitive, path);
                }
            }
            ("each", Some(Repeated { block, key: Some(Key::Name(key)), .. })) if &**name == "value" => {
                self.repetition(block, site, &[&[Some(key.clone())], path].concat());
            }
            _ => {}
        }
    }

    fn variable(&mut self, frame: &Arc<Frame>, name: &Name, is_sensitive: bool, path: &[Option<Name>]) {
        let Some(declared) = frame.module.declarations.variables.get(name).map(|block| &block.body) else {
            return;
        };
        let is_sensitive = is_sensitive || declared.flag("sensitive") == Some(true);
        if let Some(caller) = &frame.caller {
            let Ok((call, scope)) = Evaluator::call_scope(caller) else { return };
            let default = || declared.arguments.get("default").filter(|_| !frame.module.is_downloaded);
            if let Some(given) = call.body.arguments.get(name).or_else(default) {
                self.argument(given, scope, is_sensitive, path);
            } else if let Some((default, place)) =
                declared.arguments.get("default").zip(call.place.clone()).filter(|_| path.is_empty())
            {
                let site = Site { scope, place, bindings: Vec::new(), is_sensitive };
                self.keep(&default.value, &site, Some(Lack::Argument(call.clone(), name.clone())));
            }
            return;
        }
        // A plan records the value of a root variable, and not where it came from.
        let evaluator = self.evaluator;
        let is_source = |given: &&Argument| {
            let value = evaluator
                .constrained(evaluator.argument(given, &Scope::EMPTY), declared)
                .unwrap_or(Term::Null);
            equals(&value, &evaluator.variable(frame, name)) == Some(true)
        };
        let files = evaluator.configuration.variable_files();
        let mut given =
            files.iter().filter_map(|file| file.arguments.get(name)).chain(declared.arguments.get("default"));
        if let Some(given) = given.find(is_source) {
            self.argument(given, Scope::EMPTY, is_sensitive, path);
        }
    }
}

/// The innermost part of a literal that starts on a line or before it.
fn part_on(expr: &Expr, line: u32) -> &Expr {
    let part = match &expr.kind {
        ExprKind::Object(entries) => {
            entries.iter().rfind(|(key, _)| key.line <= line).map(|(_, value)| value)
        }
        ExprKind::Tuple(items) => items.iter().rfind(|item| item.line <= line),
        _ => None,
    };
    part.filter(|_| expr.line < line).map_or(expr, |part| part_on(part, line))
}

/// The deepest part of a literal that a path leads to, its line, and the steps that are left. `None` if the literal
/// leaves the key out.
fn written_part<'a, 'p>(
    expr: &'a Expr,
    line: u32,
    path: &'p [Option<Name>],
) -> Option<(&'a Expr, u32, &'p [Option<Name>])> {
    match (&expr.kind, path) {
        (ExprKind::Object(entries), [Some(name), inside @ ..])
            if entries.iter().all(|(key, _)| key.as_string().is_some()) =>
        {
            let (key, value) = entries.iter().rfind(|(key, _)| key.as_string() == Some(name))?;
            written_part(value, key.line, inside)
        }
        (ExprKind::Tuple(items), [None, inside @ ..]) if items.len() == 1 => {
            items.first().and_then(|only| written_part(only, only.line, inside))
        }
        _ => Some((expr, line, path)),
    }
}
