//! `willjoin trace`: one flow, hop by hop.

use std::sync::Arc;

use clap::ValueEnum;
use willjoin_analyzer::checks::{limits, query};
use willjoin_analyzer::sim::{Mark, Status, as_shown};
use willjoin_model::Protocol;

use super::{Exit, output};
use crate::estate::Estate;
use crate::input::InputArgs;
use crate::report::{Trace, TraceFormat};

#[derive(Debug, clap::Args)]
#[command(after_help = super::EXIT_CODES)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,

    /// A pool (also as CLUSTER/POOL) or a subnet, by name or Terraform address, or an address in a subnet
    #[arg(long, value_name = "POOL|SUBNET|IP")]
    from: String,

    /// The destination
    #[arg(long, value_name = "HOST:PORT|IP:PORT", value_parser = willjoin_analyzer::probe::parse_endpoint)]
    to: (String, u16),

    /// The transport
    #[arg(long, value_enum, default_value_t = Transport::Tcp)]
    protocol: Transport,

    /// The format of standard output
    #[arg(long, value_enum, default_value_t = TraceFormat::Text)]
    format: TraceFormat,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Transport {
    Tcp,
    Udp,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    let estate = Estate::load(&args.input)?;
    let (host, port) = &args.to;
    let protocol = match args.protocol {
        Transport::Tcp => Protocol::Tcp,
        Transport::Udp => Protocol::Udp,
    };
    let outcome =
        query::trace(&estate.models, |of| estate.policies.assumptions(of), &args.from, host, protocol, *port)
            .and_then(|outcome| limits::of_flow(&outcome).map(|()| outcome))
            .map_err(|message| estate.redactor.error(&message))?;
    let status = outcome.status();
    let matters = |mark| mark != Mark::Unknown || status == Status::Unknown;
    let mut trace = Trace {
        from: args.from.clone(),
        to: format!("{host}:{port}/{protocol}"),
        status,
        faults: outcome.faults.into_iter().filter(|fault| matters(fault.mark)).collect(),
        assumptions: outcome.assumptions.iter().map(ToString::to_string).collect(),
        path: as_shown(&outcome.path),
    };
    trace.faults.iter_mut().for_each(|fault| estate.follow_back(&mut Arc::make_mut(&mut fault.blame).causes));
    estate.redactor.trace(&mut trace);
    output::print(&args.format.trace(&trace)?)?;
    Ok(match status {
        Status::Open => Exit::Pass,
        Status::Unknown => Exit::Unknown,
        Status::Blocked => Exit::Fail,
    })
}
