//! Where an object came from.

use std::fmt;
use std::sync::Arc;

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The path as the user would type it from the working directory.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// The text to show for that line. Providers leave it out when the line may hold a secret.
    pub excerpt: Option<Arc<str>>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Something that a user can change, and where it is written. Every rule of a model holds one, so it is small.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// The full Terraform address, else a cloud id, `Kind/name`, or a flag, gate or field.
    pub id: Arc<str>,
    /// Where it is written, when the source is at hand.
    pub location: Option<Arc<Location>>,
    /// The user's own line, when `location` lies in a downloaded module: the call, or the argument that decides it.
    pub module_call: Option<Arc<Location>>,
}

impl Origin {
    /// An origin with no place in a file.
    pub fn new(id: impl Into<Arc<str>>) -> Self {
        Self { id: id.into(), location: None, module_call: None }
    }

    /// The same origin, with its input's name after its id, for when another input has the same id.
    #[must_use]
    pub fn qualified(self, input: &str) -> Self {
        Self { id: format!("{} ({input})", self.id).into(), ..self }
    }

    /// An id without the name that [`qualified`](Self::qualified) adds.
    pub fn unqualified(id: &str) -> &str {
        // An instance key may hold anything, and ends with `"]`.
        let keys = id.rfind("\"]").unwrap_or(0);
        let name = id.get(keys..).and_then(|rest| rest.find(" (")).filter(|_| id.ends_with(')'));
        name.and_then(|at| id.get(..keys + at)).unwrap_or(id)
    }

    /// The same origin, written at `location`.
    #[must_use]
    pub fn at(self, location: Location) -> Self {
        Self { location: Some(location.into()), ..self }
    }
}
