//! The rules of security groups and network ACLs.

use willjoin_model::{PortSet, Protocol};

use super::{Address, Id, child};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    In,
    Out,
}

impl Direction {
    pub(crate) const BOTH: [Self; 2] = [Self::In, Self::Out];

    /// AWS's word, which is also the name of Terraform's inline blocks.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::In => "ingress",
            Self::Out => "egress",
        }
    }

    /// The key below which a group's or an ACL's rules of this direction lie.
    pub(crate) fn of(self, holder: &str) -> Id {
        child(holder, self.word())
    }
}

/// Protocols, and the ports that they go to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Traffic {
    /// Empty for a protocol that no node needs, such as ICMP.
    pub(crate) protocols: Vec<Protocol>,
    pub(crate) ports: PortSet,
}

impl Traffic {
    pub(crate) fn all() -> Self {
        Self { protocols: vec![Protocol::Tcp, Protocol::Udp], ports: PortSet::any() }
    }
}

/// What a security group allows with one peer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GroupRule {
    pub(crate) traffic: Traffic,
    pub(crate) peer: Address,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AclRule {
    pub(crate) number: u32,
    pub(crate) allows: bool,
    pub(crate) traffic: Traffic,
    pub(crate) peer: Address,
}
