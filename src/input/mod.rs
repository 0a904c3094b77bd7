//! Reads the files and the clouds that a command names, and accounts for each file.

mod account;
mod args;
mod directory;
mod probes;
mod readings;
mod recognised;
mod unplanned;
mod unreadable;

use std::path::{Path, PathBuf};

use anyhow::Context;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use willjoin_analyzer::checks::evidence::Probe;
use willjoin_analyzer::probe::Targets;
use willjoin_records::{File, FileKind, Platform, Reading, Record, Scope, Source};

pub(crate) use self::account::Account;
pub(crate) use self::args::{CloudArgs, InputArgs};
pub(crate) use self::directory::UNFINISHED;
use self::recognised::Recognised;
pub(crate) use self::unplanned::nothing_to_compare;
use crate::coverage::Coverage;
use crate::policy::Policies;
use crate::providers::{BUILT_IN, FormatOptions, LiveArgs, Providers};

/// All that has been read.
pub(crate) struct Inputs {
    pub(crate) sources: Vec<Box<dyn Source>>,
    pub(crate) readings: Vec<Reading>,
    pub(crate) platforms: Vec<Box<dyn Platform>>,
    pub(crate) coverage: Vec<Coverage>,
    pub(crate) policies: Policies,
    pub(crate) probes: Vec<Probe>,
    pub(crate) target_lists: Vec<Targets>,
    pub(crate) account: Account,
    pub(crate) now: Timestamp,
}

pub(crate) fn read(providers: &Providers, args: &InputArgs) -> anyhow::Result<Inputs> {
    let (paths, options, live) = (args.paths(), args.format_options(), &args.cloud.live);
    let mut files = Recognised::of(providers, &paths, &options)?;
    let (now, mut contents) = (now()?, files.finish()?);
    let has_others = live.is_audit() || files.read.iter().any(|(_, kind)| *kind != FileKind::State);
    let documents = unplanned::documents(&contents, &files.read);
    unplanned::refuse_states(&documents, &contents, has_others)?;
    unplanned::refuse_sources(&files.passed_over, &documents, &contents, options.source_dir, &paths)?;
    let probes = files.probes.take_results(now, args.cloud.max_age);
    let account = Account {
        first: paths.first().map(|path| path.display().to_string()).unwrap_or_default(),
        read: files.read,
        found: contents.found,
        passed_over: files.passed_over,
        origins: contents.origins,
        source_dir: args.source_dir.clone(),
    };
    let policies = Policies::load(
        &args.config,
        &account.homes(),
        &providers.rules(),
        now.to_zoned(TimeZone::UTC).date(),
    )?;
    let sources = contents.sources;
    contents.scopes.extend(live.read(&records(&sources, &[]), args.cluster.as_deref(), now)?);
    let (readings, coverage) =
        readings::of(providers.clouds, contents.scopes, &sources, now, args.cloud.max_age);
    Ok(Inputs {
        sources,
        readings,
        platforms: contents.platforms,
        coverage,
        policies,
        probes,
        target_lists: files.probes.lists,
        account,
        now,
    })
}

pub(crate) fn records<'a>(sources: &'a [Box<dyn Source>], readings: &'a [Reading]) -> Vec<Record<'a>> {
    Record::all(sources.iter().map(|source| &**source as _), readings)
}

/// Values are worked out on demand, so this is asked once the readers are done.
pub(crate) fn within_limits(sources: &[Box<dyn Source>]) -> anyhow::Result<()> {
    sources.iter().try_for_each(|source| source.within_limits().with_context(|| source.name().to_owned()))
}

/// Reads the clouds for a snapshot: what the flags name, and what the plans refer to.
pub(crate) fn read_clouds(
    plans: &[PathBuf],
    source_dir: Option<&Path>,
    live: &LiveArgs,
) -> anyhow::Result<(Vec<Scope>, Vec<Coverage>)> {
    let options = FormatOptions { source_dir, ..FormatOptions::default() };
    let (sources, now) = (Recognised::of(&BUILT_IN, plans, &options)?.finish()?.sources, now()?);
    let scopes = live.around_plans().read(&records(&sources, &[]), None, now)?;
    within_limits(&sources)?;
    let with_coverage = |(cloud, scope)| {
        let coverage = Coverage::of(cloud, &scope, now, true);
        (scope, coverage)
    };
    Ok(readings::merged(BUILT_IN.clouds, scopes).into_iter().map(with_coverage).unzip())
}

/// The time, which `SOURCE_DATE_EPOCH` fixes for a run that must give the same bytes again.
pub(crate) fn now() -> anyhow::Result<Timestamp> {
    let Ok(seconds) = std::env::var("SOURCE_DATE_EPOCH") else { return Ok(Timestamp::now()) };
    let time = seconds.parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.context("SOURCE_DATE_EPOCH is not a number of seconds")
}

/// Reads a log. Bytes that are not text do not make the rest unreadable.
pub(crate) fn read_log(path: &Path) -> anyhow::Result<String> {
    let file = File::at(path, true);
    let read = || anyhow::Ok(willjoin_text::decode(&file.read()?)?.into_owned());
    read().with_context(|| file.name.clone())
}

/// What a file holds, if it is something that willjoin or Terraform takes as input.
pub(crate) fn kind_of(path: &Path) -> Option<FileKind> {
    let name = path.file_name()?.to_string_lossy();
    let is_source =
        willjoin_terraform::is_source(&name) || name.ends_with(".tfvars") || name.ends_with(".tfvars.json");
    match &*name {
        _ if is_source => Some(FileKind::Source),
        "willjoin.toml" => Some(FileKind::Configuration),
        _ if name.ends_with(".tfstate") => Some(FileKind::State),
        _ => Recognised::kind_of(&BUILT_IN, path),
    }
}
