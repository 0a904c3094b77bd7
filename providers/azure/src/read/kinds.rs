//! The resource types that are read: their names in azurerm and in Resource Manager, where their ids
//! come from, and what loads them.

use willjoin_records::Record;

use super::kind::{Kind, Parent};
use super::loader::Load;
use super::{aks, devices, dns, encryption, firewall, network, routes, security};
use crate::schemas::{arm_type, is_arm};

const fn top(azurerm: &'static str, arm: &'static str, load: Load) -> (Kind, Load) {
    (Kind { azurerm, arm, parent: Parent::ResourceGroup }, load)
}

const fn child(
    azurerm: &'static str,
    arm: &'static str,
    parent: [&'static str; 2],
    load: Load,
) -> (Kind, Load) {
    (Kind { azurerm, arm, parent: Parent::Named(parent[0], parent[1]) }, load)
}

const fn setting(azurerm: &'static str, owner: &'static str, load: Load) -> (Kind, Load) {
    (Kind { azurerm, arm: "", parent: Parent::Setting(owner) }, load)
}

const fn loose(azurerm: &'static str, arm: &'static str, load: Load) -> (Kind, Load) {
    (Kind { azurerm, arm, parent: Parent::Nothing }, load)
}

const VNET: [&str; 2] = ["virtual_network_id", "virtual_network_name"];
const FIREWALL: [&str; 2] = ["", "azure_firewall_name"];
const ZONE: [&str; 2] = ["private_dns_zone_id", "private_dns_zone_name|zone_name"];
const HUB: [&str; 2] = ["virtual_hub_id", "virtual_hub_name"];
const RESOLVER: [&str; 2] = ["private_dns_resolver_id", ""];
const RULESET: [&str; 2] = ["dns_forwarding_ruleset_id", ""];
const MANAGER: [&str; 2] = ["network_manager_id", ""];

/// For a type that is only referred to.
const NOTHING: Load = |_, _, _| {};

#[rustfmt::skip]
const KINDS: &[(Kind, Load)] = &[
    top("resource_group", "microsoft.resources/resourcegroups", NOTHING),
    top("virtual_network", "microsoft.network/virtualnetworks", network::vnet),
    setting("virtual_network_dns_servers", "virtual_network_id", network::dns_servers),
    child("subnet", "microsoft.network/virtualnetworks/subnets", VNET, network::subnet),
    setting("subnet_route_table_association", "subnet_id", network::route_table_link),
    setting("subnet_network_security_group_association", "subnet_id", network::security_group_link),
    setting("network_interface_security_group_association", "network_interface_id", network::security_group_link),
    setting("subnet_nat_gateway_association", "subnet_id", network::nat_gateway_link),
    child("virtual_network_peering", "microsoft.network/virtualnetworks/virtualnetworkpeerings", VNET, network::peering),
    top("route_table", "microsoft.network/routetables", routes::route_table),
    child("route", "microsoft.network/routetables/routes", ["", "route_table_name"], into!(routes)),
    top("nat_gateway", "microsoft.network/natgateways", routes::nat_gateway),
    setting("nat_gateway_public_ip_association", "nat_gateway_id", routes::nat_address),
    setting("nat_gateway_public_ip_prefix_association", "nat_gateway_id", routes::nat_address),
    top("public_ip", "microsoft.network/publicipaddresses", into!(public_ips)),
    top("public_ip_prefix", "microsoft.network/publicipprefixes", into!(public_ips)),
    top("network_interface", "microsoft.network/networkinterfaces", devices::device),
    top("lb", "microsoft.network/loadbalancers", devices::device),
    top("application_gateway", "microsoft.network/applicationgateways", devices::device),
    top("linux_virtual_machine_scale_set", "microsoft.compute/virtualmachinescalesets", devices::device),
    top("windows_virtual_machine_scale_set", "microsoft.compute/virtualmachinescalesets", devices::device),
    top("orchestrated_virtual_machine_scale_set", "microsoft.compute/virtualmachinescalesets", devices::device),
    top("container_group", "microsoft.containerinstance/containergroups", devices::device),
    top("active_directory_domain_service", "microsoft.aad/domainservices", devices::device),
    top("palo_alto_next_generation_firewall_virtual_network_local_rulestack", "paloaltonetworks.cloudngfw/firewalls", devices::device),
    top("palo_alto_next_generation_firewall_virtual_network_panorama", "paloaltonetworks.cloudngfw/firewalls", devices::device),
    top("virtual_network_gateway", "microsoft.network/virtualnetworkgateways", into!(gateways)),
    top("route_server", "microsoft.network/routeservers", into!(gateways)),
    top("virtual_hub", "microsoft.network/virtualhubs", into!(hubs)),
    child("virtual_hub_connection", "microsoft.network/virtualhubs/hubvirtualnetworkconnections", HUB, into!(hub_connections)),
    child("virtual_hub_routing_intent", "microsoft.network/virtualhubs/routingintent", HUB, into!(routing_intents)),
    child("virtual_hub_route_table", "microsoft.network/virtualhubs/hubroutetables", HUB, into!(hub_routes)),
    loose("virtual_hub_route_table_route", "", into!(hub_routes)),
    loose("express_route_connection", "", into!(hub_branches)),
    loose("vpn_gateway_connection", "", into!(hub_branches)),
    loose("virtual_hub_bgp_connection", "", into!(hub_branches)),

    top("network_security_group", "microsoft.network/networksecuritygroups", security::group),
    child("network_security_rule", "microsoft.network/networksecuritygroups/securityrules", ["", "network_security_group_name"], into!(security_rules)),
    top("application_security_group", "microsoft.network/applicationsecuritygroups", NOTHING),
    top("network_manager", "microsoft.network/networkmanagers", NOTHING),
    child("network_manager_network_group", "microsoft.network/networkmanagers/networkgroups", MANAGER, NOTHING),
    child("network_manager_static_member", "microsoft.network/networkmanagers/networkgroups/staticmembers", ["network_group_id", ""], security::group_member),
    child("network_manager_security_admin_configuration", "microsoft.network/networkmanagers/securityadminconfigurations", MANAGER, NOTHING),
    child("network_manager_admin_rule_collection", "microsoft.network/networkmanagers/securityadminconfigurations/rulecollections", ["security_admin_configuration_id", ""], into!(admin_collections)),
    child("network_manager_admin_rule", "microsoft.network/networkmanagers/securityadminconfigurations/rulecollections/rules", ["admin_rule_collection_id", ""], into!(admin_rules)),
    loose("network_manager_deployment", "", into!(deployments)),

    top("firewall", "microsoft.network/azurefirewalls", firewall::firewall),
    child("firewall_network_rule_collection", "microsoft.network/azurefirewalls/networkrulecollections", FIREWALL, into!(rule_groups)),
    child("firewall_application_rule_collection", "microsoft.network/azurefirewalls/applicationrulecollections", FIREWALL, into!(rule_groups)),
    top("firewall_policy", "microsoft.network/firewallpolicies", firewall::policy),
    child("firewall_policy_rule_collection_group", "microsoft.network/firewallpolicies/rulecollectiongroups", ["firewall_policy_id", ""], into!(rule_groups)),
    top("ip_group", "microsoft.network/ipgroups", firewall::ip_group),
    setting("ip_group_cidr", "ip_group_id", firewall::ip_group_entry),

    top("private_dns_zone", "microsoft.network/privatednszones", into!(zones)),
    child("private_dns_zone_virtual_network_link", "microsoft.network/privatednszones/virtualnetworklinks", ZONE, dns::zone_link),
    child("private_dns_a_record", "microsoft.network/privatednszones/a", ZONE, into!(records)),
    child("private_dns_cname_record", "microsoft.network/privatednszones/cname", ZONE, into!(records)),
    top("private_endpoint", "microsoft.network/privateendpoints", dns::private_endpoint),
    child("", "microsoft.network/privateendpoints/privatednszonegroups", ["", ""], into!(zone_groups)),
    top("private_dns_resolver", "microsoft.network/dnsresolvers", NOTHING),
    child("private_dns_resolver_inbound_endpoint", "microsoft.network/dnsresolvers/inboundendpoints", RESOLVER, devices::device),
    child("private_dns_resolver_outbound_endpoint", "microsoft.network/dnsresolvers/outboundendpoints", RESOLVER, devices::device),
    top("private_dns_resolver_dns_forwarding_ruleset", "microsoft.network/dnsforwardingrulesets", into!(rulesets)),
    child("private_dns_resolver_forwarding_rule", "microsoft.network/dnsforwardingrulesets/forwardingrules", RULESET, into!(forwarding_rules)),
    child("private_dns_resolver_virtual_network_link", "microsoft.network/dnsforwardingrulesets/virtualnetworklinks", RULESET, dns::ruleset_link),

    top("", "microsoft.network/dnsresolverpolicies", into!(dns_policies)),
    child("", "microsoft.network/dnsresolverpolicies/dnssecurityrules", ["", ""], into!(dns_security_rules)),
    top("", "microsoft.network/dnsresolverdomainlists", into!(domain_lists)),
    child("", "microsoft.network/dnsresolverpolicies/virtualnetworklinks", ["", ""], dns::policy_link),

    top("kubernetes_cluster", "microsoft.containerservice/managedclusters", aks::cluster),
    top("kubernetes_automatic_cluster", "microsoft.containerservice/managedclusters", aks::cluster),
    child("kubernetes_cluster_node_pool", "microsoft.containerservice/managedclusters/agentpools", ["kubernetes_cluster_id", "kubernetes_cluster_name"], into!(pools)),
    setting("kubernetes_cluster_extension", "cluster_id", aks::extension),
    top("", "microsoft.kubernetesconfiguration/extensions", into!(extensions)),
    top("user_assigned_identity", "microsoft.managedidentity/userassignedidentities", into!(identities)),
    loose("role_assignment", "microsoft.authorization/roleassignments", into!(role_assignments)),
    top("disk_encryption_set", "microsoft.compute/diskencryptionsets", into!(encryption_sets)),
    top("key_vault", "microsoft.keyvault/vaults", encryption::vault),
    loose("key_vault_access_policy", "", into!(vault_policies)),
    top("container_registry", "microsoft.containerregistry/registries", into!(registries)),
    child("container_registry_cache_rule", "microsoft.containerregistry/registries/cacherules", ["container_registry_id", ""], into!(cache_rules)),
];

pub(super) fn is_arm_type(arm: &str) -> bool {
    KINDS.iter().any(|(kind, _)| kind.arm == arm)
}

pub(super) fn of(record: Record<'_>) -> Option<&'static Kind> {
    with_reader(record).map(|(kind, _)| kind)
}

pub(super) fn with_reader(record: Record<'_>) -> Option<&'static (Kind, Load)> {
    if is_arm(record) {
        let arm = arm_type(record)?;
        return KINDS.iter().find(|(kind, _)| kind.arm == arm);
    }
    let azurerm = record.kind().strip_prefix("azurerm_")?;
    KINDS.iter().find(|(kind, _)| kind.azurerm == azurerm)
}
