//! Host names, some of them only partly known, and the patterns that match them.

use std::fmt;
use std::sync::Arc;

use crate::Holds;

/// A host name, in lower case and without a final dot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    /// The whole name.
    Known(Arc<str>),
    /// A name that exists below `domain`, we do not know which.
    Under {
        /// The part that is known.
        domain: Arc<str>,
    },
    /// A name below `domain` that will be made up later, so nobody could have written it down.
    New {
        /// The part that is known.
        domain: Arc<str>,
        /// Tells it from other new names in the domain.
        owner: Arc<str>,
    },
}

impl Name {
    /// Reads `example.com`, or `*.example.com` for some name below it.
    pub fn parse(text: &str) -> Self {
        let text = normalise(text);
        match text.strip_prefix("*.") {
            Some(domain) => Self::Under { domain: domain.into() },
            None => Self::Known(text.into()),
        }
    }

    /// A name that will be made up for `owner`.
    pub fn new_under(domain: &str, owner: impl Into<Arc<str>>) -> Self {
        Self::New { domain: normalise(domain).into(), owner: owner.into() }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(name) => f.write_str(name),
            Self::Under { domain } | Self::New { domain, .. } => write!(f, "*.{domain}"),
        }
    }
}

/// A condition on a host name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NamePattern {
    /// That name alone.
    Exact(Arc<str>),
    /// Every name that ends with this text. Without a leading dot it also matches within a label.
    EndsWith(Arc<str>),
    /// The domain itself and every name below it.
    Domain(Arc<str>),
}

impl NamePattern {
    /// Reads a name, in which a leading `*` stands for any text.
    pub fn glob(text: &str) -> Self {
        let text = normalise(text);
        match text.strip_prefix('*') {
            Some(end) => Self::EndsWith(end.into()),
            None => Self::Exact(text.into()),
        }
    }

    /// A domain and all below it. `.` is the root.
    pub fn domain(text: &str) -> Self {
        match normalise(text) {
            root if root.is_empty() => Self::EndsWith("".into()),
            domain => Self::Domain(domain.into()),
        }
    }

    /// An entry of `NO_PROXY`, as Go reads it: with a leading dot or `*.` it leaves out the domain itself.
    pub fn no_proxy(entry: &str) -> Self {
        match entry.trim().trim_start_matches('*') {
            below if below.starts_with('.') => Self::EndsWith(normalise(below).into()),
            domain => Self::domain(domain),
        }
    }

    /// Whether the name matches.
    pub fn holds(&self, name: &Name) -> Holds {
        let (domain, if_narrower) = match name {
            Name::Known(name) => return if self.matches(name) { Holds::Yes } else { Holds::No },
            Name::Under { domain } => (domain, Holds::Maybe),
            Name::New { domain, .. } => (domain, Holds::No),
        };
        let (text, covers_domain) = match self {
            Self::Exact(text) => (text, false),
            Self::EndsWith(text) => {
                (text, domain.ends_with(&**text) || text.strip_prefix('.') == Some(domain))
            }
            Self::Domain(text) => (text, self.matches(domain)),
        };
        match (covers_domain, is_below(text, domain)) {
            (true, _) => Holds::Yes,
            (false, true) => if_narrower,
            (false, false) => Holds::No,
        }
    }

    fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(text) => name == &**text,
            Self::EndsWith(text) => name.ends_with(&**text),
            Self::Domain(text) => name == &**text || is_below(name, text),
        }
    }
}

fn is_below(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'))
}

fn normalise(text: &str) -> String {
    text.trim().trim_end_matches('.').to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn glob(pattern: &str, name: &str) -> Holds {
        NamePattern::glob(pattern).holds(&Name::parse(name))
    }

    #[test]
    fn a_wildcard_label_matches_any_depth_but_not_the_apex() {
        assert_eq!(glob("*.example.com", "a.b.Example.com."), Holds::Yes);
        assert_eq!(glob("*.example.com", "example.com"), Holds::No);
        assert_eq!(glob("*example.com", "badexample.com"), Holds::Yes);
        assert_eq!(glob("*", "example.com"), Holds::Yes);
    }

    #[test]
    fn a_leading_dot_in_no_proxy_leaves_out_the_domain_itself() {
        let exempts = |entry, name| NamePattern::no_proxy(entry).holds(&Name::parse(name)) == Holds::Yes;
        let entries = ["example.com", ".example.com", "*.example.com", "*", "ample.com"];
        assert_eq!(entries.map(|entry| exempts(entry, "example.com")), [true, false, false, true, false]);
        assert_eq!(entries.map(|entry| exempts(entry, "a.example.com")), [true, true, true, true, false]);
    }

    #[test]
    fn a_domain_ends_at_a_label() {
        let domain = NamePattern::domain("example.com.");
        assert_eq!(domain.holds(&Name::parse("example.com")), Holds::Yes);
        assert_eq!(domain.holds(&Name::parse("*.example.com")), Holds::Yes);
        assert_eq!(domain.holds(&Name::parse("badexample.com")), Holds::No);
        assert_eq!(NamePattern::domain(".").holds(&Name::parse("example.com")), Holds::Yes);
    }

    #[test]
    fn a_narrower_pattern_may_match_an_existing_name_but_not_a_new_one() {
        assert_eq!(glob("*.data.example.com", "*.data.example.com"), Holds::Yes);
        assert_eq!(glob("west.data.example.com", "*.data.example.com"), Holds::Maybe);
        assert_eq!(glob("data.example.com", "*.data.example.com"), Holds::No);
        let new = Name::new_under("data.example.com", "cluster");
        assert_eq!(NamePattern::glob("west.data.example.com").holds(&new), Holds::No);
    }
}
