//! The user data of an EKS node, wherever it is written: a launch template, a node class or eksctl's file.

mod fit;
mod image;

use std::fmt;

use willjoin_model::{Finding, HopId, Need, NeedKind, Network, Origin, Os, Version};

pub(crate) use self::fit::check_loose;
pub use self::fit::{ClusterDetails, Joiner, Launch};
pub use self::image::ImageFamily;
use crate::host::{self, Flow, Loss, NodeProxy};
use crate::kubelet::Word;
use crate::place::Place;
use crate::setup::{Bootstrap, Join, Setup};
use crate::signs::Signs;
use crate::{Error, read};

/// What a machine's user data does. It may hold secrets, so `Debug` leaves it out.
#[derive(Clone)]
pub struct UserData {
    setup: Setup,
    /// Where it is written.
    origin: Origin,
    /// Only for comparing two.
    text: String,
}

impl fmt::Debug for UserData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UserData").finish_non_exhaustive()
    }
}

impl PartialEq for UserData {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// All that the checks take from user data, apart from the findings of [`UserData::check`].
#[derive(PartialEq)]
pub struct Summary {
    join: Join,
    os: Os,
    signs: Signs,
    proxy: Option<NodeProxy>,
    mime_defects: Vec<&'static str>,
    pause_image: Option<Loss>,
    not_checked: Vec<String>,
    /// The routes and firewall rules of the host.
    host: Network,
}

impl UserData {
    /// Reads user data in any wrapper. Text that is only partly known has [`UNKNOWN_TEXT`](crate::UNKNOWN_TEXT)
    /// for each stretch that is not. Findings blame `origin`.
    pub fn parse(text: &str, origin: &Origin) -> Result<Self, Error> {
        Self::read(&Word::new(text, &Place::within(origin)), origin, false)
    }

    /// The same for Karpenter's, which runs as a script unless it is something else.
    pub fn parse_wrapped(text: &str, origin: &Origin) -> Result<Self, Error> {
        Self::read(&Word::new(text, &Place::within(origin)), origin, true)
    }

    /// The same for what is left of user data that was cut down without regard for its structure.
    pub fn parse_remains(text: &str, origin: &Origin) -> Result<Self, Error> {
        let mut remains = Self::parse(text, origin)?;
        remains.setup.mime_defects.retain(|defect| defect.hides_part);
        remains.setup.host.proxy.read(text, false);
        Ok(remains)
    }

    pub(crate) fn read(text: &Word, origin: &Origin, wraps: bool) -> Result<Self, Error> {
        Ok(Self::new(read::user_data(text, wraps).map_err(Error)?, origin, &text.text))
    }

    pub(crate) fn new(setup: Setup, origin: &Origin, text: &str) -> Self {
        Self { setup: Setup { is_for_eks: true, ..setup }, origin: origin.clone(), text: text.to_owned() }
    }

    pub fn summary(&self) -> Summary {
        let mut host = Network::default();
        let next = host.reserve();
        for kind in [NeedKind::Egress, NeedKind::Imds] {
            self.lower_host(kind, &mut host, next);
        }
        Summary {
            join: self.join().clone(),
            os: self.os(),
            signs: self.signs(),
            proxy: self.proxy().cloned(),
            mime_defects: self.setup.mime_defects.iter().map(|defect| defect.reason).collect(),
            pause_image: self.setup.host.image_store.loss().map(|(_, loss)| loss),
            not_checked: self.not_checked(),
            host,
        }
    }

    fn signs(&self) -> Signs {
        self.setup.signs.unwrap_or_default()
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// How it joins the node to a cluster.
    pub fn join(&self) -> &Join {
        &self.setup.join
    }

    pub fn bootstrap(&self) -> Option<Bootstrap> {
        self.join().bootstrap
    }

    /// The system that it is written for.
    pub fn os(&self) -> Os {
        self.setup.os(None)
    }

    pub fn proxy(&self) -> Option<&NodeProxy> {
        Some(&self.setup.host.proxy).filter(|proxy| proxy.is_set)
    }

    /// Whether a stretch that is not known may hold whole statements.
    pub fn has_gaps(&self) -> bool {
        self.signs().has_gaps
    }

    /// Whether nodes go by their instance id, and so need not ask the EC2 API for their name.
    pub fn names_nodes_by_instance(&self) -> bool {
        self.signs().names_nodes_by_instance
    }

    pub fn may_register_karpenter_taint(&self) -> bool {
        self.signs().has_karpenter_taint || self.has_gaps()
    }

    /// The faults of its syntax, its kubelet settings and its proxy variables.
    pub fn check(&self, version: Option<Version>) -> Vec<Finding> {
        self.setup.check(version, self.os())
    }

    /// What it holds that could not be judged, one phrase each.
    pub fn not_checked(&self) -> Vec<String> {
        self.setup.not_checked()
    }

    /// Adds the routes and iptables rules that it sets in front of `next`, and gives the first hop of
    /// a flow of that kind.
    pub fn lower_host(&self, kind: NeedKind, network: &mut Network, next: HopId) -> HopId {
        let flow = if kind == NeedKind::Imds { Flow::Metadata } else { Flow::Address };
        host::lower(&self.setup.host, self.os(), flow, network, next)
    }

    /// The needs of its nodes where the network is not known, so that whatever leaves the host arrives.
    pub fn needs_on_host(&self, network: &mut Network) -> Vec<Need> {
        let join = Join { bootstrap: self.bootstrap().or(Some(Bootstrap::Nodeadm)), ..self.join().clone() };
        host::needs(&self.setup.host, &join, self.os(), network)
    }
}
