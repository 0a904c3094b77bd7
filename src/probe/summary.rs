//! What a run shows by itself, with no model to weigh it against.

use willjoin_analyzer::probe::record::{Lookup, Reply};
use willjoin_analyzer::probe::targets::{Role, Target};
use willjoin_analyzer::probe::{Endpoint, Observation, Record, Seen, Targets};

pub(crate) struct Summary<'a> {
    pub(crate) servers: Vec<ServerTally>,
    pub(crate) targets: Vec<(&'a Target, Observation)>,
}

pub(crate) struct ServerTally {
    pub(crate) server: std::net::SocketAddr,
    pub(crate) asked: usize,
    pub(crate) resolved: usize,
    /// The slowest reply, if there was any.
    pub(crate) slowest: Option<u64>,
}

impl<'a> Summary<'a> {
    pub(crate) fn of(targets: &'a Targets, record: &Record) -> Self {
        let mut servers = Vec::new();
        for Lookup { server, .. } in &record.lookups {
            if !servers.contains(server) {
                servers.push(*server);
            }
        }
        let tally = |server| {
            let own = || record.lookups.iter().filter(move |lookup| lookup.server == server);
            ServerTally {
                server,
                asked: own().count(),
                resolved: own().filter(|lookup| lookup.is_answered()).count(),
                slowest: own()
                    .filter(|lookup| lookup.reply != Reply::Silence)
                    .map(|lookup| lookup.milliseconds)
                    .max(),
            }
        };
        Self {
            servers: servers.into_iter().map(tally).collect(),
            targets: targets
                .targets
                .iter()
                .filter_map(|target| Some((target, observe(target, record)?)))
                .collect(),
        }
    }

    /// The worst that befell anything that nodes cannot join without.
    pub(crate) fn worst(&self) -> Seen {
        let seen = |to: &Endpoint| {
            self.targets.iter().find(|(target, _)| target.to == *to).map(|(_, observation)| observation.seen)
        };
        let required = self.targets.iter().filter(|(target, _)| target.is_required);
        let with_fallback = required.map(|(target, observation)| {
            target
                .fallback
                .as_ref()
                .and_then(seen)
                .map_or(observation.seen, |other| other.min(observation.seen))
        });
        with_fallback.max().unwrap_or(Seen::Reached)
    }
}

fn observe(target: &Target, record: &Record) -> Option<Observation> {
    let host = target.proxy.as_ref().unwrap_or(&target.to).host();
    let lookups: Vec<_> = record.lookups.iter().filter(|lookup| lookup.name == host).collect();
    let connections =
        record.connections.iter().filter(|own| (&own.to, &own.proxy) == (&target.to, &target.proxy));
    Observation::of_lookups(&lookups).filter(|lookup| lookup.seen == Seen::Failed).or_else(|| {
        Observation::of_connections(&connections.collect::<Vec<_>>(), target.role == Role::ApiServer)
    })
}
