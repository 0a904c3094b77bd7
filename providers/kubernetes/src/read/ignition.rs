//! Ignition 2 and 3, Butane, and the OpenShift objects that hold or patch them.

use willjoin_model::{Finding, Severity, Version};

use super::encoding::from_data_url;
use super::{Reader, systemd};
use crate::document::{Node, Value};
use crate::error::Problem;
use crate::kubelet::{Config, Distribution, Word};
use crate::place::Place;
use crate::rules::KUBELET_FIELD_IGNORED;

/// The operator does not apply a KubeletConfig that sets any of these.
const OPERATOR_FIELDS: [&str; 5] =
    ["cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath"];
pub(super) const CGROUP_V1_ARGUMENTS: [&str; 2] =
    ["systemd.unified_cgroup_hierarchy=0", "systemd.unified_cgroup_hierarchy=false"];

impl Reader {
    pub(super) fn ignition(&mut self, root: &Node, document: &Place) -> Result<(), Problem> {
        let others = root.at("ignition.config");
        for key in ["append", "merge", "replace"] {
            for other in others.get(key).items().iter().chain([others.get(key)]) {
                let name = format!("ignition.config.{key}");
                match self.resource(other, document).map_err(|problem| problem.inside(&name))? {
                    Some(text) => drop(self.text(&text, "")?),
                    None if other.get("source").or(other.get("local")).is_null() => {}
                    None => self.setup.unread(
                        &Word::new(name, &other.place(document)),
                        "the node fetches its Ignition configuration, and so its kubelet's settings, at boot",
                    ),
                }
            }
        }
        for file in root.at("storage.files").items() {
            self.ignition_file(file, document)?;
        }
        for unit in root.at("systemd.units").items() {
            let name = unit.get("name").text();
            self.setup.look_for_openshift(name);
            for part in [unit].into_iter().chain(unit.get("dropins").items()) {
                let contents = part.get("contents");
                let text = Word::new(contents.text(), &contents.text_place(document));
                systemd::read_unit(&text, &format!("/etc/systemd/system/{name}"), &mut self.setup);
            }
        }
        let arguments = root.at("kernelArguments.shouldExist").or(root.at("kernel_arguments.should_exist"));
        self.kernel_arguments(arguments, document);
        Ok(())
    }

    fn ignition_file(&mut self, file: &Node, document: &Place) -> Result<(), Problem> {
        let path = file.get("path").text();
        self.setup.look_for_openshift(path);
        let appended = file.get("append").items().iter().map(|resource| (resource, true));
        for (resource, append) in [(file.get("contents"), false)].into_iter().chain(appended) {
            match self.resource(resource, document).map_err(|problem| problem.inside(path))? {
                Some(text) => self.write(path, text, append)?,
                None if path.contains("kubelet.")
                    && !resource.get("source").or(resource.get("local")).is_null() =>
                {
                    let name = Word::new(path, &resource.place(document));
                    self.setup.unread(&name, &format!("the content of {path} lies elsewhere"));
                }
                None => {}
            }
        }
        Ok(())
    }

    /// The text of an inline resource, or `None` for one that is remote, binary or absent.
    fn resource(&mut self, resource: &Node, document: &Place) -> Result<Option<Word>, Problem> {
        let (inline, source) = (resource.get("inline"), resource.get("source"));
        if !inline.is_null() {
            return Ok(Some(Word::new(inline.text(), &inline.text_place(document))));
        }
        if !source.text().starts_with("data:") || source.is_placeholder() {
            return Ok(None);
        }
        let bytes = from_data_url(source.text()).ok_or(Problem::Encoding("data URL"))?;
        Ok(self.decode(&bytes)?.map(|text| Word::new(text, &source.place(document).packed())))
    }

    fn kernel_arguments(&mut self, arguments: &Node, document: &Place) {
        if let Some(argument) =
            arguments.items().iter().find(|item| CGROUP_V1_ARGUMENTS.contains(&item.text()))
        {
            self.setup.cgroup_v1 = Some(Word::new(argument.text(), &argument.place(document)));
        }
    }

    pub(super) fn machine_config(&mut self, root: &Node, document: &Place) -> Result<(), Problem> {
        let annotations = root.at("metadata.annotations");
        let release = annotations.get("machineconfiguration.openshift.io/release-image-version");
        self.setup.version = Version::parse(release.text());
        self.setup.made_by(Distribution::OpenShift);
        self.kernel_arguments(root.at("spec.kernelArguments"), document);
        self.ignition(root.at("spec.config"), document)
    }

    /// OpenShift's `KubeletConfig`.
    pub(super) fn kubelet_config_patch(&mut self, root: &Node, document: &Place) {
        let entries = root.at("spec.kubeletConfig").entries().iter().cloned();
        let (refused, applied): (Vec<_>, _) =
            entries.partition(|(key, _)| OPERATOR_FIELDS.contains(&key.as_str()));
        for (field, node) in refused {
            let message = format!("OpenShift will not apply this KubeletConfig, because it sets {field}");
            let finding = Finding::new(&KUBELET_FIELD_IGNORED, Severity::Warning, message)
                .fix(format!("remove {field}"));
            self.setup.findings.push(node.place(document).blame(&field, finding));
        }
        self.setup.made_by(Distribution::OpenShift);
        let root = Value::Map(applied).into();
        self.setup.configs.push(Config { root, document: document.clone(), is_file: false });
    }
}
