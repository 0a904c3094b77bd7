//! eksctl's ClusterConfig, as the plan of all that `eksctl create cluster` would make.

mod cluster;
mod groups;
mod network;
mod refusals;
mod stack;

use willjoin_kubernetes::manifests::{self, Kind, ManifestFile, Written};
use willjoin_model::Severity;
use willjoin_records::{Claim, Contents, Definition, Definitions, File, FileKind, Format, Record, Side};

use self::stack::Stack;

/// The format of eksctl's files.
#[derive(Default)]
pub struct EksctlFiles(Vec<(Definitions, File)>);

impl Format for EksctlFiles {
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>> {
        if file.only_quotes() || !text.contains("eksctl.io/") {
            return Ok(None);
        }
        let Some(configs) = ManifestFile::parse(&file.name, text, |kind| kind == Kind::ClusterConfig)? else {
            return Ok(None);
        };
        let plan = Definitions::planned(&file.name, Record::of(&configs).flat_map(definitions).collect());
        self.0.push((plan, file.clone()));
        Ok(Some(Claim::Part(FileKind::NodeFile)))
    }

    fn finish(&mut self, contents: &mut Contents) -> anyhow::Result<()> {
        self.0.sort_by(|(_, a), (_, b)| a.name.cmp(&b.name));
        for (plan, file) in self.0.drain(..) {
            contents.origins.push((file.name.clone(), file));
            contents.sources.push(Box::new(plan));
        }
        Ok(())
    }
}

fn definitions(record: Record<'_>) -> Vec<Definition> {
    let Some(config) = manifests::of(record, Side::After).pop() else { return Vec::new() };
    let user_data = record.fact::<Written>().map(|own| own.user_data.as_slice()).unwrap_or_default();
    let mut stack = Stack::new(record.address(), config.node);
    let network = network::add(&mut stack);
    let mut findings = refusals::of_cluster(&stack, &network);
    for (group, user_data) in groups::all(&stack.config).iter().zip(user_data) {
        let refusals = refusals::of_group(&stack, &network, group);
        if refusals.iter().all(|finding| finding.severity != Severity::Error) {
            groups::add(&mut stack, &network, group, user_data);
        }
        findings.extend(refusals);
    }
    cluster::add(&mut stack, &network, findings);
    stack.definitions
}
