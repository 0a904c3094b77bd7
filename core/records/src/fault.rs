//! A finding, with what a remedy needs to know of it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use willjoin_model::{Finding, IpSet, Need, Origin, Pool, Rule, Target};

use crate::{Object, Reading, Record, Remedy, Table};

/// Whatever proposes remedies: a cloud, or the rules on nodes.
pub trait Remedies {
    /// Whether it knows any for this kind of fault.
    fn covers(&self, rule: &Rule) -> bool;

    /// For each fault, what may mend it. The remedy that changes the least comes first.
    fn propose<'a>(
        &self,
        faults: &[Fault<'a>],
        records: &[Record<'a>],
        readings: &[Reading],
    ) -> Vec<Vec<Remedy<'a>>>;
}

/// Gives the remedies for one kind of fault, from what `I` holds of a cloud.
pub type Proposer<I> = for<'a> fn(&Fault<'a>, &I) -> Option<Vec<Remedy<'a>>>;

/// A table of them. A rule may have several rows, the best first.
pub struct Proposers<I: 'static>(pub &'static [(&'static Rule, Proposer<I>)]);

impl<I> Proposers<I> {
    pub fn covers(&self, rule: &Rule) -> bool {
        self.0.iter().any(|(own, _)| own.id == rule.id)
    }

    /// `read` is called only if some fault has a row.
    pub fn propose<'a>(&self, faults: &[Fault<'a>], read: impl FnOnce() -> I) -> Vec<Vec<Remedy<'a>>> {
        let inventory = std::cell::LazyCell::new(read);
        let of_fault = |fault: &Fault<'a>| {
            let rows = self.0.iter().filter(|(rule, _)| rule.id == fault.finding.rule.id);
            rows.filter_map(|(_, propose)| propose(fault, &inventory)).flatten().collect()
        };
        faults.iter().map(of_fault).collect()
    }
}

pub struct Fault<'a> {
    pub finding: &'a Finding,
    /// The flows that meet it.
    pub needs: Vec<(&'a Pool, &'a Need)>,
    /// The objects that the first of those passes.
    pub path: Vec<Arc<str>>,
    /// Whether that flow's reply is what is dropped.
    pub drops_reply: bool,
    pub records: &'a [Record<'a>],
}

impl<'a> Fault<'a> {
    pub fn record_at(&self, origin: &Origin) -> Option<Record<'a>> {
        let address = Origin::unqualified(&origin.id);
        let named =
            self.records.iter().filter(|own| own.address() == address && own.origin().id == origin.id);
        named.min_by_key(|own| !is_same(&own.origin(), origin)).copied()
    }

    pub fn record_of<T>(&self, object: &Object<T>) -> Option<Record<'a>> {
        self.record_at(&object.origin)
    }

    pub fn cause(&self) -> Option<&'a Origin> {
        self.finding.causes.first()
    }

    /// The first cause that is a record of this type.
    pub fn cause_of_kind(&self, kind: &str) -> Option<Record<'a>> {
        self.finding.causes.iter().filter_map(|own| self.record_at(own)).find(|own| own.kind() == kind)
    }

    /// The objects of a table that are among the causes, likeliest first.
    pub fn causes_in<'t, T>(&self, table: &'t Table<T>) -> impl Iterator<Item = &'t Object<T>> {
        self.finding.causes.iter().flat_map(|cause| table.iter().filter(|own| is_same(&own.origin, cause)))
    }

    pub fn passed_in<'t, T>(&self, table: &'t Table<T>) -> impl Iterator<Item = &'t Object<T>> {
        table.iter().filter(|own| self.path.contains(&own.origin.id))
    }

    pub fn cluster(&self) -> Option<Record<'a>> {
        self.record_at(&Origin::new(self.finding.clusters.first()?.clone()))
    }

    /// A new cluster at a retired version is moved to the oldest that is in standard support.
    pub fn supported_version(&self, kind: &str, path: &'static str) -> Option<Vec<Remedy<'a>>> {
        let (cluster, version) =
            (self.cause_of_kind(kind).filter(Record::is_surely_new)?, self.wanted("version")?);
        Some(vec![Remedy::edit(format!("use Kubernetes {version}"), [cluster.set(path, version)])])
    }

    pub fn wanted(&self, what: &str) -> Option<&'a str> {
        self.finding.wanted.iter().find(|(own, _)| *own == what).map(|(_, value)| &**value)
    }

    pub fn is_from<T>(&self, subnet: &Object<T>) -> bool {
        self.needs.iter().any(|(_, need)| is_same(&need.from.origin, &subnet.origin))
    }

    /// The senders' prefixes, if all are private.
    pub fn sources(&self) -> Option<Vec<String>> {
        private_prefixes(&self.needs.iter().map(|(_, need)| need.from.addr.range.clone()).collect())
    }

    pub fn ports(&self) -> BTreeSet<u16> {
        self.needs.iter().map(|(_, need)| need.port).collect()
    }
}

/// Two root modules may use one address, and then the folder tells them apart.
fn is_same(a: &Origin, b: &Origin) -> bool {
    fn folder(origin: &Origin) -> Option<&Path> {
        Path::new(&*origin.location.as_ref()?.file).parent()
    }
    a.id == b.id && folder(a).zip(folder(b)).is_none_or(|(a, b)| a == b)
}

/// Where a flow may end inside a private network.
pub fn private_destinations(need: &Need) -> Option<Vec<String>> {
    let places = match &need.to {
        Target::Address(addr) => std::slice::from_ref(addr),
        Target::Name { places, .. } => places,
    };
    private_prefixes(
        &places.iter().map(|own| own.range.clone()).filter(|own| private_prefixes(own).is_some()).collect(),
    )
}

/// All of the private space stands for a place that is not known.
fn private_prefixes(range: &IpSet) -> Option<Vec<String>> {
    let (private, prefixes) = (IpSet::private(), range.intersection(&IpSet::ipv4()).prefixes());
    let is_placed = prefixes.iter().all(|own| private.covers(&(*own).into())) && !range.covers(&private);
    (is_placed && !prefixes.is_empty()).then(|| prefixes.iter().map(ToString::to_string).collect())
}

/// The highest number from `least` that is below `limit` and not taken. It leaves room between the two where it can.
pub fn free_priority(taken: &[u32], least: u32, limit: u32) -> Option<u32> {
    let free = |step: usize| (least..limit.min(1 << 16)).step_by(step).rfind(|own| !taken.contains(own));
    free(10).or_else(|| free(1))
}
