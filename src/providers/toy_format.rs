//! A whole format in one file: `toy`, and then a line of `TYPE JSON` for each object.

use anyhow::Context;
use willjoin_analyzer::checks::Verdict;
use willjoin_records::{Claim, Contents, Definition, Definitions, File, FileKind, Format};

use super::{BUILT_IN, Providers};

const TYPES: [&str; 1] = ["azurerm_kubernetes_cluster"];

#[derive(Default)]
struct Toy(Vec<Definitions>);

impl Format for Toy {
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>> {
        let Some(lines) = text.strip_prefix("toy\n") else { return Ok(None) };
        let object = |(number, line): (usize, &str)| {
            let (kind, json) = line.split_once(' ').context("a line has no JSON")?;
            let kind = TYPES.into_iter().find(|own| *own == kind).context("a type is not known")?;
            anyhow::Ok(Definition::new(format!("line {}", number + 2), kind, serde_json::from_str(json)?))
        };
        self.0.push(Definitions::planned(
            &file.name,
            lines.lines().enumerate().map(object).collect::<Result<_, _>>()?,
        ));
        Ok(Some(Claim::Whole(FileKind::Plan)))
    }

    fn finish(&mut self, contents: &mut Contents) -> anyhow::Result<()> {
        contents.sources.extend(self.0.drain(..).map(|plan| Box::new(plan) as _));
        Ok(())
    }
}

#[test]
fn a_format_is_one_implementation_and_one_entry_of_the_list() {
    const WITH_TOY: Providers = Providers { formats: |_| vec![Box::new(Toy::default())], ..BUILT_IN };
    let check = |outbound: &str| {
        let cluster = serde_json::json!({
            "name": "a", "resource_group_name": "a", "location": "westeurope", "private_cluster_enabled": true,
            "api_server_access_profile": [], "http_proxy_config": [], "default_node_pool": {"name": "nodes"},
            "network_profile": {"outbound_type": outbound},
        });
        WITH_TOY.check(&format!("toy\nazurerm_kubernetes_cluster {cluster}\n"))
    };
    assert_eq!(check("loadBalancer").verdict(), Verdict::Pass);
    let refused = check("userDefinedRouting");
    assert_eq!((refused.verdict(), &*refused.issues[0].finding.causes[0].id), (Verdict::Fail, "line 2"));
}
