//! Type constraints, and converting a value to one.

use std::collections::BTreeMap;

use super::{MappingKind, Outcome, SequenceKind, Stop, Term, unify};
use crate::syntax::Name;

#[derive(Clone, PartialEq)]
pub(crate) enum Type {
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<Name, Field>),
}

/// An attribute of an object type.
#[derive(Clone, PartialEq)]
pub(crate) struct Field {
    pub of: Type,
    /// What stands in for a missing or null value. `None` if the attribute is required.
    pub default: Option<Term>,
}

impl Type {
    /// Converts as Terraform does. What is not known yet is taken to fit.
    pub(crate) fn convert(&self, value: &Term) -> Outcome {
        if matches!(value, Term::Sparse(_)) && !matches!(self, Self::Any) {
            return Ok(value.obstacle().into());
        }
        if *value == Term::Null || !value.is_settled() {
            return Ok(value.clone());
        }
        Ok(match self {
            Self::Any => value.clone(),
            Self::String => value.string()?.into(),
            Self::Number => Term::Number(value.number()?),
            Self::Bool => value.boolean()?.into(),
            Self::List(element) => {
                let sequence = value.sequence()?;
                Term::sequence_of(
                    SequenceKind::List,
                    sequence.order,
                    element.convert_all(sequence.items().iter())?,
                )
            }
            Self::Set(element) => Term::set(element.convert_all(value.sequence()?.items().iter())?),
            Self::Map(element) => {
                let entries = value.mapping()?.entries();
                let converted = element.convert_all(entries.values())?;
                Term::mapping_of(MappingKind::Map, entries.keys().cloned().zip(converted))
            }
            Self::Tuple(elements) => {
                let items = value.sequence()?.indexed()?;
                if items.len() != elements.len() {
                    return Err(Stop::Error("the tuple has the wrong length"));
                }
                Term::tuple(
                    elements
                        .iter()
                        .zip(items)
                        .map(|(of, item)| of.convert(item))
                        .collect::<Outcome<Vec<_>>>()?,
                )
            }
            Self::Object(fields) => {
                let mapping = value.mapping()?;
                let entries =
                    fields.iter().map(|(name, field)| Ok((name.clone(), field.convert(mapping.get(name)?)?)));
                Term::object(entries.collect::<Outcome<Vec<_>>>()?)
            }
        })
    }

    /// Converts a collection's elements, which must end up with one type even where `self` leaves it open.
    fn convert_all<'a>(&self, values: impl Iterator<Item = &'a Term>) -> Outcome<Vec<Term>> {
        let converted = values.map(|value| self.convert(value)).collect::<Outcome<Vec<_>>>()?;
        if self.is_open() { unify(converted) } else { Ok(converted) }
    }

    fn is_open(&self) -> bool {
        match self {
            Self::Any => true,
            Self::String | Self::Number | Self::Bool => false,
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.is_open(),
            Self::Tuple(elements) => elements.iter().any(Self::is_open),
            Self::Object(fields) => fields.values().any(|field| field.of.is_open()),
        }
    }
}

impl Field {
    fn convert(&self, given: Option<&Term>) -> Outcome {
        match (given, &self.default) {
            (None | Some(Term::Null), Some(default)) => self.of.convert(default),
            (Some(value), _) => self.of.convert(value),
            (None, None) => Err(Stop::Error("a required attribute is missing")),
        }
    }
}
