//! Sources into models. Before, after, stand-ins and a trial cluster are each this over another list of sources.

use std::collections::{HashMap, HashSet};

use anyhow::Context;
use willjoin_model::{Model, Version};
use willjoin_records::{Definitions, Platform, Reading, Record, Source};

use crate::input::records;
use crate::proposal::{Proposal, Proposed};
use crate::providers::Providers;

/// One model for each cloud, in their order.
pub(super) fn models(
    providers: &Providers,
    records: &[Record<'_>],
    readings: &[Reading],
    upgrade_to: Option<Version>,
) -> Vec<Model> {
    let schemas = providers.clouds.iter().filter_map(|cloud| cloud.schemas());
    let gaps: HashMap<_, _> = schemas.flat_map(|schemas| schemas.changed_unseen(records)).collect();
    let records = records
        .iter()
        .enumerate()
        .map(|(at, record)| gaps.get(&at).map_or(*record, |gap| record.hidden_by(gap)));
    let records = &records.collect::<Vec<_>>();
    let of_clouds = providers
        .clouds
        .iter()
        .map(|cloud| Model { cloud: Some(cloud.name()), ..cloud.lower(records, readings, upgrade_to) });
    let mut models = of_clouds.collect();
    providers.platforms.iter().for_each(|platform| platform.add_to(&mut models, records));
    models
}

/// The same with the clusters to try, which are added to the sources or the platforms.
pub(super) fn with_trials(
    providers: &Providers,
    sources: &mut Vec<Box<dyn Source>>,
    platforms: &mut Vec<Box<dyn Platform>>,
    readings: &[Reading],
    proposals: &[Proposal],
    upgrade_to: Option<Version>,
) -> anyhow::Result<Vec<Model>> {
    let (given, all) = (sources.len(), records(sources, readings));
    let mut lowered = models(providers, &all, readings, upgrade_to);
    let trials = proposals.iter().map(|proposal| proposal.trial(providers.clouds, &lowered, &all));
    for trial in trials.collect::<anyhow::Result<Vec<_>>>()? {
        match trial {
            Proposed::Plan(plan) => sources.push(Box::new(plan)),
            Proposed::Installation(installation) => platforms.insert(0, installation),
        }
    }
    // The units of a Terragrunt tree often give their clusters one address.
    let mut ids = HashSet::new();
    let share_an_id =
        lowered.iter().flat_map(|model| &model.clusters).any(|cluster| !ids.insert(&cluster.origin.id));
    if share_an_id {
        sources.iter_mut().for_each(|source| source.qualify());
    }
    if share_an_id || sources.len() > given {
        lowered = models(providers, &records(sources, readings), readings, upgrade_to);
    }
    platforms.iter().for_each(|platform| platform.add_to(&mut lowered, &[]));
    Ok(lowered)
}

/// A cluster of which only the region is known, in a network that stands in for the real one.
pub(crate) fn in_region(
    providers: &Providers,
    proposal: Proposal,
    region: &str,
) -> anyhow::Result<Vec<Model>> {
    let [network, subnet] =
        providers.clouds.iter().find_map(|cloud| cloud.network_in(region)).context("no cloud has it")?;
    let proposals = [Proposal { subnets: vec![subnet.address.clone()], ..proposal }];
    let plan = Definitions::planned("trial", vec![network, subnet]);
    with_trials(providers, &mut vec![Box::new(plan)], &mut Vec::new(), &[], &proposals, None)
}
