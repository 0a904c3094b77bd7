//! User data that a cloud plan holds, as in a launch template.

use willjoin_model::{Finding, HopId, NeedKind, Network, Origin, Os, Version};

use crate::host::{self, Flow};
use crate::place::Place;
use crate::setup::{Join, Setup};
use crate::{Error, read};

/// What a machine's user data does. Its findings blame the object that holds it.
#[derive(Debug)]
pub struct UserData(Setup);

/// All that the checks take from user data, apart from its findings.
#[derive(PartialEq)]
pub struct Summary {
    join: Join,
    os: Os,
    not_checked: Vec<String>,
    /// The routes and firewall rules of the host.
    host: Network,
}

impl UserData {
    /// Reads user data in any wrapper, or gives `None` if it is in none of the formats. Text that is
    /// only partly known has [`UNKNOWN_TEXT`](crate::UNKNOWN_TEXT) for each stretch that is not.
    pub fn parse(bytes: &[u8], origin: &Origin) -> Result<Option<Self>, Error> {
        Ok(read::user_data(bytes, &Place::within(origin)).map_err(Error)?.map(Self))
    }

    pub fn summary(&self) -> Summary {
        let mut host = Network::default();
        let next = host.reserve();
        for kind in [NeedKind::Egress, NeedKind::Imds] {
            self.lower_host(kind, &mut host, next);
        }
        Summary { join: self.join().clone(), os: self.os(), not_checked: self.not_checked(), host }
    }

    /// How it joins the node to a cluster.
    pub fn join(&self) -> &Join {
        &self.0.join
    }

    /// The system that it is written for.
    pub fn os(&self) -> Os {
        self.0.os(None)
    }

    /// The faults of its kubelet settings and proxy variables.
    pub fn check(&self, version: Option<Version>) -> Vec<Finding> {
        self.0.check(version, self.os())
    }

    /// What it holds that could not be judged, one phrase each.
    pub fn not_checked(&self) -> Vec<String> {
        self.0.not_checked()
    }

    /// Adds the routes and iptables rules that it sets in front of `next`, and gives the first hop of
    /// a flow of that kind.
    pub fn lower_host(&self, kind: NeedKind, network: &mut Network, next: HopId) -> HopId {
        let flow = if kind == NeedKind::Imds { Flow::Metadata } else { Flow::Address };
        host::lower(&self.0.host, self.os(), flow, network, next)
    }
}
