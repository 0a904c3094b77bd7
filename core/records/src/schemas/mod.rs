//! What a cloud's types and fields mean to willjoin: read, without bearing on a join, or neither.
//! `docs/architecture.md` describes the text that says so.

mod fields;
mod types;

use std::borrow::Cow;

use foldhash::HashMap;

use crate::Record;
use crate::value_at::same_key;

pub struct Schemas {
    sections: Vec<Section>,
    by_name: HashMap<&'static str, usize>,
    /// How the names start of the types that are all classified.
    services: Vec<&'static str>,
    types: HashMap<&'static str, TypeClass>,
    generic: Option<GenericResource>,
}

/// A resource that holds any object of a cloud's API, in the API's own words.
#[derive(Clone, Copy)]
pub struct GenericResource {
    /// The object's type, if the record is such a resource.
    pub type_of: fn(Record<'_>) -> Option<String>,
    /// The attribute that holds the object.
    pub body: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum TypeClass {
    Inert,
    Unread,
    /// It changes the object whose id is at this path.
    Attached(&'static str),
}

/// The fields of a type, or of a block within one.
struct Section {
    role: Role,
    fields: HashMap<&'static str, Field>,
    /// The section of the fields that any object of its text may have.
    common: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Object,
    /// A route or a filter rule.
    Entry,
    /// An item of a call's answer.
    Answer,
}

#[derive(Clone, Copy)]
enum Field {
    /// It is read as a whole, or has no bearing.
    Accounted,
    /// It is read, and this section has its own fields.
    Block(usize),
    /// It may bear on a join, unless it has this value.
    Unread(Option<&'static str>),
}

impl Schemas {
    pub fn new(texts: &[&'static str], generic: Option<GenericResource>) -> Self {
        let mut schemas = Self {
            sections: Vec::new(),
            by_name: HashMap::default(),
            services: Vec::new(),
            types: HashMap::default(),
            generic,
        };
        texts.iter().for_each(|text| schemas.add(text));
        schemas
    }

    fn add(&mut self, text: &'static str) {
        let (common, mut keyword) = (self.sections.len(), "");
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let mut words = line.split_ascii_whitespace();
            if !line.starts_with("    ") {
                keyword = words.next().unwrap_or_default();
                let role = match keyword {
                    "common" | "object" => Some(Role::Object),
                    "entry" => Some(Role::Entry),
                    "answer" => Some(Role::Answer),
                    _ => None,
                };
                self.sections.extend(role.map(|role| Section { role, fields: HashMap::default(), common }));
            }
            for word in words {
                let (name, value) =
                    word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
                self.classify(keyword, name.trim_end_matches('?'), value);
            }
        }
    }

    fn classify(&mut self, keyword: &str, name: &'static str, value: Option<&'static str>) {
        let last = self.sections.len().saturating_sub(1);
        match keyword {
            "services" => self.services.push(name),
            "inert-types" => drop(self.types.insert(name, TypeClass::Inert)),
            "unread-types" | "attached-types" => {
                self.types.insert(name, value.map_or(TypeClass::Unread, TypeClass::Attached));
            }
            "common" | "read" | "inert" => self.set(last, name, Field::Accounted),
            "unread" => self.set(last, name, Field::Unread(value)),
            _ => {
                self.by_name.insert(name, last);
                if let Some((parent, field)) = name.rsplit_once('>')
                    && let Some(&parent) = self.by_name.get(parent)
                {
                    self.set(parent, field, Field::Block(last));
                }
            }
        }
    }

    fn set(&mut self, section: usize, name: &'static str, field: Field) {
        if let Some(section) = self.sections.get_mut(section) {
            section.fields.insert(name, field);
        }
    }

    fn section(&self, name: &str) -> Option<&Section> {
        self.sections.get(*self.by_name.get(name)?)
    }

    /// Names match as they do for the readers, whatever their letter case and underscores.
    fn field(&self, section: &Section, name: &str) -> Field {
        let lists = || {
            [Some(section), self.sections.get(section.common)].into_iter().flatten().map(|own| &own.fields)
        };
        let exact = lists().find_map(|fields| fields.get(name));
        let loose = || lists().flatten().find(|(own, _)| same_key(own, name)).map(|(_, field)| field);
        exact.or_else(loose).or_else(|| section.fields.get("*")).copied().unwrap_or(Field::Unread(None))
    }

    /// The type of the object that the record holds, and the attribute that holds it, if one does.
    fn kind_of<'a>(&self, record: Record<'a>) -> (Cow<'a, str>, Option<&'static str>) {
        match self.generic.and_then(|generic| Some(((generic.type_of)(record)?, generic.body))) {
            Some((kind, body)) => (kind.into(), Some(body)),
            None => (record.kind().into(), None),
        }
    }
}
