//! `willjoin probe`: try what nodes need, from a machine in their subnet.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::builder::Resettable;
use willjoin_analyzer::probe::targets::{METADATA, Role, Target};
use willjoin_analyzer::probe::{DNS_PORT, Endpoint, Planned, Seen, Targets};
use willjoin_records::FileKind;

use super::{Exit, output};
use crate::estate::{self, Estate};
use crate::input::{self, InputArgs};
use crate::probe::{self, ProxyUrl, Redirect, Settings, Summary};
use crate::providers::BUILT_IN;
use crate::report::{self, Redactor};

const EXIT_CODES: &str =
    "Exit codes: 0 every required host was reached, 1 one was not, 2 willjoin could not run, 3 unclear";

#[derive(clap::Args)]
#[command(
    after_help = EXIT_CODES,
    mut_arg("inputs", |inputs| inputs.help("Plans, states or snapshots, or a list that --list wrote")),
    mut_arg("platform", |platform| {
        platform.requires(Resettable::<clap::Id>::Reset).help("Probe for a cluster of this kind, in --region or --subnet")
    }),
)]
pub(super) struct Args {
    /// Where to write the result [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Only write the list of targets, to probe from a machine that must not see the plan
    #[arg(long)]
    list: bool,

    /// The region of --platform, when there is no input
    #[arg(long, requires = "platform", conflicts_with_all = ["inputs", "subnet"], value_parser = parse_region)]
    region: Option<String>,

    /// Also try this host (repeatable)
    #[arg(long, value_name = "HOST:PORT")]
    target: Vec<Endpoint>,

    /// Ask only this DNS server (repeatable) [default: this machine's servers, and the nodes']
    #[arg(long, value_name = "IP[:PORT]", value_parser = parse_server)]
    dns: Vec<SocketAddr>,

    /// The metadata service [default: 169.254.169.254:80]
    #[arg(long, value_name = "IP:PORT|none", value_parser = parse_imds)]
    imds: Option<Imds>,

    /// Dial this address for that host, or with * for every host (repeatable; the first match counts)
    #[arg(long, value_name = "HOST:PORT=IP:PORT")]
    connect_to: Vec<Redirect>,

    /// The HTTP proxy, with any credentials [default: the cluster's] [env: WILLJOIN_PROXY]
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,

    /// CA certificates that nodes trust besides the public ones, in PEM (repeatable)
    #[arg(long, value_name = "FILE")]
    ca_file: Vec<PathBuf>,

    /// How long to wait for each answer
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = parse_timeout)]
    timeout: Duration,

    /// The node's address, for a pod that has another; or the subnet, where two have the same range
    #[arg(long, value_name = "IP|SUBNET")]
    from: Option<String>,

    #[command(flatten)]
    input: InputArgs,
}

/// `--proxy` may hold a password.
impl std::fmt::Debug for Args {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Args").finish_non_exhaustive()
    }
}

#[derive(Clone, Copy)]
enum Imds {
    At(SocketAddr),
    None,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    ensure!(cfg!(feature = "probe"), probe::NOT_BUILT);
    let writes = if args.list { FileKind::ProbeTargets } else { FileKind::ProbeResult };
    let named: Vec<_> = args.input.inputs.iter().chain(&args.ca_file).collect();
    args.output.iter().try_for_each(|path| output::refuse_to_replace(path, &named, Some(writes)))?;
    let url =
        args.proxy.clone().or_else(|| std::env::var("WILLJOIN_PROXY").ok().filter(|url| !url.is_empty()));
    let proxy = url.as_deref().map(ProxyUrl::parse).transpose().context("--proxy")?;
    let targets = targets(args, proxy.as_ref().map(|proxy| &proxy.endpoint))?;
    if args.list {
        return write(args, &targets).map(|()| Exit::Pass);
    }

    let imds = match args.imds {
        Some(Imds::At(to)) => Some(Redirect { from: Some(METADATA.into()), to }),
        Some(Imds::None) | None => None,
    };
    let settings = Settings {
        dns_servers: args.dns.clone(),
        redirects: imds.into_iter().chain(args.connect_to.iter().cloned()).collect(),
        ca_files: args.ca_file.clone(),
        proxy_credentials: proxy.and_then(|proxy| proxy.credentials),
        timeout: args.timeout,
        stated_place: args.from.clone(),
    };
    let record = probe::run(&targets, &settings, input::now()?)?;
    let summary = Summary::of(&targets, &record);
    output::remark(&report::probe(&summary, &targets.untested));
    write(args, &record)?;
    Ok(match summary.worst() {
        Seen::Reached => Exit::Pass,
        Seen::Unclear | Seen::Untrusted => Exit::Unknown,
        Seen::Failed => Exit::Fail,
    })
}

fn targets(args: &Args, proxy: Option<&Endpoint>) -> anyhow::Result<Targets> {
    let mut redactor = None;
    let mut targets = if let Some(region) = &args.region {
        let proposal = args.input.proposal.proposal().context("--region needs --platform")?;
        let models =
            estate::in_region(&BUILT_IN, proposal, region).with_context(|| format!("--region {region}"))?;
        let mut targets = Targets::of(&models, &Planned::default(), proxy);
        // They are those of a network that does not exist.
        targets.dns_servers.clear();
        targets
    } else if args.input.is_empty() {
        ensure!(!args.input.has_platform(), "--platform needs --region, or an input and --subnet");
        Targets::default()
    } else {
        let estate = Estate::load(&args.input)?;
        let mut targets = Targets::of(&estate.models, &estate.planned(), proxy);
        estate.target_lists.into_iter().for_each(|list| targets.merge(list));
        redactor = Some(estate.redactor);
        targets
    };
    let mut typed: Vec<_> = args.target.iter().collect();
    typed.iter().for_each(|&to| targets.add(Target::required(to.clone(), Role::Egress)));
    if let Some(proxy) = proxy {
        targets.use_proxy(proxy);
        typed.push(proxy);
    }
    if let Some(redactor) = &redactor {
        withhold_secrets(&mut targets, redactor, &typed)?;
    }
    match args.imds {
        Some(Imds::At(_)) => targets.add(Target::required(METADATA.into(), Role::Imds)),
        Some(Imds::None) => targets.targets.retain(|target| target.to != METADATA.into()),
        None => {}
    }
    ensure!(
        !targets.targets.is_empty(),
        "there is nothing to probe: give an input that holds a cluster, --platform with --region, or --target"
    );
    Ok(targets)
}

/// Leaves out what Terraform marks sensitive, unless the user has typed it.
fn withhold_secrets(targets: &mut Targets, redactor: &Redactor, typed: &[&Endpoint]) -> anyhow::Result<()> {
    let is_secret = |to: &Endpoint| !typed.contains(&to) && redactor.text(&to.to_string()) != to.to_string();
    if targets.targets.iter().flat_map(|target| &target.proxy).any(is_secret) {
        bail!("the cluster's proxy is a sensitive value: give it with --proxy or WILLJOIN_PROXY");
    }
    let withheld =
        targets.targets.extract_if(.., |target| is_secret(&target.to)).map(|target| target.to.to_string());
    let untested = std::mem::take(&mut targets.untested).into_iter().chain(withheld);
    targets.untested = untested.map(|text| redactor.text(&text)).collect();
    targets
        .targets
        .iter_mut()
        .for_each(|target| drop(target.fallback.take_if(|fallback| is_secret(fallback))));
    targets.dns_servers.retain(|&ip| !is_secret(&SocketAddr::new(ip, DNS_PORT).into()));
    Ok(())
}

fn write(args: &Args, file: &impl serde::Serialize) -> anyhow::Result<()> {
    let text = report::json::print(file)?;
    match &args.output {
        Some(path) => output::save(path, &text),
        None => output::print(&text),
    }
}

fn parse_region(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_name
        .then(|| text.to_ascii_lowercase())
        .ok_or("expected a region's name, such as westeurope or eu-west-1")
}

fn parse_server(text: &str) -> Result<SocketAddr, &'static str> {
    let on_usual_port = |_| text.parse::<IpAddr>().map(|ip| SocketAddr::new(ip, DNS_PORT));
    text.parse().or_else(on_usual_port).map_err(|_| "expected an IP address, with or without a port")
}

fn parse_imds(text: &str) -> Result<Imds, &'static str> {
    match text {
        "none" => Ok(Imds::None),
        _ => text.parse().map(Imds::At).map_err(|_| "expected an IP address and a port, or none"),
    }
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let time =
        text.parse::<jiff::SignedDuration>().ok().filter(|time| time.is_positive() && time.as_mins() < 10);
    time.map(|time| time.unsigned_abs())
        .ok_or("expected a length of time under ten minutes, such as 500ms or 5s")
}
