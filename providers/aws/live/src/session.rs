//! One set of credentials, and the account that they are for.

use std::collections::BTreeSet;
use std::time::Duration;

use aws_config::default_provider::region::DefaultRegionChain;
use aws_config::identity::IdentityCache;
use aws_config::meta::region::ProvideRegion;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use willjoin_aws::observed::partition_of;

use crate::Error;
use crate::failure::{Failure, Kind, retrying};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A `credential_process` may wait for a touch or a password.
const CREDENTIALS_TIMEOUT: Duration = Duration::from_secs(15);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) struct Session {
    pub(crate) account: String,
    /// The region of the resources that name none, if there are such.
    pub(crate) default_region: Option<String>,
    /// How often to try a request that fails for a passing reason. `AWS_MAX_ATTEMPTS` sets it.
    pub(crate) attempts: u32,
    partition: &'static str,
    config: SdkConfig,
}

impl Session {
    pub(crate) async fn open(
        profile: Option<&str>,
        regions: &BTreeSet<String>,
        needs_default_region: bool,
    ) -> Result<Self, Error> {
        let default_region = if needs_default_region { default_region(profile).await } else { None };
        // A profile's own region tells which partition its credentials are for.
        let of_profile = match profile {
            Some(name) => ProfileFileRegionProvider::builder().profile_name(name).build().region().await,
            None => None,
        };
        let wanted = regions.first().or(default_region.as_ref()).ok_or(Error::NoRegion)?;
        let region = of_profile.unwrap_or_else(|| Region::new(wanted.clone()));
        let config = load(profile, &region).await;
        let attempts = config.retry_config().map_or(1, RetryConfig::max_attempts);
        // The SDK's own retries pay no heed to Retry-After.
        let config = config.into_builder().retry_config(RetryConfig::disabled()).build();

        let sts = aws_sdk_sts::Client::new(&config);
        let identity =
            retrying(attempts, || async { sts.get_caller_identity().send().await.map_err(Failure::of) });
        let identity = identity.await.map_err(|failure| refused(profile, &region, failure))?;
        let (account, partition) = (identity.account.unwrap_or_default(), partition_of(region.as_ref()));
        Ok(Self { account, default_region, attempts, partition, config })
    }

    pub(crate) fn reaches(&self, region: &str) -> bool {
        self.partition == partition_of(region)
    }

    pub(crate) fn config_for(&self, region: &str) -> SdkConfig {
        self.config.to_builder().region(Region::new(region.to_owned())).build()
    }
}

async fn default_region(profile: Option<&str>) -> Option<String> {
    let chain =
        profile.into_iter().fold(DefaultRegionChain::builder(), |chain, name| chain.profile_name(name));
    chain.build().region().await.map(|region| region.to_string())
}

async fn load(profile: Option<&str>, region: &Region) -> SdkConfig {
    let timeouts =
        TimeoutConfig::builder().connect_timeout(CONNECT_TIMEOUT).operation_attempt_timeout(REQUEST_TIMEOUT);
    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .region(region.clone())
        .identity_cache(IdentityCache::lazy().load_timeout(CREDENTIALS_TIMEOUT).build())
        .timeout_config(timeouts.build());
    if let Some(name) = profile {
        // In the standard chain, keys in the environment would take the place of every profile.
        let settings = ProviderConfig::without_region().with_region(Some(region.clone()));
        let credentials =
            ProfileFileCredentialsProvider::builder().configure(&settings).profile_name(name).build();
        loader = loader.profile_name(name).credentials_provider(credentials);
    }
    loader.load().await
}

fn refused(profile: Option<&str>, region: &Region, failure: Failure) -> Error {
    let variable = |name| std::env::var(name).ok();
    match (failure.kind, profile) {
        (Kind::NoCredentials, Some(name)) => Error::NoProfile(name.to_owned()),
        (Kind::NoCredentials, None) => Error::NoCredentials {
            profile: variable("AWS_PROFILE").unwrap_or_else(|| "default".to_owned()),
            metadata: match variable("AWS_EC2_METADATA_DISABLED")
                .is_some_and(|set| set.eq_ignore_ascii_case("true"))
            {
                true => "not instance metadata, which AWS_EC2_METADATA_DISABLED turns off",
                false => "instance metadata",
            },
        },
        _ => Error::NoIdentity {
            credentials: profile
                .map_or("the default credentials".to_owned(), |name| format!("the profile `{name}`")),
            region: region.to_string(),
            reason: failure.reason,
        },
    }
}
