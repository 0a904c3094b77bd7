//! Reads the files and the clouds that a command names, and accounts for each file.

mod account;
mod args;
mod directory;
mod probes;
mod readings;
mod recognised;
mod root_modules;
mod source_args;
mod states;
mod unreadable;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Context;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use willjoin_analyzer::checks::evidence::Probe;
use willjoin_analyzer::probe::Targets;
use willjoin_kubernetes::cluster_kinds;
use willjoin_records::{Contents, Drafts, File, FileKind, Platform, Reading, Record, Scope, Source};
use willjoin_terraform::Surroundings;

pub(crate) use self::account::Account;
pub(crate) use self::args::{CloudArgs, InputArgs};
pub(crate) use self::directory::UNFINISHED;
use self::recognised::Recognised;
pub(crate) use self::states::nothing_to_compare;
use crate::coverage::Coverage;
use crate::policy::Policies;
use crate::providers::{BUILT_IN, FormatOptions, LiveArgs, Providers};

/// All that has been read.
pub(crate) struct Inputs {
    pub(crate) sources: Vec<Box<dyn Source>>,
    pub(crate) readings: Rc<[Reading]>,
    pub(crate) platforms: Vec<Box<dyn Platform>>,
    pub(crate) coverage: Vec<Coverage>,
    pub(crate) policies: Policies,
    pub(crate) probes: Rc<[Probe]>,
    pub(crate) target_lists: Vec<Targets>,
    pub(crate) account: Account,
    pub(crate) now: Timestamp,
}

pub(crate) fn read(providers: &Providers, args: &InputArgs) -> anyhow::Result<Inputs> {
    let (paths, mut options, live, now) = (args.paths(), args.format_options(), &args.cloud.live, now()?);
    let load_policies = |homes: &_| {
        Policies::load(&args.config, homes, &providers.rules(), now.to_zoned(TimeZone::UTC).date())
    };
    let given: Vec<_> = paths.iter().map(|path| File::at(path, true)).collect();
    let tops =
        given.iter().zip(&paths).map(|(file, path)| if path.is_dir() { path } else { file.directory() });
    // A fault in a file that governs no input is none of this run's, and any other is met again below.
    options.deployments = load_policies(&tops.collect()).map(|own| own.deployments()).unwrap_or_default();
    let mut files = Recognised::of(providers, &paths, &options)?;
    let mut contents = files.finish()?;
    let has_sources = files.passed_over.iter().any(|file| willjoin_terraform::is_source(file.file_name()));
    let has_others =
        live.is_audit() || has_sources || files.read.iter().any(|(_, kind)| *kind != FileKind::State);
    states::refuse_states(&states::documents(&contents, &files.read), &contents, has_others)?;
    let surroundings = Surroundings {
        variables: &args.unplanned.variables(),
        clouds: providers.clouds,
        may_hold_nodes: cluster_kinds::is_module,
    };
    let roots = root_modules::add(
        &mut contents,
        &files.read,
        &files.passed_over,
        (&paths, options.source_dir),
        &surroundings,
    )?;
    files.read.extend(roots.into_iter().map(|file| (file, FileKind::Source)));
    willjoin_arm::add_embedded(&mut contents, willjoin_azure::id_of);
    let probes = files.probes.take_results(now, args.cloud.max_age);
    let account = Account {
        first: paths.first().map(|path| path.display().to_string()).unwrap_or_default(),
        read: files.read,
        found: contents.found,
        passed_over: files.passed_over,
        origins: contents.origins,
        source_dir: args.source_dir.clone(),
    };
    let policies = load_policies(&account.homes())?;
    let mut sources = contents.sources;
    contents.scopes.extend(live.read(&records(&sources, &[]), args.cluster.as_deref(), now)?);
    let (readings, coverage) =
        readings::of(providers.clouds, contents.scopes, &sources, now, args.cloud.max_age);
    sources.iter_mut().for_each(|source| source.lay_over(&readings));
    Ok(Inputs {
        sources,
        readings: readings.into(),
        platforms: contents.platforms,
        coverage,
        policies,
        probes: probes.into(),
        target_lists: files.probes.lists,
        account,
        now,
    })
}

/// The sources and platforms as they would be with the drafts. No cloud is read again.
pub(crate) fn redrafted(
    providers: &Providers,
    args: &InputArgs,
    (sources, readings): (&[Box<dyn Source>], &[Reading]),
    (account, policies): (&Account, &Policies),
    drafts: &Drafts,
) -> anyhow::Result<Contents> {
    let sources = sources
        .iter()
        .filter_map(|source| source.redrafted(drafts, providers.clouds))
        .collect::<anyhow::Result<_>>()?;
    let options = FormatOptions {
        deployments: policies.deployments(),
        reads_clouds: !readings.is_empty(),
        drafts: drafts.clone(),
        ..args.format_options()
    };
    let files = account.read.iter().filter(|(_, kind)| {
        matches!(kind, FileKind::NodeFile | FileKind::InstallerFile | FileKind::Template)
    });
    let mut contents = Recognised::again(providers, files.map(|(file, _)| file), &options)?
        .add_to(Contents { sources, ..Contents::default() })?;
    willjoin_arm::add_embedded(&mut contents, willjoin_azure::id_of);
    contents.sources.iter_mut().for_each(|source| source.lay_over(readings));
    Ok(contents)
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
