//! OpenShift's Windows nodes on AWS, which need instance metadata each time they start.

use willjoin_model::{Finding, Severity, Version, dotted_numbers};

use crate::document::Node;
use crate::host::{Host, LaunchAgent};
use crate::kubelet::{Word, parse_minor, rows};
use crate::read::Object;
use crate::rules::{METADATA_ROUTE_LOST_AT_REBOOT, METADATA_TOKEN_REQUIRED};

const OPERATOR: &str = "windows-machine-config-operator";
const VERSION_ANNOTATION: &str = "windowsmachineconfig.openshift.io/version";
/// The first EC2Launch that keeps the route.
const MENDED_AGENT: [u16; 3] = [2, 0, 2107];
/// These lose it again (OCPBUGS-65903), and images have carried them since that day.
const RELAPSED_AGENTS: [[u16; 3]; 2] = [[2, 3, 5], [2, 3, 56]];
const RELAPSED_IMAGES_FROM: [u16; 3] = [2025, 9, 15];

/// A MachineSet, a Machine or a Node.
struct Pool<'o> {
    object: &'o Object,
    /// The image's name, where the manifest gives one.
    image: String,
    provider: &'o Node,
}

fn pools<'o>(objects: &[&'o Object]) -> Vec<Pool<'o>> {
    let pools = objects.iter().filter_map(|&object| {
        let machine = object.root.at("spec.template").or(&object.root);
        let provider = machine.at("spec.providerSpec.value");
        let info = object.root.at("status.nodeInfo");
        let is_machine = provider.get("kind").text() == "AWSMachineProviderConfig"
            && machine.at("metadata.labels").get("machine.openshift.io/os-id").text() == "Windows";
        let metadata = object.root.get("metadata");
        let is_node = object.root.at("spec.providerID").text().starts_with("aws:")
            && (!metadata.get("annotations").get(VERSION_ANNOTATION).is_null()
                || metadata.get("labels").get("node.openshift.io/os_id").text() == "Windows");
        let names = provider.at("ami.filters").items().iter().flat_map(|filter| filter.get("values").items());
        let image = names.chain([info.get("osImage")]).map(Node::text).collect::<Vec<_>>().join(" ");
        (is_machine || is_node).then_some(Pool { object, image, provider })
    });
    pools.collect()
}

pub(crate) fn has_windows_on_aws(objects: &[&Object]) -> bool {
    !pools(objects).is_empty()
}

/// Whether machines run on a platform that has no instance metadata.
pub(crate) fn has_windows_on_premises(objects: &[&Object]) -> bool {
    objects.iter().any(|object| {
        let spec = object.root.at("spec.template.spec").or(object.root.get("spec"));
        let provider = spec.at("providerSpec.value.kind").or(spec.get("providerID")).text().to_lowercase();
        ["nutanix", "vsphere"].iter().any(|platform| provider.starts_with(platform))
    })
}

/// The operator's version, and what shows it.
fn operator_version(object: &Object) -> Option<(Vec<u16>, Word)> {
    let (text, written) = match object.kind() {
        "ClusterServiceVersion" => {
            let written = object.root.at("spec.version");
            let in_name = object.name().strip_prefix(OPERATOR)?.trim_start_matches('.');
            (if written.is_null() { in_name } else { written.text() }, written.or(&object.root))
        }
        "ConfigMap" => (object.name().strip_prefix("windows-services-")?, object.root.at("metadata.name")),
        _ => {
            let written = object.root.at("metadata.annotations").get(VERSION_ANNOTATION);
            (written.text(), written)
        }
    };
    Some((dotted_numbers(text), object.id_at(written))).filter(|(version, _)| version.len() >= 2)
}

pub(super) fn check(objects: &[&Object], hosts: &[&Host], version: Option<Version>) -> Vec<Finding> {
    // During an upgrade there are two, and new nodes get the newer.
    let operator = objects.iter().filter_map(|object| operator_version(object)).max_by(|a, b| a.0.cmp(&b.0));
    let agent =
        hosts.iter().map(|host| &host.launch_agent).max_by_key(|agent| (&agent.least_version, agent.is_v2));
    let mut findings = Vec::new();
    for pool in pools(objects) {
        let own = operator_version(pool.object);
        findings.extend(reboot(
            &pool,
            own.as_ref().or(operator.as_ref()),
            &agent.cloned().unwrap_or_default(),
            version,
        ));
        let tokens = pool.provider.at("metadataServiceOptions.authentication");
        if tokens.text() == "Required" {
            let id = pool.object.id_at(tokens);
            let message =
                format!("{} allows only IMDSv2, which the Windows operator does not speak", id.text);
            let finding =
                Finding::new(&METADATA_TOKEN_REQUIRED, Severity::Error, message).cause(&id.origin());
            findings.push(id.place.blame("metadataServiceOptions.authentication", finding));
        }
    }
    findings
}

fn reboot(
    pool: &Pool<'_>,
    operator: Option<&(Vec<u16>, Word)>,
    agent: &LaunchAgent,
    version: Option<Version>,
) -> Option<Finding> {
    let is_server = |year: &str| pool.image.replace(['_', '-'], " ").contains(&format!("Server {year}"));
    let has_v2 = agent.is_v2 || pool.image.contains("EC2LaunchV2") || is_server("2022") || is_server("2025");
    if !has_v2 && is_server("2019") {
        return None;
    }
    let dates = pool.image.split([' ', '-']).map(dotted_numbers).filter(|date| date.len() == 3);
    let has_relapsed = dates.max().is_some_and(|date| date.as_slice() >= RELAPSED_IMAGES_FROM.as_slice())
        || RELAPSED_AGENTS.iter().any(|version| agent.least_version == version);
    let release = rows(include_str!("../../data/wmco.tsv")).filter(|(first, columns)| match operator {
        Some((operator, _)) => *operator >= dotted_numbers(first),
        None => version.map(Version::minor) >= columns.first().and_then(|minor| parse_minor(minor)),
    });
    let release = release.last().map(|(_, columns)| columns);

    let (severity, why) = match release.as_deref() {
        None if operator.is_none() && version.is_none() => {
            (Severity::Unknown, "the operator's version is not among the inputs".to_owned())
        }
        Some(_) if has_relapsed => {
            (Severity::Warning, "the image's EC2Launch loses the route with any operator".to_owned())
        }
        Some([_, fate @ ("lost" | "doubtful"), why, source]) => {
            let is_certain = *fate == "lost"
                && has_v2
                && operator.is_some()
                && agent.least_version.as_slice() < MENDED_AGENT.as_slice();
            (
                if is_certain { Severity::Error } else { Severity::Warning },
                format!("this operator {why} ({source})"),
            )
        }
        _ => return None,
    };
    let id = pool.object.id();
    let verb = if severity == Severity::Error { "will" } else { "may" };
    let message = format!("Windows nodes of {} {verb} lose instance metadata at their first reboot", id.text);
    let mut finding = Finding::new(&METADATA_ROUTE_LOST_AT_REBOOT, severity, message)
        .note(why)
        .symptom("the node stays NotReady, and its daemon logs: could not resolve PowerShell variable HOSTNAME_OVERRIDE");
    if severity == Severity::Unknown {
        finding =
            finding.fix("add the output of: oc get csv -n openshift-windows-machine-config-operator -o yaml");
    }
    let causes = operator.map(|(_, written)| written).into_iter().chain([&id]);
    Some(causes.fold(finding, |finding, cause| finding.cause(&cause.origin())))
}
