//! The names that an expression refers to.

use super::{Access, Block, Body, Expr, ExprKind, Loop, Name, Segment};

/// A name, and the accesses that follow it: `azurerm_subnet.this[each.key].id`.
#[derive(Clone)]
pub(crate) struct Reference {
    pub root: Name,
    pub accesses: Vec<Access>,
}

impl Reference {
    /// The root and each step after it, up to the first that is computed.
    pub(crate) fn static_path(&self) -> Vec<Name> {
        let steps = self.accesses.iter().map_while(|access| match access {
            Access::Attribute(name) | Access::Index(Expr { kind: ExprKind::String(name), .. }) => {
                Some(name.clone())
            }
            Access::Index(Expr { kind: ExprKind::Number(index), .. }) => Some(index.to_string().into()),
            _ => None,
        });
        // `resource.aws_vpc.main` is the long way to write `aws_vpc.main`.
        std::iter::once(self.root.clone()).filter(|root| &**root != "resource").chain(steps).collect()
    }
}

impl Expr {
    /// Every reference, except to names that the expression binds itself.
    pub(crate) fn references(&self) -> Vec<&Reference> {
        let mut walk = Walk::default();
        walk.expr(self);
        walk.found
    }
}

impl Block {
    /// Every reference in the block and the blocks within it.
    pub(crate) fn references(&self) -> Vec<&Reference> {
        let mut walk = Walk::default();
        walk.block(self);
        walk.found
    }
}

#[derive(Default)]
struct Walk<'a> {
    bound: Vec<&'a Name>,
    found: Vec<&'a Reference>,
}

impl<'a> Walk<'a> {
    fn block(&mut self, block: &'a Block) {
        if !block.is_dynamic() {
            return self.body(&block.body);
        }
        if let Some(collection) = block.body.arguments.get("for_each") {
            self.expr(&collection.value);
        }
        self.bound.push(block.iterator());
        self.body(block.content());
        self.bound.pop();
    }

    fn body(&mut self, body: &'a Body) {
        body.arguments.values().for_each(|argument| self.expr(&argument.value));
        body.blocks.iter().for_each(|block| self.block(block));
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_) => {}
            ExprKind::Tuple(items) => self.all(items),
            ExprKind::Object(entries) => self.all(entries.iter().flat_map(|(key, value)| [key, value])),
            ExprKind::Template(segments) => self.segments(segments),
            ExprKind::Reference(reference) => {
                if !self.bound.contains(&&reference.root) {
                    self.found.push(reference);
                }
                self.accesses(&reference.accesses);
            }
            ExprKind::Traversal(subject, accesses) => {
                self.expr(subject);
                self.accesses(accesses);
            }
            ExprKind::Call(call) => self.all(&call.arguments),
            ExprKind::Conditional(operands) => self.all(operands.iter()),
            ExprKind::Unary(_, operand) => self.expr(operand),
            ExprKind::Binary(_, operands) => self.all(operands.iter()),
            ExprKind::For(each) => {
                self.within(&each.head, |walk| {
                    walk.all(each.key.iter().chain([&each.value]).chain(&each.condition))
                });
            }
            ExprKind::Hidden(references) => self.found.extend(references),
        }
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn accesses(&mut self, accesses: &'a [Access]) {
        self.all(
            accesses
                .iter()
                .filter_map(|access| if let Access::Index(key) = access { Some(key) } else { None }),
        );
    }

    fn segments(&mut self, segments: &'a [Segment]) {
        for segment in segments {
            match segment {
                Segment::Text(_) => {}
                Segment::Interpolation(value) => self.expr(value),
                Segment::If(condition, then, otherwise) => {
                    self.expr(condition);
                    self.segments(then);
                    self.segments(otherwise);
                }
                Segment::For(head, body) => self.within(head, |walk| walk.segments(body)),
            }
        }
    }

    fn within(&mut self, head: &'a Loop, inside: impl FnOnce(&mut Self)) {
        self.expr(&head.collection);
        let outer = self.bound.len();
        self.bound.extend(head.key.iter().chain([&head.value]));
        inside(self);
        self.bound.truncate(outer);
    }
}
