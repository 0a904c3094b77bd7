//! What a walk found, and how the outcomes of parts, cases and stages combine.

use std::sync::Arc;

use serde::Serialize;
use willjoin_model::{Blame, Effect, Origin, Site};

/// The three answers, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Open,
    Unknown,
    Blocked,
}

/// What happened at one step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Ok,
    Risk,
    Unknown,
    Drop,
}

/// One line of a path.
#[derive(Clone, Debug)]
pub struct Step {
    /// The object that decided.
    pub id: Arc<str>,
    /// `dns`, `route`, `filter` and so on.
    pub stage: &'static str,
    pub mark: Mark,
    pub is_reply: bool,
    pub text: Arc<str>,
    /// At a fault, the routes or rules that match too and lost.
    pub rivals: Vec<Arc<str>>,
    pub site: Option<Arc<Site>>,
}

/// A drop, a gap or a risk that a flow met.
#[derive(Clone, Debug)]
pub struct Fault {
    pub mark: Mark,
    pub blame: Arc<Blame>,
    /// The packets that meet it, when others of the flow do not.
    pub part: Option<Arc<str>>,
    /// Whether it was met while resolving the name.
    pub in_lookup: bool,
    /// The path that meets it, when that is not the outcome's own.
    path: Option<Arc<[Step]>>,
}

/// Everything that is known of one flow.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub faults: Vec<Fault>,
    pub assumptions: Vec<Arc<str>>,
    /// The path of the part or case that fares worst.
    pub path: Vec<Step>,
}

impl Outcome {
    /// One real attempt, as a stage.
    pub(crate) fn of_probe(origin: &Origin, note: &Arc<str>, effect: &Effect, in_lookup: bool) -> Self {
        let mut outcome = Self::default();
        outcome.record(
            StepOrigin { origin, stage: "probe", is_reply: false, site: None },
            Some(note),
            effect,
        );
        outcome.faults.iter_mut().for_each(|fault| fault.in_lookup = in_lookup);
        outcome
    }

    pub fn status(&self) -> Status {
        // A certain drop stays a drop, whatever else could not be read.
        if self.marked(Mark::Drop).next().is_some() {
            Status::Blocked
        } else if self.marked(Mark::Unknown).next().is_some() {
            Status::Unknown
        } else {
            Status::Open
        }
    }

    pub(crate) fn marked(&self, mark: Mark) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(move |fault| fault.mark == mark)
    }

    pub fn path_of<'a>(&'a self, fault: &'a Fault) -> &'a [Step] {
        fault.path.as_deref().unwrap_or(&self.path)
    }

    /// Adds a step, and its effect. A step with nothing to say is left out.
    pub(super) fn record(&mut self, at: StepOrigin<'_>, note: Option<&Arc<str>>, effect: &Effect) {
        let (mark, blame) = match effect {
            Effect::None => (Mark::Ok, None),
            Effect::Assume(assumption) => {
                self.assume(assumption);
                (Mark::Ok, None)
            }
            Effect::Drop(blame) | Effect::Stray(blame) => (Mark::Drop, Some(blame)),
            Effect::Unknown(blame) => (Mark::Unknown, Some(blame)),
            Effect::Risk(blame) => (Mark::Risk, Some(blame)),
        };
        if let Some(text) = note.cloned().or_else(|| blame.map(|blame| with_subject(blame))) {
            self.path.push(Step {
                id: at.origin.id.clone(),
                stage: at.stage,
                mark,
                is_reply: at.is_reply,
                text,
                rivals: Vec::new(),
                site: at.site.cloned(),
            });
        }
        if let Some(blame) = blame {
            self.add(Fault { mark, blame: blame.clone(), part: None, in_lookup: false, path: None });
        }
    }

    /// This stage, followed by another.
    pub fn then(mut self, later: Self) -> Self {
        for mut fault in later.faults {
            fault.path = fault.path.map(|path| self.path.iter().chain(path.iter()).cloned().collect());
            self.add(fault);
        }
        later.assumptions.iter().for_each(|assumption| self.assume(assumption));
        if self.path.is_empty() {
            self.path = later.path;
        } else {
            self.path.extend(later.path);
        }
        self
    }

    /// Parts that all exist, each with its description. A fault of any is a fault of the whole.
    pub fn all(parts: impl IntoIterator<Item = (Arc<str>, Self)>) -> Self {
        let parts: Vec<_> = parts.into_iter().collect();
        let mut whole = Self::default();
        for (description, part) in &parts {
            for fault in &part.faults {
                let is_everywhere =
                    parts.iter().all(|(_, other)| other.find(fault).is_some_and(|same| same.part.is_none()));
                let mut fault = part.with_own_path(fault);
                if !is_everywhere {
                    fault.part.get_or_insert_with(|| description.clone());
                }
                whole.add(fault);
            }
            part.assumptions.iter().for_each(|assumption| whole.assume(assumption));
        }
        let worst = parts.into_iter().rev().max_by_key(|(_, part)| part.status());
        whole.path = worst.map(|(_, part)| part.path).unwrap_or_default();
        whole
    }

    /// Cases of which one is real, the likeliest last. The gap counts only if they disagree.
    pub(super) fn either(gap: &Arc<Blame>, cases: Vec<Self>) -> Self {
        let Some(likeliest) = cases.last() else { return Self::default() };
        let is_certain = |fault: &Fault| cases.iter().all(|case| case.find(fault).is_some());
        let drops_all = |case: &Self| case.marked(Mark::Drop).any(|fault| fault.part.is_none());
        // Cases that each drop a different part prove nothing: a mixture of them may drop none.
        let always_drops = cases.iter().all(|case| case.status() == Status::Blocked)
            && cases.iter().filter(|case| !drops_all(case)).count() <= 1;
        let mut result = likeliest.clone();
        result.faults.retain(is_certain);
        cases.iter().flat_map(|case| &case.assumptions).for_each(|assumption| result.assume(assumption));

        if result.status() == Status::Blocked || cases.iter().all(|case| case.status() == Status::Open) {
            return result;
        }
        if always_drops {
            likeliest.marked(Mark::Drop).for_each(|fault| result.add(fault.clone()));
            return result;
        }
        if cases.iter().any(|case| case.status() != Status::Unknown) {
            let worst = cases.iter().max_by_key(|case| case.status()).unwrap_or(likeliest);
            result.path = worst.path.iter().map(Step::doubted).collect();
            result.add(Fault {
                mark: Mark::Unknown,
                blame: gap.clone(),
                part: None,
                in_lookup: false,
                path: None,
            });
        }
        for case in cases.iter().filter(|case| case.status() == Status::Unknown) {
            case.marked(Mark::Unknown).for_each(|fault| result.add(case.with_own_path(fault)));
        }
        result
    }

    /// The case that fares best, which `assumption` says is the real one.
    pub(super) fn best(cases: Vec<Self>, assumption: &Arc<str>) -> Self {
        let agree =
            cases.windows(2).all(|pair| pair.first().map(Self::status) == pair.last().map(Self::status));
        let mut best = cases.into_iter().rev().min_by_key(Self::status).unwrap_or_default();
        if !agree {
            best.assume(assumption);
        }
        best
    }

    /// The outcome of something that a flow can do without: drops become risks, gaps and the path go.
    pub(crate) fn as_secondary(&self) -> Self {
        let faults = self.faults.iter().filter(|fault| fault.mark != Mark::Unknown);
        let faults = faults.map(|fault| Fault { mark: Mark::Risk, ..self.with_own_path(fault) }).collect();
        Self { faults, ..Self::default() }
    }

    fn with_own_path(&self, fault: &Fault) -> Fault {
        Fault {
            path: Some(fault.path.clone().unwrap_or_else(|| self.path.as_slice().into())),
            ..fault.clone()
        }
    }

    fn find(&self, fault: &Fault) -> Option<&Fault> {
        self.marked(fault.mark).find(|own| own.blame.is_same_fault(&fault.blame))
    }

    fn add(&mut self, fault: Fault) {
        if self.find(&fault).is_none() {
            self.faults.push(fault);
        }
    }

    fn assume(&mut self, assumption: &Arc<str>) {
        if !self.assumptions.contains(assumption) {
            self.assumptions.push(assumption.clone());
        }
    }
}

/// A label is written to stand under its cause's line, so in a path it needs that cause's name.
fn with_subject(blame: &Blame) -> Arc<str> {
    let Some(cause) = blame.causes.first() else { return blame.label.as_str().into() };
    let name = cause.id.rsplit('/').next().filter(|_| cause.id.starts_with('/')).unwrap_or(&cause.id);
    format!("{name}: {}", blame.label).into()
}

/// The walk goes on past a drop to find further faults. The steps that pass there are not shown, as no packet gets to them.
pub fn as_shown(path: &[Step]) -> Vec<Step> {
    let first_drop = path.iter().position(|step| step.mark == Mark::Drop).unwrap_or(path.len());
    let shown =
        path.iter().enumerate().filter(|(position, step)| *position < first_drop || step.mark != Mark::Ok);
    shown.map(|(_, step)| step.clone()).collect()
}

impl Step {
    /// The step as it reads when the case that it belongs to may not be the real one.
    fn doubted(&self) -> Self {
        Self { mark: if self.mark == Mark::Drop { Mark::Unknown } else { self.mark }, ..self.clone() }
    }
}

/// Where a step happens.
#[derive(Clone, Copy)]
pub(super) struct StepOrigin<'a> {
    pub(super) origin: &'a Origin,
    pub(super) stage: &'static str,
    pub(super) is_reply: bool,
    pub(super) site: Option<&'a Arc<Site>>,
}
