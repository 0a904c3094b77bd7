//! What Amazon's resolver answers in a VPC: the most specific of its rules, private zones and endpoints.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use willjoin_model::shared_rules::ZONE_HIDES_NAME;
use willjoin_model::{Answer, Blame, DnsClient, Effect, Lookup, NamePattern, Origin, Resolver, ServerChoice};
use willjoin_records::{Known, Object, Unread};

use super::api_server::{ApiServer, HTTPS};
use super::contents::ByVpc;
use super::dns::{DNS_PORT, undecided};
use super::groups::Guard;
use super::{Lowering, VpcHops, sender};
use crate::inventory::{Address, Borrowed, EndpointKind, Find, ResolverAction, whole};
use crate::registry::{ENDPOINT_MISSING, VPC_DNS_OFF};
use crate::service::EndpointService;

/// Where the names lie that an endpoint can take over.
const SERVICE_DOMAINS: [&str; 4] = ["amazonaws.com", "amazonaws.com.cn", "api.aws", "on.aws"];

type Claim = (NamePattern, Answer);

/// The longer a domain, the more specific it is.
fn specificity(pattern: &NamePattern) -> usize {
    let (NamePattern::Exact(text) | NamePattern::EndsWith(text) | NamePattern::Domain(text)) = pattern;
    text.len()
}

/// The answer, unless the VPC does not serve private names.
pub(super) fn if_host_names_are_on(hops: VpcHops<'_>, owner: &Origin, answer: Answer) -> Answer {
    let blame = Blame::new(
        &VPC_DNS_OFF,
        &hops.vpc.data.dns_hostnames_at,
        "has DNS host names off, so its private names are not served",
    );
    match &hops.vpc.data.has_dns_hostnames {
        Ok(true) => answer,
        Ok(false) => answer.with(Effect::Drop(blame.cause(owner).into())),
        Err(unread) => answer.with(Effect::Unknown(unread.gap())),
    }
}

impl<'i> Lowering<'i> {
    pub(super) fn define_amazon_dns(&mut self, hops: VpcHops<'i>, servers: &ByVpc<'i, &ApiServer<'i>>) {
        let vpc = hops.vpc;
        let resolver = match vpc.data.has_dns_support {
            Ok(false) => {
                let blame = Blame::new(
                    &VPC_DNS_OFF,
                    &vpc.data.dns_support_at,
                    "has DNS support off, so Amazon's resolver does not answer",
                );
                Ok(Resolver::always(
                    &vpc.origin,
                    Answer::from(Lookup::Timeout).with(Effect::Drop(blame.into())),
                ))
            }
            _ => self.view(hops, servers).and_then(|view| {
                let view = self.network.add_resolver(view);
                self.dns_firewall(hops, view)
            }),
        };
        let resolver = resolver.unwrap_or_else(|unread| Resolver::always(&vpc.origin, undecided(&unread)));
        self.network.define_resolver(hops.amazon_dns, resolver);
    }

    fn view(&mut self, hops: VpcHops<'i>, servers: &ByVpc<'i, &ApiServer<'i>>) -> Known<Resolver> {
        let vpc = hops.vpc;
        if let Some(link) = self.inventory.profile_links.all_below(&vpc.id)?.first() {
            return Err(Unread::part(&link.origin, "what a Route 53 Profile adds is not modelled"));
        }
        // On the same name a forwarding rule beats a zone, and the sort keeps that order.
        let mut rules =
            [self.resolver_rules(hops)?, self.endpoint_names(hops)?, self.private_zones(hops)?].concat();
        rules.sort_by_key(|(pattern, _)| Reverse(specificity(pattern)));
        let otherwise = match whole(vpc).and(vpc.data.has_dns_support.known()) {
            Ok(_) => Answer::from(Lookup::Public).noted("Amazon's resolver gives the public answer"),
            Err(unread) => undecided(&unread),
        };
        let records: BTreeMap<_, _> =
            servers.of(&vpc.id).filter_map(|server| server.private_record(hops)).collect();
        Ok(Resolver { origin: vpc.origin.clone(), records, rules, otherwise })
    }

    fn endpoint_names(&mut self, hops: VpcHops<'i>) -> Known<Vec<Claim>> {
        let inventory = self.inventory;
        let mut claims = Vec::new();
        if let Err(unread) = inventory.endpoints.complete_below(&hops.vpc.id) {
            claims.extend(SERVICE_DOMAINS.map(|domain| (NamePattern::domain(domain), undecided(&unread))));
        }
        for endpoint in self.contents.endpoints.of(&hops.vpc.id) {
            let is_on = inventory.has_private_dns(endpoint);
            if endpoint.data.kind.clone()? != EndpointKind::Interface
                || is_on == Ok(false)
                || endpoint.data.is_for_inbound_queries_only
            {
                continue;
            }
            let Some(service) = EndpointService::parse(endpoint.data.service.known()?) else { continue };
            let answer =
                match is_on.and(endpoint.data.vpc.known()).and_then(|_| self.endpoint_addrs(endpoint)) {
                    Ok(addrs) if addrs.is_empty() => {
                        let blame = Blame::new(
                            &ENDPOINT_MISSING,
                            &endpoint.origin,
                            "takes over the name, but is in no subnet",
                        );
                        Answer::none(Effect::Drop(blame.fix("give it subnet_ids").into()))
                    }
                    Ok(addrs) => {
                        let answer = Answer::from(Lookup::Addresses(addrs))
                            .noted(format!("private DNS of the endpoint {}", endpoint.name));
                        if_host_names_are_on(hops, &endpoint.origin, answer)
                    }
                    Err(unread) => undecided(&unread),
                };
            claims.extend(service.private_names().into_iter().map(|name| (name, answer.clone())));
        }
        Ok(claims)
    }

    fn private_zones(&mut self, hops: VpcHops<'i>) -> Known<Vec<Claim>> {
        let mut claims = Vec::new();
        for link in self.inventory.zone_links.all_below(&hops.vpc.id)? {
            let zone = self.inventory.zones.find(link.data.known()?, "private zone", &link.origin)?;
            let resolver = self
                .zone(hops, zone, &link.origin)
                .unwrap_or_else(|unread| Resolver::always(&zone.origin, undecided(&unread)));
            let answer = Answer::from(Lookup::Ask(self.network.add_resolver(resolver)));
            claims.push((
                NamePattern::domain(zone.data.known()?),
                if_host_names_are_on(hops, &zone.origin, answer),
            ));
        }
        Ok(claims)
    }

    fn zone(&mut self, hops: VpcHops<'i>, zone: &'i Object<Known<String>>, link: &Origin) -> Known<Resolver> {
        let domain = zone.data.known()?;
        let mut rules = Vec::new();
        for object in self.inventory.records.all_below(&zone.id)? {
            let record = object.data.known()?;
            let name = match &record.name {
                own if own.is_empty() => domain.clone(),
                own if own == domain || own.ends_with(&format!(".{domain}")) => own.clone(),
                own => format!("{own}.{domain}"),
            };
            let addrs = record
                .values
                .iter()
                .map(|value| self.locate(hops, value, &object.origin, HTTPS))
                .collect::<Known<Vec<_>>>();
            let answer = addrs.map(|addrs| {
                Answer::from(Lookup::Addresses(addrs.concat())).noted(format!("the record {name}"))
            });
            rules.push((NamePattern::glob(&name), answer.unwrap_or_else(|unread| undecided(&unread))));
        }
        rules.sort_by_key(|(pattern, _)| Reverse(specificity(pattern)));
        let blame = Blame::new(
            &ZONE_HIDES_NAME,
            &zone.origin,
            format!("owns {domain}, and has no record for the name"),
        )
        .cause(link);
        let otherwise = whole(zone)
            .map_or_else(|unread| undecided(&unread), |_| Answer::none(Effect::Drop(blame.into())));
        Ok(Resolver { origin: zone.origin.clone(), records: BTreeMap::new(), rules, otherwise })
    }

    fn resolver_rules(&mut self, hops: VpcHops<'i>) -> Known<Vec<Claim>> {
        let mut claims = Vec::new();
        for link in self.inventory.resolver_rule_links.all_below(&hops.vpc.id)? {
            let object =
                self.inventory.resolver_rules.find(link.data.known()?, "Resolver rule", &link.origin)?;
            let rule = object.data.known()?;
            let answer = rule.action.known().and_then(|action| match action {
                ResolverAction::System => {
                    Ok(Answer::from(Lookup::Public).noted(format!("the system rule for {}", rule.domain)))
                }
                ResolverAction::Forward { endpoint, targets } => {
                    self.forwarding(endpoint, targets, &object.origin)
                }
            });
            let resolver =
                Resolver::always(&object.origin, answer.unwrap_or_else(|unread| undecided(&unread)));
            claims.push((
                NamePattern::domain(&rule.domain),
                Lookup::Ask(self.network.add_resolver(resolver)).into(),
            ));
        }
        Ok(claims)
    }

    /// Queries leave from the outbound endpoint's first interface. Resolver tries each target in turn.
    fn forwarding(&mut self, endpoint: &str, targets: &[Address], rule: &Origin) -> Known<Answer> {
        let object = self.inventory.resolver_endpoints.find(endpoint, "Resolver endpoint", rule)?;
        let endpoint = object.data.known()?;
        let interface = self.resolver_interfaces(object, endpoint)?.into_iter().next();
        let (segment, addr, _) =
            interface.ok_or_else(|| Unread::value(&object.origin, "it has no address"))?;
        let guard = Guard::new(endpoint.groups.clone(), &object.origin, DNS_PORT);
        let from =
            Arc::new(sender(segment, self.in_groups(addr, &guard.groups), self.egress(&guard, segment.send)));
        let hops = self.vpc_of(segment)?;
        let servers = targets
            .iter()
            .map(|target| self.servers_at(hops, target, rule))
            .collect::<Known<Vec<_>>>()?
            .concat();
        let client = DnsClient { from, servers, choice: ServerChoice::InOrder };
        Ok(Answer::from(Lookup::Forward(Arc::new(client))).noted(format!("forwards through {}", object.name)))
    }
}
