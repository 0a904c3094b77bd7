//! Narrows where a name may live to where a probe's look-up put it.

use std::net::IpAddr;

use willjoin_model::{Addr, IpSet, Model, Need, NeedKind, PublicAnswer, Target};

/// `None` when an answer lies where the probe's way and the nodes' cannot be compared.
pub(super) fn pinned(model: &Model, need: &Need, target: &Target, answers: &[IpAddr]) -> Option<Target> {
    let Target::Name { name, public, places } = target else { return Some(target.clone()) };
    if answers.is_empty() || need.kind == NeedKind::Dns {
        return Some(target.clone());
    }
    let private = IpSet::private();
    let is_vendor = need.kind != NeedKind::ApiServer
        && matches!(public, PublicAnswer::Addresses(all) if all.iter().all(|addr| !addr.range.overlaps(&private)));
    let place_of = |&ip: &IpAddr| {
        let at = IpSet::from(ip);
        let exact = || model.addr_of(&ip.to_string(), at.clone());
        let addr = match places.iter().find(|place| place.range.covers(&at)) {
            // A public host's address is one of many, so what is known of them all still holds.
            Some(place) if !private.overlaps(&place.range) || private.covers(&place.range) => place.clone(),
            Some(anywhere) => Addr { door: anywhere.door, ..exact() },
            None if is_vendor => exact(),
            None => return None,
        };
        // An endpoint that the inputs do not hold has a filter of its own, which may tell nodes from the probe.
        (!is_vendor || addr.home.is_none() || addr.door.is_some() || !private.covers(&at)).then_some(addr)
    };
    let mut places = answers.iter().map(place_of).collect::<Option<Vec<_>>>()?;
    places.dedup_by(|a, b| a.label == b.label);
    let public = match public {
        PublicAnswer::Addresses(_) => PublicAnswer::Addresses(places.clone()),
        PublicAnswer::Missing(_) => public.clone(),
    };
    Some(Target::Name { name: name.clone(), public, places })
}
