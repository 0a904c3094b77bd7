//! What to probe. As a file, it lets a probe run where no plan may be copied.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use serde::{Deserialize, Serialize};
use willjoin_model::{Extent, Impact, Model, Need, NeedKind, Protocol, Source};

use super::{Endpoint, Planned};

pub const VERSION: u64 = 1;
pub const VERSION_KEY: &str = "willjoin_targets";
pub const METADATA: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(169, 254, 169, 254)), 80);
pub const HTTP: u16 = 80;

#[derive(Debug, Serialize, Deserialize)]
pub struct Targets {
    willjoin_targets: u64,
    /// The nodes' servers, where their addresses are known.
    #[serde(default)]
    pub dns_servers: Vec<IpAddr>,
    pub targets: Vec<Target>,
    /// What nodes need and no probe can try.
    #[serde(default)]
    pub untested: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub to: Endpoint,
    pub role: Role,
    /// Whether nodes cannot join without it, or else its fallback.
    pub is_required: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Endpoint>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy: Option<Endpoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    ApiServer,
    Imds,
    Egress,
}

impl Default for Targets {
    fn default() -> Self {
        Self {
            willjoin_targets: VERSION,
            dns_servers: Vec::new(),
            targets: Vec::new(),
            untested: BTreeSet::new(),
        }
    }
}

impl Target {
    pub fn required(to: Endpoint, role: Role) -> Self {
        Self { to, role, is_required: true, fallback: None, proxy: None }
    }
}

impl Targets {
    /// What every pool of the models needs. `given_proxy` takes the place of each cluster's own.
    pub fn of(models: &[Model], planned: &Planned, given_proxy: Option<&Endpoint>) -> Self {
        let mut targets = Self::default();
        for cluster in models.iter().flat_map(|model| &model.clusters) {
            let has_api_server = planned.keeps_api_server(cluster);
            let needs = cluster.pools.iter().flat_map(|pool| pool.needs.iter());
            for need in needs.filter(|need| !matches!(need.kind, NeedKind::Dns | NeedKind::Cluster)) {
                targets.add_servers(servers(&need.from).flatten());
                let Some(proxied) = &need.proxied else {
                    targets.add_need(need, None, has_api_server);
                    continue;
                };
                let Some(proxy) = given_proxy.cloned().or_else(|| Endpoint::of_proxy(proxied)) else {
                    let lacking = |need: &Need| format!("{}:{}, which needs --proxy", need.to, need.port);
                    targets.untested.extend(proxied.needs.iter().map(lacking));
                    continue;
                };
                let is_required = need.impact == Impact::Fatal;
                targets.add(Target { is_required, ..Target::required(proxy.clone(), Role::Egress) });
                proxied.needs.iter().for_each(|need| targets.add_need(need, Some(&proxy), has_api_server));
            }
        }
        targets
    }

    pub fn merge(&mut self, other: Self) {
        self.add_servers(other.dns_servers);
        other.targets.into_iter().for_each(|target| self.add(target));
        self.untested.extend(other.untested);
    }

    pub fn add(&mut self, target: Target) {
        match self.targets.iter_mut().find(|own| (&own.to, &own.proxy) == (&target.to, &target.proxy)) {
            Some(own) => own.is_required |= target.is_required,
            None => self.targets.push(target),
        }
    }

    pub fn is_proxy(&self, endpoint: &Endpoint) -> bool {
        self.targets.iter().any(|target| target.proxy.as_ref() == Some(endpoint))
    }

    /// Puts `proxy` in the place of the clusters' own. If they have none, it serves every secure egress host.
    pub fn use_proxy(&mut self, proxy: &Endpoint) {
        let own: BTreeSet<_> = self.targets.iter().filter_map(|target| target.proxy.clone()).collect();
        for mut target in std::mem::take(&mut self.targets).into_iter().filter(|old| !own.contains(&old.to)) {
            let is_secure_egress = target.role == Role::Egress && target.to.port() != HTTP;
            if target.proxy.is_some() || own.is_empty() && is_secure_egress {
                target.proxy = Some(proxy.clone());
            }
            self.add(target);
        }
        self.add(Target::required(proxy.clone(), Role::Egress));
    }

    fn add_servers(&mut self, servers: impl IntoIterator<Item = IpAddr>) {
        for server in servers {
            if !self.dns_servers.contains(&server) {
                self.dns_servers.push(server);
            }
        }
    }

    fn add_need(&mut self, need: &Need, proxy: Option<&Endpoint>, has_api_server: bool) {
        let endpoint = |target| askable(need, target, has_api_server);
        // Plain HTTP has a proxy setting of its own.
        let Some(to) = endpoint(&need.to).filter(|_| proxy.is_none() || need.port != HTTP) else {
            self.untested.insert(format!("{}:{}", need.to, need.port));
            return;
        };
        let role = match need.kind {
            NeedKind::ApiServer => Role::ApiServer,
            NeedKind::Imds => Role::Imds,
            _ => Role::Egress,
        };
        let fallback = need.fallback.as_deref().and_then(endpoint);
        let plain = |to| Target { to, role, is_required: false, fallback: None, proxy: proxy.cloned() };
        self.add(Target {
            is_required: need.impact == Impact::Fatal,
            fallback: fallback.clone(),
            ..plain(to)
        });
        fallback.into_iter().for_each(|fallback| self.add(plain(fallback)));
    }
}

/// Where a probe would go to try `target`, which is the need's destination or its fallback.
pub(crate) fn askable(
    need: &Need,
    target: &willjoin_model::Target,
    has_api_server: bool,
) -> Option<Endpoint> {
    let can_try = match need.kind {
        NeedKind::Dns => true,
        NeedKind::Cluster => false,
        NeedKind::ApiServer => has_api_server && need.protocol == Protocol::Tcp,
        NeedKind::Imds | NeedKind::Egress => need.protocol == Protocol::Tcp,
    };
    can_try.then(|| Endpoint::of(target, need.port))?
}

/// The address of each of a sender's DNS servers, in order, where it is known.
pub fn servers(from: &Source) -> impl Iterator<Item = Option<IpAddr>> {
    let servers = from.dns.iter().flat_map(|client| &client.servers);
    servers.map(|server| server.addr.as_ref().filter(|addr| addr.extent == Extent::Each)?.range.single())
}
