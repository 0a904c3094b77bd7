//! Clusters and their pools.

/// A node's operating system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Os {
    /// Any Linux.
    #[default]
    Linux,
    /// Windows Server.
    Windows,
}
