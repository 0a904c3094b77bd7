//! The one list of clouds and formats, and the flags that name a cloud.

mod live;
#[cfg(any(feature = "aws", feature = "azure"))]
mod progress;
#[cfg(test)]
mod toy_cloud;
#[cfg(test)]
mod toy_format;

use std::path::Path;

use willjoin_arm::{Deployment, TemplateFiles};
use willjoin_kubernetes::manifests::ManifestFiles;
use willjoin_kubernetes::{InstallerFiles, ManagedOpenShift, NodeFiles};
use willjoin_model::Rule;
use willjoin_records::{Cloud, CloudFiles, Drafts, Format, Platform, Remedies};
use willjoin_terraform::TerraformFiles;

pub(crate) use self::live::{AUDIT_FLAGS, LiveArgs};

pub(crate) struct Providers {
    pub(crate) clouds: &'static [&'static dyn Cloud],
    /// In the order in which they are offered a file.
    pub(crate) formats: fn(&FormatOptions<'_>) -> Vec<Box<dyn Format>>,
    /// Those that are found in records. Formats bring the others.
    pub(crate) platforms: &'static [&'static dyn Platform],
}

#[derive(Default)]
pub(crate) struct FormatOptions<'a> {
    pub(crate) source_dir: Option<&'a Path>,
    pub(crate) nodes: willjoin_kubernetes::Options,
    /// What the flags say of every template.
    pub(crate) deployment: Deployment,
    /// Those of `willjoin.toml`.
    pub(crate) deployments: Vec<Deployment>,
    pub(crate) reads_clouds: bool,
    pub(crate) drafts: Drafts,
}

const CLOUDS: &[&dyn Cloud] = &[&willjoin_azure::Azure, &willjoin_aws::Aws];

pub(crate) const BUILT_IN: Providers = Providers {
    clouds: CLOUDS,
    formats: |options| {
        vec![
            Box::new(TerraformFiles::new(options.source_dir)),
            Box::new(CloudFiles::new(CLOUDS)),
            Box::new(TemplateFiles::new(
                options.deployment.clone(),
                options.deployments.clone(),
                options.reads_clouds,
                options.drafts.clone(),
            )),
            Box::new(InstallerFiles::default()),
            Box::new(willjoin_aws::EksctlFiles::default()),
            Box::new(ManifestFiles::default()),
            Box::new(NodeFiles::new(options.nodes)),
        ]
    },
    platforms: &[&ManagedOpenShift],
};

impl Providers {
    pub(crate) fn remedies(&self) -> impl Iterator<Item = &'static dyn Remedies> {
        self.clouds
            .iter()
            .filter_map(|cloud| cloud.remedies())
            .chain([&willjoin_kubernetes::NodeRemedies as _])
    }

    /// Every rule that a run can report, by id.
    pub(crate) fn rules(&self) -> Vec<&'static Rule> {
        let own = [
            crate::rules::RULES,
            willjoin_analyzer::rules::RULES,
            willjoin_kubernetes::RULES,
            willjoin_model::shared_rules::RULES,
        ];
        let mut rules: Vec<_> =
            own.into_iter().chain(self.clouds.iter().map(|cloud| cloud.rules())).flatten().copied().collect();
        rules.sort_by_key(|rule| rule.id);
        rules
    }
}

#[cfg(test)]
impl Providers {
    /// What `willjoin check` finds in a file with this text.
    fn check(&'static self, text: &str) -> willjoin_analyzer::checks::Analysis {
        use crate::input::{self, InputArgs};
        use clap::{Args, FromArgMatches};

        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("input");
        std::fs::write(&file, text).unwrap();
        let matches = InputArgs::augment_args(clap::Command::new("check"))
            .get_matches_from([Path::new("check"), &file]);
        let args = InputArgs::from_arg_matches(&matches).unwrap();
        let estate = crate::estate::Estate::new(self, input::read(self, &args).unwrap(), &args).unwrap();
        willjoin_analyzer::checks::analyse(&estate.models, &|_| Vec::new(), &estate.evidence().unwrap())
    }
}
