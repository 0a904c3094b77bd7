//! The values that expressions evaluate to: Terraform's own, and those that only apply will settle.

mod collection;
mod compare;
mod convert;
mod encode;
mod pending;
mod sparse;
mod text;
mod types;
mod unify;

use std::sync::Arc;

pub(crate) use collection::{Mapping, MappingKind, Order, Sequence, SequenceKind};
pub(crate) use compare::equals;
pub(crate) use pending::{Computed, Pending};
pub(crate) use text::Text;
pub(crate) use types::{Field, Type};
pub(crate) use unify::unify;
use willjoin_records::{Encoding, Part, Symbol, Unknown};

use crate::Limit;
use crate::limits::{VALUE_DEPTH, VALUE_ELEMENTS};

/// A value under evaluation. Cloning one is cheap.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    Null,
    Bool(bool),
    Number(f64),
    String(Arc<str>),
    Sequence(Arc<Sequence>),
    Mapping(Arc<Mapping>),
    Sparse(Arc<sparse::Sparse>),
    Pending(Arc<Pending>),
    Template(Arc<[Part]>),
    Encoded(Encoding, Arc<Term>),
    Derived(Arc<Symbol>),
    Unknown(Arc<Unknown>),
}

/// Why evaluation gave no value.
///
/// The first two must never be confused: `try` moves on after an error, and must not after something unknown.
#[derive(Debug)]
pub(crate) enum Stop {
    /// Terraform raises an error here too.
    Error(&'static str),
    /// Terraform may well have a value, and we cannot tell which.
    Unknown(Unknown),
    /// It passes a limit, which ends the evaluation of the whole plan.
    Over(Limit),
}

pub(crate) type Outcome<T = Term> = Result<T, Stop>;

impl Stop {
    pub(crate) fn unknown(reason: impl Into<Arc<str>>) -> Self {
        Self::Unknown(Unknown::because(reason))
    }

    /// The plan succeeded, so an error that nothing catches is our misreading, or one that awaits apply.
    pub(crate) fn into_unknown(self) -> Unknown {
        match self {
            Self::Error(cause) => Unknown::because(format!("it could not be evaluated: {cause}")),
            Self::Unknown(unknown) => unknown,
            Self::Over(limit) => Unknown::because(limit.to_string()),
        }
    }
}

/// How large a value is, kept with each collection so that checking a limit costs nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extent {
    pub elements: usize,
    depth: usize,
    is_known: bool,
}

impl Extent {
    const BYTES_PER_ELEMENT: usize = 16;

    fn leaf(bytes: usize, is_known: bool) -> Self {
        Self { elements: 1 + bytes / Self::BYTES_PER_ELEMENT, depth: 0, is_known }
    }

    fn around(children: impl Iterator<Item = Self>) -> Self {
        children.fold(Self::leaf(0, true), |all, child| Self {
            elements: all.elements.saturating_add(child.elements),
            depth: all.depth.max(child.depth + 1),
            is_known: all.is_known && child.is_known,
        })
    }
}

impl Term {
    pub(crate) fn unknown(reason: impl Into<Arc<str>>) -> Self {
        Unknown::because(reason).into()
    }

    pub(crate) fn extent(&self) -> Extent {
        match self {
            Self::Null | Self::Bool(_) | Self::Number(_) => Extent::leaf(0, true),
            Self::String(text) => Extent::leaf(text.len(), true),
            Self::Sequence(sequence) => sequence.extent,
            Self::Mapping(mapping) => mapping.extent,
            Self::Sparse(sparse) => Extent { is_known: false, ..sparse.whole.extent() },
            Self::Template(parts) => Extent::leaf(parts.iter().map(text::size).sum(), false),
            Self::Encoded(_, inner) => {
                Extent { is_known: false, ..Extent::around(std::iter::once(inner.extent())) }
            }
            Self::Pending(pending) => Extent::leaf(pending.symbol.attribute.len(), false),
            Self::Derived(_) | Self::Unknown(_) => Extent::leaf(0, false),
        }
    }

    pub(crate) fn within_limits(self) -> Outcome {
        match self.extent() {
            Extent { elements, .. } if elements > VALUE_ELEMENTS => Err(Stop::Over(Limit::ValueSize)),
            Extent { depth, .. } if depth > VALUE_DEPTH => Err(Stop::Over(Limit::ValueDepth)),
            _ => Ok(self),
        }
    }

    /// Whether every leaf is known.
    pub(crate) fn is_known(&self) -> bool {
        self.extent().is_known
    }

    /// Whether the value itself is at hand, though its elements may not be.
    pub(crate) fn is_settled(&self) -> bool {
        self.is_known() || matches!(self, Self::Sequence(_) | Self::Mapping(_))
    }

    /// The value, provided that every leaf is known.
    pub(crate) fn known(&self) -> Outcome<&Self> {
        if self.is_known() { Ok(self) } else { Err(Stop::Unknown(self.obstacle())) }
    }

    /// What keeps the value from being known.
    pub(crate) fn obstacle(&self) -> Unknown {
        let awaits =
            |symbol: &Symbol| Unknown::because(format!("it needs {symbol}, which is known only after apply"));
        let found = match self {
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::String(_) => None,
            Self::Sequence(sequence) => first_obstacle(sequence.items().iter()),
            Self::Mapping(mapping) => first_obstacle(mapping.entries().values()),
            Self::Sparse(sparse) => sparse.doubts.values().next().cloned(),
            Self::Pending(pending) => Some(awaits(&pending.symbol)),
            Self::Template(parts) => parts.iter().find_map(|part| match part {
                Part::Text(_) => None,
                Part::Symbol(symbol) => Some(awaits(symbol)),
                Part::Unknown(unknown) => Some(unknown.clone()),
            }),
            Self::Encoded(_, inner) => Some(inner.obstacle()),
            Self::Derived(symbol) => Some(Unknown::because(format!(
                "without the sources, we cannot see how it comes from {symbol}"
            ))),
            Self::Unknown(unknown) => Some(Unknown::clone(unknown)),
        };
        found.unwrap_or_else(|| {
            Unknown::because("it depends on a type, an order or an encoding that we cannot reproduce")
        })
    }

    /// The stop for a value that is not what an operation needs.
    pub(crate) fn unfit(&self, complaint: &'static str) -> Stop {
        if self.is_settled() { Stop::Error(complaint) } else { Stop::Unknown(self.obstacle()) }
    }

    pub(crate) fn string(&self) -> Outcome<Arc<str>> {
        match self {
            Self::String(text) => Ok(text.clone()),
            // Adding zero turns -0 into 0.
            Self::Number(number) => Ok((number + 0.0).to_string().into()),
            Self::Bool(flag) => Ok(flag.to_string().into()),
            _ => Err(self.unfit("a string is required")),
        }
    }

    pub(crate) fn number(&self) -> Outcome<f64> {
        match self {
            Self::Number(number) => Ok(*number),
            Self::String(text) => match text.parse::<f64>() {
                Ok(number) if !number.is_nan() => exact(number),
                _ => Err(Stop::Error("a number is required")),
            },
            _ => Err(self.unfit("a number is required")),
        }
    }

    pub(crate) fn integer(&self) -> Outcome<i64> {
        let number = exact(self.number()?)?;
        if number.fract() == 0.0 { Ok(number as i64) } else { Err(Stop::Error("a whole number is required")) }
    }

    /// A whole number that is not negative.
    pub(crate) fn natural(&self) -> Outcome<usize> {
        usize::try_from(self.integer()?).map_err(|_| Stop::Error("the number must not be negative"))
    }

    pub(crate) fn boolean(&self) -> Outcome<bool> {
        match self {
            Self::Bool(flag) => Ok(*flag),
            Self::String(text) if matches!(&**text, "true" | "1") => Ok(true),
            Self::String(text) if matches!(&**text, "false" | "0") => Ok(false),
            _ => Err(self.unfit("a boolean is required")),
        }
    }

    pub(crate) fn sequence(&self) -> Outcome<&Sequence> {
        if let Self::Sequence(sequence) = self {
            Ok(sequence)
        } else {
            Err(self.unfit("a list or set is required"))
        }
    }

    pub(crate) fn mapping(&self) -> Outcome<&Mapping> {
        if let Self::Mapping(mapping) = self {
            Ok(mapping)
        } else {
            Err(self.unfit("a map or object is required"))
        }
    }

    pub(crate) fn is_null(&self) -> Outcome<bool> {
        self.is(&Self::Null)
    }

    /// Whether it equals a known value.
    pub(crate) fn is(&self, known: &Self) -> Outcome<bool> {
        equals(self, known).ok_or_else(|| Stop::Unknown(self.obstacle()))
    }
}

fn first_obstacle<'a>(mut children: impl Iterator<Item = &'a Term>) -> Option<Unknown> {
    children.find(|child| !child.is_known()).map(Term::obstacle)
}

/// Terraform's numbers have 512 bits. Ours are trusted only while they hold every integer.
pub(crate) fn exact(number: f64) -> Outcome<f64> {
    const FIRST_INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    if number.abs() < FIRST_INEXACT {
        Ok(number)
    } else {
        Err(Stop::unknown("its number is too large to be exact, from 2^53 on"))
    }
}
