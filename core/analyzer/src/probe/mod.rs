//! What a probe is to try, and what it saw. The attempts themselves are the command's.

mod endpoint;
mod observation;
pub mod record;
pub mod targets;

use std::collections::HashSet;
use std::sync::Arc;

use willjoin_model::{Cluster, Origin};

pub use self::endpoint::{Endpoint, parse_endpoint};
pub use self::observation::{Observation, Seen};
pub use self::record::Record;
pub use self::targets::Targets;

pub const DNS_PORT: u16 = 53;

/// What the plans do that a probe, which ran before them, cannot have met.
#[derive(Default)]
pub struct Planned {
    /// The first change to routing, filtering or DNS. Nothing shows which paths lie behind a device that cannot be
    /// read, so any such change may be on one.
    pub network_change: Option<Origin>,
    /// The ids of the subnets that are created or replaced.
    pub new_subnets: HashSet<Arc<str>>,
    /// The ids of the clusters whose API server is known to exist, and stays as it is.
    pub kept_api_servers: HashSet<Arc<str>>,
}

impl Planned {
    pub fn keeps_api_server(&self, cluster: &Cluster) -> bool {
        self.kept_api_servers.contains(&cluster.origin.id)
    }
}
