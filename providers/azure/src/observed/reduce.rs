//! Cuts an object down to the settings that are read, so that nothing else reaches a snapshot.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::arm;
use crate::id;
use crate::schemas::SCHEMAS;

/// The settings of any type that are kept, in lower case.
#[rustfmt::skip]
const KEPT: &[&str] = &[
    "id", "name", "type", "kind", "location", "sku", "identity", "provisioningstate",
    // Networks
    "addressspace", "defaultpublicnatgateway", "dhcpoptions", "encryption", "privateendpointvnetpolicies", "subnets", "virtualnetworkpeerings",
    "addressprefix", "addressprefixes", "defaultoutboundaccess", "delegations", "natgateway", "networksecuritygroup",
    "privateendpointnetworkpolicies", "routetable", "serviceendpoints", "ipconfigurations", "ipconfigurationprofiles",
    "serviceassociationlinks", "applicationgatewayipconfigurations",
    "allowforwardedtraffic", "allowgatewaytransit", "allowvirtualnetworkaccess", "enableonlyipv6peering",
    "localsubnetnames", "peercompletevnets", "peeringstate", "peeringsynclevel", "remoteaddressspace",
    "remotesubnetnames", "remotevirtualnetwork", "useremotegateways",
    // Routes and addresses
    "routes", "disablebgproutepropagation", "disablepeeringroute", "nexthoptype", "nexthopipaddress",
    "publicipaddresses", "publicipprefixes", "publicipprefix", "ipaddress", "ipprefix", "enableipforwarding",
    "frontendipconfigurations", "privateendpoint", "subnet", "networkinterfaces", "customdnsconfigs",
    "privatelinkserviceconnections", "manualprivatelinkserviceconnections", "privatednszoneconfigs",
    // Virtual WAN
    "azurefirewall", "enableinternetsecurity", "routingconfiguration", "routingpolicies",
    // Security groups and admin rules
    "securityrules", "access", "direction", "priority", "protocol", "sourceaddressprefix", "sourceaddressprefixes",
    "sourceapplicationsecuritygroups", "sourceportrange", "sourceportranges", "destinationaddressprefix",
    "destinationaddressprefixes", "destinationapplicationsecuritygroups", "destinationportrange",
    "destinationportranges", "sources", "destinations", "appliestogroups", "resourceid",
    "effectivesecurityadminconfigurations", "effectiveconnectivityconfigurations",
    // Firewalls
    "additionalproperties", "applicationrulecollections", "networkrulecollections", "firewallpolicy",
    "hubipaddresses", "managementipconfiguration", "virtualhub", "basepolicy", "childpolicies", "dnssettings",
    "firewalls", "firewallpolicies", "rulecollectiongroups", "rulecollections", "snat", "ipaddresses", "action", "rules",
    // DNS
    "numberofrecordsets", "numberofvirtualnetworklinks", "virtualnetwork", "arecords", "cnamerecord",
    "dnsresolveroutboundendpoints", "domainname", "forwardingrulestate", "targetdnsservers", "resolutionpolicy",
    "dnsresolverdomainlists", "dnssecurityrulestate", "domains",
    // Clusters
    "addonprofiles", "agentpoolprofiles", "apiserveraccessprofile", "autoupgradeprofile", "azuremonitorprofile",
    "bootstrapprofile", "currentkubernetesversion", "fqdn", "hostedsystemprofile", "httpproxyconfig", "kubernetesversion", "networkprofile",
    "diskencryptionsetid", "prefixlength", "nodeprovisioningprofile", "noderesourcegroup", "powerstate", "privatefqdn", "securityprofile", "supportplan", "extensiontype",
    "principalid", "roledefinitionid", "scope", "sourcerepository", "targetrepository",
    // Pools
    "count", "currentorchestratorversion", "enableautoscaling", "enablenodepublicip", "kubeletconfig", "maxcount",
    "maxpods", "mincount", "nodelabels", "nodepublicipprefixid", "nodetaints", "orchestratorversion", "ossku",
    "availabilityzones", "mode", "osdisksizegb", "osdisktype",
    "ostype", "podipallocationmode", "podsubnetid", "scalesetpriority", "upgradesettings", "vmsize", "vnetsubnetid",
];

/// Free text and certificates, wherever they are inside a setting that is kept.
const DROPPED: &[&str] = &[
    "config",
    "customcatrustcertificates",
    "description",
    "etag",
    "httpheaderstoinsert",
    "messageoftheday",
    "tags",
    "trustedca",
];

/// A firewall's classic settings, which some versions of `az` lift out of `additionalProperties`.
const CLASSIC_SETTING: &str = "Network.";

/// Keeps the settings that are read and the names of those that are not accounted for. Takes credentials out of
/// proxy URLs.
pub fn reduce(object: &mut Value) {
    // Resource Graph calls the values of every type of record `records`.
    if id::kind(arm::text(object, "id")).eq_ignore_ascii_case("a")
        && let Some(addresses) = arm::take(object, "records").filter(Value::is_array)
    {
        arm::set(object, "aRecords", addresses);
    }
    let unread = SCHEMAS.unread_in(&arm::type_of(arm::text(object, "id")), object);
    let Some(fields) = object.as_object_mut() else { return };
    let is_classic = |(key, _): &(String, Value)| key.starts_with(CLASSIC_SETTING);
    let (classic, rest): (Map<_, _>, Map<_, _>) = std::mem::take(fields).into_iter().partition(is_classic);
    *fields = rest;
    let is_kept = |key: &str| KEPT.contains(&&*key.to_ascii_lowercase());
    fields.retain(|key, _| key == "properties" || is_kept(key));
    if let Some(properties) = fields.get_mut("properties").and_then(Value::as_object_mut) {
        properties.retain(|key, _| is_kept(key));
    }
    // Its value may be a secret, and that it is set is all that counts.
    let dropped = unread.iter().filter(|key| !key.contains('.') && !is_kept(key));
    dropped.for_each(|key| arm::set(object, key, true));
    if !classic.is_empty() {
        arm::set(object, "additionalProperties", classic);
    }
    clean(object);
}

pub(super) fn clean(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(clean),
        Value::Object(fields) => fields.retain(|key, value| {
            let key = key.to_ascii_lowercase();
            match (&*key, &mut *value) {
                // Its keys are the user's own.
                ("nodelabels", _) => {}
                ("httpproxy" | "httpsproxy", Value::String(url)) => *url = without_credentials(url),
                ("ipconfigurations", Value::Array(configs)) => one_per_scale_set(configs),
                _ => clean(value),
            }
            // A null `properties` marks an object whose settings were not asked for.
            !DROPPED.contains(&&*key) && (!value.is_null() || key == "properties")
        }),
        _ => {}
    }
}

/// That there are credentials is kept, since AKS refuses some URLs for it.
fn without_credentials(url: &str) -> String {
    let Some((before, host)) = url.rsplit_once('@') else { return url.to_owned() };
    let scheme =
        ["http://", "https://"].into_iter().find(|scheme| before.to_ascii_lowercase().starts_with(scheme));
    format!("{}redacted@{host}", scheme.unwrap_or_default())
}

/// A subnet lists every address of every node, which can be many thousands.
fn one_per_scale_set(configs: &mut Vec<Value>) {
    let mut seen = HashSet::new();
    configs.retain(|config| {
        let id = arm::text(config, "id").to_ascii_lowercase();
        !id.contains("/virtualmachinescalesets/") || seen.insert(id::top_level(&id).to_owned())
    });
    configs.iter_mut().for_each(clean);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_read_is_kept() {
        let mut cluster = json!({
            "id": "/c", "tags": {"owner": "secret"},
            "properties": {
                "windowsProfile": {"adminPassword": "secret"},
                "httpProxyConfig": {"httpsProxy": "HTTP://me:se@cret/@proxy:3128/", "trustedCa": "secret"},
                "agentPoolProfiles": [{"tags": {"a": "secret"}, "nodeLabels": {"description": "kept"}}],
            },
        });
        reduce(&mut cluster);
        let kept = json!({
            "httpProxyConfig": {"httpsProxy": "http://redacted@proxy:3128/"},
            "agentPoolProfiles": [{"nodeLabels": {"description": "kept"}}],
        });
        assert_eq!(cluster, json!({"id": "/c", "properties": kept}));
    }

    #[test]
    fn every_setting_that_is_read_is_kept() {
        let sections = include_str!("../../schemas/api.txt").replace("\n    ", " ");
        let lines: Vec<_> = sections.lines().collect();
        let is_type = |header: &str| header.split(' ').skip(1).any(|name| !name.contains('>'));
        let read = lines
            .windows(2)
            .filter(|pair| is_type(pair[0]))
            .filter_map(|pair| pair[1].strip_prefix("  read "));
        let names: Vec<_> = read.flat_map(|names| names.split(' ')).map(str::to_ascii_lowercase).collect();
        assert!(names.len() > 100);
        assert_eq!(names.iter().filter(|name| !KEPT.contains(&&***name)).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn a_setting_that_is_not_accounted_for_keeps_only_its_name() {
        let id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/routeTables/t/routes/r";
        let mut route =
            json!({"id": id, "properties": {"token": "canary", "unused": [], "hasBgpOverride": true}});
        reduce(&mut route);
        assert_eq!(route, json!({"id": id, "properties": {"token": true}}));
    }
}
