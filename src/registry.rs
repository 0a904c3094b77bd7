//! Every rule that willjoin can report.

use willjoin_model::Rule;

/// All rules, by id.
pub(crate) fn rules() -> Vec<&'static Rule> {
    let mut rules = [
        crate::sim::rules::RULES,
        crate::input::RULES,
        willjoin_azure::RULES,
        willjoin_inventory::rules::RULES,
        willjoin_kubernetes::RULES,
    ]
    .concat();
    rules.sort_by_key(|rule| rule.id);
    rules
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;

    #[test]
    fn ids_are_unique_and_kebab_case() {
        let rules = rules();
        for pair in rules.windows(2) {
            assert_ne!(pair[0].id, pair[1].id);
        }
        for rule in rules {
            let is_word =
                |word: &str| !word.is_empty() && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'));
            assert!(rule.id.split('-').all(is_word), "{}", rule.id);
        }
    }

    #[test]
    fn the_rules_page_is_current() {
        let mut page =
            "# Rules\n\n`willjoin explain RULE` prints the same text. This page is generated from the rule \
            registry by\n`UPDATE_DOCS=1 cargo test the_rules_page`.\n"
                .to_owned();
        for Rule { id, summary, explanation, fix } in rules() {
            write!(page, "\n## {id}\n\n{summary}.\n\n{explanation}\n\n**Fix:** {fix}.\n").unwrap();
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &page).unwrap();
        }
        let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(written == page, "docs/rules.md is out of date: run UPDATE_DOCS=1 cargo test the_rules_page");
    }
}
