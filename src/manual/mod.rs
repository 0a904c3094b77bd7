//! The page of each rule: what it finds, why nodes fail, an example and the vendor's source.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use willjoin_model::Rule;

const EXAMPLES: [&str; 4] = [
    include_str!("azure.toml"),
    include_str!("aws.toml"),
    include_str!("nodes.toml"),
    include_str!("general.toml"),
];

/// `tests/manual.rs` runs each of these, and describes the keys that only it reads.
#[derive(Deserialize)]
pub(crate) struct Example {
    /// The vendor's page. A rule about willjoin's own inputs has none.
    pub(crate) source: Option<String>,
    /// What the diff changes. Without it, that is the command line.
    file: Option<String>,
    /// The arguments, where they are more than `check .`.
    run: Option<String>,
    /// From faulty to fixed.
    pub(crate) diff: String,
}

impl Example {
    pub(crate) fn of(rule: &Rule) -> Option<&'static Self> {
        static ALL: LazyLock<HashMap<String, Example>> =
            LazyLock::new(|| toml::from_str(&EXAMPLES.concat()).unwrap_or_default());
        ALL.get(rule.id)
    }

    pub(crate) fn caption(&self) -> String {
        let file = self.file.as_ref().map(|own| format!(" in {own}")).unwrap_or_default();
        let run = self.run.as_ref().map(|own| format!(", for `willjoin {own}`")).unwrap_or_default();
        format!("Faulty (-) and fixed (+){file}{run}:")
    }
}

fn page(rule: &Rule, show_diff: impl Fn(&str) -> String) -> String {
    let Rule { summary, explanation, fix, .. } = rule;
    let mut page = format!("{summary}.\n\n{explanation}\n\nFix: {fix}.\n");
    if let Some(example) = Example::of(rule) {
        page += &format!("\n{}\n\n{}", example.caption(), show_diff(&example.diff));
        page.extend(example.source.as_ref().map(|own| format!("\nSource: <{own}>\n")));
    }
    page
}

pub(crate) fn as_text(rule: &Rule) -> String {
    page(rule, |diff| diff.split_inclusive('\n').flat_map(|line| ["    ", line]).collect())
}

pub(crate) fn as_markdown(rule: &Rule) -> String {
    page(rule, |diff| format!("```diff\n{diff}```\n"))
}

#[test]
fn the_rules_page_is_current() {
    let mut page = "# Rules\n\n`willjoin explain RULE` prints the same text. The examples are \
        [tested](testing.md#the-manual): the faulty form gives the finding,\nand the fixed form does not. \
        `UPDATE_DOCS=1 cargo test the_rules_page` writes this page.\n"
        .to_owned();
    for rule in crate::providers::BUILT_IN.rules() {
        assert!(Example::of(rule).is_some(), "{} has no example", rule.id);
        page += &format!("\n## {}\n\n{}", rule.id, as_markdown(rule));
    }
    crate::generated::assert_current("docs/rules.md", &page);
}
