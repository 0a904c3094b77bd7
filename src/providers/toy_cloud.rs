//! A whole cloud in one file: its clusters reach their API server unless their gate is shut.

use std::sync::Arc;

use serde_json::json;
use willjoin_analyzer::checks::Verdict;
use willjoin_model::*;
use willjoin_records::{Cloud, Reading, Record, Side};

use super::{BUILT_IN, Providers};

willjoin_model::rules! {
    pub(self) const;

    GATE_SHUT: "toy-gate-shut", "A cluster's gate is shut", "Nothing passes a shut gate.", "open it";
}

struct Toy;

impl Cloud for Toy {
    fn name(&self) -> &'static str {
        "toy"
    }

    fn rules(&self) -> &'static [&'static Rule] {
        RULES
    }

    fn reads(&self, record: Record<'_>) -> bool {
        record.kind() == "toy_kubernetes_cluster"
    }

    fn lower(&self, records: &[Record<'_>], _: &[Reading], _: Option<Version>) -> Model {
        let mut model = Model::default();
        for record in records.iter().filter(|record| self.reads(**record)) {
            let (origin, gate) = (record.origin(), record.node(Side::After).at("gate_open"));
            let server = model.network.add(&origin, HopKind::Host { reply: None });
            let exit = match gate.flag_or(true) {
                Ok(true) => Exit::to(server),
                Ok(false) => Exit::drop(Blame::new(&GATE_SHUT, &gate.origin(), "it is shut")),
                Err(unread) => Exit::unknown(unread.gap()),
            };
            let (addr, first) =
                (Addr::each("nodes", IpSet::private()), model.network.add(&origin, HopKind::Pass(exit)));
            let nodes =
                Arc::new(Source { origin: origin.clone(), addr, ports: PortSet::any(), first, dns: None });
            let need = Need::fatal(
                NeedKind::ApiServer,
                "their API server",
                &nodes,
                Target::Address(Addr::service("api")),
                443,
            );
            let pool = Pool {
                name: "nodes".into(),
                origin: origin.clone(),
                makes_nodes: true,
                needs: [need].into(),
            };
            model.clusters.push(Cluster {
                name: "toy".into(),
                origin,
                pools: vec![pool],
                needs_no_pool: false,
                version: None,
            });
        }
        model
    }
}

#[test]
fn a_cloud_is_one_implementation_and_one_entry_of_the_list() {
    const WITH_TOY: Providers = Providers { clouds: &[&Toy], ..BUILT_IN };
    let plan = |after, unknown| {
        let (kind, change) = (
            "toy_kubernetes_cluster",
            json!({"actions": ["create"], "after": after, "after_unknown": unknown}),
        );
        let resource = json!({"address": format!("{kind}.a"), "mode": "managed", "type": kind, "name": "a", "change": change});
        json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [resource]}).to_string()
    };
    let verdict = |after, unknown| WITH_TOY.check(&plan(after, unknown)).verdict();
    assert_eq!(verdict(json!({"gate_open": true}), json!({})), Verdict::Pass);
    assert_eq!(verdict(json!({"gate_open": false}), json!({})), Verdict::Fail);
    assert_eq!(verdict(json!({}), json!({"gate_open": true})), Verdict::Unknown);
    assert!(WITH_TOY.rules().contains(&&GATE_SHUT));
}
