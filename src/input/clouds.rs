//! Hands resources and readings to each cloud's provider, and adds the clusters that are built on them.

use willjoin_inventory::{Entry, Reading};
use willjoin_kubernetes::{Cloud, Installation, Version};
use willjoin_model::{Model, Segment};
use willjoin_terraform::{Document, Observed};

use crate::platform::{self, Proposal, Trial};

/// One model for each cloud.
pub(crate) struct Clouds(Vec<(Cloud, Model)>);

impl Clouds {
    pub(crate) fn lower(entries: &[Entry<'_>], readings: &[Reading], upgrade_to: Option<Version>) -> Self {
        let azure = willjoin_azure::lower(&willjoin_azure::Inventory::read(entries, readings), upgrade_to);
        let aws = willjoin_aws::lower(&willjoin_aws::Inventory::read(entries, readings), upgrade_to);
        let mut clouds = Self(vec![(Cloud::Azure, azure), (Cloud::Aws, aws)]);
        clouds.install(&platform::installations(entries));
        clouds
    }

    /// The models of the documents, with the clusters of installers' files and those to try.
    pub(super) fn load(
        documents: &mut Vec<Document>,
        readings: &[Reading],
        mut installations: Vec<Installation>,
        proposals: &[Proposal],
        upgrade_to: Option<Version>,
    ) -> anyhow::Result<Self> {
        let lower =
            |documents: &[Document]| Self::lower(&Entry::all(documents, readings), readings, upgrade_to);
        let mut clouds = lower(documents);
        let given = documents.len();
        let trials = proposals.iter().map(|proposal| proposal.trial(&clouds.0, documents));
        for trial in trials.collect::<anyhow::Result<Vec<_>>>()? {
            match trial {
                Trial::Plan(plan) => documents.push(*plan),
                Trial::Installation(installation) => installations.push(*installation),
            }
        }
        let share_an_id = clouds.share_an_id();
        if share_an_id {
            documents.iter_mut().for_each(Document::qualify);
        }
        if share_an_id || documents.len() > given {
            clouds = lower(documents);
        }
        installations.sort_by(|a, b| a.origin.cmp(&b.origin));
        clouds.install(&installations);
        Ok(clouds)
    }

    /// For each subnet, the clusters that could be in it. Their addresses start with its name in `subnets`.
    pub(super) fn stand_ins(
        entries: &[Entry<'_>],
        readings: &[Reading],
        subnets: &[(String, &Model, &Segment)],
    ) -> Vec<Vec<Observed>> {
        let (azure, aws) = (
            willjoin_azure::Inventory::read(entries, readings),
            willjoin_aws::Inventory::read(entries, readings),
        );
        let clusters = |(name, model, subnet): &(String, &Model, &Segment)| {
            let mut objects = willjoin_azure::stand_ins(&azure, subnet, name);
            objects.extend(willjoin_aws::stand_ins(&aws, &model.segments, subnet, name));
            objects
        };
        subnets.iter().map(clusters).collect()
    }

    pub(crate) fn into_models(self) -> Vec<Model> {
        self.0.into_iter().map(|(_, model)| model).collect()
    }

    fn install(&mut self, installations: &[Installation]) {
        for (cloud, model) in &mut self.0 {
            let own = installations.iter().filter(|installation| installation.cloud == *cloud);
            own.for_each(|installation| installation.add_to(model));
        }
    }

    /// Whether two clusters have one address, as the units of a Terragrunt tree often do.
    fn share_an_id(&self) -> bool {
        let mut ids = std::collections::HashSet::new();
        self.0.iter().flat_map(|(_, model)| &model.clusters).any(|cluster| !ids.insert(&cluster.origin.id))
    }
}
