//! One deployment as records: each object that it writes is the `azapi_resource` that would write it.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use willjoin_model::Origin;
use willjoin_records::{
    Change, Definitions, Edit, Header, Reading, Record, Remark, Rewritten, Side, Source, Step, Unknown, Value,
};

use crate::deploy::Ledger;
use crate::functions::ids::{parent_of, type_of};
use crate::lines::{Place, TextFile, Written};
use crate::render::{ANY_REGION, Renderer, names_a_region};
use crate::rewrite::Rewriter;
use crate::term::Term;
use crate::writes::{Objects, Order, Write};

const KIND: &str = "azapi_resource";

type Attributes = BTreeMap<&'static str, Value>;

pub(crate) struct Template {
    name: String,
    headers: Vec<Header>,
    entries: Vec<Entry>,
    replaced_lists: Vec<String>,
    gaps: Vec<Remark>,
    secrets: Vec<String>,
    files: Vec<String>,
    parameter_files: Vec<Rc<TextFile>>,
    over_limit: Option<Arc<str>>,
    is_any_region: bool,
    is_qualified: bool,
    /// Whether something says which of its objects exist.
    knows_what_exists: bool,
}

#[derive(Default)]
struct Entry {
    before: Attributes,
    after: Attributes,
    place: Place,
    order: Order,
}

impl Ledger {
    pub(crate) fn names_a_region(&self) -> bool {
        self.run.region.is_some() || self.writes.borrow().iter().any(|own| names_a_region(&own.body, ""))
    }
}

impl Template {
    /// With `is_any_region`, a region that is not given gets a made-up name.
    pub(crate) fn new(name: String, ledger: Ledger, written: &Written, is_any_region: bool) -> Self {
        let objects = Objects::of(ledger.writes.take());
        let renderer = Renderer {
            marks: &ledger.run.marks,
            is_any_region,
            addresses: Default::default(),
            taken: Default::default(),
        };
        objects.named.values().flat_map(|own| &own.id).for_each(|id| drop(renderer.address(id)));
        let header = |address, is_lookup| Header {
            address,
            kind: KIND.into(),
            change: if is_lookup { Change::None } else { Change::Create },
            is_lookup,
            is_deferred: is_lookup,
        };
        let mut all = Vec::new();
        for write in objects.named.values().chain(&objects.nameless) {
            let address = write
                .id
                .as_ref()
                .map_or_else(|_| renderer.unique(&format!("{}/*", write.kind)), |id| renderer.address(id));
            let entry = Entry {
                after: attributes(write, &renderer),
                place: write.place.clone(),
                order: write.order.clone(),
                ..Entry::default()
            };
            all.push((header(address, false), entry));
        }
        // A late value of an object that the deployment does not write needs a record to be a symbol of.
        let asked: Vec<_> = renderer
            .addresses
            .borrow()
            .iter()
            .filter(|(key, _)| !objects.named.contains_key(*key))
            .map(|(_, own)| own.clone())
            .collect();
        for (address, id) in asked {
            let after = [("id", renderer.spelt(&id).into()), ("type", type_of(&id).into())].into();
            all.push((header(address, true), Entry { after, ..Entry::default() }));
        }
        let has_region = |(_, own): &(Header, Entry)| {
            own.after.get("body").and_then(|body| body.get("location")?.as_str()) == Some(ANY_REGION)
        };
        let mut template = Self {
            name,
            headers: Vec::new(),
            entries: Vec::new(),
            replaced_lists: objects.replaced_lists.iter().map(|own| renderer.spelt(own)).collect(),
            gaps: ledger.gaps.take(),
            secrets: ledger.secrets.clone(),
            files: written.files(),
            parameter_files: written.parameter_files(),
            over_limit: ledger.run.within_limits().err(),
            is_any_region: all.iter().any(has_region),
            is_qualified: false,
            knows_what_exists: false,
        };
        template.keep(all);
        template
    }

    /// The same for a deployment that has been made and stays as it is.
    pub(crate) fn into_existing(mut self) -> Self {
        self.headers.iter_mut().for_each(|header| header.change = Change::None);
        self.entries.iter_mut().for_each(|entry| entry.before = entry.after.clone());
        Self { knows_what_exists: true, ..self }
    }

    fn keep(&mut self, mut all: Vec<(Header, Entry)>) {
        all.sort_by(|(a, _), (b, _)| a.address.cmp(&b.address));
        (self.headers, self.entries) = all.into_iter().unzip();
    }

    fn side(&self, of: usize, side: Side) -> Option<&Attributes> {
        let entry = self.entries.get(of)?;
        Some(if side == Side::Before { &entry.before } else { &entry.after })
    }
}

fn attributes(write: &Write, renderer: &Renderer<'_>) -> Attributes {
    let mut all: Attributes = [("type", format!("{}@{}", write.kind, write.api_version).into())].into();
    let name =
        write.id.as_ref().map(|id| id.rsplit('/').next().unwrap_or_default().into()).map_err(Clone::clone);
    let body = if write.body.fields().is_ok() {
        write.body.with("name", Some(Term::settled(name)))
    } else {
        write.body.clone()
    };
    all.insert("body", renderer.value(&body, false));
    match &write.id {
        Ok(id) => all
            .extend([("id", renderer.spelt(id).into()), ("parent_id", renderer.spelt(parent_of(id)).into())]),
        Err(reason) => all
            .extend(["name", "parent_id"].map(|key| (key, Value::Unknown(Unknown::because(reason.clone()))))),
    }
    all
}

impl Source for Template {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_plan(&self) -> bool {
        true
    }

    fn headers(&self) -> &[Header] {
        &self.headers
    }

    fn attribute(&self, of: usize, side: Side, name: &str) -> Option<&Value> {
        self.side(of, side)?.get(name)
    }

    fn attribute_names(&self, of: usize, side: Side) -> Vec<&str> {
        self.side(of, side).into_iter().flat_map(BTreeMap::keys).copied().collect()
    }

    fn locate(&self, of: usize, path: &[Step<'_>]) -> Option<Origin> {
        let (entry, mut value) = (self.entries.get(of)?, self.attribute(of, Side::After, "body"));
        let mut steps = Vec::new();
        for step in path.iter().skip(1) {
            value = match *step {
                Step::Key(key) => value.and_then(|own| own.get(key)),
                Step::Index(index) => value.and_then(|own| own.as_list()?.get(index)),
                Step::Named(name) => value.and_then(|own| {
                    own.as_list()?.iter().find(|own| own.get("name").and_then(Value::as_str) == Some(name))
                }),
            };
            steps.extend(match *step {
                Step::Key("properties") => None,
                Step::Key(key) => Some((key, false)),
                _ => value.and_then(|own| Some((own.get("name")?.as_str()?, true))),
            });
        }
        let origin = Origin {
            location: entry.place.location(&steps).map(Arc::new),
            ..Origin::new(self.headers.get(of)?.address.clone())
        };
        Some(if self.is_qualified { origin.qualified(&self.name) } else { origin })
    }

    /// What was there is in the readings, but for a deployment that a state holds.
    fn before(&self) -> anyhow::Result<Box<dyn Source>> {
        let kept = self
            .headers
            .iter()
            .zip(&self.entries)
            .filter(|(header, _)| header.change != Change::Create && !header.is_lookup);
        let definition = |(header, entry): (&Header, &Entry)| willjoin_records::Definition {
            attributes: entry
                .before
                .iter()
                .map(|(name, value)| ((*name).to_owned(), value.clone()))
                .collect(),
            ..willjoin_records::Definition::new(header.address.to_string(), KIND, serde_json::Value::Null)
        };
        let mut before = Definitions::existing(&self.name, kept.map(definition).collect());
        if self.is_qualified {
            before.qualify();
        }
        Ok(Box::new(before))
    }

    fn rewrite(&self, edits: &[Edit<'_>]) -> Vec<Vec<Rewritten>> {
        let place_of = |record: Record<'_>| {
            let position = self
                .headers
                .iter()
                .position(|own| *own.address == *record.address() && record.source.name() == self.name)?;
            Some(&self.entries.get(position)?.place)
        };
        Rewriter { place_of: &place_of, parameter_files: &self.parameter_files }.rewrite(edits)
    }

    fn qualify(&mut self) {
        self.is_qualified = true;
    }

    fn changed(&self, of: usize) -> Vec<String> {
        self.headers
            .get(of)
            .filter(|own| own.change != Change::None)
            .map(|_| "body".to_owned())
            .into_iter()
            .collect()
    }

    fn depends_on(&self, of: usize, other: usize) -> Option<bool> {
        Some(self.entries.get(of)?.order.follows(&self.entries.get(other)?.order))
    }

    fn lay_over(&mut self, readings: &[Reading]) {
        if self.knows_what_exists || readings.is_empty() {
            return;
        }
        let held =
            readings.iter().flat_map(|reading| Record::of(&reading.objects)).filter(|own| own.kind() == KIND);
        let mut held: HashMap<_, _> = held.map(|own| (own.address().to_lowercase(), own)).collect();
        let before =
            |own: Record<'_>| ["id", "type", "body"].map(|name| (name, own.after(name).clone())).into();
        let mut all: Vec<_> =
            std::mem::take(&mut self.headers).into_iter().zip(std::mem::take(&mut self.entries)).collect();
        for (header, entry) in all.iter_mut().filter(|(header, _)| !header.is_lookup) {
            let Some(own) = entry.after.get("id").and_then(|id| held.remove(&id.as_str()?.to_lowercase()))
            else {
                continue;
            };
            (header.change, entry.before) = (Change::Update, before(own));
            self.knows_what_exists = true;
        }
        for (_, own) in
            held.into_iter().filter(|(id, _)| self.replaced_lists.iter().any(|start| id.starts_with(start)))
        {
            let header = Header {
                address: own.address().into(),
                kind: KIND.into(),
                change: Change::Delete,
                is_lookup: false,
                is_deferred: false,
            };
            all.push((header, Entry { before: before(own), ..Entry::default() }));
        }
        self.keep(all);
    }

    fn secrets(&self) -> Vec<String> {
        self.secrets.clone()
    }

    fn within_limits(&self) -> anyhow::Result<()> {
        self.over_limit.as_ref().map_or(Ok(()), |limit| Err(anyhow::anyhow!("{limit}")))
    }

    fn source_files(&self) -> Vec<String> {
        self.files.clone()
    }

    fn gaps(&self) -> Vec<Remark> {
        self.gaps.clone()
    }

    fn assumptions(&self) -> Vec<String> {
        let is_new = "everything that the templates deploy is new, as no read of the cloud shows any of it";
        let region = format!(
            "the templates go to one region of the global cloud, called {ANY_REGION} here; --location names it"
        );
        (!self.knows_what_exists)
            .then(|| is_new.to_owned())
            .into_iter()
            .chain(self.is_any_region.then_some(region))
            .collect()
    }
}
