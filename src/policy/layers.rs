//! Validates each layer, and merges them.

use std::ops::Range;

use jiff::civil::Date;
use toml::Spanned;
use wildmatch::WildMatch;
use willjoin_analyzer::checks::extra_needs::ExtraNeed;
use willjoin_analyzer::probe::parse_endpoint;
use willjoin_analyzer::sim::assumption::{Assumption, Destination, DnsView, Host};
use willjoin_model::{Finding, Impact, IpSet, NamePattern, Origin, Protocol, Rule, Severity};

use super::discover::{Layer, Text};
use super::file::{self, Day, Level, Transport};
use super::{Policy, Waiver};
use crate::proposal::Proposal;
use crate::rules::{EXPIRED, FORBIDDEN};

/// What one entry is judged against.
struct Context<'a> {
    text: &'a Text,
    rules: &'a [&'a Rule],
    today: Date,
    is_local: bool,
    /// Whether an earlier layer forbids this one to relax anything.
    is_locked: bool,
}

pub(super) fn merge(layers: Vec<Layer>, rules: &[&Rule], today: Date) -> anyhow::Result<Policy> {
    let mut policy = Policy::default();
    let mut is_locked = false;
    for Layer { file, text, is_local } in layers {
        policy.files.push(text.name.clone());
        let context = Context { text: &text, rules, today, is_local, is_locked };
        for (rule, level) in &file.severity {
            policy.add_severity(&context, rule, *level)?;
        }
        file.waiver.into_iter().try_for_each(|waiver| policy.add_waiver(&context, waiver))?;
        file.assumption.into_iter().try_for_each(|assumption| policy.add_assumption(&context, assumption))?;
        for need in file.need {
            policy.needs.push(context.need(need)?);
        }
        for cluster in file.cluster {
            policy.clusters.push(context.cluster(cluster)?);
        }
        policy.deployments.extend(file.deployment.into_iter().map(|own| deployment(own, &text)));
        is_locked |= file.forbid_local_waivers;
    }
    Ok(policy)
}

impl Policy {
    fn add_severity(
        &mut self,
        context: &Context<'_>,
        rule: &Spanned<String>,
        level: Level,
    ) -> anyhow::Result<()> {
        if !context.rules.iter().any(|known| known.id == rule.get_ref()) {
            return Err(context.no_such_rule(&rule.span(), rule.get_ref()));
        }
        let severity = match level {
            Level::Error => Severity::Error,
            Level::Warning => Severity::Warning,
            Level::Note => Severity::Note,
        };
        let may_relax = severity > self.severities.get(rule.get_ref()).copied().unwrap_or(Severity::Error);
        if !may_relax || self.admits(context, &rule.span(), "severity", None) {
            self.severities.insert(rule.get_ref().clone(), severity);
        }
        Ok(())
    }

    fn add_waiver(&mut self, context: &Context<'_>, waiver: Spanned<file::Waiver>) -> anyhow::Result<()> {
        let (span, waiver) = (waiver.span(), waiver.into_inner());
        let rule = WildMatch::new(&waiver.rule);
        if !context.rules.iter().any(|known| rule.matches(known.id)) {
            return Err(context.no_such_rule(&span, &waiver.rule));
        }
        let (reason, expires) = context.terms(&span, waiver.reason, waiver.expires)?;
        if self.admits(context, &span, "waiver", expires) {
            self.waivers.push(Waiver {
                rule,
                resource: WildMatch::new_case_insensitive(&waiver.resource),
                cluster: waiver.cluster.as_deref().map(WildMatch::new_case_insensitive),
                reason,
                expires,
                origin: context.text.origin(&span),
                is_local: context.is_local,
            });
        }
        Ok(())
    }

    fn add_assumption(
        &mut self,
        context: &Context<'_>,
        entry: Spanned<file::Assumption>,
    ) -> anyhow::Result<()> {
        let (span, entry) = (entry.span(), entry.into_inner());
        let invalid = |message: String| context.text.error(&span, message);
        if entry.passes.is_empty() && entry.resolves.is_empty() && entry.forwards_to.is_none() {
            return Err(invalid("an assumption needs `passes`, `forwards_to` or `resolves`".to_owned()));
        }
        let text = describe(&entry);
        let (reason, expires) = context.terms(&span, entry.reason, entry.expires)?;
        let passes = entry.passes.iter().map(|text| {
            destination(text).ok_or_else(|| {
                invalid(format!("`{text}` is not HOST, *.DOMAIN, PREFIX or *, with an optional :PORT"))
            })
        });
        let leaves_from = entry.leaves_from.iter().map(|text| {
            IpSet::parse(text).ok_or_else(|| invalid(format!("`{text}` is not an address or a prefix")))
        });
        let assumption = Assumption {
            passes: passes.collect::<anyhow::Result<_>>()?,
            leaves_from: leaves_from.collect::<anyhow::Result<_>>()?,
            forwards_to: entry
                .forwards_to
                .map(|view| if view == "public" { DnsView::Public } else { DnsView::Network(view) }),
            resolves: entry.resolves.iter().map(|name| NamePattern::glob(name)).collect(),
            text: format!("{text} ({reason})").into(),
            at: entry.at,
        };
        if self.admits(context, &span, "assumption", expires) {
            self.assumptions
                .push((assumption, Some(context.text.origin(&span)).filter(|_| context.is_local)));
        }
        Ok(())
    }

    /// Whether an entry that relaxes the policy counts. If not, that is a finding.
    fn admits(
        &mut self,
        context: &Context<'_>,
        span: &Range<usize>,
        what: &str,
        expires: Option<Date>,
    ) -> bool {
        let (rule, message) = match expires.filter(|last| *last < context.today) {
            _ if context.is_locked => {
                (&FORBIDDEN, format!("a central file forbids this {what}, so it is ignored"))
            }
            Some(last) => (&EXPIRED, format!("this {what} held until {last}")),
            None => return true,
        };
        self.findings.push(Finding::new(rule, Severity::Warning, message).cause(&context.text.origin(span)));
        false
    }
}

impl Context<'_> {
    fn no_such_rule(&self, span: &Range<usize>, rule: &str) -> anyhow::Error {
        self.text.error(span, format!("there is no rule `{rule}`; `willjoin explain` lists them"))
    }

    /// The reason and the last day of a waiver or an assumption.
    fn terms(
        &self,
        span: &Range<usize>,
        reason: String,
        expires: Option<Day>,
    ) -> anyhow::Result<(String, Option<Date>)> {
        if reason.trim().is_empty() {
            return Err(self.text.error(span, "`reason` must say why this holds"));
        }
        let expires = expires.map(|day| match day {
            Day::Date(date) => date.to_string().parse(),
            Day::Text(text) => text.parse(),
        });
        let expires = expires
            .transpose()
            .map_err(|_| self.text.error(span, "`expires` must be a date such as 2027-03-31"))?;
        Ok((reason, expires))
    }

    fn need(&self, need: Spanned<file::Need>) -> anyhow::Result<ExtraNeed> {
        let (span, need) = (need.span(), need.into_inner());
        if need.host.parse::<std::net::IpAddr>().is_err() && !is_host_name(&need.host) {
            return Err(self
                .text
                .error(&span, "`host` must be a host name or an address, without a scheme or port"));
        }
        Ok(ExtraNeed {
            origin: self.text.origin(&span),
            purpose: need.purpose.unwrap_or_else(|| need.host.clone()),
            host: need.host,
            port: need.port.unwrap_or(443),
            protocol: if matches!(need.protocol, Some(Transport::Udp)) {
                Protocol::Udp
            } else {
                Protocol::Tcp
            },
            impact: match need.severity {
                None | Some(Level::Error) => Impact::Fatal,
                Some(Level::Warning) => Impact::Degrading,
                Some(Level::Note) => Impact::Optional,
            },
            cluster: need.cluster.as_deref().map(WildMatch::new_case_insensitive),
        })
    }

    fn cluster(&self, cluster: Spanned<file::Cluster>) -> anyhow::Result<Proposal> {
        let (span, cluster) = (cluster.span(), cluster.into_inner());
        if cluster.subnets.is_empty() {
            return Err(self.text.error(&span, "a cluster needs at least one subnet"));
        }
        let api_endpoint = cluster.api_endpoint.as_deref().map(parse_endpoint).transpose();
        let name = cluster.name.unwrap_or_else(|| cluster.platform.default_name());
        Ok(Proposal {
            origin: Origin { id: name.as_str().into(), ..self.text.origin(&span) },
            name,
            platform: cluster.platform,
            subnets: cluster.subnets,
            control_plane_subnets: cluster.control_plane_subnets,
            has_private_api: cluster.private_api,
            private_dns_zone: cluster.private_dns_zone,
            api_endpoint: api_endpoint.map_err(|message| self.text.error(&span, message))?,
        })
    }
}

fn deployment(own: file::Deployment, text: &Text) -> willjoin_arm::Deployment {
    let beside = |path| std::path::Path::new(&text.name).with_file_name("").join(path);
    let spelt = |value: serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    willjoin_arm::Deployment {
        template: beside(own.template),
        parameters: own.parameters.map(beside),
        values: own.values.into_iter().map(|(name, value)| (name, spelt(value))).collect(),
        subscription: own.subscription,
        resource_group: own.resource_group,
        location: own.location,
    }
}

fn is_host_name(text: &str) -> bool {
    let name = text.strip_prefix('*').unwrap_or(text);
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

fn destination(text: &str) -> Option<Destination> {
    let host = |text: &str| match IpSet::parse(text.trim_start_matches('[').trim_end_matches(']')) {
        _ if text == "*" => Some(Host::Any),
        Some(addresses) => Some(Host::Addresses(addresses)),
        None => is_host_name(text).then(|| Host::Name(NamePattern::glob(text))),
    };
    host(text).map(|host| Destination { host, port: None }).or_else(|| {
        let (name, port) = text.rsplit_once(':')?;
        Some(Destination { host: host(name)?, port: Some(port.parse().ok()?) })
    })
}

fn describe(entry: &file::Assumption) -> String {
    let forwards_to: Vec<_> = entry.forwards_to.iter().cloned().collect();
    let claims = [
        ("passes", &entry.passes),
        ("leaves from", &entry.leaves_from),
        ("forwards DNS to", &forwards_to),
        ("resolves", &entry.resolves),
    ];
    let claims = claims.into_iter().filter(|(_, items)| !items.is_empty());
    let claims: Vec<_> = claims.map(|(verb, items)| format!("{verb} {}", items.join(", "))).collect();
    format!("{} {}", entry.at, claims.join("; "))
}
