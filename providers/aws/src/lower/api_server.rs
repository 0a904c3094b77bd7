//! A cluster's API server: its name, its public endpoint, and its interfaces in the VPC.

use std::sync::Arc;

use willjoin_model::shared_rules::NOT_AUTHORIZED;
use willjoin_model::{
    Addr, Addresses, Answer, Blame, Exit, HopKind, Lookup, Match, Name, PublicAnswer, Source, Target,
};
use willjoin_records::{Known, Unread};

use super::dns::undecided;
use super::groups::Guard;
use super::zones::if_host_names_are_on;
use super::{Lowering, VpcHops, sender};
use crate::eks::{Eks, PoolKind};
use crate::inventory::Borrowed;
use crate::service::cluster_domain;

pub(super) const HTTPS: u16 = 443;

pub(super) struct ApiServer<'i> {
    pub(super) eks: &'i Eks<'i>,
    pub(super) name: Name,
    /// `None` when public access is off.
    public: Known<Option<Addr>>,
    /// Empty when private access is off.
    private: Known<Vec<Addr>>,
    /// Where its calls to nodes start. EKS may put its interfaces in any of the cluster's subnets.
    pub(super) callers: Vec<Arc<Source>>,
}

impl ApiServer<'_> {
    pub(super) fn target(&self) -> Known<Target> {
        let (public, private) = (self.public.clone()?, self.private.clone()?);
        // Without public access, public DNS gives the private addresses.
        let answer = public.clone().map_or_else(|| private.clone(), |public| vec![public]);
        let places = public.into_iter().chain(private).collect();
        Ok(Target::Name { name: self.name.clone(), public: PublicAnswer::Addresses(answer), places })
    }

    /// The record in the zone that EKS hides in the cluster's VPC, which `hops` is or may be.
    pub(super) fn private_record(&self, hops: VpcHops<'_>) -> Option<(Name, Answer)> {
        let private = self.private.clone().ok().filter(|addrs| !addrs.is_empty())?;
        let falls_back = hops.vpc.data.has_dns_hostnames == Ok(false) && matches!(self.public, Ok(Some(_)));
        if falls_back {
            return None;
        }
        let answer = match self.eks.vpc() {
            Ok(_) => Answer::from(Lookup::Addresses(private))
                .noted("EKS's private zone gives the control plane's interfaces"),
            Err(unread) => undecided(&unread),
        };
        Some((self.name.clone(), if_host_names_are_on(hops, &self.eks.cluster.origin, answer)))
    }
}

impl<'i> Lowering<'i> {
    pub(super) fn api_server(&mut self, eks: &'i Eks<'i>) -> ApiServer<'i> {
        let (cluster, settings) = (eks.cluster, eks.settings());
        let name = match (&settings.host, eks.region()) {
            (Some(host), _) => Name::parse(host),
            (None, Some(region)) => {
                Name::new_under(&cluster_domain(&region, settings.is_ipv6 == Ok(true)), cluster.id.clone())
            }
            (None, None) => Name::parse("*.eks.amazonaws.com"),
        };
        let groups = settings
            .further_groups
            .clone()
            .and_then(|groups| Ok([groups, vec![settings.own_group.clone()?]].concat()));
        let mut guard = Guard::new(groups, &cluster.origin, HTTPS);
        // The pools that EKS does not give the cluster's own group.
        for pool in &eks.pools {
            let groups = pool.own_groups().unwrap_or_default();
            if !groups.is_empty() || matches!(pool.kind, PoolKind::SelfManaged(_)) {
                let groups = groups.iter().filter_map(|id| self.inventory.security_groups.get(id));
                guard
                    .suspects
                    .extend([pool.settings_origin()].into_iter().chain(groups.map(|group| &group.origin)));
            }
        }
        let (mut interfaces, mut callers) = (Vec::new(), Vec::new());
        let segments = self.segments_of(&settings.subnets, &cluster.origin);
        for &segment in segments.iter().flatten() {
            let label = format!("the control plane in {}", segment.subnet.name).into();
            let addr = self.guarded(Addr { label, ..self.subnet_addr(segment) }, &guard, Vec::new());
            // The nodes of an IPv6 cluster are known by their IPv6 addresses.
            let own = match settings.is_ipv6 {
                Ok(true) => self.in_groups(
                    Addr { label: addr.label.clone(), ..self.subnet_addr_v6(segment) },
                    &guard.groups,
                ),
                _ => addr.clone(),
            };
            callers.push(Arc::new(sender(segment, own, self.egress(&guard, segment.send))));
            interfaces.push(addr);
        }
        let is_local = match settings.is_on_outpost {
            true => Err(Unread::part(&cluster.origin, "a control plane on Outposts is not modelled")),
            false => Ok(()),
        };
        let private = is_local.and(settings.has_private_access.known()).and_then(|is_on| match is_on {
            true => segments.map(|_| interfaces),
            false => Ok(Vec::new()),
        });
        let public =
            settings.has_public_access.known().map(|is_on| is_on.then(|| self.public_endpoint(eks, &name)));
        ApiServer { eks, name, public, private, callers }
    }

    fn public_endpoint(&mut self, eks: &Eks<'_>, name: &Name) -> Addr {
        let (settings, addr) = (eks.settings(), self.internet.host(name));
        let origin = &settings.public_ranges_at.0;
        if settings.public_ranges.is_empty() {
            return addr;
        }
        let admitted: Addresses =
            settings.public_ranges.iter().map(|range| self.addresses(range, origin)).collect();
        let blame = Blame::new(&NOT_AUTHORIZED, origin, "does not list the address that nodes come from")
            .fix("add every NAT gateway's address to public_access_cidrs by reference, or turn endpoint_private_access on");
        let rules =
            vec![Match::from(admitted).then(Exit::to(self.outside).noted("public_access_cidrs admits it"))];
        addr.behind(
            self.network.add(origin, HopKind::Filter { rules, otherwise: Exit::drop(blame), replies: None }),
        )
    }
}
