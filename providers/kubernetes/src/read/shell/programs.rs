//! The programs with which a script joins a cluster or changes the host.

use std::collections::BTreeMap;

use willjoin_model::{Os, Version};

use super::control::parameters;
use super::lexer::assignment;
use super::{Shell, Variable, texts};
use crate::error::Problem;
use crate::host::{Client, Proxies};
use crate::kubelet::{Distribution, Word};
use crate::place::is_known;
use crate::read::format::file_name;
use crate::read::ignition::CGROUP_V1_ARGUMENTS;
use crate::read::{firewalls, iptables, routes};
use crate::service::split_arguments;
use crate::setup::Bootstrap;

/// A program and what it is started with.
pub(super) struct Call<'w> {
    pub(super) program: &'w Word,
    pub(super) arguments: &'w [Word],
    pub(super) input: Option<Word>,
    /// The assignments in front of it.
    pub(super) own: Vec<Word>,
    /// False under `sudo`, which starts from an empty environment.
    pub(super) keeps_environment: bool,
}

impl Call<'_> {
    pub(super) fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|word| word.text == argument)
    }

    pub(super) fn operands(&self) -> Vec<&Word> {
        self.arguments.iter().filter(|word| !word.text.starts_with('-')).collect()
    }

    /// The value of the last `--name value` or `--name=value`.
    fn option(&self, name: &str) -> Option<Word> {
        let mut words = self.arguments.iter().enumerate().rev();
        words.find_map(|(at, word)| match word.text.strip_prefix(name)? {
            "" => self.arguments.get(at + 1).cloned(),
            rest => Some(Word::new(rest.strip_prefix('=')?, &word.place)),
        })
    }

    /// The arguments that are neither an option nor, as each option is taken to have one, its value.
    fn positional(&self) -> Vec<&Word> {
        let takes_value = |word: &Word| word.text.starts_with('-') && !word.text.contains('=');
        let before = [self.program].into_iter().chain(self.arguments);
        let pairs = before
            .zip(self.arguments)
            .filter(|(before, word)| !takes_value(before) && !word.text.starts_with('-'));
        pairs.map(|(_, word)| word).collect()
    }
}

impl Shell<'_> {
    /// Follows a program, and gives its output if that is known.
    pub(super) fn program(&mut self, call: &Call<'_>) -> Result<Option<Word>, Problem> {
        let name = file_name(&call.program.text);
        let (is_conditional, setup) = (!self.branches.is_empty(), &mut self.reader.setup);
        let cgroup_v1 = CGROUP_V1_ARGUMENTS
            .iter()
            .find(|text| call.arguments.iter().any(|word| word.text.contains(*text)));
        if let Some(text) =
            cgroup_v1.filter(|_| !call.arguments.iter().any(|word| word.text.starts_with("--remove")))
        {
            setup.cgroup_v1 = Some(Word::new(*text, &call.program.place)).filter(|_| name != "grep");
        }
        setup.host.image_store.follow(name, &call.operands(), is_conditional);
        let is_certain = !is_conditional && !setup.host.has_joined;
        // These put variables where services find them.
        if ["apiclient", "sed", "systemctl"].contains(&name) {
            call.arguments.iter().for_each(|word| setup.host.proxy.read(&word.text, name == "systemctl"));
        }
        match name {
            "bash" | "sh" | "dash" => return self.interpreter(call),
            _ if self.reader.disk.contains_key(&call.program.text)
                && call.program.text != "/etc/eks/bootstrap.sh" =>
            {
                return self.written_script(call);
            }
            "bootstrap.sh"
                if call.program.text.contains("/eks/") || call.option("--kubelet-extra-args").is_some() =>
            {
                self.eks_bootstrap(call)?;
            }
            "kubeadm" => self.kubeadm(call),
            "nodeadm" if call.has("init") => self.record_join(call, Bootstrap::Nodeadm, None),
            "sysctl" => setup.host.kernel.run(call.arguments, &self.reader.disk, is_certain),
            "systemctl"
                if call.has("restart")
                    && call.operands().iter().any(|unit| unit.text.starts_with("systemd-sysctl")) =>
            {
                setup.host.kernel.load_all(&self.reader.disk, is_certain);
            }
            // Given only these, it prints and stops, as the script means it to.
            "kubelet" if call.arguments.len() <= 1 && (call.has("--version") || call.has("--help")) => {}
            "kubelet" => {
                setup.runs_kubelet = true;
                setup.arguments.extend(call.arguments.iter().cloned());
            }
            "iptables" | "iptables-legacy" | "iptables-nft" => {
                iptables::read_command(call.arguments, is_conditional, &mut setup.host);
            }
            "iptables-restore" => {
                // The file is taken off the disk, so that it is not applied a second time.
                let file = call.operands().first().and_then(|path| self.reader.disk.remove(&path.text));
                if let Some(rules) = file.as_ref().or(call.input.as_ref()) {
                    iptables::read_saved(rules, &mut self.reader.setup.host);
                }
            }
            "nft" | "ufw" | "firewall-cmd" => firewalls::read_command(call.arguments, &mut setup.host),
            "ip" => {
                let mut words =
                    call.arguments.iter().position(|word| ["route", "ro", "r"].contains(&word.text.as_str()));
                let arguments = words.take().and_then(|at| call.arguments.get(at + 1..)).unwrap_or_default();
                routes::read_ip_command(arguments, is_conditional, &mut setup.host);
            }
            "route" => routes::read_route_command(call.arguments, is_conditional, &mut setup.host),
            "swapon" if !call.has("-s") && !call.has("--show") => setup.swap = Some(call.program.clone()),
            // Only Amazon Linux 2 has this, and it uses cgroup v1.
            "amazon-linux-extras" => setup.cgroup_v1 = Some(Word::new(name, &call.program.place)),
            "swapoff" => setup.swap = None,
            "systemctl" | "service" if call.has("docker") && !call.has("stop") && !call.has("disable") => {
                setup.host.docker.get_or_insert_with(|| Word::new("docker0", &call.program.place));
            }
            _ => return self.file_program(name, call),
        }
        Ok(None)
    }

    fn environment(&self, call: &Call<'_>) -> BTreeMap<String, Variable> {
        let inherited =
            self.variables.iter().filter(|(_, variable)| variable.is_exported && call.keeps_environment);
        let own = call.own.iter().filter_map(|word| {
            let (name, value) = assignment(&word.text)?;
            Some((name.to_owned(), Variable { value: Word::new(value, &word.place), is_exported: true }))
        });
        inherited.map(|(name, variable)| (name.clone(), variable.clone())).chain(own).collect()
    }

    /// `bash -c TEXT`, `bash FILE`, or a script on standard input.
    fn interpreter(&mut self, call: &Call<'_>) -> Result<Option<Word>, Problem> {
        let options = call.arguments.iter().take_while(|word| word.text.starts_with('-'));
        let takes_text = options.clone().any(|word| word.text.contains('c'));
        match (call.arguments.split_at(options.count()).1.split_first(), &call.input) {
            (Some((script, _)), _) if takes_text => self.in_child(self.environment(call), script),
            (Some((program, arguments)), _)
                if !file_name(&program.text).ends_with("sh") || program.text.contains('.') =>
            {
                self.program(&Call { program, arguments, input: None, own: call.own.clone(), ..*call })
            }
            (None, Some(script)) => self.in_child(self.environment(call), script),
            _ => Ok(None),
        }
    }

    fn written_script(&mut self, call: &Call<'_>) -> Result<Option<Word>, Problem> {
        let Some(script) = self.reader.disk.remove(&call.program.text) else { return Ok(None) };
        let mut variables = self.environment(call);
        variables.extend(parameters(call.arguments));
        self.in_child(variables, &script)
    }

    fn record_join(&mut self, call: &Call<'_>, bootstrap: Bootstrap, client: Option<Client>) {
        let environment = self.environment(call);
        let proxies = client
            .map(|client| Proxies::of(client, |name| environment.get(name).map(|variable| &variable.value)));
        let setup = &mut self.reader.setup;
        setup.joins_by(bootstrap, file_name(&call.program.text), &call.program.place);
        setup.host.has_joined = true;
        setup.host.proxies.extend(proxies);
        setup.host.proxy.read_variables(texts(&environment), true);
    }

    /// Only `--kubelet-extra-args` reaches the kubelet. The other options are the script's own.
    fn eks_bootstrap(&mut self, call: &Call<'_>) -> Result<(), Problem> {
        self.record_join(call, Bootstrap::EksScript, Some(Client::Curl));
        let inherited = self.environment(call).remove("KUBELET_EXTRA_ARGS").map(|variable| variable.value);
        let text = |name| call.option(name).map(|word| word.text);
        let positional = call.positional();
        let setup = &mut self.reader.setup;
        setup.os = Some(Os::Linux);
        setup.made_by(Distribution::CloudImage);
        setup.join.cluster_name = positional.first().map(|word| word.text.clone());
        setup.join.endpoint = text("--apiserver-endpoint");
        setup.join.service_cidr = text("--service-ipv6-cidr");
        setup.join.has_certificate_authority = text("--b64-cluster-ca").is_some();
        // The script writes the string to a unit, so systemd splits it.
        setup
            .arguments
            .extend(call.option("--kubelet-extra-args").or(inherited).iter().flat_map(split_arguments));
        if positional.iter().skip(1).any(|word| !is_known(&word.text)) {
            setup.not_checked.push("options of bootstrap.sh that are filled in later".to_owned());
        }
        call.option("--docker-config-json").map_or(Ok(()), |json| self.reader.text(&json, "").map(drop))
    }

    fn kubeadm(&mut self, call: &Call<'_>) {
        if !call.has("join") && !call.has("init") {
            return;
        }
        self.record_join(call, Bootstrap::Kubeadm, Some(Client::Go));
        let is_endpoint = |word: &&Word| {
            let port = word.text.rsplit_once(':').map(|(_, port)| port);
            !word.text.starts_with('-') && port.is_some_and(|port| port.parse::<u16>().is_ok())
        };
        let endpoint =
            call.arguments.iter().find(is_endpoint).cloned().or(call.option("--control-plane-endpoint"));
        let version = call.option("--kubernetes-version").and_then(|word| Version::parse(&word.text));
        let setup = &mut self.reader.setup;
        setup.join.endpoint = endpoint.map(|word| word.text).or(setup.join.endpoint.take());
        setup.version = version.or(setup.version);
    }
}
