//! Reads the part of Suricata's rule language that decides on addresses, ports and host names.

use willjoin_kubernetes::UNKNOWN_TEXT;
use willjoin_model::NamePattern;

/// Options that do not narrow what a rule matches.
const REMARKS: [&str; 10] =
    ["msg", "sid", "rev", "gid", "metadata", "classtype", "reference", "priority", "nocase", "fast_pattern"];

/// A rule that passes or drops. Those that only alert are left out.
#[derive(Debug, PartialEq)]
pub(crate) struct Rule<'t> {
    pub(crate) passes: bool,
    /// In lower case.
    pub(crate) protocol: String,
    /// The addresses and ports of the sender.
    pub(crate) from: [&'t str; 2],
    pub(crate) to: [&'t str; 2],
    pub(crate) is_two_way: bool,
    pub(crate) stage: Stage,
    pub(crate) name: Option<NameTest>,
    /// Whether it has a further condition that is not modelled.
    pub(crate) is_doubtful: bool,
}

/// The packets of a connection that a rule looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Any,
    Handshake,
    Established,
}

/// A condition on the TLS server name or the HTTP host.
#[derive(Debug, PartialEq)]
pub(crate) struct NameTest {
    pub(crate) pattern: NamePattern,
    pub(crate) is_negated: bool,
    /// Whether the text may also stand elsewhere in a name than at its end.
    pub(crate) is_unanchored: bool,
}

/// The rules of a text. A line that cannot be read is `None`.
pub(crate) fn parse(text: &str) -> Vec<Option<Rule<'_>>> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let deciding = lines.filter(|line| !line.to_ascii_lowercase().starts_with("alert "));
    deciding.map(parse_line).collect()
}

fn parse_line(line: &str) -> Option<Rule<'_>> {
    let (header, options) = line.split_once('(')?;
    let words: [&str; 7] = split_outside(header, char::is_whitespace).try_into().ok()?;
    let [action, protocol, source, source_ports, arrow, destination, ports] = words;
    let mut rule = Rule {
        passes: match &*action.to_ascii_lowercase() {
            "pass" => true,
            "drop" | "reject" => false,
            _ => return None,
        },
        protocol: protocol.to_ascii_lowercase(),
        from: [source, source_ports],
        to: [destination, ports],
        is_two_way: arrow == "<>",
        stage: Stage::Any,
        name: None,
        is_doubtful: false,
    };
    rule.read_options(options.trim_end().strip_suffix(')')?);
    Some(rule)
}

impl Rule<'_> {
    fn read_options(&mut self, options: &str) {
        let (mut contents, mut modifiers, mut is_on_name) = (Vec::new(), Vec::new(), false);
        for option in split_outside(options, |c| c == ';') {
            let (keyword, value) =
                option.split_once(':').map_or((option, ""), |(key, value)| (key.trim(), value.trim()));
            match keyword {
                "tls.sni" | "tls_sni" | "http.host" | "http_host" => is_on_name = true,
                "content" => contents.push(value),
                "startswith" | "endswith" | "dotprefix" => modifiers.push(keyword),
                "ssl_state" if value == "client_hello" => self.stage = Stage::Established,
                "flow" => value.split(',').for_each(|word| self.read_flow(word.trim())),
                "alert" | "noalert" => {}
                _ => self.is_doubtful |= !REMARKS.contains(&keyword),
            }
        }
        if is_on_name || !contents.is_empty() {
            self.stage = Stage::Established;
        }
        match contents.as_slice() {
            [] => {}
            [content] if is_on_name && !content.contains([UNKNOWN_TEXT, '|']) => {
                self.name = Some(name_test(content, &modifiers))
            }
            _ => self.is_doubtful = true,
        }
    }

    fn read_flow(&mut self, word: &str) {
        match word {
            "established" => self.stage = Stage::Established,
            "not_established" => self.stage = Stage::Handshake,
            "to_server" | "from_client" | "stateless" => {}
            // It looks at replies, whose sender is the server.
            "to_client" | "from_server" => {
                std::mem::swap(&mut self.from, &mut self.to);
                self.is_doubtful = true;
            }
            _ => self.is_doubtful = true,
        }
    }
}

fn name_test(content: &str, modifiers: &[&str]) -> NameTest {
    let text = content.trim_start_matches('!').trim().trim_matches('"').to_ascii_lowercase();
    let has = |modifier| modifiers.contains(&modifier);
    let pattern = match text.strip_prefix('.').filter(|_| has("dotprefix")) {
        Some(domain) if has("startswith") => NamePattern::Exact(domain.into()),
        Some(domain) => NamePattern::domain(domain),
        None if has("startswith") => NamePattern::Exact(text.into()),
        None => NamePattern::EndsWith(text.into()),
    };
    NameTest { pattern, is_negated: content.starts_with('!'), is_unanchored: !has("endswith") }
}

/// Splits at the separators that are outside quotes and brackets, and drops empty pieces.
fn split_outside(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    let is_boundary = |c: char| {
        match (std::mem::take(&mut is_escaped), c) {
            (true, _) => return false,
            (_, '\\') => is_escaped = true,
            (_, '"') => is_quoted = !is_quoted,
            (_, '[') if !is_quoted => depth += 1,
            (_, ']') if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && !is_quoted && is_separator(c)
    };
    text.split(is_boundary).map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

/// The terms that a list of addresses or ports includes, and those that it takes out again.
/// If it includes none, it starts from everything.
pub(crate) fn terms(list: &str) -> [Vec<&str>; 2] {
    let [mut included, mut excluded] = [Vec::new(), Vec::new()];
    let mut negations = vec![false];
    for piece in list.split(',').map(str::trim) {
        let term = piece.trim_start_matches(['!', '[', ' ']);
        let mut is_negated = negations.last() == Some(&true);
        for mark in piece.strip_suffix(term).unwrap_or_default().chars() {
            match mark {
                '!' => is_negated = !is_negated,
                '[' => negations.push(is_negated),
                _ => {}
            }
        }
        if is_negated { &mut excluded } else { &mut included }.push(term.trim_end_matches([']', ' ']));
        negations.truncate(negations.len().saturating_sub(term.matches(']').count()));
    }
    [included, excluded]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(options: &str) -> Rule<'_> {
        let mut rule = parse_line("pass tls any any -> any 443 ()").unwrap();
        rule.read_options(options);
        rule
    }

    #[test]
    fn a_header_may_have_spaces_in_its_lists() {
        let rule = parse_line("DROP TCP [10.0.0.0/8, !10.1.0.0/16] any <> any [80, 443] (sid:1;)").unwrap();
        assert_eq!((rule.passes, rule.is_two_way, rule.is_doubtful), (false, true, false));
        assert_eq!(terms(rule.from[0]), [vec!["10.0.0.0/8"], vec!["10.1.0.0/16"]]);
        assert_eq!(terms("![80,443]"), [vec![], vec!["80", "443"]]);
        assert_eq!(terms("[1:9,![2,3],20]"), [vec!["1:9", "20"], vec!["2", "3"]]);
    }

    #[test]
    fn anchors_decide_what_a_name_must_be() {
        let pattern = |options| rule(options).name.unwrap().pattern;
        assert_eq!(pattern(r#"tls.sni; content:"a.com"; startswith; endswith;"#), NamePattern::glob("a.com"));
        assert_eq!(pattern(r#"tls.sni; content:".a.com"; endswith;"#), NamePattern::glob("*.a.com"));
        assert_eq!(
            pattern(r#"tls.sni; dotprefix; content:".a.com"; endswith;"#),
            NamePattern::domain("a.com")
        );
        assert!(rule(r#"tls.sni; content:"a.com";"#).name.unwrap().is_unanchored);
    }

    #[test]
    fn a_keyword_that_is_not_modelled_is_a_doubt() {
        assert!(!rule(r#"msg:"a; pcre"; flow:to_server, established; sid:1;"#).is_doubtful);
        assert!(rule(r#"tls.sni; pcre:"/a/";"#).is_doubtful);
        assert!(rule("flowbits:isset,blocked;").is_doubtful);
    }

    #[test]
    fn alerts_and_comments_are_left_out_and_other_lines_are_kept_as_unread() {
        assert_eq!(parse("# note\n\nalert ip any any -> any any (sid:1;)\npass nonsense"), [None]);
    }
}
