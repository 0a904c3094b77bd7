//! nft, ufw and firewall-cmd. Their rules are not modelled, so one that may stop metadata is a doubt.

use super::iptables;
use crate::host::Host;
use crate::kubelet::Word;
use crate::service::split_words;

pub(super) fn read_command(arguments: &[Word], host: &mut Host) {
    let words: Vec<Word> = arguments.iter().flat_map(split_words).collect();
    let has = |choices: &[&str]| words.iter().any(|word| choices.contains(&&*word.text.to_lowercase()));
    let spares_some_user = has(&["skuid", "skgid", "--uid-owner", "--gid-owner"]);
    let blocks = has(&["out", "output"]) && has(&["deny", "drop", "reject"]);
    let is_default = has(&["default", "policy"])
        && has(&["outgoing", "output"])
        && has(&["deny", "drop", "drop;", "reject"]);
    if let Some(first) = words.first().filter(|_| is_default) {
        iptables::read_command(&split_words(&Word::new("-P OUTPUT DROP", &first.place)), true, host);
    }
    let address = words.iter().find(|word| word.text.starts_with("169.254."));
    if let Some(address) =
        address.filter(|_| blocks && !spares_some_user && !has(&["delete", "--remove-rule"]))
    {
        let rule = Word::new(format!("-A OUTPUT -d {} -j DROP", address.text), &address.place);
        iptables::read_command(&split_words(&rule), true, host);
    }
}
