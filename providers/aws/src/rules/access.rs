//! Whether a cluster takes a pool's role for a node: access entries, and aws-auth.

use willjoin_kubernetes::Bootstrap;
use willjoin_model::{Finding, Origin, Os, Severity};
use willjoin_records::{Known, Object, Unread};

use super::{Findings, error, warning};
use crate::eks::{Eks, Pool};
use crate::inventory::{AuthMap, AuthRow, Authentication, Borrowed, Find, Id, child, whole};
use crate::registry::{ROLE_NOT_MAPPED, WINDOWS_INCOMPLETE};

const NODE_GROUPS: [&str; 2] = ["system:bootstrappers", "system:nodes"];
const WINDOWS_GROUP: &str = "eks:kube-proxy-windows";

struct Mapping<'a, 'i> {
    eks: &'a Eks<'i>,
    pool: &'a Pool<'i>,
    role: Id,
    mode: Authentication,
}

pub(super) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let role = if pool.is_ec2() { pool.role(eks.inventory)? } else { None };
    let Some(role) = role else { return Ok(Vec::new()) };
    let mapping = Mapping { eks, pool, role, mode: eks.settings().authentication.clone()? };
    Ok(mapping.fault()?.into_iter().collect())
}

impl<'i> Mapping<'_, 'i> {
    fn unmapped(&self, cause: &Origin, label: impl Into<String>) -> Finding {
        let message = format!("{} will not admit the nodes of {}", self.eks.cluster.name, self.pool.name);
        error(&ROLE_NOT_MAPPED, cause, message)
            .label(label)
            .symptom("the kubelet logs Unauthorized, and the node never registers")
            .wants("role", &self.role)
            .wants("type", self.entry_type())
    }

    fn fault(&self) -> Known<Option<Finding>> {
        let (inventory, cluster) = (self.eks.inventory, self.eks.cluster);
        inventory.access_entries.complete()?;
        for entry in inventory.access_entries.below(&cluster.id) {
            let (role, kind) = entry.data.known()?;
            if *role == self.role {
                return Ok(self.of_entry(&entry.origin, kind.known()?));
            }
        }
        inventory.access_entries.complete_below(&cluster.id)?;
        let is_own = |map: &&Object<AuthMap>| self.eks.holds(&map.data.cluster);
        let maps: Vec<_> = inventory.auth_maps.iter().filter(is_own).collect();
        // EKS maps the role of a managed group, for every node that has it.
        // It does so when it makes the group, and does not bring back an entry that is deleted later.
        let is_listed =
            self.mode == Authentication::Api && inventory.clusters_with_listed_entries.contains(&cluster.id);
        let is_deleted = inventory.access_entries.before(&child(&cluster.id, &self.role)).is_some();
        let has_role =
            |pool: &&Pool<'_>| pool.group().is_some_and(|group| group.role.as_ref() == Ok(&self.role));
        let managed =
            self.eks.pools.iter().filter(has_role).find(|pool| !(is_listed || is_deleted) || pool.is_new());
        if managed.is_some() && self.mode != Authentication::ConfigMap {
            return Ok(None);
        }
        for map in maps.iter().filter(|_| self.mode != Authentication::Api) {
            for row in map.data.rows.known()? {
                if self.is_meant(row)? {
                    return Ok(self.of_row(&map.origin, row));
                }
            }
        }
        let deleted_map = inventory.auth_maps.deleted().find(is_own).filter(|_| maps.is_empty());
        if let Some(map) = deleted_map.filter(|_| self.mode == Authentication::ConfigMap) {
            return Ok(Some(
                self.unmapped(&map.origin, "is deleted, with the row for the nodes' role")
                    .cause(self.pool.origin)
                    .fix("keep it, or take it out of the state with a `removed` block"),
            ));
        }
        match managed {
            Some(pool) => {
                Ok(maps.iter().find(|map| map.data.cluster.is_some()).map(|map| self.overwritten(map, pool)))
            }
            None => self.missing(maps.first().copied()).map(Some),
        }
    }

    fn entry_type(&self) -> &'static str {
        match self.pool.os() {
            Os::Windows => "EC2_WINDOWS",
            Os::Linux if self.pool.is_named_by_instance() && !self.is_bottlerocket() => "EC2",
            Os::Linux => "EC2_LINUX",
        }
    }

    fn of_entry(&self, entry: &Origin, kind: &str) -> Option<Finding> {
        let wanted = self.entry_type();
        let fix = format!("set type = \"{wanted}\"");
        match kind {
            _ if self.mode == Authentication::ConfigMap => Some(
                self.unmapped(
                    &self.eks.cluster.origin,
                    "takes no access entries, as its authentication mode is CONFIG_MAP",
                )
                .cause(entry)
                .fix("set authentication_mode = \"API_AND_CONFIG_MAP\""),
            ),
            _ if kind == wanted => None,
            // It gives all that the Linux type does.
            "EC2_WINDOWS" if wanted == "EC2_LINUX" => None,
            "EC2" if self.pool.is_named_by_instance() => None,
            "EC2_LINUX" if wanted == "EC2_WINDOWS" => Some(self.lacks_windows_group(entry).fix(fix)),
            _ => Some(
                self.unmapped(entry, format!("is of type {kind}, and a role can have only one entry"))
                    .cause(self.pool.origin)
                    .fix(fix),
            ),
        }
    }

    fn is_bottlerocket(&self) -> bool {
        self.pool.known_user_data().is_some_and(|own| own.bootstrap() == Some(Bootstrap::Bottlerocket))
    }

    /// Whether a row is for the role, or by mistake for its instance profile.
    fn is_meant(&self, row: &AuthRow) -> Known<bool> {
        let principal = row.principal.known()?;
        let of_profile = self
            .eks
            .inventory
            .instance_profiles
            .get(principal)
            .and_then(|profile| profile.data.as_ref().ok());
        Ok(*of_profile.unwrap_or(principal) == self.role)
    }

    fn of_row(&self, map: &Origin, row: &AuthRow) -> Option<Finding> {
        let role = self.eks.inventory.roles.get(&self.role);
        let has_group = |group: &str| row.groups.iter().any(|own| own == group);
        let by_instance = self.pool.is_named_by_instance();
        let user =
            if by_instance { "system:node:{{SessionName}}" } else { "system:node:{{EC2PrivateDNSName}}" };
        let (label, fix) = if row.principal.as_ref() != Ok(&self.role) {
            ("names the instance profile".to_owned(), "name the role's ARN".to_owned())
        } else if row.has_path.unwrap_or_else(|| role.is_some_and(|role| role.data.has_path)) {
            ("names the role with its path".to_owned(), "take the path out of the ARN".to_owned())
        } else if row.user != user {
            ("gives the role another user name than a node's".to_owned(), format!("set username to {user}"))
        } else if let Some(group) = NODE_GROUPS.into_iter().find(|group| !has_group(group)) {
            (
                format!("does not put the role in {group}"),
                format!("add the groups {}", NODE_GROUPS.join(" and ")),
            )
        } else {
            let lacks_group = self.pool.os() == Os::Windows && !has_group(WINDOWS_GROUP);
            return lacks_group
                .then(|| self.lacks_windows_group(map).fix(format!("add the group {WINDOWS_GROUP}")));
        };
        Some(self.unmapped(map, label).cause(self.pool.origin).fix(fix))
    }

    fn lacks_windows_group(&self, cause: &Origin) -> Finding {
        let message = format!("kube-proxy will not work on the Windows nodes of {}", self.pool.name);
        warning(&WINDOWS_INCOMPLETE, cause, message)
            .label(format!("does not put the role in {WINDOWS_GROUP}"))
    }

    /// A map that is written before the group gets EKS's row, which only the next apply takes away.
    fn overwritten(&self, map: &Object<AuthMap>, group: &Pool<'_>) -> Finding {
        let finding = self
            .unmapped(&map.origin, "overwrites mapRoles without the nodes' role")
            .cause(group.origin)
            .fix("add a row for the nodes' role");
        let is_later = |groups: &Vec<Id>| groups.iter().any(|id| child(&self.eks.cluster.id, id) == group.id);
        match map.data.waits_for.as_ref().map(is_later) {
            Ok(false) if group.is_new() => Finding { severity: Severity::Warning, ..finding },
            Err(_) if group.is_new() => Finding { severity: Severity::Unknown, ..finding },
            _ => finding,
        }
    }

    fn missing(&self, map: Option<&Object<AuthMap>>) -> Known<Finding> {
        let (inventory, cluster) = (self.eks.inventory, whole(self.eks.cluster)?);
        inventory.node_groups.complete_below(&cluster.id)?;
        let mut commands = inventory.mapping_commands.iter();
        if let Some(command) = commands.find(|own| own.makes_entries || self.mode != Authentication::Api) {
            return Err(Unread::part(
                &command.origin,
                "its command may map the role, and what it does is not in the plan",
            ));
        }
        if self.mode != Authentication::Api && map.is_none() && !cluster.is_new() {
            return Err(Unread::part(&cluster.origin, "its aws-auth ConfigMap is not in the inputs"));
        }
        let finding = match map {
            Some(map) if self.mode == Authentication::Api => self
                .unmapped(&cluster.origin, "ignores aws-auth, as its authentication mode is API")
                .cause(&map.origin),
            Some(map) => self.unmapped(&map.origin, "has no row for the nodes' role"),
            None => self.unmapped(self.pool.origin, "has a role that no access entry or aws-auth row maps"),
        };
        let deleted =
            inventory.access_entries.before(&child(&cluster.id, &self.role)).map(|entry| &entry.origin);
        let role = inventory.roles.get(&self.role).map(|role| &role.origin);
        Ok(deleted
            .into_iter()
            .chain([self.pool.origin, &cluster.origin])
            .chain(role)
            .fold(finding, Finding::cause))
    }
}
