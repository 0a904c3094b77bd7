//! Loose node files, and the pools that they describe together.

use std::collections::{BTreeMap, HashSet};

use willjoin_model::{Cluster, Finding, Model, Origin, Os, Pool, Version};
use willjoin_records::{Claim, File, FileKind, Format, Platform, Record};

use crate::kubelet::{Distribution, Word, known_minors};
use crate::read::{self, Contents, Object, Piece, Role};
use crate::rules::NODE_SETTINGS_UNREAD;
use crate::setup::{Bootstrap, Setup};
use crate::{Error, fleet, host, user_data};

/// A file that says how nodes start or are run.
#[derive(Debug)]
pub struct NodeFile {
    name: String,
    contents: Contents,
}

impl NodeFile {
    /// Reads a file by its content, or gives `None` if it is in none of the formats.
    pub fn parse(name: &str, text: &str) -> Result<Option<Self>, Error> {
        let contents = read::file(name, text).map_err(Error)?;
        Ok(contents.map(|mut contents| {
            contents.pieces.retain(|piece| !piece.setup.is_empty());
            Self { name: name.to_owned(), contents }
        }))
    }

    /// Whether it says nothing about nodes, as most scripts and manifests do not.
    pub fn is_empty(&self) -> bool {
        self.contents.pieces.is_empty() && self.contents.objects.is_empty()
    }

    fn has_whole(&self) -> bool {
        self.contents.pieces.iter().any(|piece| piece.role == Role::Whole)
    }
}

/// What the user says of the nodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The version to judge at, in place of any that the files name.
    pub version: Option<Version>,
    /// The version of the clusters that the files are given with, for those that name none.
    pub cluster_version: Option<Version>,
    /// The system of nodes whose files could be either's.
    pub os: Option<Os>,
}

/// The format of node files.
#[derive(Default)]
pub struct NodeFiles {
    files: Vec<NodeFile>,
    options: Options,
}

impl NodeFiles {
    pub fn new(options: Options) -> Self {
        Self { files: Vec::new(), options }
    }
}

impl Format for NodeFiles {
    /// One that is found in a directory counts only if it says something of nodes.
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>> {
        if file.only_quotes() {
            return Ok(None);
        }
        let node = NodeFile::parse(&file.name, text)?.filter(|node| file.is_named || !node.is_empty());
        Ok(node.map(|node| {
            self.files.push(node);
            Claim::Part(FileKind::NodeFile)
        }))
    }

    fn finish(&mut self, contents: &mut willjoin_records::Contents) -> anyhow::Result<()> {
        contents.platforms.push(Box::new(std::mem::take(self)));
        Ok(())
    }
}

impl Platform for NodeFiles {
    fn add_to(&self, models: &mut Vec<Model>, _: &[Record<'_>]) {
        let versions: Vec<_> =
            models.iter().flat_map(|model| &model.clusters).map(|cluster| cluster.version).collect();
        let agree =
            versions.windows(2).all(|pair| matches!(pair, [Some(a), Some(b)] if a.minor() == b.minor()));
        let cluster_version = versions.first().copied().flatten().filter(|_| agree);
        models.push(lower(&self.files, Options { cluster_version, ..self.options }));
    }
}

/// The files as one cluster, whose network is not known beyond each host.
pub fn lower(files: &[NodeFile], options: Options) -> Model {
    let mut model = Model::default();
    let mut files: Vec<&NodeFile> = files.iter().filter(|file| !file.is_empty()).collect();
    files.sort_by_key(|file| &file.name);
    let Some(first) = files.first() else { return model };
    let objects: Vec<&Object> = files.iter().flat_map(|file| &file.contents.objects).collect();
    let mut setups = setups(&files, &objects);
    settle_pointers(&mut setups);
    let cgroup_v1 = fleet::cgroup_v1_everywhere(&objects);
    setups.iter_mut().for_each(|(_, setup)| setup.cgroup_v1 = setup.cgroup_v1.take().or(cgroup_v1.clone()));
    let (on_aws, on_premises) =
        (fleet::has_windows_on_aws(&objects), fleet::has_windows_on_premises(&objects));
    for (_, setup) in setups.iter_mut().filter(|(_, setup)| setup.os(options.os) == Os::Windows) {
        setup.host.is_known_on_aws |= on_aws || setup.join.bootstrap == Some(Bootstrap::EksWindows);
        setup.host.is_outside_cloud |= on_premises && !on_aws;
    }

    let mut pools = Vec::new();
    for (name, setup) in &setups {
        let (stated, os) = (options.version.or(setup.version), setup.os(options.os));
        let borrowed = options.cluster_version.filter(|_| {
            stated.is_none()
                && setup.has_kubelet_settings()
                && setup.distribution != Some(Distribution::OpenShift)
        });
        model.assumptions.extend(borrowed.map(|version| {
            format!("the node files are for Kubernetes {version}, as the other inputs' clusters are")
        }));
        let version = stated.or(borrowed);
        let needs = host::needs(&setup.host, &setup.join, os, &mut model.network);
        pools.push(Pool {
            name: name.text.as_str().into(),
            origin: name.origin(),
            makes_nodes: true,
            needs: needs.into(),
        });
        model.findings.extend(setup.check(version, os));
        model.findings.extend(user_data::check_loose(setup, name));
        model.not_checked.extend(setup.not_checked());
        if setup.has_kubelet_settings() {
            describe(setup, version, options, &mut model);
        }
    }
    let hosts: Vec<_> = setups.iter().map(|(_, setup)| &setup.host).collect();
    model.findings.extend(fleet::check(&objects, &hosts, options.version));
    model.not_checked.push("the network beyond each node, and its DNS".to_owned());

    let names: HashSet<_> =
        setups.iter().filter_map(|(_, setup)| setup.join.cluster_name.as_deref()).collect();
    let name = names.iter().next().filter(|name| names.len() == 1 && crate::place::is_known(name));
    let origin = Origin::new(first.name.as_str());
    // Pools that share a file find the same faults in it.
    let mut seen = HashSet::new();
    model.findings.retain(|finding| seen.insert((finding.message.clone(), finding.causes.clone())));
    model.findings.iter_mut().for_each(|finding: &mut Finding| finding.clusters = vec![origin.id.clone()]);
    model.clusters.push(Cluster {
        name: (*name.unwrap_or(&first.name.as_str())).into(),
        origin,
        pools,
        needs_no_pool: true,
        version: None,
    });
    model
}

fn describe(setup: &Setup, version: Option<Version>, options: Options, model: &mut Model) {
    model.not_checked.push("kubelet settings that the node's image adds".to_owned());
    if let Some(version) = version.filter(|version| !known_minors().contains(&version.minor())) {
        model
            .not_checked
            .push(format!("flags, gates and fields that differ in {version}, which the tables lack"));
    }
    if setup.distribution == Some(Distribution::OpenShift) && options.os == Some(Os::Windows) {
        model.not_checked.push(
            "what OpenShift itself generates for Windows nodes, which from 4.6 is all of it".to_owned(),
        );
    }
    if setup.os.or(options.os).is_none() {
        let os = if setup.suggests_windows { "Windows" } else { "Linux" };
        model
            .assumptions
            .push(format!("nodes run {os} unless their files show otherwise; --node-os says which"));
    }
}

/// Each kind of node. A file that describes a whole pool makes one, with the loose files that suit
/// its system. The loose files that suit none make their own.
fn setups(files: &[&NodeFile], objects: &[&Object]) -> Vec<(Word, Setup)> {
    // Beside a whole, a part belongs to that whole alone. Only the cluster's own is shared.
    let loose = files.iter().flat_map(|file| {
        let is_shared = |piece: &&Piece| !file.has_whole() || piece.role == Role::Part("cluster".to_owned());
        file.contents.pieces.iter().filter(is_shared)
    });
    let loose: Vec<&Piece> = loose.collect();
    let mut used = vec![false; loose.len()];
    let mut setups = Vec::new();
    for file in files {
        let (wholes, own): (Vec<&Piece>, Vec<&Piece>) =
            file.contents.pieces.iter().partition(|piece| piece.role == Role::Whole);
        for whole in wholes {
            let mut parts = own.clone();
            for (piece, used) in loose.iter().zip(&mut used) {
                let suits = piece.setup.os.zip(whole.setup.os).is_none_or(|(first, second)| first == second);
                let is_replaced = own.iter().any(|own| own.role == piece.role);
                *used |= suits && (!is_replaced || own.iter().any(|own| std::ptr::eq(*own, *piece)));
                parts.extend((suits && !is_replaced).then_some(piece));
            }
            let machines = fleet::machines_using(objects, &whole.name.text, &whole.namespace);
            for setup in combinations(&parts).into_iter().map(|base| base.then(&whole.setup)) {
                let versioned = machines.iter().map(|machines| {
                    (
                        machines.id.clone(),
                        Setup { version: machines.version.or(setup.version), ..setup.clone() },
                    )
                });
                setups.extend(versioned.collect::<Vec<_>>());
                setups.extend(machines.is_empty().then(|| (whole.name.clone(), setup)));
            }
        }
    }
    let unused: Vec<&Piece> =
        loose.into_iter().zip(used).filter(|(_, used)| !used).map(|(piece, _)| piece).collect();
    if let Some(first) = unused.first() {
        setups.extend(combinations(&unused).into_iter().map(|setup| (first.name.clone(), setup)));
    }
    setups
}

/// Merges the parts. Where several have one role they are different nodes' files, and each gets a turn.
fn combinations(parts: &[&Piece]) -> Vec<Setup> {
    let mut by_role = BTreeMap::<&Role, Vec<&Setup>>::new();
    for part in parts {
        by_role.entry(&part.role).or_default().push(&part.setup);
    }
    let turns = by_role.values().map(Vec::len).max().unwrap_or(1);
    let merge = |turn: usize| {
        let chosen = by_role.values().filter_map(|setups| setups.get(turn).or(setups.last()));
        chosen.fold(Setup::default(), |merged, setup| merged.then(setup))
    };
    (0..turns).map(merge).collect()
}

/// OpenShift's user data only points at the MachineConfigs, so with those at hand nothing is unread.
fn settle_pointers(setups: &mut [(Word, Setup)]) {
    let is_rendered =
        |setup: &Setup| setup.distribution == Some(Distribution::OpenShift) && !setup.service.is_empty();
    if setups.iter().any(|(_, setup)| is_rendered(setup)) {
        for (_, setup) in setups.iter_mut().filter(|(_, setup)| !setup.has_kubelet_settings()) {
            setup.findings.retain(|finding| *finding.rule != NODE_SETTINGS_UNREAD);
        }
    }
}
