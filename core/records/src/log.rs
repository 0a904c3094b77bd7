//! A log with its layers of escaping taken off.

use regex::Regex;

/// A host name or an IPv4 address.
pub const HOST: &str = r"([A-Za-z0-9][\w-]*(?:\.[\w-]+)+)";

pub struct Log(String);

impl Log {
    /// Azure nests a script's output in JSON three deep, and each level doubles the backslashes.
    pub fn new(text: &str) -> Self {
        let mut pieces = text.split('\\');
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let escapes = [("n", "\n"), ("r", ""), ("t", " "), ("u0027", "'"), ("u0022", "\"")];
            let unescaped = escapes.iter().find_map(|(code, text)| Some((*text, piece.strip_prefix(code)?)));
            plain.extend(<[&str; 2]>::from(unescaped.unwrap_or(("", piece))));
        }
        Self(plain)
    }

    pub fn has(&self, text: &str) -> bool {
        self.0.contains(text)
    }

    /// The groups of each match, on the lines that hold `marker`. The latest comes first, since a log ends
    /// with what went wrong.
    pub fn matches<'l>(
        &'l self,
        marker: &'l str,
        pattern: &str,
    ) -> impl Iterator<Item = Vec<&'l str>> + use<'l> {
        let regex = Regex::new(pattern).ok();
        self.0.lines().rev().filter(move |line| line.contains(marker)).flat_map(move |line| {
            let found = regex.iter().flat_map(|regex| regex.captures_iter(line));
            let groups = found.map(|groups| {
                groups.iter().skip(1).map(|group| group.map_or("", |group| group.as_str())).collect()
            });
            groups.collect::<Vec<_>>()
        })
    }

    /// The first group of the latest match.
    pub fn find<'l>(&'l self, marker: &'l str, pattern: &str) -> Option<&'l str> {
        self.matches(marker, pattern).next()?.first().copied()
    }

    /// The host and port of the latest match, whose second group may be empty.
    pub fn endpoint<'l>(
        &'l self,
        marker: &'l str,
        pattern: &str,
        default_port: u16,
    ) -> Option<(&'l str, u16)> {
        let groups = self.matches(marker, pattern).next()?;
        Some((groups.first()?, groups.get(1).and_then(|port| port.parse().ok()).unwrap_or(default_port)))
    }
}
