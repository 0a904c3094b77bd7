//! Windows user data. PowerShell is not run: the few statements that matter are picked out of it.

use std::collections::HashMap;

use willjoin_model::{Os, dotted_numbers};

use super::routes;
use crate::kubelet::{Distribution, Word};
use crate::service::{split_arguments, split_words};
use crate::setup::{Bootstrap, Setup};

pub(super) fn read(script: &Word, setup: &mut Setup) {
    setup.os = Some(Os::Windows);
    // SetEnvironmentVariable takes the name and the value as two arguments.
    setup.host.proxy.read(&script.text.replace("\", \"", "=").replace("\",\"", "="), true);
    let mut variables = HashMap::new();
    let mut statement = Word::default();
    for (number, line) in (1..).zip(script.text.lines().map(str::trim)) {
        if statement.text.is_empty() {
            statement.place = script.place.line(number).roughly();
        }
        statement.text.push_str(line.trim_start_matches("<powershell>").trim_end_matches('`'));
        if !line.ends_with('`') {
            read_statement(&std::mem::take(&mut statement), &mut variables, setup);
        }
    }
}

fn read_statement(statement: &Word, variables: &mut HashMap<String, Word>, setup: &mut Setup) {
    if statement.text.starts_with('#') {
        return;
    }
    let lower = statement.text.to_lowercase();
    setup.host.launch_agent.is_v2 |= lower.contains("ec2launch.exe");
    if let Some((name, value)) = statement.text.trim_start_matches("[string]").split_once('=')
        && let Some(name) = name.trim().strip_prefix('$').filter(|name| !name.contains(' '))
    {
        let value = value.trim().trim_matches(['"', '\'']);
        if name.eq_ignore_ascii_case("EC2LaunchMinimumVersion") {
            setup.host.launch_agent.least_version = dotted_numbers(value);
        }
        variables.insert(format!("${}", name.to_lowercase()), Word::new(value, &statement.place));
        return;
    }
    let words = split_words(statement);
    let parameter = |name: &str| {
        let value = words.iter().skip_while(|word| !word.text.eq_ignore_ascii_case(name)).nth(1)?;
        let text = variables.get(&value.text.to_lowercase()).unwrap_or(value);
        Some(Word::new(&text.text, &value.place))
    };
    let value = |name: &str| {
        parameter(name)
            .map(|word| if word.text.contains('$') { crate::UNKNOWN_TEXT.into() } else { word.text })
    };
    if lower.contains("-eksclustername") {
        setup.made_by(Distribution::CloudImage);
        setup.joins_by(Bootstrap::EksWindows, "-EKSClusterName", &statement.place);
        setup.join.cluster_name = value("-EKSClusterName");
        setup.join.endpoint = value("-APIServerEndpoint");
        setup.join.service_cidr = value("-ServiceCIDR");
        setup.join.has_certificate_authority = parameter("-Base64ClusterCA").is_some();
        setup.arguments.extend(parameter("-KubeletExtraArgs").iter().flat_map(split_arguments));
    } else if lower.starts_with("route ") || lower.starts_with("route.exe ") {
        routes::read_windows_command(&words, &mut setup.host);
    }
}
