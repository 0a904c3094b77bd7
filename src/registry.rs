//! Every rule that willjoin can report.

use willjoin_model::Rule;

pub(crate) const INPUT_INCOMPLETE: Rule = Rule {
    id: "input-incomplete",
    summary: "A plan is partial, or its sources are missing or have changed",
    explanation: "A plan's JSON does not say how new objects refer to each other, so willjoin reads that from \
        the .tf files. Sources that disagree with the plan, or were edited after it, are not used. Whatever \
        depends on them is reported as unknown.",
    fix: "plan again, and give the saved plan or --source-dir",
};

/// All rules, by id.
pub(crate) fn rules() -> Vec<&'static Rule> {
    let mut rules = [
        crate::checks::coverage::RULES,
        crate::checks::evidence::rules::RULES,
        crate::checks::history::RULES,
        crate::checks::nodes::RULES,
        crate::checks::stand_ins::RULES,
        crate::platform::unmodelled::RULES,
        crate::policy::rules::RULES,
        crate::sim::rules::RULES,
        &[&INPUT_INCOMPLETE],
        willjoin_aws::RULES,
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
        crate::generated::assert_current("docs/rules.md", &page);
    }
}
