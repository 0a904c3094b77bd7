//! The hosts outside the cluster that nodes need, directly or through a proxy.

use std::sync::Arc;

use willjoin_model::shared_rules::OPAQUE_HOP;
use willjoin_model::{Addr, Blame, Holds, IpSet, Name, NamePattern, Need, NeedKind, Proxied, Target};
use willjoin_records::Known;

use super::Lowering;
use super::addresses::{public_services, tagged};
use super::locate::Found;
use super::needs::Nodes;
use crate::aks::Aks;
use crate::environment::{Feature, Host};
use crate::inventory::{Address, Bootstrap, Proxy, ProxyHost};

impl<'i> Lowering<'i> {
    /// The look-up that shows whether DNS works, then the registry, then the rest.
    pub(super) fn egress_needs(&mut self, nodes: &Nodes<'_, 'i>) -> Known<Vec<Need>> {
        let settings = nodes.aks.settings();
        let bootstrap = settings.bootstrap.clone()?;
        let mut public = public_needs(nodes, &bootstrap)?;
        if let Some(proxy) = settings.proxy.clone()? {
            public = self.proxied(nodes, &proxy, public)?;
        }
        let private = match &bootstrap {
            Bootstrap::Cache(registry) => self.registry_needs(nodes, registry.as_ref())?,
            Bootstrap::Direct => Vec::new(),
        };
        let named = public.iter().find(|need| private.is_empty() && matches!(need.to, Target::Name { .. }));
        let lookup = named.map(|need| Need { kind: NeedKind::Dns, ..need.clone() });
        Ok(lookup.into_iter().chain(private).chain(public).collect())
    }

    /// The way to the proxy, what it passes, which is not known, and the needs that go around it.
    fn proxied(&mut self, nodes: &Nodes<'_, 'i>, proxy: &Proxy, needs: Vec<Need>) -> Known<Vec<Need>> {
        let Some(url) = proxy.https.clone()?.or(proxy.http.clone()?) else { return Ok(needs) };
        let host = match &url.host {
            ProxyHost::Name(name) => Some(name.clone()),
            ProxyHost::Address(address) => address.literal().map(IpSet::to_string),
        };
        let to = self.proxy_target(nodes.aks, proxy, url.host)?;
        let reach = Need::fatal(NeedKind::Egress, "their proxy", &nodes.from, to, url.port);
        let gap = Blame::new(&OPAQUE_HOP, &proxy.written, "what the proxy passes cannot be read")
            .fix("check that the proxy allows AKS's required hosts");
        let gap = Arc::new(gap);
        let beyond =
            self.unknown_need(nodes, NeedKind::Egress, "the Internet through their proxy", gap.clone());
        let (direct, needs): (Vec<_>, _) = needs.into_iter().partition(|need| is_exception(proxy, &need.to));
        let address = host.filter(|_| !url.is_https).map(|host| (host, url.port));
        let proxied = Some(Proxied { address, entry: beyond.from.first, gap, way: None, needs }.into());
        Ok([vec![reach.symptom(nodes.bootstrap_failure("50")), Need { proxied, ..beyond }], direct].concat())
    }

    fn proxy_target(&mut self, aks: &Aks<'i>, proxy: &Proxy, host: ProxyHost) -> Known<Target> {
        let anywhere = |label: &str| Addr::one(label, public_services().union(&IpSet::private()));
        let address = match host {
            // The name may be a private one that we cannot place, so no drop on the way there is certain.
            ProxyHost::Name(name) => return Ok(Target::public(Name::parse(&name), anywhere(&name))),
            ProxyHost::Address(address) => address,
        };
        let found = aks.vnet().map(|vnet| self.locate(vnet, &Ok(address.clone()), &proxy.written));
        Ok(Target::Address(match (found, address) {
            (Some(Found::Resident(resident, _)), _) => self.addr_of(resident),
            (_, Address::Literal(ip)) => Addr::each(ip.to_string(), ip),
            _ => anywhere("the proxy"),
        }))
    }
}

fn public_needs(nodes: &Nodes<'_, '_>, bootstrap: &Bootstrap) -> Known<Vec<Need>> {
    let (aks, region) = (nodes.aks, nodes.aks.region_or_any()?);
    let is_needed = |(_, host): &(usize, &Host)| match (host.feature, bootstrap) {
        // The cache stands in for the registry and the packages. Isolation ends the need for the APIs too.
        (Feature::Bootstrap, Bootstrap::Cache(_)) => host.is_cloud_api() && !aks.is_isolated(),
        (feature, _) => nodes.features.contains(&feature),
    };
    let need = |(position, host): (usize, &Host)| {
        let target = |name: &str| {
            let name = Name::parse(&name.replace("{region}", region));
            Target::public(name.clone(), tagged(Addr::service(name.to_string()), host.tags, region))
        };
        let symptom = match (position, host.feature) {
            (0, _) => Some(nodes.bootstrap_failure("50").into()),
            (_, Feature::Bootstrap) => Some("creation or system pods will probably fail".into()),
            _ => None,
        };
        let need = Need::fatal(NeedKind::Egress, host.purpose, &nodes.from, target(host.name), host.port);
        Need { impact: host.impact, fallback: host.fallback.map(target).map(Box::new), symptom, ..need }
    };
    Ok(aks.cloud().hosts().iter().enumerate().filter(is_needed).map(need).collect())
}

fn is_exception(proxy: &Proxy, target: &Target) -> bool {
    let Target::Name { name, .. } = target else { return false };
    proxy.exceptions.iter().any(|entry| NamePattern::no_proxy(entry).holds(name) == Holds::Yes)
}
