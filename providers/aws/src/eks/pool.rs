//! Nodes that are launched alike, whoever launches them.

use std::sync::Arc;

use willjoin_kubernetes::{Bootstrap, ImageFamily, Joiner, UserData};
use willjoin_model::{Origin, Os, Version};
use willjoin_records::{Change, Known, Object, Unread};

use crate::inventory::{
    Borrowed, Cluster, FargateProfile, Find, Generated, Id, Inventory, Link, Machines, NodeClass, NodeGroup,
    Script, Template, TemplateUse, TemplateVersion, child,
};

pub(crate) struct Pool<'i> {
    pub(crate) id: Id,
    pub(crate) name: Arc<str>,
    pub(crate) origin: &'i Origin,
    pub(crate) change: Change,
    pub(crate) kind: PoolKind<'i>,
    pub(crate) subnets: Known<Vec<Id>>,
    pub(crate) template: Known<Option<&'i Object<Template>>>,
    /// The groups that its class selects.
    pub(super) selected_groups: Known<Vec<Id>>,
}

#[derive(Clone, Copy)]
pub(crate) enum PoolKind<'i> {
    Managed(&'i NodeGroup),
    SelfManaged(&'i Machines),
    Fargate(&'i FargateProfile),
    Karpenter(&'i NodeClass),
    /// With `None`, the built-in pools.
    AutoMode(Option<&'i NodeClass>),
}

/// Whose nodes some machines are.
pub(super) enum Owner<'i> {
    None,
    Cluster(Link, Box<Pool<'i>>),
}

impl<'i> Pool<'i> {
    pub(super) fn new<T>(
        object: &'i Object<T>,
        kind: PoolKind<'i>,
        subnets: Known<Vec<Id>>,
        template: Known<Option<&'i Object<Template>>>,
    ) -> Self {
        let (id, name) = (object.id.clone(), object.name.clone());
        Self {
            id,
            name,
            origin: &object.origin,
            change: object.change,
            kind,
            subnets,
            template,
            selected_groups: Ok(Vec::new()),
        }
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
        let fargate = profiles.map(|profile| {
            Self::new(profile, PoolKind::Fargate(&profile.data), profile.data.subnets.clone(), Ok(None))
        });
        let auto = (cluster.data.has_auto_mode == Ok(true) && cluster.data.has_built_in_pools != Ok(false))
            .then(|| Self {
                name: "auto-mode".into(),
                ..Self::new(cluster, PoolKind::AutoMode(None), cluster.data.subnets.clone(), Ok(None))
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
        let cluster = match &pool.script() {
            Ok(Some(script)) if script.user_data.bootstrap() == Some(Bootstrap::Kubeadm) => None,
            Ok(Some(Script { user_data, clusters })) if user_data.bootstrap().is_some() => {
                let name = user_data.join().cluster_name.as_ref();
                let named = inventory
                    .clusters
                    .iter()
                    .filter(|cluster| name.is_some() && cluster.data.name.as_ref() == name);
                // Clusters of several regions may have one name.
                let named =
                    named.min_by_key(|cluster| inventory.lie_apart(&cluster.data.subnets, &pool.subnets));
                let by_text = || named.map(|cluster| cluster.id.clone());
                let by_reference =
                    clusters.iter().chain(&tagged).find(|id| inventory.clusters.get(id).is_some());
                let stray = || Unread::part(user_data.origin(), "joins a cluster that is not in the inputs");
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
        matches!(self.kind, PoolKind::Managed(_) | PoolKind::SelfManaged(_) | PoolKind::Karpenter(_))
    }

    pub(crate) fn class(&self) -> Option<&'i NodeClass> {
        match self.kind {
            PoolKind::Karpenter(class) | PoolKind::AutoMode(Some(class)) => Some(class),
            _ => None,
        }
    }

    pub(crate) fn is_fargate(&self) -> bool {
        matches!(self.kind, PoolKind::Fargate(_))
    }

    fn script(&self) -> Known<Option<&'i Script>> {
        self.setting(|template| template.user_data.known().map(Option::as_ref))
    }

    /// Its own user data, without what a launcher adds.
    pub(crate) fn user_data(&self) -> Known<Option<&'i UserData>> {
        Ok(self.script()?.map(|script| &script.user_data))
    }

    /// The same, where what is not known is reported elsewhere.
    pub(crate) fn known_user_data(&self) -> Option<&'i UserData> {
        self.user_data().ok().flatten()
    }

    fn generated(&self) -> Option<Generated> {
        self.setting(|template| Ok(template.generated)).ok().flatten()
    }

    /// Whether Karpenter or eksctl writes its template.
    pub(crate) fn is_generated(&self) -> bool {
        self.generated().is_some()
    }

    /// Whether EKS is about to refuse it in a public subnet that does not suit it.
    pub(crate) fn is_checked_for_public_subnets(&self) -> bool {
        self.is_new() && matches!(self.kind, PoolKind::Managed(_) | PoolKind::Fargate(_))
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
            PoolKind::Fargate(_) | PoolKind::Karpenter(_) | PoolKind::AutoMode(_) => 0,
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

    pub(crate) fn joiner(&self) -> Known<Joiner> {
        Ok(match self.generated() {
            Some(generated) => generated.joiner,
            None if self.group().is_some() && !self.has_own_image()? => Joiner::Eks,
            None => Joiner::User,
        })
    }

    /// Whether its image is known by no more than its id.
    pub(crate) fn has_unnamed_image(&self) -> bool {
        self.image_name() == Ok(None) && (self.generated().is_none() || self.class().is_some())
    }

    pub(crate) fn image_name(&self) -> Known<Option<&'i str>> {
        self.setting(|template| Ok(template.image.known()?.as_ref().and_then(|image| image.name.as_deref())))
    }

    /// `None` for an image that is known only by its id.
    pub(crate) fn family(&self) -> Known<Option<ImageFamily>> {
        if let Some(generated) = self.generated() {
            return Ok(generated.family.or(self.image_name()?.and_then(ImageFamily::of)));
        }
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
        match self.family() {
            Ok(Some(ImageFamily::Windows)) => Os::Windows,
            Ok(Some(_)) => Os::Linux,
            _ => self.known_user_data().map(UserData::os).unwrap_or_default(),
        }
    }

    pub(crate) fn version(&self) -> Known<Option<Version>> {
        match self.group().filter(|_| self.has_own_image() != Ok(true)) {
            Some(group) => group.version.clone(),
            None => Ok(self.image_name()?.and_then(ImageFamily::version_in)),
        }
    }

    pub(crate) fn instance_types(&self) -> Vec<&'i str> {
        if let PoolKind::SelfManaged(Machines { instance_types, .. }) = self.kind
            && !instance_types.is_empty()
        {
            return instance_types.iter().map(String::as_str).collect();
        }
        let of_template = self.setting(|template| Ok(template.instance_type.as_deref())).ok().flatten();
        self.group()
            .iter()
            .flat_map(|group| &group.instance_types)
            .map(String::as_str)
            .chain(of_template)
            .collect()
    }

    /// The groups that its template names or its class selects.
    pub(crate) fn own_groups(&self) -> Known<Vec<Id>> {
        self.setting(|template| {
            Ok([
                template.instance_groups.clone()?,
                template.interface_groups.clone()?,
                self.selected_groups.clone()?,
            ]
            .concat())
        })
    }

    /// The nodes' role, or `None` when they are given none.
    pub(crate) fn role(&self, inventory: &Inventory) -> Known<Option<Id>> {
        let of_profile = |id: Id| -> Link {
            inventory.instance_profiles.find(&id, "instance profile", self.settings_origin())?.data.clone()
        };
        match (self.kind, self.class()) {
            (PoolKind::Managed(group), _) => group.role.clone().map(Some),
            (PoolKind::Fargate(profile), _) => profile.role.clone(),
            (_, Some(class)) if class.has_role => class.role.clone(),
            _ => self.setting(|template| template.profile.clone())?.map(of_profile).transpose(),
        }
    }

    /// Whether nodes go by their instance id, and so need not ask the EC2 API for their name.
    pub(crate) fn is_named_by_instance(&self) -> bool {
        self.known_user_data().is_some_and(UserData::names_nodes_by_instance)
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
