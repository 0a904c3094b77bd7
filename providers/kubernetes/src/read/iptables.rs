//! iptables commands, and the output of `iptables-save` and `iptables -S`.

use std::ops::RangeBounds;

use willjoin_model::{IpSet, Match, PortSet, Protocol};

use crate::host::{FirewallRule, Host};
use crate::kubelet::Word;
use crate::service::split_words;
use crate::syntax::comma_list;

/// How the names of a host's own interfaces start, and those of its containers' and tunnels'.
const UPLINKS: [&str; 3] = ["e", "bond", "+"];
const INNER_INTERFACES: [&str; 15] = [
    "azv", "br-", "cali", "cilium", "cni", "docker", "eni", "flannel", "kube", "lo", "lxc", "tun", "veth",
    "vxlan", "weave",
];

pub(super) fn read_saved(text: &Word, host: &mut Host) {
    let mut table = "filter";
    for (number, line) in (1..).zip(text.text.lines().map(str::trim)) {
        let command = match line.split_at_checked(1) {
            Some(("*", name)) => {
                table = name;
                continue;
            }
            Some((":", policy)) => format!("-t {table} -P {}", policy.split('[').next().unwrap_or_default()),
            Some(("-", _)) => format!("-t {table} {line}"),
            _ => continue,
        };
        read_command(&split_words(&Word::new(command, &text.place.line(number))), false, host);
    }
}

/// One option: its name, whether `!` stands before it, and its values.
struct Clause<'a> {
    name: &'a str,
    is_negated: bool,
    values: Vec<&'a str>,
}

fn clauses(words: &[Word]) -> Vec<Clause<'_>> {
    let mut clauses: Vec<Clause<'_>> = Vec::new();
    let mut is_negated = false;
    for word in words.iter().map(|word| word.text.as_str()) {
        match clauses.last_mut() {
            _ if word == "!" => is_negated = true,
            Some(clause) if !word.starts_with('-') => {
                // The old spelling puts the `!` after the option.
                clause.is_negated |= std::mem::take(&mut is_negated);
                clause.values.push(word);
            }
            _ => {
                let (name, value) =
                    word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
                let is_negated = std::mem::take(&mut is_negated);
                clauses.push(Clause { name, is_negated, values: value.into_iter().collect() });
            }
        }
    }
    clauses
}

/// Applies the arguments of one `iptables` command.
pub(super) fn read_command(words: &[Word], is_conditional: bool, host: &mut Host) {
    let (clauses, Some(first)) = (clauses(words), words.first()) else { return };
    let mut rule = FirewallRule {
        written: Word::new("OUTPUT", &first.place),
        is_doubtful: is_conditional,
        after_join: host.has_joined,
        ..FirewallRule::default()
    };
    let (mut table, mut action) = ("filter", None);
    for clause in &clauses {
        let value = clause.values.first().copied().unwrap_or_default();
        match clause.name {
            "-t" | "--table" => table = value,
            "-A" | "--append" | "-I" | "--insert" | "-D" | "--delete" | "-F" | "--flush" | "-P"
            | "--policy" => {
                action =
                    Some((clause.name.trim_start_matches('-').to_lowercase(), value, clause.values.get(1)));
            }
            "-C" | "--check" | "-L" | "--list" | "-S" | "-N" | "--new-chain" | "-X" => return,
            "-w" | "--wait" | "-m" | "--match" | "--comment" | "--reject-with" | "--log-prefix" => {}
            name => {
                rule.specification.push_str(&format!("{}{name} {value} ", clause.is_negated));
                narrow(&mut rule, clause, value);
            }
        }
    }
    let Some((action, name, operand)) = action else { return };
    let position =
        operand.and_then(|number| number.parse::<usize>().ok()).map(|number| number.saturating_sub(1));
    if action.starts_with('f') && name.is_empty() {
        let chains = host.chains.iter_mut().filter(|((own, _), _)| own == table);
        return chains.for_each(|(_, chain)| remove(&mut chain.rules, .., is_conditional));
    }
    rule.written.text = if rule.written.text == "OUTPUT" { name.to_owned() } else { rule.written.text };
    let chain = host.chains.entry((table.to_owned(), name.to_owned())).or_default();
    match action.chars().next() {
        Some('a') => chain.rules.push(rule),
        Some('i') => chain.rules.insert(position.unwrap_or(0).min(chain.rules.len()), rule),
        Some('d') => {
            let same = || chain.rules.iter().position(|known| known.specification == rule.specification);
            if let Some(at) = position.or_else(same).filter(|at| *at < chain.rules.len()) {
                remove(&mut chain.rules, at..=at, is_conditional);
            }
        }
        Some('f') => remove(&mut chain.rules, .., is_conditional),
        _ => {
            chain.policy =
                Some(FirewallRule { target: "DROP".to_owned(), ..rule }).filter(|_| operand == Some(&"DROP"))
        }
    }
}

/// What a branch removes may still be there.
fn remove(rules: &mut Vec<FirewallRule>, range: impl RangeBounds<usize>, is_conditional: bool) {
    let mut positions = 0..;
    rules.retain_mut(|rule| {
        let is_meant = positions.next().is_some_and(|at| range.contains(&at));
        rule.is_doubtful |= is_meant;
        !is_meant || is_conditional
    });
}

/// Narrows a rule by one condition, as it applies to a new connection that root opens.
fn narrow(rule: &mut FirewallRule, clause: &Clause<'_>, value: &str) {
    let mut require = |holds: bool| rule.never_matches |= holds == clause.is_negated;
    let addresses = || {
        let set = comma_list(value).map(IpSet::parse).collect::<Option<IpSet>>()?;
        Some(if clause.is_negated { IpSet::any().minus(&set) } else { set })
    };
    match clause.name {
        "-j" | "--jump" if value.is_empty() || value.contains(crate::UNKNOWN_TEXT) => {
            (rule.target, rule.is_doubtful) = ("DROP".to_owned(), true)
        }
        _ if value.contains(crate::UNKNOWN_TEXT) => rule.is_doubtful = true,
        "-j" | "--jump" | "-g" | "--goto" => value.clone_into(&mut rule.target),
        "-p" | "--protocol" => require(["tcp", "6", "all", "0"].contains(&value.to_lowercase().as_str())),
        "--uid-owner" | "--gid-owner" => require(value == "root" || value == "0" || value.starts_with("0-")),
        "--state" | "--ctstate" => require(comma_list(value).any(|state| state == "NEW")),
        "--dst-type" => require(value == "UNICAST"),
        "-o" | "--out-interface" => match [&INNER_INTERFACES[..], &UPLINKS]
            .map(|names| names.iter().any(|name| value.starts_with(name)))
        {
            [false, false] => rule.is_doubtful = true,
            [is_inner, _] => require(!is_inner),
        },
        "--syn" => require(true),
        // Network plug-ins mark the traffic of pods, and not the host's own.
        "--mark" => rule.never_matches = true,
        "-d" | "--destination" | "--dst" | "-s" | "--source" | "--src" => match addresses() {
            Some(set) if clause.name.contains('d') => {
                rule.when.destination = set.into();
                value.clone_into(&mut rule.written.text);
            }
            Some(set) => rule.when.source = set.into(),
            None => rule.is_doubtful = true,
        },
        "--dport" | "--dports" | "--destination-port" | "--destination-ports" => {
            let named = |port: &str| {
                port.replace("https", "443").replace("http", "80").replace("ssh", "22").replace(':', "-")
            };
            match comma_list(value).map(|port| PortSet::parse(&named(port))).collect::<Option<PortSet>>() {
                Some(ports) if clause.is_negated => rule.when.ports = PortSet::any().minus(&ports),
                Some(ports) => {
                    rule.when = Match { ports, protocols: Some(vec![Protocol::Tcp]), ..rule.when.clone() }
                }
                None => rule.is_doubtful = true,
            }
        }
        // A request's own port is ephemeral, so a rule about one low port is about replies.
        "--sport" | "--source-port" if value.parse::<u16>().is_ok_and(|port| port < 32768) => require(false),
        _ => rule.is_doubtful = true,
    }
}
