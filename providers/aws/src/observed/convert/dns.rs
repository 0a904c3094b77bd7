//! DHCP options, private zones, Resolver and DNS Firewall.

use serde_json::{Value as Json, json};

use super::{Resource, present};
use crate::observed::answers::Answers;
use crate::observed::{Fields, calls};

/// The services whose hidden zones lowering makes by itself, from clusters and endpoints.
const MODELLED_OWNERS: [&str; 2] = ["eks.", "vpce."];
/// The rules that every VPC has, which only restate what the resolver does anyway.
const OWN_RULES: &str = "rslvr-autodefined-";

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let mut all: Vec<_> = answers.items(calls::DHCP_OPTIONS).into_iter().filter_map(dhcp_options).collect();
    all.extend(zones(answers));
    all.extend(resolver(answers));
    all.extend(firewall(answers));
    all
}

fn dhcp_options(item: &Json) -> Option<Resource> {
    let values = |key: &str| -> Vec<&str> {
        let options = item.all("DhcpConfigurations").into_iter().filter(|option| option.is("Key", &[key]));
        options.flat_map(|option| option.texts("Values.Value")).collect()
    };
    // Several servers may be written in one value.
    let servers = values("domain-name-servers").into_iter().flat_map(|value| value.split(',')).map(str::trim);
    let options = Resource::of("aws_vpc_dhcp_options", item, "DhcpOptionsId")?;
    Some(
        options
            .set("domain_name", values("domain-name").join(" "))
            .set("domain_name_servers", servers.collect::<Vec<_>>()),
    )
}

fn zones(answers: &Answers<'_>) -> Vec<Resource> {
    let mut all = Vec::new();
    for vpc in answers.subjects(calls::ZONES) {
        for zone in answers.about(calls::ZONES, vpc).unwrap_or_default() {
            let owner = zone.text("Owner.OwningService").unwrap_or_default();
            let is_modelled = MODELLED_OWNERS.iter().any(|start| owner.starts_with(start));
            let Some(id) = zone.text("HostedZoneId").filter(|_| !is_modelled) else { continue };
            all.push(Resource::new("aws_route53_zone", id).copy(zone, &[("name", "Name")]));
            all.push(Resource::link("aws_route53_zone_association", ("zone_id", id), ("vpc_id", vpc)));
        }
    }
    for zone in answers.subjects(calls::RECORDS) {
        all.extend(
            answers
                .about(calls::RECORDS, zone)
                .unwrap_or_default()
                .iter()
                .filter_map(|item| record(zone, item)),
        );
    }
    all
}

fn record(zone: &str, item: &Json) -> Option<Resource> {
    let mapping = [
        ("name", "Name"),
        ("type", "Type"),
        ("set_identifier", "SetIdentifier"),
        ("records", "ResourceRecords.Value"),
    ];
    let id: Vec<_> = [zone, item.text("Name")?].into_iter().chain(item.text("SetIdentifier")).collect();
    let record = Resource::new("aws_route53_record", &id.join("/")).set("zone_id", zone).copy(item, &mapping);
    Some(record.set("alias", json!({"name": item.one("AliasTarget.DNSName")})))
}

fn resolver(answers: &Answers<'_>) -> Vec<Resource> {
    let mut all = Vec::new();
    for item in present(answers.items(calls::RESOLVER_ENDPOINTS), "Status") {
        let Some(id) = item.text("Id") else { continue };
        let mapping =
            [("name", "Name"), ("direction", "Direction"), ("security_group_ids", "SecurityGroupIds")];
        let endpoint = Resource::new("aws_route53_resolver_endpoint", id).copy(item, &mapping);
        all.push(endpoint.answered("ip_address", answers.about(calls::RESOLVER_ADDRESSES, id)));
    }
    for item in answers.items(calls::RESOLVER_RULES) {
        let Some(id) = item.text("Id").filter(|id| !id.starts_with(OWN_RULES)) else { continue };
        let mapping = [
            ("name", "Name"),
            ("arn", "Arn"),
            ("domain_name", "DomainName"),
            ("rule_type", "RuleType"),
            ("resolver_endpoint_id", "ResolverEndpointId"),
            ("target_ip", "TargetIps"),
        ];
        all.push(Resource::new("aws_route53_resolver_rule", id).copy(item, &mapping));
        if item.is("ShareStatus", &["SHARED_BY_ME"]) {
            all.push(
                Resource::new("aws_ram_resource_association", &format!("{id}/share")).set("resource_arn", id),
            );
        }
    }
    for item in present(answers.items(calls::RESOLVER_RULE_LINKS), "Status") {
        let rule = item.text("ResolverRuleId").filter(|id| !id.starts_with(OWN_RULES));
        let kind = "aws_route53_resolver_rule_association";
        let link = |(rule, vpc)| Resource::link(kind, ("resolver_rule_id", rule), ("vpc_id", vpc));
        all.extend(rule.zip(item.text("VPCId")).map(link));
    }
    for item in present(answers.items(calls::PROFILE_LINKS), "Status") {
        let mapping = [("resource_id", "ResourceId"), ("profile_id", "ProfileId")];
        all.extend(
            Resource::of("aws_route53profiles_association", item, "Id").map(|link| link.copy(item, &mapping)),
        );
    }
    all
}

fn firewall(answers: &Answers<'_>) -> Vec<Resource> {
    let mut all = Vec::new();
    for item in present(answers.items(calls::DNS_RULE_GROUP_LINKS), "Status") {
        let mapping = [
            ("vpc_id", "VpcId"),
            ("firewall_rule_group_id", "FirewallRuleGroupId"),
            ("priority", "Priority"),
        ];
        let link = Resource::of("aws_route53_resolver_firewall_rule_group_association", item, "Id");
        all.extend(link.map(|link| link.copy(item, &mapping)));
    }
    for group in answers.subjects(calls::DNS_RULES) {
        let Ok(rules) = answers.about(calls::DNS_RULES, group) else { continue };
        let mapping = [
            ("priority", "Priority"),
            ("action", "Action"),
            ("q_type", "Qtype"),
            ("dns_threat_protection", "DnsThreatProtection"),
            ("firewall_domain_list_id", "FirewallDomainListId"),
            ("firewall_domain_redirection_action", "FirewallDomainRedirectionAction"),
        ];
        all.push(Resource::new("aws_route53_resolver_firewall_rule_group", group));
        all.extend(rules.iter().map(|rule| {
            let id = format!("{group}/{}", rule.one("Priority"));
            let threats = [
                "FirewallRuleType.FirewallAdvancedThreatCategory.Category",
                "FirewallRuleType.DnsThreatProtection.Value",
            ];
            let threat = threats.into_iter().find(|path| rule.text(path).is_some());
            let resource = Resource::new("aws_route53_resolver_firewall_rule", &id);
            resource
                .set("firewall_rule_group_id", group)
                .copy(rule, &mapping)
                .copy(rule, threat.map(|path| ("dns_threat_protection", path)).as_slice())
                .mark_unread(calls::DNS_RULES, rule)
        }));
    }
    let kind = "aws_route53_resolver_firewall_domain_list";
    for item in answers.items(calls::DOMAIN_LISTS) {
        let Some(id) = item.text("Id") else { continue };
        // AWS keeps its lists of threats to itself. They hold none of its own hosts.
        let domains = match item.text("ManagedOwnerName") {
            Some(_) => Ok(&[][..]),
            None => answers.about(calls::DOMAINS, id),
        };
        all.push(Resource::new(kind, id).copy(item, &[("name", "Name")]).answered("domains", domains));
    }
    // A list of another account comes with a group that is shared.
    let unlisted = answers.subjects(calls::DOMAINS).into_iter();
    all.extend(
        unlisted.map(|id| Resource::new(kind, id).answered("domains", answers.about(calls::DOMAINS, id))),
    );
    all
}
