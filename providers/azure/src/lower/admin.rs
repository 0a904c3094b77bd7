//! The security admin rules of Virtual Network Manager, which run before security groups.

use willjoin_model::{Addresses, Exit, HopId};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use super::security::RuleList;
use crate::id::{self, Id};
use crate::inventory::{AdminCollection, Deployment, Deploys, Direction, Subnet, Vnet, find};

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
        let Some(vnet) = inventory.vnet_of(&subnet.id) else { return Ok(None) };
        if !EXEMPT_SUBNETS.contains(&id::name(&subnet.id)) {
            self.all_deployed_known(vnet)?;
        }
        if inventory.admin_rules.iter().next().is_none() {
            return Ok(None);
        }
        let is_exempt = self.is_exempt(subnet, vnet);
        let mut rules = Vec::new();
        for rule in inventory.admin_rules.iter().filter(|_| is_exempt != Ok(true)) {
            let collection =
                find(&inventory.admin_collections, id::parent(&rule.id), "rule collection", &rule.origin);
            match (collection.and_then(|collection| self.applies(collection, vnet)), &is_exempt) {
                (Ok(false), _) => {}
                (Ok(true), Ok(_)) => rules.push((rule, None)),
                (Ok(true), Err(unread)) => rules.push((rule, Some(unread.gap()))),
                (Err(unread), _) => rules.push((rule, Some(unread.gap()))),
            }
        }
        let owner = rules.first().map(|(rule, _)| &rule.origin);
        Ok(owner
            .map(|owner| RuleList { name: "admin rule".into(), owner, link: None, rules }.sorted(direction)))
    }

    /// An error when Azure has admin rules in effect on the VNet that the inputs do not hold, or may have.
    fn all_deployed_known(&self, vnet: &Object<Vnet>) -> Known<()> {
        let inventory = self.inventory;
        inventory.admin_rules.whole_for(&vnet.id)?;
        let is_here = |deployment: &&Object<Deployment>| {
            deployment.data.may_apply_to(vnet) && deployment.data.kind == Ok(Deploys::AdminRules)
        };
        let is_read = |configuration: &Id| inventory.admin_collections.below(configuration).next().is_some();
        for deployment in inventory.deployments.iter().filter(is_here) {
            let configurations = deployment.data.configurations.clone()?;
            if configurations.is_empty() || !configurations.iter().all(is_read) {
                let label = format!(
                    "the admin rules that a network manager applies to {} are not in the inputs",
                    vnet.name
                );
                return Err(Unread::part(&deployment.origin, label));
            }
        }
        Ok(())
    }

    fn is_exempt(&self, subnet: &Object<Subnet>, vnet: &Object<Vnet>) -> Known<bool> {
        let exempts_vnet = |subnet: &Object<Subnet>| {
            let mut services = subnet.data.delegations.iter().flatten();
            subnet.read.clone().map(|()| services.any(|service| EXEMPT_SERVICES.contains(&&**service)))
        };
        let by_name = Ok(EXEMPT_SUBNETS.contains(&id::name(&subnet.id)));
        self.inventory.subnets.below(&vnet.id).map(exempts_vnet).fold(by_name, any)
    }

    fn is_deployed(&self, collection: &Object<AdminCollection>, vnet: &Object<Vnet>) -> Known<bool> {
        let configuration = id::parent(&collection.id);
        let deploys_it = |deployment: &Deployment| {
            let holds_it = deployment.configurations.clone()?.iter().any(|id| &**id == configuration);
            Ok(holds_it
                && (deployment.vnet.is_some() || deployment.region.clone()? == vnet.data.region.clone()?))
        };
        let is_listed = vnet.is_observed && self.inventory.deployments.gap(&vnet.id).is_none();
        let deployments = self.inventory.deployments.iter().map(|deployment| &deployment.data);
        match deployments
            .filter(|deployment| deployment.may_apply_to(vnet))
            .map(deploys_it)
            .reduce(any)
            .unwrap_or(Ok(false))
        {
            Ok(false) if !collection.is_new() && !is_listed => {
                Err(Unread::part(&collection.origin, "whether it has been deployed is not in the inputs"))
            }
            answer => answer,
        }
    }

    /// Whether a collection is deployed to the VNet's region, and the VNet is in one of its groups.
    fn applies(&self, collection: &Object<AdminCollection>, vnet: &Object<Vnet>) -> Known<bool> {
        let inventory = self.inventory;
        let is_deployed = self.is_deployed(collection, vnet);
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
        // Azure has the configuration in effect here, and a group may hold members that Azure Policy adds.
        let is_in_effect = |deployment: &Object<Deployment>| deployment.data.vnet.as_ref() == Some(&vnet.id);
        if is_member == Ok(false) && !collection.is_new() && inventory.deployments.iter().any(is_in_effect) {
            let label = format!("{} may be in its groups through Azure Policy", vnet.name);
            return Err(Unread::part(&collection.origin, label));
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
