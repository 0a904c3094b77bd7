//! The templates that a Terraform plan deploys.

use willjoin_records::{Change, Contents, Part, Record, Side, Source, Value};

use crate::deploy::{Deployment, Ledger};
use crate::json;
use crate::lines::Written;
use crate::source::Template;
use crate::term::Term;

const KINDS: [&str; 2] =
    ["azurerm_resource_group_template_deployment", "azurerm_subscription_template_deployment"];

/// Gives the id that a resource of a plan has or will get.
type IdOf = for<'a> fn(Record<'a>, &[Record<'a>]) -> Option<String>;

/// Adds a source for each, which is named by its resource's address.
pub fn add_embedded(contents: &mut Contents, id_of: IdOf) {
    let records = Record::all(contents.sources.iter().map(|source| &**source as _), &[]);
    let deployments = records.iter().filter(|record| KINDS.contains(&record.kind()) && record.is_kept());
    let found: Vec<Box<dyn Source>> = deployments
        .filter_map(|record| {
            Some(Box::new(Embedded { record: *record, records: &records, id_of }.template()?) as _)
        })
        .collect();
    contents.sources.extend(found);
}

struct Embedded<'r, 'a> {
    record: Record<'a>,
    records: &'r [Record<'a>],
    id_of: IdOf,
}

impl Embedded<'_, '_> {
    fn template(&self) -> Option<Template> {
        let (record, node) = (self.record, self.record.node(Side::After));
        let template =
            Some(self.document("template_content")).filter(|own| *own.at("resources") != Term::Null)?;
        // Parameters that are not known at all could be anything, and not their defaults.
        let parameters = self.document("parameters_content").usable().ok()?;
        let resource_group = node.at("resource_group_name").text().ok()?;
        let is_its_group = |own: &&Record<'_>| {
            own.kind() == "azurerm_resource_group" && own.after("name").as_str() == resource_group.as_deref()
        };
        let group = self.records.iter().find(is_its_group);
        let id = (self.id_of)(*group.unwrap_or(&record), self.records);
        let settings = Deployment {
            subscription: id.and_then(|id| Some(id.split('/').nth(2)?.to_owned())),
            location: group.unwrap_or(&record).after("location").as_str().map(str::to_owned),
            resource_group,
            ..Deployment::default()
        };
        let ledger = Ledger::of(
            record.address(),
            &template,
            &parameters,
            &settings,
            &Written::default(),
            Default::default(),
        );
        let template = Template::new(record.address().to_owned(), ledger, &Written::default(), false);
        Some(if record.change() == Change::None { template.into_existing() } else { template })
    }

    fn document(&self, attribute: &str) -> Term {
        match self.record.after(attribute) {
            Value::String(text) => Term::settled(json::parse(text)),
            Value::Encoded(_, inner) => self.term(inner),
            Value::Null | Value::Unset => Term::Null,
            _ => not_known(),
        }
    }

    fn term(&self, value: &Value) -> Term {
        let text = |part: &Part| match part {
            Part::Text(text) => Some(text.to_string()),
            Part::Symbol(symbol) if &*symbol.attribute == "id" => {
                (self.id_of)(self.record.sibling(&symbol.resource)?, self.records)
            }
            _ => None,
        };
        let joined = |parts: &[Part]| {
            parts.iter().map(text).collect::<Option<String>>().map_or_else(not_known, Term::from)
        };
        match value {
            Value::Null | Value::Unset => Term::Null,
            Value::Bool(flag) => Term::Bool(*flag),
            Value::Number(number) => Term::settled(json::parse(&number.to_string())),
            Value::String(text) => Term::Text(text.clone()),
            Value::List(items) => Term::list(items.iter().map(|own| self.term(own))),
            Value::Object(entries) => {
                Term::object(entries.iter().map(|(key, own)| (key.clone(), self.term(own))))
            }
            Value::Symbol(symbol) => joined(&[Part::Symbol(symbol.clone())]),
            Value::Template(parts) => joined(parts),
            _ => not_known(),
        }
    }
}

fn not_known() -> Term {
    Term::Unknown("Terraform gives it only during apply".into())
}
