//! One Terraform resource or object of a cloud, as a source of inventory objects.

use willjoin_terraform::{Action, Document, Resource};

use crate::{Change, Node, Rank, Reading, Unread};

/// A resource of one of the inputs.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// The plan or state that holds it.
    pub document: &'a Document,
    /// Tells the inputs apart. It does not depend on their order.
    pub document_number: usize,
    /// The resource.
    pub resource: Resource<'a>,
    /// What it was read with, if it came from a cloud.
    pub reading: Option<&'a Reading>,
    /// Whether to take it as existing, with everything in it unknown.
    pub is_unread: bool,
}

/// Which state of a resource to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// As it is now.
    Before,
    /// As the plan leaves it.
    After,
}

impl<'a> Entry<'a> {
    /// Every resource of the documents, and then every object of the readings.
    pub fn all(documents: impl IntoIterator<Item = &'a Document>, readings: &'a [Reading]) -> Vec<Self> {
        let planned = documents.into_iter().map(|document| (document, None));
        let observed = readings.iter().map(|reading| (&reading.document, Some(reading)));
        let of_document = |(document_number, (document, reading)): (usize, (&'a Document, _))| {
            document.resources().map(move |resource| Self {
                document,
                document_number,
                resource,
                reading,
                is_unread: false,
            })
        };
        planned.chain(observed).enumerate().flat_map(of_document).collect()
    }

    /// Another resource of the same document.
    pub fn sibling(self, address: &str) -> Option<Self> {
        Some(Self { resource: self.document.resource(address)?, is_unread: false, ..self })
    }

    /// What the plan does to the objects that it defines.
    pub fn change(self) -> Change {
        match self.resource.action() {
            Action::Create => Change::Create,
            Action::Update => Change::Update,
            Action::Replace => Change::Replace,
            Action::Delete => Change::Delete,
            Action::Forget | Action::NoOp | Action::Read => Change::None,
        }
    }

    /// The sides that are worth reading: a changed resource may no longer define what it did.
    pub fn sides(self) -> &'static [Side] {
        match self.change() {
            Change::None | Change::Create => &[Side::After],
            Change::Update | Change::Replace => &[Side::Before, Side::After],
            Change::Delete => &[Side::Before],
        }
    }

    /// How far to trust it against another source of the same object.
    pub fn rank(self) -> Rank {
        if let Some(reading) = self.reading {
            return reading.rank;
        }
        match self.change() {
            _ if self.resource.is_data() => Rank::Lookup,
            Change::None if self.document.is_plan() => Rank::Refreshed,
            Change::None => Rank::State,
            _ => Rank::Planned,
        }
    }

    /// Its attributes.
    pub fn node(self, side: Side) -> Node<'a> {
        match self.is_unread {
            true => Node::unread(Unread::part(&self.resource.origin(), "it could not be read")),
            false => Node::of(self, side),
        }
    }
}
