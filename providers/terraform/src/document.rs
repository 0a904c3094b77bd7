//! One plan or one state, together with its sources.

use std::collections::BTreeSet;
use std::path::Path;

use willjoin_model::Location;

use crate::plan::{Plan, collect_text};
use crate::{Error, Resource, Value};

/// Where a plan's `.tf` files are.
#[derive(Clone, Copy, Debug)]
pub enum Sources<'a> {
    /// Nowhere: only the references in the plan's JSON are followed.
    None,
    /// In the root module's directory. One that holds no `.tf` file is the same as [`Sources::None`].
    Directory(&'a Path),
    /// In the saved plan that the JSON was made from.
    SavedPlan {
        /// The saved plan's content.
        bytes: &'a [u8],
        /// The root module's directory, for `file()` and for the paths that we print.
        directory: &'a Path,
    },
}

/// Something that the user should know about how an input was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// What happened, and what would mend it.
    pub message: String,
    /// The place that it concerns.
    pub location: Option<Location>,
}

/// One plan or one state.
pub struct Document {
    pub(crate) plan: Plan,
    remarks: Vec<Remark>,
}

impl Document {
    /// Reads plan JSON, the JSON of a shown state, or a state file. `name` is what remarks call the input.
    pub fn parse(name: &str, json: String, _sources: Sources<'_>) -> Result<Self, Error> {
        let plan = Plan::parse(json)?;
        let mut remarks = Vec::new();
        if plan.is_partial {
            let message =
                format!("{name} is a partial plan (-target or deferred changes); the rest was not checked");
            remarks.push(Remark { message, location: None });
        }
        Ok(Self { plan, remarks })
    }

    /// Whether it is a plan rather than a state.
    pub fn is_plan(&self) -> bool {
        self.plan.is_plan
    }

    /// Every managed resource and data source, whatever the plan does to it, sorted by address.
    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        self.plan.instances().iter().map(|instance| Resource::new(self, instance))
    }

    /// The instance at a full address, such as the one in a [`Symbol`](crate::Symbol).
    pub fn resource(&self, address: &str) -> Option<Resource<'_>> {
        self.plan.find(address).map(|instance| Resource::new(self, instance))
    }

    /// The text of every string and number that is marked sensitive, for a report to keep out of its output.
    pub fn secrets(&self) -> Vec<String> {
        let mut found = BTreeSet::new();
        self.plan.collect_secrets(|instance, name| Resource::new(self, instance).get(name), &mut found);
        let configuration =
            self.plan.configuration().and_then(|json| serde_json::from_str::<Value>(json).ok());
        for (name, value) in &self.plan.variables {
            let variable =
                configuration.as_ref().and_then(|all| all.get("root_module")?.get("variables")?.get(name));
            if let Some(variable) = variable.filter(|variable| variable.get("sensitive").is_some()) {
                collect_text(value, &mut found);
                collect_text(variable.get("default").unwrap_or(&Value::Null), &mut found);
            }
        }
        found.into_iter().collect()
    }

    /// What limited the reading: stale or missing sources, a partial plan.
    pub fn remarks(&self) -> Vec<Remark> {
        self.remarks.clone()
    }
}
