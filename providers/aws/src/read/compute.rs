//! Launch templates and configurations, Auto Scaling groups and instances.

use willjoin_kubernetes::{Joiner, UserData};
use willjoin_records::{Known, Node, Record, Side, Value};

use super::ids::{CLUSTER, Ids, LAUNCH_CONFIGURATION, PROFILE, TEMPLATE};
use super::loader::Loader;
use super::text::spelt;
use super::values::switch;
use super::{keys, network, relaunch, user_data};
use crate::inventory::{
    Generated, Id, Image, Machines, Metadata, Script, Template, TemplateUse, TemplateVersion,
};

/// The fact of a template that eksctl writes.
pub(crate) struct GroupTemplate {
    pub(crate) user_data: UserData,
    pub(crate) generated: Generated,
}

pub(super) fn template(loader: &mut Loader<'_, '_>) {
    loader.relaunch_unless(&relaunch::TEMPLATE);
    loader.object(|all| &mut all.templates, read_template);
}

fn read_template<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Template {
    let generated = node.record().and_then(|record| record.fact::<GroupTemplate>());
    let public_ip = node.at("associate_public_ip_address|network_interfaces.associate_public_ip_address");
    let profile = node.at("iam_instance_profile");
    let is_block = matches!(profile.value(), Ok(Value::List(_)));
    Template {
        image: image(&node.at("image_id|ami"), ids),
        instance_type: node.at("instance_type").known_text(),
        user_data: match generated {
            Some(own) => Ok(Some(Script { user_data: own.user_data.clone(), clusters: Vec::new() })),
            None => user_data::read(&node.at("user_data_base64|user_data"), ids, Joiner::User),
        },
        generated: generated.map(|own| own.generated),
        instance_groups: ids.list(&node.at("vpc_security_group_ids|security_groups")),
        interface_groups: ids.list(&node.at("network_interfaces.security_groups")),
        subnet: ids.optional(&node.at("subnet_id|network_interfaces.subnet_id"), ""),
        assigns_public_ip: public_ip.optional(|text| text.parse().ok()),
        profile: ids.optional(&if is_block { profile.at("arn|name") } else { profile }, PROFILE),
        metadata: metadata(&node.at("metadata_options")),
        metadata_at: node.at("metadata_options").written(),
        disks: keys::disks(node, ids),
        tags: node
            .at("tag_specifications")
            .items()
            .iter()
            .flatten()
            .filter(|own| own.at("resource_type").known_text().is_some_and(|kind| kind == "instance"))
            .flat_map(|own| own.at("tags").entries().unwrap_or_default())
            .map(|(key, _)| key)
            .collect(),
        is_spot: node
            .at("instance_market_options.market_type|spot_price")
            .known_text()
            .is_some_and(|own| own != "capacity-block"),
        latest_version: node.at("latest_version").number().ok().flatten(),
        default_version: node.at("default_version").number().ok().flatten(),
    }
}

pub(super) fn metadata(options: &Node<'_>) -> Known<Metadata> {
    let tokens = options.at("http_tokens").text()?.filter(|word| word != "no-preference");
    Ok(Metadata {
        is_enabled: switch(&options.at("http_endpoint"))?,
        requires_tokens: tokens.map(|word| word == "required"),
        serves_tags: switch(&options.at("instance_metadata_tags")).ok().flatten(),
        hop_limit: options
            .at("http_put_response_hop_limit")
            .number()
            .ok()
            .flatten()
            .filter(|limit| *limit > 0),
    })
}

pub(super) fn metadata_defaults(loader: &mut Loader<'_, '_>) {
    loader.object_as(|all| &mut all.metadata_defaults, network::regional(loader), |node, _| metadata(node));
}

/// The image, named by the look-up that its id comes from.
pub(super) fn image<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<Option<Image>> {
    let value = node.value()?;
    let Some(record) = node.record().filter(|_| !node.is_absent()) else { return Ok(None) };
    let name = match value {
        Value::String(id) if id.starts_with("resolve:ssm:") => Some(id.to_string()),
        Value::String(id) => {
            let gives_id = |source: &Record<'a>| {
                ["id", "value"].iter().any(|attribute| source.after(attribute).as_str() == Some(id))
            };
            let mut sources: Vec<_> = ids
                .beside(record, "aws_ami")
                .chain(ids.beside(record, "aws_ssm_parameter"))
                .filter(gives_id)
                .collect();
            if sources.len() > 1 {
                sources.retain(|source| record.depends_on(*source) == Some(true));
            }
            sources.iter().try_for_each(|source| source.node(Side::After).value().map(drop))?;
            let mut names: Vec<_> = sources.into_iter().map(image_name).collect();
            names.dedup();
            names.pop().filter(|_| names.is_empty()).flatten()
        }
        Value::Symbol(symbol) | Value::Derived(symbol) => {
            record.sibling(&symbol.resource).and_then(image_name)
        }
        _ => return Err(node.not_known()),
    };
    Ok(Some(Image { name }))
}

fn image_name(source: Record<'_>) -> Option<String> {
    let node = source.node(Side::After);
    let filters = node.at("filter").items().unwrap_or_default();
    let by_name =
        filters.iter().find(|filter| filter.at("name").known_text().is_some_and(|name| name == "name"));
    node.at("name").known_text().or_else(|| by_name?.at("values").items().ok()?.first()?.known_text())
}

/// The template that a `launch_template` block names.
pub(super) fn template_use<'a>(block: &Node<'a>, ids: &Ids<'a>) -> Known<Option<TemplateUse>> {
    let Some(id) = ids.optional(&block.at("id|name|launch_template_id|launch_template_name"), TEMPLATE)?
    else {
        // The block needs one of them, so a dynamic block gave it.
        return if block.is_absent() {
            Ok(None)
        } else {
            Err(block.because("names a template that only the sources show"))
        };
    };
    let given = block.at("version");
    let version = match given.value()? {
        Value::Symbol(symbol) | Value::Derived(symbol) if symbol.attribute.ends_with("_version") => {
            TemplateVersion::Latest
        }
        _ => given
            .optional(|text| match text {
                "$Latest" => Some(TemplateVersion::Latest),
                "$Default" => Some(TemplateVersion::Default),
                number => number.parse().ok().map(TemplateVersion::Number),
            })?
            .unwrap_or(TemplateVersion::Default),
    };
    Ok(Some(TemplateUse { id, version }))
}

pub(super) fn scaling_group(loader: &mut Loader<'_, '_>) {
    loader.relaunch_unless(&relaunch::MACHINES);
    loader.object(
        |all| &mut all.machines,
        |node, ids| {
            let block = node
                .at("launch_template|mixed_instances_policy.launch_template.launch_template_specification");
            let configuration = || {
                let id = ids.required(&node.at("launch_configuration"), LAUNCH_CONFIGURATION)?;
                Ok(TemplateUse { id, version: TemplateVersion::Latest })
            };
            let tags = node.at("tag").items().unwrap_or_default();
            Machines {
                is_group: true,
                template: template_use(&block, ids)
                    .and_then(|template| template.map_or_else(configuration, Ok)),
                subnets: super::lookups::subnets(&node.at("vpc_zone_identifier"), ids),
                count: node.at("desired_capacity|min_size").number().ok().flatten(),
max_count: node.at("max_size").number().ok().flatten(),
instance_types: node.at("mixed_instances_policy.launch_template.override").items().iter().flatten()
    .filter(|own| own.at("launch_template_specification").is_absent())
    .filter_map(|own| own.at("instance_type").known_text()).collect(),
mixes_markets: node.at("mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity").number().is_ok_and(|share| share.is_some_and(|own| own < 100)),
tags: tags.iter().filter(|tag| tag.at("propagate_at_launch").flag_or(false) == Ok(true)).filter_map(|tag| spelt(&tag.at("key")).ok()).collect(),
                tagged_for: tags
                    .iter()
                    .find_map(|tag| cluster_of_tag(&spelt(&tag.at("key")).ok()?, &tag.at("value"), ids)),
            }
        },
    );
}

pub(super) fn instance(loader: &mut Loader<'_, '_>) {
    network::interface(loader);
    loader.relaunch_unless(&relaunch::MACHINES);
    loader.object(|all| &mut all.templates, read_template);
    let own = loader.own();
    loader.object(
        |all| &mut all.machines,
        |node, ids| {
            let itself = || own.clone().map(|id| TemplateUse { id, version: TemplateVersion::Latest });
            let tags = node.at("tags").entries().unwrap_or_default();
            Machines {
                is_group: false,
                template: template_use(&node.at("launch_template"), ids)
                    .and_then(|template| template.map_or_else(itself, Ok)),
                subnets: ids.list(&node.at("subnet_id")),
                count: Some(1),
                max_count: None,
                instance_types: Vec::new(),
                mixes_markets: false,
                tags: tags.iter().map(|(key, _)| key.clone()).collect(),
                tagged_for: tags.iter().find_map(|(key, value)| cluster_of_tag(key, value, ids)),
            }
        },
    );
}

fn cluster_of_tag<'a>(key: &str, value: &Node<'a>, ids: &Ids<'a>) -> Option<Id> {
    let record = value.record()?;
    let Some(name) = key.strip_prefix("kubernetes.io/cluster/") else {
        return ids.optional(value, CLUSTER).ok().flatten().filter(|_| key == "eks:cluster-name");
    };
    ids.of_text(record, name, CLUSTER)
}
