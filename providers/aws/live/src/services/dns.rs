//! Route 53: private zones, Resolver, DNS Firewall and Profiles.

use std::collections::BTreeMap;

use aws_sdk_route53::types as zones;
use aws_sdk_route53profiles::types as profiles;
use aws_sdk_route53resolver::{Client, types};
use futures_util::future::{join, join_all};
use serde_json::{Value, json};
use willjoin_aws::observed::{Fields, Kind, Wanted, calls};

use crate::printed::{Printed, shapes};
use crate::reader::{Reader, pages};

pub(super) async fn read(reader: &Reader<'_>, wanted: &Wanted) {
    let client = &Client::new(&reader.config);
    let profiles = aws_sdk_route53profiles::Client::new(&reader.config).list_profile_associations();
    let lists = vec![
        (calls::PROFILE_LINKS, pages!(profiles.max_results(100), profile_associations)),
        (calls::RESOLVER_RULES, pages!(client.list_resolver_rules().max_results(100), resolver_rules)),
        (
            calls::RESOLVER_RULE_LINKS,
            pages!(client.list_resolver_rule_associations().max_results(100), resolver_rule_associations),
        ),
        (
            calls::RESOLVER_ENDPOINTS,
            pages!(client.list_resolver_endpoints().max_results(100), resolver_endpoints),
        ),
        (
            calls::DNS_RULE_GROUP_LINKS,
            pages!(
                client.list_firewall_rule_group_associations().max_results(100),
                firewall_rule_group_associations
            ),
        ),
        (
            calls::DOMAIN_LISTS,
            pages!(client.list_firewall_domain_lists().max_results(100), firewall_domain_lists),
        ),
    ];
    reader.list_all(lists).await;
    let endpoints = reader.texts(&[(calls::RESOLVER_ENDPOINTS, "Id")]);
    let addresses = endpoints.iter().map(|id| {
        let request = client.list_resolver_endpoint_ip_addresses().resolver_endpoint_id(id).max_results(100);
        reader.list_of(calls::RESOLVER_ADDRESSES, id, pages!(request, ip_addresses))
    });
    join(join_all(addresses), read_firewall(reader, client, wanted)).await;
}

async fn read_firewall(reader: &Reader<'_>, client: &Client, wanted: &Wanted) {
    let mut groups = reader.texts(&[(calls::DNS_RULE_GROUP_LINKS, "FirewallRuleGroupId")]);
    groups.extend(wanted.named(Kind::DnsRuleGroup).map(str::to_owned));
    join_all(groups.iter().map(|id| async move {
        let request = client.list_firewall_rules().firewall_rule_group_id(id).max_results(100);
        match reader.fetch(calls::DNS_RULES, &pages!(request, firewall_rules)).await {
            // A plan's group may be in another of the regions or accounts.
            Err(failure) if failure.kind == crate::failure::Kind::NotFound => {}
            answer => drop(reader.keep(calls::DNS_RULES, Some(id), answer)),
        }
    }))
    .await;

    let known = reader.items(calls::DOMAIN_LISTS);
    let list = |id: &str| known.iter().find(|list| list.text("Id") == Some(id));
    let mut lists = reader.texts(&[(calls::DNS_RULES, "FirewallDomainListId")]);
    lists.extend(wanted.named(Kind::DomainList).filter(|id| list(id).is_some()).map(str::to_owned));
    lists.retain(|id| list(id).is_none_or(|list| list.text("ManagedOwnerName").is_none()));
    join_all(lists.iter().map(|id| {
        let request = client.list_firewall_domains().firewall_domain_list_id(id).max_results(5000);
        reader.list_of(calls::DOMAINS, id, pages!(request, domains))
    }))
    .await;
}

/// The private zones of each VPC, which only its owner may ask for.
pub(super) async fn read_zones(reader: &Reader<'_>) {
    let (client, vpcs) = (aws_sdk_route53::Client::new(&reader.config), reader.items(calls::VPCS));
    let own = vpcs.iter().filter(|vpc| vpc.text("OwnerId").is_none_or(|owner| owner == reader.account));
    join_all(own.filter_map(|vpc| vpc.text("VpcId")).map(|vpc| {
        let request = client.list_hosted_zones_by_vpc().vpc_id(vpc).vpc_region(reader.region.as_str().into());
        reader.list_of(calls::ZONES, vpc, pages!(request, hosted_zone_summaries))
    }))
    .await;
}

/// The records of each zone that was met, read once and with its owner's credentials.
pub(crate) async fn read_records(readers: &[Reader<'_>]) {
    let mut owners = BTreeMap::new();
    for reader in readers {
        for zone in reader.items(calls::ZONES) {
            let owner = [reader]
                .into_iter()
                .chain(readers)
                .find(|own| zone.text("Owner.OwningAccount") == Some(own.account));
            owners.extend(zone.text("HostedZoneId").map(str::to_owned).zip(owner));
        }
    }
    join_all(owners.iter().map(|(zone, reader)| {
        let request =
            aws_sdk_route53::Client::new(&reader.config).list_resource_record_sets().hosted_zone_id(zone);
        // A page starts at a record's name, type and set, which together serve as its token.
        let records = pages!(@ request, |request, token| {
            let start: Value = token.and_then(|token| serde_json::from_str(&token).ok()).unwrap_or_default();
            request
                .set_start_record_name(start.text("name").map(Into::into))
                .set_start_record_type(start.text("type").map(Into::into))
                .set_start_record_identifier(start.text("set").map(Into::into))
        }, |output| {
            let next = json!({
                "name": output.next_record_name,
                "type": output.next_record_type.printed(),
                "set": output.next_record_identifier,
            });
            (output.resource_record_sets.printed(), output.is_truncated.then(|| next.to_string()))
        });
        reader.list_of(calls::RECORDS, zone, records)
    }))
    .await;
}

shapes! {
    zones, Pascal;
    HostedZoneSummary { hosted_zone_id, name, owner }
    HostedZoneOwner { owning_account, owning_service }
    ResourceRecordSet { name, r#type, set_identifier, resource_records, alias_target }
    ResourceRecord { value }
    AliasTarget { dns_name as "DNSName" };

    RrType
}

shapes! { profiles, Pascal; ProfileAssociation { id, profile_id, resource_id, status }; ProfileStatus }

shapes! {
    types, Pascal;
    ResolverRule { id, arn, name, domain_name, rule_type, target_ips, resolver_endpoint_id, share_status }
    TargetAddress { ip, ipv6, port, protocol }
    ResolverRuleAssociation { resolver_rule_id, vpc_id as "VPCId", status }
    ResolverEndpoint { id, name, direction, security_group_ids, status }
    IpAddressResponse { subnet_id, ip }
    FirewallRuleGroupAssociation { id, firewall_rule_group_id, vpc_id, priority, status }
    FirewallRule {
        priority, action, qtype, firewall_domain_list_id, firewall_domain_redirection_action, dns_threat_protection
    }
    FirewallDomainListMetadata { id, name, managed_owner_name };

    RuleTypeOption, ShareStatus, ResolverRuleAssociationStatus, ResolverEndpointDirection, ResolverEndpointStatus,
    FirewallRuleGroupAssociationStatus, Action, FirewallDomainRedirectionAction, DnsThreatProtection, Protocol
}
