//! The role in `examples/access`, which is all that the identity of every test holds.

use serde_json::json;

use crate::estate::{ELSEWHERE, Estate, SPOKES, id, spoke_id};
use crate::launch::{check_plan, check_upgrade};
use crate::server::{Server, role_actions};
use crate::{gaps, verdicts};

/// One parent of each type whose children take a call of their own.
fn everything() -> Estate {
    let mut estate = Estate::of(1).governed().extended();
    let own = |path| id(ELSEWHERE, "rg", path);
    let registry = own("Microsoft.ContainerRegistry/registries/acr");
    for path in [
        "virtualHubs/hub",
        "dnsResolvers/resolver",
        "dnsResolverPolicies/policy",
        "dnsForwardingRulesets/rules",
        "privateDnsZones/a.example",
    ] {
        estate.add(&own(path), json!({}));
    }
    for kind in ["AAAA", "CNAME", "MX", "PTR", "SRV", "TXT"] {
        estate.add(&format!("{}/{kind}/name", own("privateDnsZones/a.example")), json!({}));
    }
    estate.add(&registry, json!({}));
    let connection = json!({"properties": {"privateLinkServiceId": registry}});
    estate.add(&own("privateEndpoints/acr"), json!({"privateLinkServiceConnections": [connection]}));
    let connectivity = "providers/Microsoft.Network/effectiveConnectivityConfigurations/default";
    estate
        .add(&format!("{}/{connectivity}", spoke_id(1)), json!({"effectiveConnectivityConfigurations": []}));
    estate
}

#[test]
fn the_role_grants_every_call_and_no_more() {
    let server = Server::of(everything().0);
    assert_eq!(gaps(&server.audit()), [""; 0]);
    check_upgrade(&server);
    check_plan(&server, |_| {});
    assert_eq!(*server.arm().needed.lock().unwrap(), role_actions());
    assert!(role_actions().iter().all(|action| action.ends_with("/read") && !action.contains('*')));
}

#[test]
fn only_a_sign_in_and_a_query_are_posted() {
    let server = Server::of(everything().0);
    server.audit();
    for (_, request) in server.requests("") {
        let is_post =
            ["/token", "/microsoft.resourcegraph/resources"].iter().any(|end| request.path.ends_with(end));
        assert_eq!(request.method, if is_post { "POST" } else { "GET" }, "{}", request.path);
    }
}

/// Azure answers a list that no role covers either with a 403 or, saying nothing, with fewer items.
#[test]
fn without_any_one_action_the_verdict_is_right_or_unknown() {
    let estates =
        [Estate::of(1), Estate::of(1).blocking(1), Estate::of(1).unlinking(1), Estate::of(1).governed()];
    for (estate, right) in estates.into_iter().zip([0, 1, 1, 1]) {
        let ids: Vec<_> = estate.0.iter().map(|object| object["id"].to_string().to_lowercase()).collect();
        let is_held = |action: &&String| {
            let kind = action.rsplit('/').nth(1).unwrap().trim_start_matches("listnetworkmanager");
            kind == "permissions" || ids.iter().any(|id| id.contains(&format!("/{kind}/")))
        };
        let server = Server::of(estate.0.clone());
        assert_eq!(server.check(&["--azure", SPOKES]).code, right);
        for action in role_actions().iter().filter(is_held) {
            let server = Server::of(estate.0.clone());
            server.arm().trims = true;
            server.arm().revoke(action);
            let run = server.check(&["--azure", SPOKES]);
            assert!([right, 3].contains(&run.code), "without {action}: {}{}", run.stdout, run.stderr);
        }
    }
}

#[test]
fn a_list_that_azure_may_have_trimmed_is_a_gap() {
    let permission = "Microsoft.Network/virtualNetworks/listNetworkManagerEffectiveSecurityAdminRules/read";
    let server = Server::of(Estate::of(1).governed().0);
    server.arm().revoke(permission);
    let run = server.audit();
    assert_eq!(verdicts(&run), ["aks-1 unknown"]);
    assert_eq!(gaps(&run), [format!("{permission}: no role grants it on the whole subscription")]);
}
