//! What turns records into models.

use willjoin_model::{Model, Rule, Segment, Version};

use crate::{
    Definition, Export, Failure, Log, PartType, Reading, Record, Remedies, Schemas, Scope, Trial, Value,
};

/// A cloud's networks and its managed clusters. Only the first four methods are needed to check a plan.
pub trait Cloud: Sync {
    /// As snapshots and reports spell it. Once released, it never changes.
    fn name(&self) -> &'static str;

    fn rules(&self) -> &'static [&'static Rule];

    /// Whether it has a reader for the record's type.
    fn reads(&self, record: Record<'_>) -> bool;

    /// The model of its own among the records, which end with the objects of the readings. With `upgrade_to`, every
    /// cluster is checked as if it moved to that version.
    fn lower(&self, records: &[Record<'_>], readings: &[Reading], upgrade_to: Option<Version>) -> Model;

    /// Which of its types and fields are read, and which have no bearing on a join.
    fn schemas(&self) -> Option<&'static Schemas> {
        None
    }

    /// Whether traffic may fare differently once a plan has made, changed or deleted the record. `None` if the record
    /// is not its own.
    fn alters_traffic(&self, _record: Record<'_>) -> Option<bool> {
        None
    }

    /// About how long it takes to make the record's object, if that is minutes. For a pool, how long its first nodes
    /// can do without what they need.
    fn minutes_to_make(&self, _record: Record<'_>) -> u32 {
        0
    }

    /// Whether a call only foretells launches, so that its failure is named as not checked and is no gap.
    fn is_launch_call(&self, _call: &str) -> bool {
        false
    }

    /// The attributes that a plan would show for a block that leaves them out, where readers or expressions need them.
    fn provider_defaults(&self, _block: &UnplannedBlock<'_>) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    /// The parts whose absence is the likeliest fault in an object of this type, the likeliest first.
    fn parts_of(&self, _kind: &str) -> &'static [PartType] {
        &[]
    }

    fn remedies(&self) -> Option<&'static dyn Remedies> {
        None
    }

    /// What a report puts before the name of one of its scopes.
    fn scope_title(&self) -> &'static str {
        self.name()
    }

    /// The call whose items are a scope's clusters.
    fn cluster_call(&self) -> Option<&'static str> {
        None
    }

    /// Whether its CLI or its API printed the JSON.
    fn is_export(&self, _json: &serde_json::Value) -> bool {
        false
    }

    /// Whether JSON that does not parse was meant as one of its exports.
    fn resembles_export(&self, _text: &str) -> bool {
        false
    }

    fn scopes_of(&self, _exports: Vec<Export>) -> Vec<Scope> {
        Vec::new()
    }

    /// A scope's objects, in the words of the types that it [reads](Self::reads).
    fn objects_of(&self, _scope: &Scope) -> Vec<Definition> {
        Vec::new()
    }

    /// What `--platform` calls its managed clusters.
    fn service(&self) -> Option<&'static str> {
        None
    }

    /// What would make a small cluster of that service, with all that is not the network's doing made right.
    fn trial(&self, _trial: &Trial<'_>, _records: &[Record<'_>]) -> anyhow::Result<Vec<Definition>> {
        Ok(Vec::new())
    }

    /// A network and then its one subnet, if the region is one of its own.
    fn network_in(&self, _region: &str) -> Option<[Definition; 2]> {
        None
    }

    /// For each subnet of its model, the clusters that could be running there. Their addresses start with its name.
    fn stand_ins(
        &self,
        _records: &[Record<'_>],
        _readings: &[Reading],
        _model: &Model,
        subnets: &[(&str, &Segment)],
    ) -> Vec<Vec<Definition>> {
        subnets.iter().map(|_| Vec::new()).collect()
    }

    /// What a log of its service says went wrong.
    fn failure(&self, _log: &Log) -> Option<Failure> {
        None
    }

    fn is_api_server(&self, _host: &str) -> bool {
        false
    }
}

/// What makes clusters that are no cloud's own: an installer, or a set of node files.
pub trait Platform {
    /// Adds its clusters to the model of the cloud that they are in, or adds a model of its own.
    fn add_to(&self, models: &mut Vec<Model>, records: &[Record<'_>]);
}

/// A resource or a data source that no provider has planned.
pub struct UnplannedBlock<'a> {
    pub kind: &'a str,
    pub is_lookup: bool,
    /// The major version of its provider.
    pub major: u32,
    /// An argument of its provider's block.
    pub provider_setting: &'a dyn Fn(&str) -> Value,
}
