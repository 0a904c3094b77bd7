//! Reads the clouds, when a flag asks for it.

use jiff::Timestamp;
use willjoin_records::{Provenance, Record, Scope};

/// The flags that ask for every cluster of some scope.
pub(crate) const AUDIT_FLAGS: [&str; 2] = ["azure", "aws"];

/// Which clouds to read, and as whom.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Live clouds")]
pub(crate) struct LiveArgs {
    /// Read from the cloud what the plans refer to, and the clusters that depend on what they change
    #[arg(long)]
    pub(crate) live: bool,

    /// Audit every cluster of this subscription, by id or name (repeatable)
    #[arg(long, value_name = "SUBSCRIPTION|all")]
    azure: Vec<String>,

    /// Audit every cluster of this region (repeatable)
    #[arg(long, value_name = "REGION")]
    aws: Vec<String>,

    /// public, usgovernment, china, or a Resource Manager's URL [default: ARM_ENVIRONMENT, or az's cloud]
    #[arg(long, value_name = "CLOUD|URL")]
    azure_cloud: Option<String>,

    /// Sign in to Azure as this machine's managed identity [env: ARM_USE_MSI]
    #[arg(long)]
    azure_managed_identity: bool,

    /// Read AWS with this profile (repeatable) [default: the standard credential chain]
    #[arg(long, value_name = "PROFILE")]
    aws_profile: Vec<String>,
}

impl LiveArgs {
    /// Whether every cluster of some subscription or region is asked for.
    pub(crate) fn is_audit(&self) -> bool {
        !self.azure.is_empty() || !self.aws.is_empty()
    }

    /// The same, with `--live`.
    pub(crate) fn around_plans(&self) -> Self {
        Self { live: true, ..self.clone() }
    }

    /// Reads what the flags ask for. `cluster` is the name or id that `--cluster` gives.
    pub(crate) fn read(
        &self,
        records: &[Record<'_>],
        cluster: Option<&str>,
        now: Timestamp,
    ) -> anyhow::Result<Vec<Scope>> {
        let (records, cluster) = if self.live { (records, cluster) } else { (&[][..], None) };
        let mut scopes = Vec::new();
        let wanted = willjoin_azure::observed::Wanted::of(records, cluster);
        if !self.azure.is_empty() || !wanted.is_empty() {
            scopes.extend(self.read_azure(wanted)?);
        }
        let wanted = willjoin_aws::observed::Wanted::of(records, cluster);
        if !self.aws.is_empty() || !wanted.is_empty() {
            scopes.extend(self.read_aws(wanted)?);
        }
        let stamp = |scope| Scope { taken_at: Some(now), source: Provenance::Live, ..scope };
        Ok(scopes.into_iter().map(stamp).collect())
    }

    #[cfg(feature = "azure")]
    fn read_azure(&self, wanted: willjoin_azure::observed::Wanted) -> anyhow::Result<Vec<Scope>> {
        let request = willjoin_azure_live::Request {
            subscriptions: self.azure.clone(),
            cloud: self.azure_cloud.clone(),
            managed_identity: self.azure_managed_identity,
            wanted,
        };
        super::progress::run("Azure", |progress| willjoin_azure_live::read(&request, progress))
    }

    #[cfg(feature = "aws")]
    fn read_aws(&self, wanted: willjoin_aws::observed::Wanted) -> anyhow::Result<Vec<Scope>> {
        let request = willjoin_aws_live::Request {
            regions: self.aws.clone(),
            profiles: self.aws_profile.clone(),
            wanted,
        };
        super::progress::run("AWS", |progress| willjoin_aws_live::read(&request, progress))
    }

    #[cfg(not(feature = "azure"))]
    fn read_azure(&self, _: willjoin_azure::observed::Wanted) -> anyhow::Result<Vec<Scope>> {
        anyhow::bail!("this willjoin cannot read Azure: it was built without the `azure` feature")
    }

    #[cfg(not(feature = "aws"))]
    fn read_aws(&self, _: willjoin_aws::observed::Wanted) -> anyhow::Result<Vec<Scope>> {
        anyhow::bail!("this willjoin cannot read AWS: it was built without the `aws` feature")
    }
}
