//! Runs a deployment on paper: which objects it writes, with what, and in which order.

mod instances;
mod parameters;
mod stage;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use willjoin_records::Remark;

use self::stage::{Caller, Stage};
use crate::eval::{Frame, Run};
use crate::functions::ids::Target;
use crate::lines::Written;
use crate::term::Term;
use crate::writes::Write;

/// One use of a template: where it goes, and with which parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deployment {
    pub template: PathBuf,
    pub parameters: Option<PathBuf>,
    /// Parameters as text. For one that is no string, it is JSON.
    pub values: Vec<(String, String)>,
    pub subscription: Option<String>,
    pub resource_group: Option<String>,
    pub location: Option<String>,
}

/// All that a deployment and its modules do.
#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) run: Run,
    /// In an order that `dependsOn` allows.
    pub(crate) writes: RefCell<Vec<Write>>,
    /// The latest write to each id, in lower case.
    latest: RefCell<HashMap<String, usize>>,
    pub(crate) gaps: RefCell<Vec<Remark>>,
    pub(crate) secrets: Vec<String>,
    serials: Cell<usize>,
}

impl Ledger {
    /// `name` tells the deployment's group from another's when neither is given. `file` holds its parameters.
    pub(crate) fn of(
        name: &str,
        template: &Term,
        file: &Term,
        settings: &Deployment,
        written: &Written,
    ) -> Self {
        let mut ledger = Self::default();
        ledger.run.region = settings.location.as_ref().map(|own| own.replace(' ', "").to_lowercase().into());
        let marks = &ledger.run.marks;
        let or_late = |given: &Option<String>, late: String| {
            given.as_deref().map_or_else(|| marks.opaque(late), Term::from).text().unwrap_or_default().into()
        };
        let is_to_group = template
            .at("$schema")
            .text()
            .is_ok_and(|own| own.to_lowercase().contains("/deploymenttemplate.json"));
        let own_name = crate::functions::hashes::unique_string(name);
        let target = Target {
            subscription: or_late(&settings.subscription, "subscription".to_owned()),
            group: is_to_group.then(|| or_late(&settings.resource_group, format!("group-{own_name}"))),
        };
        let mut frame = Frame {
            run: &ledger.run,
            template: template.clone(),
            target: target.clone(),
            name: marks.opaque(format!("deployment-{own_name}")),
            given: Term::Null,
            is_root: true,
            memo: RefCell::default(),
        };
        let secrets;
        (frame.given, secrets) = parameters::given(&frame, file, &settings.values);
        Stage::new(&ledger, &frame, template, Caller::root(target, written.clone())).deploy();
        Self { secrets, ..ledger }
    }
}
