//! Seeded property tests: the simulator against a packet-by-packet evaluator, on random networks.

mod naive;
mod random;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use willjoin_model::{Addr, Protocol, Source, Target};

use self::random::{Flow, Layout};
use super::{Simulator, Status};

const CASES: u32 = 4000;

/// Runs a property, and checks that the random flows ended in every expected way often enough.
fn check(expected: &[Status], property: impl Fn(&Layout, &Flow) -> Result<Status, TestCaseError>) {
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(124),
        failure_persistence: None,
        ..Config::default()
    };
    let seen = std::cell::RefCell::new(Vec::new());
    let result = TestRunner::new(config).run(&(random::layout(), random::flow()), |(layout, flow)| {
        property(&layout, &flow).map(|status| seen.borrow_mut().push(status))
    });
    result.unwrap();
    for status in expected {
        let count = seen.borrow().iter().filter(|seen| *seen == status).count();
        assert!(count > CASES as usize / 50, "only {count} flows were {status:?}");
    }
}

fn simulate(
    layout: &Layout,
    flow: &Flow,
    unread: Option<usize>,
    end: fn(&'static str, willjoin_model::IpSet) -> Addr,
) -> Status {
    let (network, subnets) = layout.lower(unread);
    let (first, home) = subnets[flow.from];
    let source = Source {
        origin: willjoin_model::Origin::new("source"),
        addr: Addr::each("source", random::addresses(random::subnet(flow.from))).at_home(home),
        ports: random::ports(random::SOURCE_PORTS),
        first,
        dns: None,
    };
    let target = end("target", random::addresses(random::subnet(flow.to))).at_home(subnets[flow.to].1);
    let protocol = if flow.is_tcp { Protocol::Tcp } else { Protocol::Udp };
    Simulator::new(&network, &[])
        .connect(&source, &Target::Address(target), protocol, flow.port.into())
        .status()
}

#[test]
fn a_set_is_open_exactly_when_every_packet_of_it_is() {
    check(&[Status::Open, Status::Blocked], |layout, flow| {
        let all_pass = random::subnet(flow.to).all(|destination| naive::all_pass(layout, flow, destination));
        let status = simulate(layout, flow, None, Addr::each);
        prop_assert_eq!(status, if all_pass { Status::Open } else { Status::Blocked });
        Ok(status)
    });
}

#[test]
fn a_verdict_on_an_unplaced_address_holds_wherever_it_lies() {
    check(&[Status::Open, Status::Unknown, Status::Blocked], |layout, flow| {
        let mut worlds =
            random::subnet(flow.to).map(|destination| naive::all_pass(layout, flow, destination));
        let status = simulate(layout, flow, None, Addr::one);
        match status {
            Status::Open => prop_assert!(worlds.all(|passes| passes)),
            Status::Blocked => prop_assert!(worlds.all(|passes| !passes)),
            Status::Unknown => prop_assert!(!worlds.all(|passes| passes)),
        }
        Ok(status)
    });
}

#[test]
fn an_unread_rule_gives_the_same_verdict_or_unknown() {
    check(&[Status::Open, Status::Unknown, Status::Blocked], |layout, flow| {
        let known = simulate(layout, flow, None, Addr::each);
        let partial = simulate(layout, flow, Some(flow.from), Addr::each);
        prop_assert!(partial == known || partial == Status::Unknown);
        Ok(partial)
    });
}
