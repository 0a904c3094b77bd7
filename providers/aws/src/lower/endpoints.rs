//! Gateway and interface endpoints, and their policies.

use willjoin_model::{
    Addr, Addresses, Blame, Effect, Exit, FilterRule, Holds, HopKind, IpSet, Match, NamePattern, Origin,
    Route,
};
use willjoin_records::{Known, Object, Table, Unread};

use super::addresses::{SERVICE_LENGTH, service_addresses};
use super::api_server::HTTPS;
use super::groups::Guard;
use super::{Lowering, VpcHops};
use crate::inventory::{Borrowed, Endpoint, EndpointKind, Find, Holder, Id, Link, only_below};
use crate::policy::{self, Request};
use crate::registry::{ENDPOINT_MISSING, ENDPOINT_POLICY_DENIES};
use crate::service::{EndpointService, Service};

fn linked(links: &Table<Link>, endpoint: &Object<Endpoint>) -> Known<Vec<Id>> {
    links.all_below(&endpoint.id)?.into_iter().map(|link| link.data.clone()).collect()
}

impl<'i> Lowering<'i> {
    /// A gateway endpoint is a route to its service's prefix list, in each table that it is tied to.
    pub(super) fn gateway_endpoint_routes(
        &mut self,
        hops: VpcHops<'i>,
        table: &Object<Holder>,
    ) -> Vec<Route> {
        let mut routes = Vec::new();
        if let (Err(unread), Some(region)) =
            (self.inventory.endpoints.complete_below(&hops.vpc.id), &hops.vpc.data.region)
        {
            let to = service_addresses(&format!("com.amazonaws.{region}.s3"));
            routes.push(Route { to, length: SERVICE_LENGTH, exit: Exit::unknown(unread.gap()) });
        }
        for endpoint in self.contents.endpoints.of(&hops.vpc.id) {
            if endpoint.data.kind.as_ref().is_ok_and(|kind| *kind != EndpointKind::Gateway) {
                continue;
            }
            let to = endpoint.data.service.as_deref().map_or_else(|_| self.internet.any(), service_addresses);
            let tables = endpoint.data.service.known().and(linked(&self.inventory.endpoint_tables, endpoint));
            let exit = match tables {
                Ok(tables) if !tables.contains(&table.id) => continue,
                Ok(_) => self.via_gateway_endpoint(hops, endpoint),
                Err(unread) => Exit::unknown(unread.gap()),
            };
            routes.push(Route { to, length: SERVICE_LENGTH, exit: exit.written_at(&endpoint.origin) });
        }
        routes
    }

    fn via_gateway_endpoint(&mut self, hops: VpcHops<'i>, endpoint: &'i Object<Endpoint>) -> Exit {
        let gate = self.shared("gateway endpoint", endpoint.id.to_string(), &endpoint.origin, |lowering| {
            let service = lowering.network.add(&endpoint.origin, HopKind::Host { reply: Some(hops.deliver) });
            let mut rules = lowering.policy_rules(endpoint);
            rules.push(
                Match::from(Addresses::declared(hops.vpc.id.clone(), IpSet::any())).then(Exit::to(service)),
            );
            let foreign = Blame::new(
                &ENDPOINT_MISSING,
                &endpoint.origin,
                "takes traffic that comes from another VPC, and does not serve it",
            );
            HopKind::Filter {
                rules,
                otherwise: Exit::drop(
                    foreign.fix("untie it from the route table of the attachment's subnets"),
                ),
                replies: None,
            }
        });
        Exit::to(gate).noted(format!("leads to the gateway endpoint {}", endpoint.name))
    }

    /// Where a table has no route for one of AWS's services, these blame what was meant to serve it.
    pub(super) fn unserved_service_routes(
        &self,
        hops: VpcHops<'i>,
        table: &Object<Holder>,
        no_route: &Blame,
    ) -> Vec<Route> {
        let inventory = self.inventory;
        let is_own =
            |endpoint: &&Object<Endpoint>| endpoint.data.vpc.as_ref().is_ok_and(|vpc| *vpc == hops.vpc.id);
        let unserved = |to, blame: Blame| Route { to, length: 0, exit: Exit::drop(blame) };
        let endpoints = || self.contents.endpoints.of(&hops.vpc.id);
        let mut routes = Vec::new();
        for endpoint in endpoints().chain(inventory.endpoints.deleted()).filter(is_own) {
            let label = match endpoint.data.kind {
                _ if inventory.endpoints.get(&endpoint.id).is_none() => {
                    "is deleted, and no route leads out".to_owned()
                }
                Ok(EndpointKind::Gateway) => format!("is not tied to the route table {}", table.name),
                _ if inventory.has_private_dns(endpoint) == Ok(false) => {
                    "has private DNS off, and no route leads out".to_owned()
                }
                _ => continue,
            };
            let blame = Blame::new(&ENDPOINT_MISSING, &endpoint.origin, label).causes(&no_route.causes);
            routes.extend(
                endpoint.data.service.as_deref().map(|service| unserved(service_addresses(service), blame)),
            );
        }
        let is_interface = |endpoint: &&Object<Endpoint>| endpoint.data.kind == Ok(EndpointKind::Interface);
        if let Some(sibling) = endpoints().filter(is_own).find(is_interface)
            && let Some(own) = sibling.data.service.as_deref().ok().and_then(EndpointService::parse)
        {
            let services =
                Service::ALL.iter().filter_map(|service| EndpointService::of_host(&service.host(own.home())));
            // A route that the plan deletes is the likelier fault.
            let is_intact = inventory.routes.deleted_below(&table.id).next().is_none()
                && no_route.causes.first() == Some(&table.origin);
            for name in services.map(|service| service.group()).filter(|_| is_intact) {
                // It belongs beside the endpoints that there are.
                let missing = Origin { id: name.as_str().into(), ..sibling.origin.clone() };
                let label = format!(
                    "{} has endpoints for other services, and neither this one nor a route out",
                    hops.vpc.name
                );
                let blame = Blame::new(&ENDPOINT_MISSING, &missing, label).causes([
                    &hops.vpc.origin,
                    &table.origin,
                    &sibling.origin,
                ]);
                routes.push(unserved(
                    service_addresses(&name),
                    blame.fix(format!("add an endpoint for {name}")),
                ));
            }
        }
        routes
    }

    /// The interfaces of an interface endpoint, one in each of its subnets.
    pub(super) fn endpoint_addrs(&mut self, endpoint: &'i Object<Endpoint>) -> Known<Vec<Addr>> {
        if endpoint.data.kind.clone()? != EndpointKind::Interface {
            return Ok(Vec::new());
        }
        let default_group =
            || self.vpc(endpoint.data.vpc.known()?, &endpoint.origin)?.vpc.data.default_group.clone();
        let groups = linked(&self.inventory.endpoint_groups, endpoint)
            .and_then(|groups| if groups.is_empty() { Ok(vec![default_group()?]) } else { Ok(groups) });
        let guard = Guard { is_on_endpoint: true, ..Guard::new(groups, &endpoint.origin, HTTPS) };
        let segments =
            self.segments_of(&linked(&self.inventory.endpoint_subnets, endpoint), &endpoint.origin)?;
        let addr = |segment| {
            self.guarded(self.interface_addr(endpoint, segment, None), &guard, self.policy_rules(endpoint))
        };
        Ok(segments.into_iter().map(addr).collect())
    }

    /// Drops the requests of nodes that an endpoint's policy does not allow.
    fn policy_rules(&self, endpoint: &Object<Endpoint>) -> Vec<FilterRule> {
        let Some(own) = endpoint.data.service.as_deref().ok().and_then(EndpointService::parse) else {
            return Vec::new();
        };
        let (policy, origin) = match only_below(&self.inventory.endpoint_policies, &endpoint.id) {
            Ok(Some(separate)) => (separate.data.known().map(Some), &separate.origin),
            Ok(None) => (endpoint.data.policy.known().map(Option::as_ref), &endpoint.origin),
            Err(unread) => (Err(unread), &endpoint.origin),
        };
        let rule = |service: Service| {
            let (resource, actions) = (service.resource(own.home()), service.actions().join(" and "));
            let request = |action| Request {
                action,
                resource: resource.as_deref(),
                principal: None,
                is_signed_by_aws: service == Service::Layers,
                is_through_endpoint: true,
                role: None,
            };
            let answer = policy.clone().map(|policy| {
                policy.map_or(Holds::Yes, |policy| {
                    Holds::all(service.actions().iter().map(|action| policy::allows(policy, request(action))))
                })
            });
            let doubt = match answer {
                Ok(Holds::Yes) => return None,
                Ok(Holds::No) => None,
                Ok(Holds::Maybe) => {
                    Some(Unread::value(origin, format!("its policy may or may not allow {actions}")).gap())
                }
                Err(unread) => Some(unread.gap()),
            };
            let blame = Blame::new(
                &ENDPOINT_POLICY_DENIES,
                origin,
                format!("its policy does not allow {actions} for nodes"),
            );
            let names = [NamePattern::glob(&service.host(own.home()).to_string())];
            let exit = Exit::default().with(Effect::Drop(blame.cause(&endpoint.origin).into()));
            Some(Match { names: Some(names.into()), doubt, ..Match::default() }.then(exit))
        };
        own.services().filter_map(rule).collect()
    }
}
