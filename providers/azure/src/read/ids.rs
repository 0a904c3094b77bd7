//! Works out the id of every object, new ones included, so that all joins are by id.
//!
//! An id is made of names, and names are nearly always known in a plan. A name that is not, such as
//! one with a random suffix, is spelled with the symbol in it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashMapExt};
use willjoin_model::Origin;
use willjoin_records::{Known, Node, Part, Record, Side, Symbol, Unread, Value};

use super::kind;
use super::kind::{Kind, Parent};
use crate::id::{self, Id, UNKNOWN_SUBSCRIPTION};
use crate::schemas;

/// Words that mark an id as a stand-in, such as Terragrunt's mock outputs.
const PLACEHOLDERS: &[&str] =
    &["00000000-0000-0000-0000-000000000000", "mock", "dummy", "fake", "placeholder"];

type KindOf = fn(Record<'_>) -> Option<&'static Kind>;

/// A document, and a name within it.
type Key<'a> = (usize, &'a str);

pub(super) struct Ids<'a> {
    pub(super) kind_of: KindOf,
    /// The subscription of each provider configuration, where an existing object shows it.
    subscriptions: HashMap<Key<'a>, String>,
    /// For each top-level object, by its id without the subscription: the subscriptions that have one.
    defined: HashMap<String, BTreeSet<String>>,
    /// The resources that manage a top-level object.
    managers: HashMap<Id, Record<'a>>,
    of_resource: RefCell<HashMap<Key<'a>, Known<Id>>>,
    /// The subnets and VNets that something refers to, and the first referrer.
    mentions: RefCell<BTreeMap<Id, Origin>>,
    /// The subscription of every id that has been worked out.
    named_subscriptions: RefCell<BTreeSet<String>>,
}

impl<'a> Ids<'a> {
    pub(super) fn new(records: &[Record<'a>], kind_of: KindOf) -> Self {
        let mut ids = Self {
            kind_of,
            subscriptions: HashMap::new(),
            defined: HashMap::new(),
            managers: HashMap::new(),
            of_resource: RefCell::default(),
            mentions: RefCell::default(),
            named_subscriptions: RefCell::default(),
        };
        let is_top_level = |record: &&Record<'_>| {
            kind_of(**record).is_some_and(|kind| matches!(kind.parent, Parent::ResourceGroup))
        };
        let top_level: Vec<_> = records.iter().filter(is_top_level).collect();
        for record in top_level.iter().filter(|record| !schemas::is_arm(***record)) {
            if let Some((subscription, _)) =
                existing_id(**record, Side::Before).as_deref().and_then(id::split_subscription)
            {
                ids.subscriptions
                    .entry((record.source_number, record.provider()))
                    .or_insert(subscription.to_owned());
            }
        }
        let mut defined: HashMap<String, BTreeSet<String>> = HashMap::new();
        for &&record in &top_level {
            let Ok(id) = ids.of_record(record) else { continue };
            if let Some((subscription, path)) = id::split_subscription(&id) {
                defined.entry(path.to_owned()).or_default().insert(subscription.to_owned());
            }
            if !record.is_lookup() {
                ids.managers.insert(id, record);
            }
        }
        ids.defined = defined;
        ids.of_resource.get_mut().clear();
        ids
    }

    /// The id of a resource as the plan leaves it. For a mere setting, the id of its owner.
    pub(super) fn of_record(&self, record: Record<'a>) -> Known<Id> {
        let key = (record.source_number, record.address());
        if let Some(id) = self.of_resource.borrow().get(&key) {
            return id.clone();
        }
        // Stands in while the id is worked out, which ends any cycle.
        let cyclic = Unread::value(&Origin::new(record.address()), "its id depends on itself");
        self.of_resource.borrow_mut().insert(key, Err(cyclic));
        let id = self.work_out(record, record.sides().last().copied().unwrap_or(Side::After));
        self.of_resource.borrow_mut().insert(key, id.clone());
        id
    }

    pub(super) fn of_side(&self, record: Record<'a>, side: Side) -> Known<Id> {
        match side {
            Side::Before => self.work_out(record, side),
            Side::After => self.of_record(record),
        }
    }

    /// The object that a value refers to, which must be of one of the `|`-separated types.
    pub(super) fn reference(&self, node: &Node<'a>, types: &str) -> Known<Option<Id>> {
        let node = match node.value()? {
            Value::Object(_) => node.at("id"),
            _ => node.clone(),
        };
        if node.is_absent() {
            return Ok(None);
        }
        let id = self.canonical(&self.spell(&node, true)?);
        if !id.starts_with('/') || !types.is_empty() && !types.split('|').any(|kind| kind == id::kind(&id)) {
            return Err(node.because("is not an id of the expected type"));
        }
        let words = || id.split(['/', '-', '_']).chain(id.split('/'));
        // A resource group is only where new objects go, so nothing is lost if it is made up.
        if id::kind(&id) != "resourcegroups"
            && !self.is_defined(&id)
            && words().any(|word| PLACEHOLDERS.contains(&word))
        {
            return Err(node.because("is a placeholder, as from a mock output"));
        }
        if matches!(id::kind(&id), "subnets" | "virtualnetworks") && !self.mentions.borrow().contains_key(&id)
        {
            self.mentions.borrow_mut().insert(id.clone(), node.origin());
        }
        Ok(Some(id))
    }

    pub(super) fn required(&self, node: &Node<'a>, types: &str) -> Known<Id> {
        self.reference(node, types)?.ok_or_else(|| node.because("has no value"))
    }

    pub(super) fn references(&self, node: &Node<'a>, types: &str) -> Known<Vec<Id>> {
        node.items()?.iter().map(|item| self.required(item, types)).collect()
    }

    /// The object that a symbol is an attribute of.
    pub(super) fn owner(&self, node: &Node<'a>, symbol: &Symbol) -> Known<Id> {
        let owner = node
            .record()
            .and_then(|record| record.sibling(&symbol.resource))
            .ok_or_else(|| node.not_known())?;
        self.of_record(owner).map_err(|_| node.not_known())
    }

    /// What a data source that is read during apply will return, when the inputs manage its object.
    pub(super) fn read_through(&self, node: &Node<'a>) -> Option<Node<'a>> {
        let Ok(Value::Symbol(symbol)) = node.value() else { return None };
        let manager = self.managers.get(&self.owner(node, symbol).ok()?)?;
        Some(kind::settings(*manager, Side::After).at(&symbol.attribute))
    }

    /// A name, with any symbols spelled out.
    pub(super) fn name(&self, node: &Node<'a>) -> Known<String> {
        self.spell(node, false).map(|name| name.replace('/', "|"))
    }

    pub(super) fn take_mentions(&self) -> BTreeMap<Id, Origin> {
        self.mentions.take()
    }

    pub(super) fn take_subscriptions(&self) -> BTreeSet<String> {
        self.named_subscriptions.take()
    }

    fn work_out(&self, record: Record<'a>, side: Side) -> Known<Id> {
        let node = record.as_given().node(side);
        match (self.kind_of)(record).map(|kind| kind.parent) {
            Some(Parent::Setting(owner)) => self.required(&record.node(side).at(owner), ""),
            Some(Parent::Nothing) => Ok(id::child("", "resources", &unique_name(record))),
            _ if record.kind() == schemas::PATCH && !node.at("resource_id").is_absent() => {
                self.required(&node.at("resource_id"), "")
            }
            _ => existing_id(record, side)
                .map_or_else(|| self.new_id(record, &node), |id| Ok(self.canonical(&id))),
        }
    }

    /// The id that a new object will get.
    fn new_id(&self, record: Record<'a>, node: &Node<'a>) -> Known<Id> {
        let (kind, is_arm) = ((self.kind_of)(record), schemas::is_arm(record));
        let arm = if is_arm { schemas::arm_type(record) } else { kind.map(|kind| kind.arm.to_owned()) };
        // A type that is not read may still be the scope of a role, or the service behind an endpoint.
        let arm = arm.unwrap_or_else(|| format!("other/{}", record.kind()));
        let (parent_type, own_type) = arm.rsplit_once('/').unwrap_or_default();
        // References to a name that cannot be worked out hold this very symbol.
        let own_name = Symbol { resource: record.address().into(), attribute: "name".into() };
        let name = self.name(&node.at("name")).unwrap_or_else(|_| spell_symbol(&own_name));

        let subscription = format!("/subscriptions/{}", self.subscription(record));
        let group = || match is_arm {
            true => self.required(&node.at("parent_id"), ""),
            false => {
                Ok(id::child(&subscription, "resourcegroups", &self.name(&node.at("resource_group_name"))?))
            }
        };
        let parent = match kind.map(|kind| kind.parent) {
            _ if own_type == "resourcegroups" => return Ok(id::child(&subscription, own_type, &name)),
            _ if is_arm && parent_type.contains('/') => self.required(&node.at("parent_id"), "")?.to_string(),
            Some(Parent::Named(by_id, by_name)) => match self.reference(&node.at(by_id), "")? {
                Some(parent) => parent.to_string(),
                None => format!("{}/providers/{parent_type}/{}", group()?, self.name(&node.at(by_name))?),
            },
            _ => {
                // What refers to it by id still finds it. What goes by the same unknown name is an orphan.
                let group = group()
                    .unwrap_or_else(|_| id::child(&subscription, "resourcegroups", &unique_name(record)));
                format!("{group}/providers/{parent_type}")
            }
        };
        Ok(self.canonical(&id::child(&parent, own_type, &name)))
    }

    fn subscription(&self, record: Record<'a>) -> String {
        let provider = record.provider();
        let known = self.subscriptions.get(&(record.source_number, provider)).cloned();
        known
            .or_else(|| record.provider_setting("subscription_id").as_str().map(str::to_ascii_lowercase))
            .unwrap_or_else(|| format!("{UNKNOWN_SUBSCRIPTION}{}.{provider}", record.source_number))
    }

    /// The id under which the inputs define the object, where one side's subscription is not known.
    fn canonical(&self, id: &str) -> Id {
        let id = id.trim().trim_end_matches('/').to_ascii_lowercase();
        let Some((subscription, path)) = id::split_subscription(&id) else { return id.into() };
        if !self.named_subscriptions.borrow().contains(subscription) {
            self.named_subscriptions.borrow_mut().insert(subscription.to_owned());
        }
        let is_unknown = |subscription: &str| subscription.starts_with([UNKNOWN_SUBSCRIPTION, '{']);
        let defined = self.defined.get(top_level(path)).filter(|defined| !defined.contains(subscription));
        let mut candidates =
            defined.into_iter().flatten().filter(|other| is_unknown(subscription) || is_unknown(other));
        match (candidates.next(), candidates.next()) {
            (Some(only), None) => format!("/subscriptions/{only}{path}").into(),
            _ => id.into(),
        }
    }

    fn is_defined(&self, id: &str) -> bool {
        id::split_subscription(id).is_some_and(|(subscription, path)| {
            self.defined.get(top_level(path)).is_some_and(|defined| defined.contains(subscription))
        })
    }

    fn spell(&self, node: &Node<'a>, is_id: bool) -> Known<String> {
        let symbol = |symbol: &Symbol| match is_id.then(|| self.id_in(node, symbol)).flatten() {
            Some(id) => id.map(|id| id.to_string()),
            None => Ok(spell_symbol(symbol)),
        };
        match node.value()? {
            Value::Symbol(only) => symbol(only),
            // An id that comes from one object's id alone is that id, if its type is right.
            Value::Derived(source) if is_id => {
                self.id_in(node, source).unwrap_or_else(|| Err(node.not_known())).map(|id| id.to_string())
            }
            Value::Template(parts) => parts
                .iter()
                .map(|part| match part {
                    Part::Text(text) => Ok(text.to_string()),
                    Part::Symbol(part) => symbol(part),
                    Part::Unknown(_) => Err(node.not_known()),
                })
                .collect(),
            _ => node.required(|text| Some(text.to_owned())),
        }
    }

    /// The id that a symbol stands for, if it stands for one: `id`, or an inline subnet's.
    fn id_in(&self, node: &Node<'a>, symbol: &Symbol) -> Option<Known<Id>> {
        if matches!(&*symbol.attribute, "id" | "resource_id" | "output.id") {
            return Some(self.owner(node, symbol));
        }
        let index: usize = symbol.attribute.strip_prefix("subnet[")?.strip_suffix("].id")?.parse().ok()?;
        let subnets =
            node.record()?.sibling(&symbol.resource)?.node(Side::After).at("subnet").items().ok()?;
        let name = self.name(&subnets.get(index)?.at("name")).ok()?;
        Some(self.owner(node, symbol).map(|vnet| id::child(&vnet, "subnets", &name)))
    }
}

fn spell_symbol(symbol: &Symbol) -> String {
    format!("{{{symbol}}}").replace('/', "|")
}

/// A name that no other resource of the inputs has.
fn unique_name(record: Record<'_>) -> String {
    format!("{{{}#{}}}", record.address(), record.source_number).replace('/', "|")
}

fn existing_id(record: Record<'_>, side: Side) -> Option<String> {
    let after = || record.after("id");
    let id = match side {
        Side::Before => Some(record.before("id")).filter(|id| id.as_str().is_some()).unwrap_or_else(after),
        Side::After => after(),
    };
    Some(id.as_str()?.to_ascii_lowercase()).filter(|id| id.starts_with("/subscriptions/"))
}

/// The part of an id, without its subscription, that names the top-level object or the resource group.
fn top_level(path: &str) -> &str {
    path.match_indices('/').nth(6).and_then(|(end, _)| path.get(..end)).unwrap_or(path)
}
