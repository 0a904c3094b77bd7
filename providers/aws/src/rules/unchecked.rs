//! What could stop a join and is not looked at, one phrase each.

use willjoin_kubernetes::{ImageFamily, UserData};

use super::{karpenter, vpc_cni};
use crate::eks::{Eks, Pool, PoolKind};
use crate::inventory::{ImageTerm, Inventory};

pub(crate) fn not_checked(inventory: &Inventory, clusters: &[Eks<'_>]) -> Vec<String> {
    let mut phrases: Vec<String> = clusters.iter().flat_map(of_cluster).collect();
    let has_classes = inventory.node_classes.iter().next().is_some();
    if (inventory.mentions_karpenter || inventory.controllers.iter().next().is_some())
        && !has_classes
        && clusters.iter().all(|eks| karpenter::without_classes(eks).is_none())
    {
        phrases.push("the nodes that Karpenter launches, as no EC2NodeClass is in the inputs".to_owned());
    }
    if clusters.is_empty() {
        let configs = inventory
            .eni_configs
            .iter()
            .map(|own| &own.origin)
            .chain(inventory.auth_maps.iter().map(|own| &own.origin));
        phrases.extend(configs.map(|origin| format!("{}, as its cluster is not in the inputs", origin.id)));
    }
    phrases
}

pub(crate) fn not_checked_alone(pool: &Pool<'_>) -> Vec<String> {
    let own =
        format!("the subnets, groups and role of {}, as its cluster is not in the inputs", pool.origin.id);
    [own].into_iter().chain(pool.known_user_data().into_iter().flat_map(UserData::not_checked)).collect()
}

fn of_cluster(eks: &Eks<'_>) -> Vec<String> {
    let name = &eks.cluster.name;
    let mut phrases = vec!["AWS's spare hardware, and the node image's contents".to_owned()];
    let addon = eks.addon("vpc-cni").ok().flatten().and_then(|addon| addon.data.as_ref().ok());
    let is_read = eks.inventory.cni_settings.iter().any(|own| eks.holds(&own.data.cluster));
    if addon.is_some_and(|addon| addon.changes_addressing) && !is_read {
        phrases.push(format!("the custom networking, prefix mode or warm targets of the VPC CNI of {name}"));
    }
    if vpc_cni::has_unseen_configs(eks) {
        phrases.push(format!("the ENIConfigs of {name}, which are not in the inputs"));
    }
    if eks.settings().remote_ranges.as_ref().is_ok_and(|ranges| !ranges.is_empty()) {
        phrases.push(format!("the hybrid nodes of {name}, apart from their ranges"));
    }
    for pool in &eks.pools {
        let unnamed_image =
            || format!("whether the image of {} fits its user data and the version of {name}", pool.name);
        phrases.extend(match pool.kind {
            PoolKind::Fargate(profile) => (profile.role == Ok(None))
                .then(|| format!("the execution role of the Fargate profiles of {name}")),
            PoolKind::AutoMode(None) if eks.settings().built_in_role == Ok(None) => {
                Some(format!("the role and the NodeClasses of the Auto Mode nodes of {name}"))
            }
            PoolKind::AutoMode(_) => Some(format!("the NodeClasses of {name} that are not in the inputs")),
            PoolKind::Karpenter(class) => {
                let is_named = class.images.iter().any(|term| matches!(term, ImageTerm::Alias(_)))
                    || pool.image_name().is_ok_and(|own| own.and_then(ImageFamily::of).is_some());
                (!is_named).then(unnamed_image)
            }
            PoolKind::Managed(_) | PoolKind::SelfManaged(_) => {
                (pool.family() == Ok(None)).then(unnamed_image)
            }
        });
        phrases.extend(pool.known_user_data().into_iter().flat_map(UserData::not_checked));
    }
    phrases
}
