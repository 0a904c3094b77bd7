//! A misspelt path reads as absent, so every path in a reader must be in its cloud's schemas.
//! `tests/tools/check-schemas` holds those against the vendor's.

use std::collections::BTreeSet;

use regex::Regex;

use crate::support::root;

/// Files whose paths lead into other things: a page of output, other providers' resources, azapi's own arguments.
const OTHER_FILES: [&str; 8] = [
    "launch.rs",
    "calls.rs",
    "class_faults.rs",
    "cluster_objects.rs",
    "cni.rs",
    "export.rs",
    "node_classes.rs",
    "relaunch.rs",
];

/// What only looks like a path, or is one in a policy, a kubelet's configuration, a map or Resource Graph.
const OTHER_WORDS: &str = "AmazonProvidedDNS EnableVgwRoutePropagation GatewayLoadBalancer IANAPrivateRanges \
    NotAction NotPrincipal NotResource SecurityAdmin ServiceNetwork amazonaws aws_ aws_service_principal \
    azapi_ azapi_resource_action azure_keyvault_secrets_provider azurepolicy cloudinit_config com content content_type \
    effectiveConnectivityConfigurations effectiveSecurityAdminConfigurations effectiveSecurityAdminRules http_host \
    imageGCHighThresholdPercent imageGCLowThresholdPercent omsagent part pendingAcceptance podPidsLimit properties \
    azurerm_ create eniConfig env image_family instanceProfile kubelet securityGroupSelectorTerms spec \
    subnetSelectorTerms KeyManager KeySpec KeyState aws_launch_ access_policies active_key enable_purge_protection key_url public_ips root_volume \
    remotevnettohubpeering_ response_export_values sensitive_body strict_order tls_sni \
    azuread_group azurerm_pim_ azurerm_resource_group_template_deployment azurerm_resource_provider_registration \
    azurerm_subscription_template_deployment null_resource terraform_data";

/// A single word in lower case is a path only as an argument of one of these.
const READERS: [&str; 16] = [
    "addresses",
    "after",
    "all",
    "at",
    "before",
    "blocks",
    "gather",
    "has",
    "inline",
    "is",
    "items",
    "link",
    "one",
    "text",
    "texts",
    "words",
];

fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn files(cloud: &str, folder: &str) -> Vec<String> {
    let all = walkdir::WalkDir::new(root().join("providers").join(cloud).join(folder))
        .into_iter()
        .map(Result::unwrap);
    let own = all
        .filter(|file| file.path().is_file() && !OTHER_FILES.iter().any(|other| file.file_name() == *other));
    own.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect()
}

/// Each step of each path in some source.
fn steps(source: &str) -> Vec<String> {
    let token =
        Regex::new(r#"//.*|'(?:\\.|[^'\\])'|(?:(\w+)\(\s*(?:&?\w+, )?)?"((?s:\\.|[^"\\])*)""#).unwrap();
    let shape = Regex::new(r"^[A-Za-z][\w|]*(\.[A-Za-z][\w|]*)*$").unwrap();
    let joint = Regex::new("[a-z0-9][_|.A-Z]").unwrap();
    let mut steps = Vec::new();
    for found in token.captures_iter(source.split("#[cfg(test)]").next().unwrap()) {
        let [function, literal] = [1, 2].map(|group| found.get(group).map_or("", |own| own.as_str()));
        let path = literal.split("\\\n").map(str::trim_start).collect::<String>().replace("{end}", "source");
        if shape.is_match(&path) && (READERS.contains(&function) || joint.is_match(&path)) {
            steps.extend(path.split(['|', '.']).map(str::to_owned));
        }
    }
    steps
}

fn strays(cloud: &str, source: &str) -> Vec<String> {
    let schemas = files(cloud, "schemas").concat();
    let lines = schemas.lines().filter(|line| !line.starts_with('#')).chain([OTHER_WORDS]);
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let bare = |word: &str| plain(word.trim_start_matches("aws_").trim_start_matches("azurerm_"));
    let known: BTreeSet<_> = words.flat_map(|word| [plain(word), bare(word)]).collect();
    steps(source).into_iter().filter(|step| !known.contains(&plain(step))).collect()
}

#[test]
fn every_path_that_is_read_is_in_a_schema() {
    for cloud in ["aws", "azure"] {
        let sources = [files(cloud, "src/read"), files(cloud, "src/observed")].concat();
        let sources: String =
            sources.iter().map(|source| source.split("#[cfg(test)]").next().unwrap()).collect();
        assert!(steps(&sources).len() > 500);
        assert_eq!(strays(cloud, &sources), [""; 0], "{cloud}");
    }
}

#[test]
fn a_misspelt_path_is_caught() {
    let source = r#"node.at("priorty"); const A: &str = "next_hop_type|routing.static_vnet_rout";"#;
    assert_eq!(strays("azure", source), ["priorty", "static_vnet_rout"]);
}
