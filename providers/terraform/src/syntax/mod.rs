//! One syntax tree for HCL's native and JSON forms, holding only what evaluation and blame need.

mod align;
mod cursor;
mod expression;
pub(crate) mod json;
pub(crate) mod native;
mod references;
mod source;
mod template;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use align::aligned;
pub use align::realigned;
pub(crate) use references::Reference;
pub(crate) use source::{SourceFile, SourceLine, Span};

use crate::Limit;

/// An identifier or a key.
pub(crate) type Name = Arc<str>;

/// Text that does not parse. Only the line is kept, since a parser's message quotes the text.
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub line: u32,
    /// The limit that stopped the parser, in text that may well be valid.
    pub limit: Option<Limit>,
}

/// The content of a file or a block.
#[derive(Clone, Default)]
pub(crate) struct Body {
    pub arguments: BTreeMap<Name, Argument>,
    pub blocks: Vec<Block>,
}

/// `name = value`.
#[derive(Clone)]
pub(crate) struct Argument {
    pub value: Expr,
    pub place: Option<SourceLine>,
}

/// `kind "label" { body }`.
#[derive(Clone)]
pub(crate) struct Block {
    pub kind: Name,
    pub labels: Vec<Name>,
    pub body: Body,
    pub place: Option<SourceLine>,
    /// Empty unless it is in native syntax.
    pub span: Span,
}

impl Body {
    /// The blocks of one type, written out or `dynamic`, in source order.
    pub(crate) fn blocks_of<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| **block.produces() == *kind)
    }

    /// The place of the first argument, at any depth, whose expression did not parse.
    pub(crate) fn unparsed(&self) -> Option<&SourceLine> {
        let own = self.arguments.values().find(|argument| matches!(argument.value.kind, ExprKind::Hidden(_)));
        own.and_then(|argument| argument.place.as_ref())
            .or_else(|| self.blocks.iter().find_map(|block| block.body.unparsed()))
    }

    /// The value of an argument that is a plain string.
    pub(crate) fn string(&self, name: &str) -> Option<&Name> {
        self.arguments.get(name)?.value.as_string()
    }

    /// The value of an argument that is a plain `true` or `false`.
    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        if let ExprKind::Bool(flag) = self.arguments.get(name)?.value.kind { Some(flag) } else { None }
    }
}

impl Block {
    pub(crate) fn is_dynamic(&self) -> bool {
        &*self.kind == "dynamic"
    }

    /// The type of block that it stands for.
    pub(crate) fn produces(&self) -> &Name {
        self.labels.first().filter(|_| self.is_dynamic()).unwrap_or(&self.kind)
    }

    /// The name by which a dynamic block's content refers to the current element.
    pub(crate) fn iterator(&self) -> &Name {
        match self.body.arguments.get("iterator").map(|argument| &argument.value.kind) {
            Some(ExprKind::Reference(reference)) => &reference.root,
            Some(ExprKind::String(name)) => name,
            _ => self.produces(),
        }
    }

    /// The body of each block that it stands for.
    pub(crate) fn content(&self) -> &Body {
        let content = self.body.blocks.iter().find(|block| self.is_dynamic() && &*block.kind == "content");
        &content.unwrap_or(self).body
    }
}

/// An expression, and the line on which it starts.
#[derive(Clone)]
pub(crate) struct Expr {
    pub line: u32,
    pub kind: ExprKind,
    /// Empty unless it is a whole expression or a key, in native syntax.
    pub span: Span,
}

#[derive(Clone)]
pub(crate) enum ExprKind {
    Null,
    Bool(bool),
    Number(f64),
    String(Name),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    Template(Vec<Segment>),
    Reference(Reference),
    /// Accesses that follow something other than a name, as in `values(x)[0]`.
    Traversal(Box<Expr>, Vec<Access>),
    Call(Call),
    /// The condition, and the results for true and for false.
    Conditional(Box<[Expr; 3]>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    For(Box<For>),
    /// An expression of which only the references are known: one in a plan's JSON, or one that does not parse.
    Hidden(Vec<Reference>),
}

impl Expr {
    pub(crate) fn new(line: u32, kind: ExprKind) -> Self {
        Self { line, kind, span: Span::default() }
    }

    pub(crate) fn as_string(&self) -> Option<&Name> {
        if let ExprKind::String(text) = &self.kind { Some(text) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UnaryOperator {
    Neg,
    Not,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BinaryOperator {
    Or,
    And,
    Eq,
    NotEq,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    Plus,
    Minus,
    Mul,
    Div,
    Mod,
}

/// One step into a value.
#[derive(Clone)]
pub(crate) enum Access {
    Attribute(Name),
    Index(Expr),
    /// Applies the next `reach` accesses to every element.
    Splat {
        reach: usize,
    },
}

#[derive(Clone)]
pub(crate) struct Call {
    pub name: Name,
    pub arguments: Vec<Expr>,
    /// The last argument is followed by `...`.
    pub expands: bool,
}

/// `for key, value in collection`, in an expression or a template.
#[derive(Clone)]
pub(crate) struct Loop {
    pub key: Option<Name>,
    pub value: Name,
    pub collection: Expr,
}

#[derive(Clone)]
pub(crate) struct For {
    pub head: Loop,
    /// Present when the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    /// The value is followed by `...`.
    pub groups: bool,
}

/// A stretch of a template.
#[derive(Clone)]
pub(crate) enum Segment {
    Text(Name),
    Interpolation(Expr),
    If(Expr, Vec<Segment>, Vec<Segment>),
    For(Loop, Vec<Segment>),
}
