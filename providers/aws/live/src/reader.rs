//! Makes the calls about one region of one account, and keeps their answers.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use aws_config::SdkConfig;
use futures_util::future::{LocalBoxFuture, join_all};
use serde_json::Value;
use tokio::sync::Semaphore;
use willjoin_aws::observed::{self, Fields, Wanted, calls};

use crate::failure::{Failure, Kind, retrying};
use crate::newer_fields::RefuseNewerFields;
use crate::session::Session;

/// How many requests each service is sent at once. Route 53 and Resolver allow five a second.
const AT_ONCE: [(&str, usize); 5] = [("ec2:", 16), ("eks:", 16), ("iam:", 8), ("route53", 2), ("", 4)];
const MAX_PAGES: usize = 10_000;
/// The calls about features that not every partition has.
const OPTIONAL: [&str; 3] = [calls::PUBLIC_ACCESS, calls::EXCLUSIONS, calls::METADATA_DEFAULTS];

/// The items of one page, and the token of the next.
pub(crate) type Page = Result<(Value, Option<String>), Failure>;

/// Sends a request with a page's token.
pub(crate) struct Pages<'p>(pub(crate) Box<dyn Fn(Option<String>) -> LocalBoxFuture<'p, Page> + 'p>);

/// The pages of a request of the SDK's, whose items are in one field of its output.
///
/// They are linked by `next_token` unless the request's setter and the output's field follow. With `once`
/// there is only one, whose items an expression may pick.
macro_rules! pages {
    (once $request:expr, |$output:ident| $items:expr) => {
        pages!(@ $request, |request, _token| request, |$output| ($items, None))
    };
    (once $request:expr, $field:ident) => {
        pages!(once $request, |output| $crate::printed::Printed::printed(&output.$field))
    };
    ($request:expr, $field:ident) => {
        pages!($request, $field, set_next_token, next_token)
    };
    ($request:expr, $field:ident, $set:ident, $next:ident) => {
        pages!(@ $request, |request, token| request.$set(token), |output| {
            ($crate::printed::Printed::printed(&output.$field), output.$next)
        })
    };
    (@ $request:expr, |$first:ident, $token:ident| $continued:expr, |$output:ident| $page:expr) => {{
        let request = $request;
        $crate::reader::Pages(Box::new(move |$token| {
            let $first = request.clone();
            Box::pin(async move {
                let $output = $continued.send().await.map_err($crate::failure::Failure::of)?;
                Ok($page)
            })
        }))
    }};
}

pub(crate) use pages;
use willjoin_records::{Gap, Listing, Progress, Provenance, Scope};

pub(crate) struct Reader<'r> {
    pub(crate) account: &'r str,
    pub(crate) region: String,
    pub(crate) config: SdkConfig,
    pub(crate) ec2: aws_sdk_ec2::Client,
    attempts: u32,
    limits: [(&'static str, Semaphore); AT_ONCE.len()],
    wanted: &'r Wanted,
    progress: &'r dyn Progress,
    listings: RefCell<Vec<Listing>>,
}

impl<'r> Reader<'r> {
    pub(crate) fn new(
        session: &'r Session,
        region: &str,
        wanted: &'r Wanted,
        progress: &'r dyn Progress,
    ) -> Self {
        let config = session.config_for(region);
        Self {
            account: &session.account,
            region: region.to_owned(),
            ec2: aws_sdk_ec2::Client::from_conf(
                aws_sdk_ec2::config::Builder::from(&config).interceptor(RefuseNewerFields).build(),
            ),
            config,
            attempts: session.attempts,
            limits: AT_ONCE.map(|(service, most)| (service, Semaphore::new(most))),
            wanted,
            progress,
            listings: RefCell::default(),
        }
    }

    /// Lists something of the whole region, and gives the items.
    pub(crate) async fn list(&self, call: &str, pages: Pages<'_>) -> Vec<Value> {
        self.keep(call, None, self.fetch(call, &pages).await)
    }

    /// Makes several such calls together.
    pub(crate) async fn list_all(&self, calls: Vec<(&str, Pages<'_>)>) {
        join_all(calls.into_iter().map(|(call, pages)| self.list(call, pages))).await;
    }

    /// Lists what belongs to an object.
    pub(crate) async fn list_of(&self, call: &str, subject: &str, pages: Pages<'_>) -> Vec<Value> {
        self.keep(call, Some(subject), self.fetch(call, &pages).await)
    }

    /// Describes one object. That it does not exist is an answer too.
    pub(crate) async fn describe(&self, call: &str, subject: &str, pages: Pages<'_>) -> Vec<Value> {
        let answer = match self.fetch(call, &pages).await {
            Err(Failure { kind: Kind::NotFound, .. }) => Ok(Vec::new()),
            answer => answer,
        };
        self.keep(call, Some(subject), answer)
    }

    /// The items of every page, which are not kept yet. A page may be empty and still have a next.
    pub(crate) async fn fetch(&self, call: &str, pages: &Pages<'_>) -> Result<Vec<Value>, Failure> {
        let (mut items, mut token, mut seen) = (Vec::new(), None, HashSet::new());
        loop {
            let (page, next) = match self.page(call, pages, token).await {
                Err(Failure { kind: Kind::NotOffered, .. }) if OPTIONAL.contains(&call) => return Ok(items),
                page => page?,
            };
            match page {
                Value::Array(more) => items.extend(more),
                Value::Null => {}
                one => items.push(one),
            }
            let Some(next) = next.filter(|next| !next.is_empty()) else { return Ok(items) };
            if !seen.insert(next.clone()) || seen.len() > MAX_PAGES {
                return Err(Failure::new(Kind::Other, "its pages do not come to an end"));
            }
            token = Some(next);
        }
    }

    /// A request keeps its place while it waits to be tried again, so throttling slows the others too.
    async fn page(&self, call: &str, pages: &Pages<'_>, token: Option<String>) -> Page {
        self.progress.asked();
        let _place = match self.limits.iter().find(|(service, _)| call.starts_with(service)) {
            Some((_, limit)) => limit.acquire().await.ok(),
            None => None,
        };
        let page = retrying(self.attempts, || (pages.0)(token.clone())).await;
        self.progress.answered();
        page
    }

    /// Keeps an answer, and gives its items as they are kept.
    pub(crate) fn keep(
        &self,
        call: &str,
        subject: Option<&str>,
        answer: Result<Vec<Value>, Failure>,
    ) -> Vec<Value> {
        let answer = answer.map_err(|failure| Gap { permission: call.to_owned(), reason: failure.reason });
        let listing = observed::listing(call, subject.map(str::to_owned), answer, &|key| {
            self.wanted.tag_keys.contains(key)
        });
        let items = listing.items.clone();
        self.listings.borrow_mut().push(listing);
        items
    }

    /// Every item that a call has given so far.
    pub(crate) fn items(&self, call: &str) -> Vec<Value> {
        let listings = self.listings.borrow();
        listings
            .iter()
            .filter(|listing| listing.call == call)
            .flat_map(|listing| listing.items.clone())
            .collect()
    }

    /// The items that a call has given about one object.
    pub(crate) fn items_of(&self, call: &str, subject: &str) -> Vec<Value> {
        let listings = self.listings.borrow();
        let own =
            listings.iter().find(|listing| listing.call == call && listing.of.as_deref() == Some(subject));
        own.map(|listing| listing.items.clone()).unwrap_or_default()
    }

    /// The distinct strings at paths in the items of calls.
    pub(crate) fn texts(&self, places: &[(&str, &str)]) -> BTreeSet<String> {
        let listings = self.listings.borrow();
        let own = |(call, path): &(&str, &str)| -> Vec<String> {
            let answers = listings.iter().filter(|listing| listing.call == *call);
            answers.flat_map(|listing| listing.items.texts(path)).map(str::to_owned).collect()
        };
        places.iter().flat_map(own).collect()
    }

    /// Whether an ARN is in this account, and in this region if it has one. A bare name is taken to be.
    pub(crate) fn owns(&self, arn: &str) -> bool {
        match arn.split(':').collect::<Vec<_>>().as_slice() {
            ["arn", _, _, region, account, ..] => {
                *account == self.account && ["", &self.region].contains(region)
            }
            _ => true,
        }
    }

    pub(crate) fn into_scope(self) -> Scope {
        let mut listings = self.listings.into_inner();
        listings.sort_by(|a, b| (&a.call, &a.of).cmp(&(&b.call, &b.of)));
        let name = format!("{}/{}", self.account, self.region);
        Scope {
            cloud: willjoin_aws::NAME.to_owned(),
            name,
            taken_at: None,
            source: Provenance::Live,
            listings,
        }
    }
}
