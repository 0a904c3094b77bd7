//! The security admin rules of Virtual Network Manager, which run before security groups.

use willjoin_inventory::{Known, Object, Unread};
use willjoin_model::{Addresses, Exit, HopId};

use super::Lowering;
use super::security::RuleList;
use crate::id;
use crate::inventory::{AdminCollection, Direction, Subnet, Vnet};

const EXEMPT_SUBNETS: [&str; 4] =
    ["azurefirewallsubnet", "azurebastionsubnet", "gatewaysubnet", "routeserversubnet"];

/// A subnet that is delegated to one of these exempts its whole VNet.
const EXEMPT_SERVICES: [&str; 2] = ["microsoft.sql/managedinstances", "microsoft.databricks/workspaces"];

impl<'i> Lowering<'i> {
    /// The admin rules on the way to `next`. What they always allow skips to `past`.
    pub(super) fn admin_filter(
        &mut self,
        subnet: &'i Object<Subnet>,
        direction: Direction,
        tag: &Addresses,
        [next, past]: [HopId; 2],
    ) -> HopId {
        let (rules, otherwise) = match self.admin_rules(subnet, direction) {
            Ok(None) => return next,
            Ok(Some(list)) => (self.filter_rules(&list, tag, [next, past]), Exit::to(next)),
            Err(unread) => (Vec::new(), Exit::unknown(unread.gap()).then(past)),
        };
        self.stateful_filter(&subnet.origin, rules, otherwise, next)
    }

    pub(super) fn admin_rules(
        &self,
        subnet: &Object<Subnet>,
        direction: Direction,
    ) -> Known<Option<RuleList<'i>>> {
        let inventory = self.inventory;
        inventory.admin_rules.complete()?;
        let Some(vnet) =
            inventory.vnet_of(&subnet.id).filter(|_| inventory.admin_rules.iter().next().is_some())
        else {
            return Ok(None);
        };
        let mut delegations =
            inventory.subnets.below(&vnet.id).flat_map(|subnet| subnet.data.delegations.iter().flatten());
        if EXEMPT_SUBNETS.contains(&id::name(&subnet.id))
            || delegations.any(|service| EXEMPT_SERVICES.contains(&&**service))
        {
            return Ok(None);
        }
        let mut rules = Vec::new();
        for rule in inventory.admin_rules.iter() {
            let collection = crate::inventory::find(
                &inventory.admin_collections,
                id::parent(&rule.id),
                "rule collection",
                &rule.origin,
            );
            match collection.and_then(|collection| self.applies(collection, vnet)) {
                Ok(false) => {}
                Ok(true) => rules.push((rule, None)),
                Err(unread) => rules.push((rule, Some(unread.gap()))),
            }
        }
        let list = rules.first().map(|(rule, _)| &rule.origin);
        Ok(list
            .map(|owner| RuleList { name: "admin rule".into(), owner, link: None, rules }.sorted(direction)))
    }

    /// Whether a collection is deployed to the VNet's region, and the VNet is in one of its groups.
    fn applies(&self, collection: &Object<AdminCollection>, vnet: &Object<Vnet>) -> Known<bool> {
        let inventory = self.inventory;
        let configuration = id::parent(&collection.id);
        let mut is_deployed = Ok(false);
        for deployment in inventory.deployments.iter().filter(|deployment| deployment.data.may_apply_to(vnet))
        {
            let holds_it =
                deployment.data.configurations.clone().map(|ids| ids.iter().any(|id| &**id == configuration));
            is_deployed = any(is_deployed, holds_it);
        }
        if is_deployed == Ok(false) && !collection.is_new() {
            is_deployed =
                Err(Unread::part(&collection.origin, "whether it has been deployed is not in the inputs"));
        }
        if is_deployed == Ok(false) {
            return Ok(false);
        }
        let mut is_member = inventory.group_members.complete().map(|()| false);
        for group in collection.data.network_groups.clone()? {
            let mut members = inventory.group_members.below(&group).peekable();
            if members.peek().is_none() {
                let label =
                    format!("the members of {} come from Azure Policy or another state", id::name(&group));
                is_member = any(is_member, Err(Unread::part(&collection.origin, label)));
            }
            let is_this = |id: id::Id| id == vnet.id || id::parent(&id) == &*vnet.id;
            is_member = members
                .fold(is_member, |so_far, member| any(so_far, member.data.target.clone().map(is_this)));
        }
        Ok(is_member? && is_deployed?)
    }
}

/// Either of two conditions. One that holds settles it.
fn any(a: Known<bool>, b: Known<bool>) -> Known<bool> {
    match (a, b) {
        (Ok(true), _) | (_, Ok(true)) => Ok(true),
        (a, b) => a.and(b),
    }
}
