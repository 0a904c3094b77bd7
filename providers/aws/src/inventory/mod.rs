//! AWS's objects, typed and in AWS's own words.
//!
//! An object's key is its AWS id or ARN, or its Terraform address while it has none. A child's key is
//! its parent's, a slash, and what tells it from its siblings.

mod classes;
mod cni;
mod compute;
mod dns;
mod eks;
mod firewall;
mod iam;
mod keys;
mod network;

mod security;
mod transit;

use std::collections::BTreeSet;
use std::sync::Arc;

use ipnet::IpNet;
use willjoin_model::Origin;
use willjoin_records::{Known, Object, Table, Unread};

pub(crate) use self::classes::*;
pub(crate) use self::cni::*;
pub(crate) use self::compute::*;
pub(crate) use self::dns::*;
pub(crate) use self::eks::*;
pub(crate) use self::firewall::*;
pub(crate) use self::iam::*;
pub(crate) use self::keys::*;
pub(crate) use self::network::*;
pub(crate) use self::security::*;
pub(crate) use self::transit::*;

/// The key of an object.
pub(crate) type Id = Arc<str>;

/// An association: the object at its other end.
pub(crate) type Link = Known<Id>;

/// Everything that is known of AWS accounts. A comment gives the key of a child.
#[derive(Debug, Default)]
pub(crate) struct Inventory {
    pub(crate) vpcs: Table<Vpc>,
    /// `vpc/association`
    pub(crate) vpc_ranges: Table<Known<Address>>,
    pub(crate) subnets: Table<Subnet>,
    pub(crate) route_tables: Table<Holder>,
    /// `table/destination`, in VPCs and in transit gateways.
    pub(crate) routes: Table<Known<Route>>,
    /// `subnet/table`, `gateway/table` or, for the main table, `vpc/table`.
    pub(crate) table_links: Table<Link>,
    /// `table/gateway`
    pub(crate) route_propagations: Table<Link>,
    /// The VPC of each, when it names one itself.
    pub(crate) internet_gateways: Table<Known<Option<Id>>>,
    /// `gateway/vpc`
    pub(crate) gateway_attachments: Table<Link>,
    pub(crate) egress_only_gateways: Table<Link>,
    pub(crate) vpn_gateways: Table<Known<()>>,
    pub(crate) nat_gateways: Table<NatGateway>,
    /// `gateway/elastic IP`
    pub(crate) nat_addresses: Table<Link>,
    pub(crate) elastic_ips: Table<Known<Option<IpNet>>>,
    pub(crate) interfaces: Table<Interface>,
    pub(crate) peerings: Table<Peering>,
    /// Whether each accepts its peering, by the peering's key.
    pub(crate) peering_accepters: Table<Known<bool>>,
    pub(crate) prefix_lists: Table<PrefixList>,
    /// `list/range`
    pub(crate) prefix_list_entries: Table<Known<Address>>,
    pub(crate) endpoints: Table<Endpoint>,
    /// `endpoint/table`
    pub(crate) endpoint_tables: Table<Link>,
    /// `endpoint/subnet`
    pub(crate) endpoint_subnets: Table<Link>,
    /// `endpoint/group`
    pub(crate) endpoint_groups: Table<Link>,
    /// `endpoint/dns`
    pub(crate) endpoint_dns: Table<Known<bool>>,
    /// `endpoint/policy`
    pub(crate) endpoint_policies: Table<Known<Policy>>,
    /// See [`account_setting`].
    pub(crate) public_access_blocks: Table<Known<PublicAccess>>,
    /// `vpc/exclusion` or `subnet/exclusion`
    pub(crate) public_access_exclusions: Table<Known<PublicAccess>>,

    pub(crate) security_groups: Table<Holder>,
    /// `group/direction/what it allows`
    pub(crate) group_rules: Table<Known<GroupRule>>,
    pub(crate) acls: Table<Holder>,
    /// `acl/direction/number`
    pub(crate) acl_rules: Table<Known<AclRule>>,
    /// `subnet/acl`
    pub(crate) acl_links: Table<Link>,

    pub(crate) transit_gateways: Table<TransitGateway>,
    /// The gateway of each.
    pub(crate) transit_tables: Table<Link>,
    pub(crate) attachments: Table<Known<Attachment>>,
    /// What the gateway's owner sets when it accepts an attachment, below that attachment's id.
    pub(crate) acceptances: Table<Known<DefaultTables>>,
    /// `attachment/table` or, for another default table, `gateway/table`.
    pub(crate) transit_associations: Table<Link>,
    /// `table/attachment` or, for another default table, `gateway/table`.
    pub(crate) transit_propagations: Table<Link>,
    /// `attachment/range`, for the ranges that a table is seen to have learnt from an attachment.
    pub(crate) learnt_ranges: Table<Known<Address>>,
    /// `resource/share`, for what Resource Access Manager shares.
    pub(crate) shares: Table<Known<()>>,

    pub(crate) firewalls: Table<Firewall>,
    pub(crate) firewall_policies: Table<Known<FirewallPolicy>>,
    pub(crate) rule_groups: Table<Known<RuleGroup>>,

    pub(crate) dhcp_options: Table<Known<DhcpOptions>>,
    /// `vpc/options`
    pub(crate) dhcp_links: Table<Link>,
    /// The domain of each.
    pub(crate) zones: Table<Known<String>>,
    /// `vpc/zone`
    pub(crate) zone_links: Table<Link>,
    /// `zone/record`
    pub(crate) records: Table<Known<DnsRecord>>,
    pub(crate) resolver_endpoints: Table<Known<ResolverEndpoint>>,
    pub(crate) resolver_rules: Table<Known<ResolverRule>>,
    /// `vpc/rule`
    pub(crate) resolver_rule_links: Table<Link>,
    /// `vpc/profile`
    pub(crate) profile_links: Table<Link>,
    pub(crate) domain_lists: Table<Known<Vec<String>>>,
    pub(crate) dns_rule_groups: Table<Known<()>>,
    /// `group/priority`
    pub(crate) dns_rules: Table<Known<DnsRule>>,
    /// `vpc/group`, with its priority.
    pub(crate) dns_rule_group_links: Table<Known<(u32, Id)>>,

    pub(crate) roles: Table<Role>,
    /// `role/policy`
    pub(crate) grants: Table<Known<Grant>>,
    pub(crate) policies: Table<Known<Policy>>,
    /// The role of each.
    pub(crate) instance_profiles: Table<Link>,

    pub(crate) templates: Table<Template>,
    pub(crate) machines: Table<Machines>,
    /// See [`account_setting`].
    pub(crate) metadata_defaults: Table<Known<Metadata>>,
    /// See [`key_name`].
    pub(crate) keys: Table<Key>,
    /// The key of each.
    pub(crate) key_aliases: Table<Link>,
    /// `key/setting`
    pub(crate) key_policies: Table<Known<Policy>>,
    /// `key/grant`
    pub(crate) key_grants: Table<Known<KeyGrant>>,
    /// Whether every new disk is encrypted. See [`account_setting`].
    pub(crate) disk_encryption: Table<Known<bool>>,
    /// The key of the disks that name none. See [`account_setting`].
    pub(crate) default_disk_keys: Table<Link>,

    pub(crate) clusters: Table<Cluster>,
    /// `cluster/group`
    pub(crate) node_groups: Table<NodeGroup>,
    /// `cluster/profile`
    pub(crate) fargate_profiles: Table<FargateProfile>,
    /// Each has a template with the same key.
    pub(crate) node_classes: Table<NodeClass>,
    pub(crate) node_pools: Table<NodePool>,
    pub(crate) controllers: Table<Controller>,
    /// By the key of a subnet or a security group. They are read only if some class selects by them.
    pub(crate) tags: Table<Tags>,
    /// `object/key`, with the key and the value.
    pub(crate) added_tags: Table<Known<(String, Known<String>)>>,
    pub(crate) cni_settings: Table<CniSettings>,
    pub(crate) eni_configs: Table<EniConfig>,
    /// `cluster/add-on`
    pub(crate) addons: Table<Known<Addon>>,
    /// `cluster/service account`
    pub(crate) pod_identities: Table<Known<PodIdentity>>,
    /// `cluster/role`, with its type.
    pub(crate) access_entries: Table<Known<(Id, Known<String>)>>,
    /// `cluster/role/policy`, with the name of the access policy.
    pub(crate) access_policies: Table<Known<String>>,
    pub(crate) auth_maps: Table<AuthMap>,
    /// What installs a network plugin by other means than an add-on.
    pub(crate) plugin_installers: Table<PluginInstaller>,

    /// The existing VPCs of a region that was read without its clusters.
    pub(crate) vpcs_with_unlisted_clusters: BTreeSet<Id>,
    /// The clusters whose access entries a cloud has listed in full.
    pub(crate) clusters_with_listed_entries: BTreeSet<Id>,
    /// The addresses of the pools, templates and clusters that the plan changes in a way that makes nodes.
    pub(crate) relaunching: BTreeSet<Arc<str>>,
    /// What plans do that none of the tables shows.
    pub(crate) unapplied: Vec<Unread>,
    /// Whether a resource is named or tagged for Karpenter.
    pub(crate) mentions_karpenter: bool,
    pub(crate) mapping_commands: Vec<MappingCommand>,
    /// Whether a chart installs the Pod Identity agent.
    pub(crate) has_agent_chart: bool,
    /// Whether AWS was asked in this run, so that it should have shown every VPC that exists.
    pub(crate) is_read_live: bool,
    /// When the latest plan was made, if an input says so.
    pub(crate) planned_at: Option<String>,
}

/// A route table, a security group or a network ACL, whose entries are objects of their own.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Holder {
    /// The attributes in which its configuration writes entries itself.
    pub(crate) inline: Vec<&'static str>,
    /// Whether AWS makes it unasked, so that its origin is its owner's.
    pub(crate) is_implicit: bool,
}

/// Borrows a value that may not be known.
pub(crate) trait Borrowed<T> {
    fn known(&self) -> Known<&T>;
}

impl<T> Borrowed<T> for Known<T> {
    fn known(&self) -> Known<&T> {
        self.as_ref().map_err(Unread::clone)
    }
}

/// Look-ups that say why they fail.
pub(crate) trait Find<T> {
    /// The object that `referrer` names. `what` is its kind, in words.
    fn find(&self, id: &str, what: &str, referrer: &Origin) -> Known<&Object<T>>;

    /// The same, if the inputs hold its children too.
    fn find_whole(&self, id: &str, what: &str, referrer: &Origin) -> Known<&Object<T>> {
        whole(self.find(id, what, referrer)?)
    }

    /// Why an object is not there: the read that failed, if one did.
    fn missing(&self, id: &str, what: &str, referrer: &Origin) -> Unread;

    /// An error when some child could belong to any parent, or this parent's children were not read.
    fn complete_below(&self, parent: &str) -> Known<()>;

    /// The children of a parent, if they are complete.
    fn all_below(&self, parent: &str) -> Known<Vec<&Object<T>>>;
}

impl<T> Find<T> for Table<T> {
    fn find(&self, id: &str, what: &str, referrer: &Origin) -> Known<&Object<T>> {
        let object = self.get(id).ok_or_else(|| self.missing(id, what, referrer))?;
        object.read.clone().map(|()| object)
    }

    fn missing(&self, id: &str, what: &str, referrer: &Origin) -> Unread {
        let what = format!("{what} {id}");
        self.gap(id)
            .map_or_else(|| Unread::object(referrer, &what, id), |gap| gap.hiding(referrer, &what, id))
    }

    fn complete_below(&self, parent: &str) -> Known<()> {
        self.whole_for(&child(parent, ""))
    }

    fn all_below(&self, parent: &str) -> Known<Vec<&Object<T>>> {
        self.complete_below(parent).map(|()| self.below(parent).collect())
    }
}

/// The object, if a configuration manages it and so holds its children.
pub(crate) fn whole<T>(object: &Object<T>) -> Known<&Object<T>> {
    object.read.clone()?;
    match object.is_managed() {
        true => Ok(object),
        false => {
            Err(Unread::part(&object.origin, "is only looked up, so what it holds is not in the inputs"))
        }
    }
}

/// The one child that a parent can have, such as a subnet's association.
pub(crate) fn only_below<'t, T>(table: &'t Table<T>, parent: &str) -> Known<Option<&'t Object<T>>> {
    match table.below(parent).next() {
        Some(child) => Ok(Some(child)),
        None => table.complete_below(parent).map(|()| None),
    }
}

/// What an account sets once for a region. A configuration's is keyed by the region, which is empty when
/// it is left to the environment, and a cloud's by `account/region`.
pub(crate) fn account_setting<'t, T>(
    table: &'t Table<T>,
    account: Option<&str>,
    region: Option<&str>,
) -> Option<&'t Object<T>> {
    let applies = |setting: &&Object<T>| {
        let (own_account, own_region) = setting.id.split_once('/').unwrap_or(("", &setting.id));
        let fits =
            |own: &str, wanted: Option<&str>| own.is_empty() || wanted.is_none_or(|wanted| own == wanted);
        fits(own_account, account) && fits(own_region, region)
    };
    let is_deleted = table.deleted().any(|setting| applies(&setting));
    let kept = table.iter().filter(applies).filter(|setting| !(is_deleted && setting.rank.is_observed()));
    kept.min_by_key(|setting| std::cmp::Reverse(setting.rank))
}

/// Whether a key stands for an object that has no id yet.
pub(crate) fn is_made_up(id: &str) -> bool {
    let end = id.rsplit_once('@').and_then(|(_, end)| end.split('#').next());
    end.is_some_and(|number| number.parse::<usize>().is_ok())
}

/// The key of the parent of a child whose own part has no slash.
pub(crate) fn parent(id: &str) -> &str {
    id.rsplit_once('/').map_or(id, |(parent, _)| parent)
}

/// A child's key. Its own part is given no slash, so that [`parent`] can take it off again.
pub(crate) fn child(parent: &str, part: &str) -> Id {
    [parent, "/", &part.replace('/', "_")].concat().into()
}
