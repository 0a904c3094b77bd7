//! Reads AWS through its SDK.
//!
//! Every call only reads. One that fails is recorded as a gap, and the rest go on.

mod failure;
mod newer_fields;
mod printed;
mod reader;
mod services;
mod session;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::iter;
use willjoin_aws::observed::Wanted;
use willjoin_records::{Progress, Scope};

use self::reader::Reader;
use self::session::Session;

/// How many regions are read at once, over all accounts.
const SCOPES_AT_ONCE: usize = 4;

/// What to read.
#[derive(Debug)]
pub struct Request {
    /// The regions whose every cluster is to be checked.
    pub regions: Vec<String>,
    /// The profiles to read with. With none, the standard chain picks.
    pub profiles: Vec<String>,
    /// What plans refer to.
    pub wanted: Wanted,
}

/// Why nothing could be read. A single call that fails is a gap instead.
///
/// None holds the SDK's own message, which may quote a credentials file or what a program printed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The standard chain has no credentials.
    #[error(
        "found no credentials that work; tried AWS_ACCESS_KEY_ID, the profile `{profile}` (keys, SSO, login, a \
        role or credential_process), AWS_WEB_IDENTITY_TOKEN_FILE, a container's credentials and {metadata}\n\
        `aws sts get-caller-identity` shows why, and `aws sso login` renews a session"
    )]
    NoCredentials {
        /// The profile that the environment picks.
        profile: String,
        /// Whether instance metadata was asked, in words.
        metadata: &'static str,
    },
    /// A profile that was asked for has none.
    #[error(
        "the profile `{0}` is missing or gives no credentials; tried its keys, SSO, login, role and \
        credential_process\n`aws sts get-caller-identity --profile {0}` shows why"
    )]
    NoProfile(String),
    /// STS does not say whose the credentials are.
    #[error("sts:GetCallerIdentity in {region} failed for {credentials}: {reason}")]
    NoIdentity {
        /// Which were used, in words.
        credentials: String,
        /// Where it was asked.
        region: String,
        /// The status and the error's code.
        reason: String,
    },
    /// Nothing names a region.
    #[error("the plan leaves its region to the environment: set AWS_REGION, or add --aws REGION")]
    NoRegion,
    /// A region's name cannot be one.
    #[error("`{0}` is not the name of a region, such as eu-west-1")]
    BadRegion(String),
    /// No credentials are for a region's partition.
    #[error("{0} is in another partition than the credentials: add an --aws-profile for it")]
    WrongPartition(String),
}

/// Reads the scopes. The caller gives them their time.
pub async fn read(request: &Request, progress: Arc<dyn Progress>) -> Result<Vec<Scope>, Error> {
    let regions: BTreeSet<_> = request.regions.iter().chain(&request.wanted.regions).cloned().collect();
    if let Some(region) = regions.iter().find(|region| !is_region(region)) {
        return Err(Error::BadRegion(region.clone()));
    }
    let mut profiles: Vec<_> = request.profiles.iter().map(|profile| Some(profile.as_str())).collect();
    profiles.extend(profiles.is_empty().then_some(None));
    let open = |profile| Session::open(profile, &regions, request.wanted.has_default_region);
    let sessions = try_join_all(profiles.into_iter().map(open)).await?;
    if let Some(region) =
        regions.iter().find(|region| !sessions.iter().any(|session| session.reaches(region)))
    {
        return Err(Error::WrongPartition(region.clone()));
    }

    let mut next = BTreeSet::new();
    for (index, session) in sessions.iter().enumerate() {
        let own = regions.iter().chain(&session.default_region).filter(|region| session.reaches(region));
        next.extend(own.map(|region| (index, region.clone())));
    }
    let (mut readers, mut asked, mut with_clusters) = (Vec::new(), BTreeSet::new(), true);
    while !next.is_empty() {
        let reader = |(index, region): &(usize, String)| {
            Some(Reader::new(sessions.get(*index)?, region, &request.wanted, &*progress))
        };
        let round: Vec<_> = next.iter().filter_map(reader).collect();
        let read = |reader| services::read(reader, &request.wanted, with_clusters);
        iter(&round).for_each_concurrent(SCOPES_AT_ONCE, read).await;
        asked.append(&mut next);
        for (account, region) in
            round.iter().flat_map(services::neighbours).filter(|(_, region)| is_region(region))
        {
            let owners = sessions.iter().enumerate().filter(|(_, session)| session.account == account);
            next.extend(
                owners.map(|(index, _)| (index, region.clone())).filter(|scope| !asked.contains(scope)),
            );
        }
        readers.extend(round);
        // An audit needs only the networks next to its regions. A plan may cut off the clusters there.
        with_clusters = !request.wanted.is_empty();
    }
    services::read_records(&readers).await;
    Ok(readers.into_iter().map(Reader::into_scope).collect())
}

/// A region's name becomes a part of a host name, and may come from a plan or from an answer.
fn is_region(name: &str) -> bool {
    name.split('-').count() >= 3
        && name.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9' | '-'))
        && name.ends_with(|last: char| last.is_ascii_digit())
}
