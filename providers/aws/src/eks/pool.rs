//! Nodes that are launched alike, whoever launches them.

use std::sync::Arc;

use willjoin_kubernetes::{Bootstrap, Join, UserData};
use willjoin_model::{Origin, Os, Version};
use willjoin_records::{Change, Known, Object, Unread};

use super::{ImageFamily, image};
use crate::inventory::{
    Borrowed, Cluster, Find, Id, Inventory, Link, Machines, NodeGroup, Script, Template, TemplateUse,
    TemplateVersion, child,
};

pub(crate) struct Pool<'i> {
    pub(crate) id: Id,
    pub(crate) name: Arc<str>,
    pub(crate) origin: &'i Origin,
    pub(crate) change: Change,
    pub(crate) kind: PoolKind<'i>,
    pub(crate) subnets: Known<Vec<Id>>,
    pub(crate) template: Known<Option<&'i Object<Template>>>,
    pub(crate) boot: Known<Option<Boot<'i>>>,
}

#[derive(Clone, Copy)]
pub(crate) enum PoolKind<'i> {
    Managed(&'i NodeGroup),
    SelfManaged(&'i Machines),
    Fargate,
    AutoMode,
}

/// Whose nodes some machines are.
pub(super) enum Owner<'i> {
    None,
    Cluster(Link, Box<Pool<'i>>),
}

/// A pool's own user data.
pub(crate) struct Boot<'i> {
    pub(crate) script: &'i Script,
    pub(crate) origin: &'i Origin,
    /// `None` when it is in no format that an image would act on.
    pub(crate) parsed: Option<UserData>,
}

impl<'i> Boot<'i> {
    pub(super) fn of(template: &Known<Option<&'i Object<Template>>>) -> Known<Option<Self>> {
        let Some(template) = template.clone()? else { return Ok(None) };
        let Some(script) = template.data.user_data.known()? else { return Ok(None) };
        let origin = &template.data.user_data_at.0;
        // The parser's own message could quote the text.
        let parsed =
            UserData::parse(script.text.as_bytes(), origin).map_err(|error| match error.limit() {
                Some(limit) => Unread::over_limit(origin, format!("in the user data: {limit}")),
                None => Unread::value(origin, "the user data is not valid MIME, YAML or TOML"),
            })?;
        Ok(Some(Self { script, origin, parsed }))
    }

    pub(crate) fn join(&self) -> Option<&Join> {
        self.parsed.as_ref().map(UserData::join)
    }

    pub(crate) fn bootstrap(&self) -> Option<Bootstrap> {
        self.join()?.bootstrap
    }
}

impl<'i> Pool<'i> {
    fn new<T>(
        object: &'i Object<T>,
        kind: PoolKind<'i>,
        subnets: Known<Vec<Id>>,
        template: Known<Option<&'i Object<Template>>>,
    ) -> Self {
        let (id, name, boot) = (object.id.clone(), object.name.clone(), Boot::of(&template));
        Self { id, name, origin: &object.origin, change: object.change, kind, subnets, template, boot }
    }

    /// The pools that EKS itself launches.
    pub(super) fn of_cluster(inventory: &'i Inventory, cluster: &'i Object<Cluster>) -> Vec<Self> {
        let managed = inventory.node_groups.below(&cluster.id).map(|group| {
            let used = group.data.template.known();
            let template = used.and_then(|used| {
                used.as_ref().map(|used| template(inventory, used, &group.origin)).transpose()
            });
            Self::new(group, PoolKind::Managed(&group.data), group.data.subnets.clone(), template)
        });
        let profiles = inventory.fargate_profiles.below(&cluster.id);
        let fargate =
            profiles.map(|profile| Self::new(profile, PoolKind::Fargate, profile.data.clone(), Ok(None)));
        let auto = (cluster.data.has_auto_mode == Ok(true)).then(|| Self {
            name: "auto-mode".into(),
            ..Self::new(cluster, PoolKind::AutoMode, cluster.data.subnets.clone(), Ok(None))
        });
        managed.chain(fargate).chain(auto).collect()
    }

    /// Machines are nodes if their user data says so, or a group's tags do.
    pub(super) fn self_managed(inventory: &'i Inventory, machines: &'i Object<Machines>) -> Known<Owner<'i>> {
        let template =
            machines.data.template.known().and_then(|used| template(inventory, used, &machines.origin));
        let own_subnet = || Ok(template.clone()?.data.subnet.clone()?.into_iter().collect());
        let subnets = machines
            .data
            .subnets
            .clone()
            .and_then(|subnets| if subnets.is_empty() { own_subnet() } else { Ok(subnets) });
        let pool = Self::new(machines, PoolKind::SelfManaged(&machines.data), subnets, template.map(Some));
        let tagged = machines.data.tagged_for.clone();
        let cluster = match &pool.boot {
            Ok(Some(boot)) if boot.bootstrap() == Some(Bootstrap::Kubeadm) => None,
            Ok(Some(boot)) if boot.bootstrap().is_some() => {
                let name = boot.join().and_then(|join| join.cluster_name.as_ref());
                let named = inventory
                    .clusters
                    .iter()
                    .filter(|cluster| name.is_some() && cluster.data.name.as_ref() == name);
                // Clusters of several regions may have one name.
                let named =
                    named.min_by_key(|cluster| inventory.lie_apart(&cluster.data.subnets, &pool.subnets));
                let by_text = || named.map(|cluster| cluster.id.clone());
                let by_reference = boot
                    .script
                    .clusters
                    .iter()
                    .chain(&tagged)
                    .find(|id| inventory.clusters.get(id).is_some());
                let stray = || Unread::part(boot.origin, "joins a cluster that is not in the inputs");
                return Ok(Owner::Cluster(
                    by_reference.cloned().or_else(by_text).ok_or_else(stray),
                    pool.into(),
                ));
            }
            Err(unread) if tagged.is_none() && (machines.data.is_group || machines.read.is_err()) => {
                return Err(unread.clone());
            }
            Err(unread) if tagged.is_some() && !machines.data.is_group && !machines.is_observed => {
                return Err(unread.clone());
            }
            // A bastion often has the cluster's tag too.
            boot => tagged.filter(|_| machines.data.is_group || machines.is_observed && boot.is_err()),
        };
        Ok(cluster.map_or(Owner::None, |cluster| Owner::Cluster(Ok(cluster), pool.into())))
    }

    pub(crate) fn is_new(&self) -> bool {
        matches!(self.change, Change::Create | Change::Replace)
    }

    /// Whether its nodes are instances that the user sets up.
    pub(crate) fn is_ec2(&self) -> bool {
        matches!(self.kind, PoolKind::Managed(_) | PoolKind::SelfManaged(_))
    }

    /// Whether EKS is about to refuse it in a public subnet that does not suit it.
    pub(crate) fn is_checked_for_public_subnets(&self) -> bool {
        self.is_new() && matches!(self.kind, PoolKind::Managed(_) | PoolKind::Fargate)
    }

    pub(crate) fn group(&self) -> Option<&'i NodeGroup> {
        if let PoolKind::Managed(group) = self.kind { Some(group) } else { None }
    }

    /// How many nodes it starts with.
    pub(crate) fn count(&self) -> u32 {
        match self.kind {
            PoolKind::Managed(NodeGroup { count, .. }) | PoolKind::SelfManaged(Machines { count, .. }) => {
                count.unwrap_or(0)
            }
            PoolKind::Fargate | PoolKind::AutoMode => 0,
        }
    }

    /// A setting of its template, or the default when it has none.
    pub(crate) fn setting<T: Default>(&self, read: impl FnOnce(&'i Template) -> Known<T>) -> Known<T> {
        self.template.clone()?.map_or(Ok(T::default()), |template| read(&template.data))
    }

    /// The template's origin, else its own.
    pub(crate) fn settings_origin(&self) -> &'i Origin {
        self.template.clone().ok().flatten().map_or(self.origin, |template| &template.origin)
    }

    pub(crate) fn has_own_image(&self) -> Known<bool> {
        self.setting(|template| Ok(template.image.known()?.is_some()))
    }

    /// Whether EKS adds user data that joins the node.
    pub(crate) fn is_bootstrapped_by_eks(&self) -> Known<bool> {
        Ok(self.group().is_some() && !self.has_own_image()?)
    }

    pub(crate) fn image_name(&self) -> Known<Option<&'i str>> {
        self.setting(|template| Ok(template.image.known()?.as_ref().and_then(|image| image.name.as_deref())))
    }

    /// `None` for an image that is known only by its id.
    pub(crate) fn family(&self) -> Known<Option<ImageFamily>> {
        Ok(match self.group().filter(|_| self.has_own_image() != Ok(true)) {
            Some(group) => group
                .image_type
                .known()?
                .as_deref()
                .map_or(Some(ImageFamily::AmazonLinux2023), ImageFamily::of),
            None => self.image_name()?.and_then(ImageFamily::of),
        })
    }

    pub(crate) fn os(&self) -> Os {
        let written_for = || self.boot.as_ref().ok()?.as_ref()?.parsed.as_ref().map(UserData::os);
        match self.family() {
            Ok(Some(ImageFamily::Windows)) => Os::Windows,
            Ok(Some(_)) => Os::Linux,
            _ => written_for().unwrap_or_default(),
        }
    }

    pub(super) fn version(&self) -> Known<Option<Version>> {
        match self.group().filter(|_| self.has_own_image() != Ok(true)) {
            Some(group) => group.version.clone(),
            None => Ok(self.image_name()?.and_then(image::version)),
        }
    }

    pub(crate) fn instance_types(&self) -> Vec<&'i str> {
        let of_template = self.setting(|template| Ok(template.instance_type.as_deref())).ok().flatten();
        self.group()
            .iter()
            .flat_map(|group| &group.instance_types)
            .map(String::as_str)
            .chain(of_template)
            .collect()
    }

    /// The groups that its template names.
    pub(crate) fn own_groups(&self) -> Known<Vec<Id>> {
        self.setting(|template| {
            Ok([template.instance_groups.clone()?, template.interface_groups.clone()?].concat())
        })
    }

    /// The nodes' role, or `None` when they are given none.
    pub(crate) fn role(&self, inventory: &Inventory) -> Known<Option<Id>> {
        let of_profile = |id: Id| -> Link {
            inventory.instance_profiles.find(&id, "instance profile", self.settings_origin())?.data.clone()
        };
        match self.group() {
            Some(group) => group.role.clone().map(Some),
            None => self.setting(|template| template.profile.clone())?.map(of_profile).transpose(),
        }
    }

    /// Whether nodes go by their instance id, and so need not ask the EC2 API for their name.
    pub(crate) fn is_named_by_instance(&self) -> bool {
        self.boot.iter().flatten().any(|boot| boot.script.names_nodes_by_instance())
    }
}

/// The version of a template that is asked for. Terraform shows only the latest, before and after, and a
/// cloud each that is in use.
fn template<'i>(
    inventory: &'i Inventory,
    used: &TemplateUse,
    referrer: &Origin,
) -> Known<&'i Object<Template>> {
    let latest = inventory.templates.find(&used.id, "launch template", referrer)?;
    let number = match used.version {
        TemplateVersion::Number(number) => Some(number),
        TemplateVersion::Default => latest.data.default_version,
        TemplateVersion::Latest => None,
    };
    let Some(number) = number.filter(|_| !latest.is_new()) else { return Ok(latest) };
    let before = inventory.templates.before(&used.id);
    let is_next =
        before.and_then(|before| before.data.latest_version).is_some_and(|previous| number > previous);
    let earlier = inventory.templates.get(&child(&used.id, &number.to_string()));
    let mut versions = [latest].into_iter().chain(before).chain(earlier);
    let found =
        versions.find(|template| template.data.latest_version == Some(number)).or(is_next.then_some(latest));
    found.ok_or_else(|| {
        if let Some(unread) = inventory.templates.gap(&used.id) {
            return unread;
        }
        Unread::part(
            referrer,
            format!("it uses version {number} of {}, and only the latest is in the inputs", latest.name),
        )
    })
}
