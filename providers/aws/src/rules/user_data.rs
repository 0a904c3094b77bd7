//! Whether a pool's user data joins its nodes, and starts their kubelet.

use willjoin_kubernetes::{ClusterDetails, ImageFamily, Launch, Settings};
use willjoin_model::Version;
use willjoin_records::{Known, Unread};

use super::Findings;
use crate::eks::{Eks, Pool};

pub(super) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let settings = eks.settings();
    let cluster = ClusterDetails {
        label: &eks.cluster.name,
        name: settings.name.as_deref(),
        host: settings.host.as_deref(),
        is_new: eks.cluster.is_new(),
        service_range: settings.service_range.clone().unwrap_or_default(),
    };
    joins(pool, Some(&cluster), eks.version().is_ok_and(|version| !ImageFamily::AmazonLinux2.serves(version)))
}

pub(super) fn joins(pool: &Pool<'_>, cluster: Option<&ClusterDetails<'_>>, is_past_al2: bool) -> Findings {
    if !pool.is_ec2() {
        return Ok(Vec::new());
    }
    let (joiner, user_data) = (pool.joiner()?, pool.user_data()?);
    let launch = Launch {
        pool: &pool.name,
        origin: pool.origin,
        joiner,
        family: if user_data.is_some() { pool.family()? } else { None },
        has_recent_unnamed_image: is_past_al2 && pool.has_unnamed_image(),
        cluster,
    };
    launch.check(user_data, pool.settings_origin())
}

pub(super) fn kubelet<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    starts_kubelet(pool, eks.version_of(pool))
}

/// The node checks, on user data, a managed group's labels and a class's kubelet fields.
pub(super) fn starts_kubelet(pool: &Pool<'_>, version: Known<Option<Version>>) -> Findings {
    let user_data = pool.user_data()?;
    let labels = pool.group().map(|group| group.labels.as_slice()).unwrap_or_default();
    let fields = pool.class().map(|class| class.kubelet.as_slice()).unwrap_or_default();
    let has_settings = !labels.is_empty() || !fields.is_empty();
    if user_data.is_none() && !has_settings {
        return Ok(Vec::new());
    }
    let (version, mut settings) = (version?, Settings::default());
    for (key, value, written) in labels {
        settings.label(key, value, written);
    }
    for (name, value, written) in fields {
        settings.field(name, value, written);
    }
    let of_settings = has_settings.then(|| willjoin_kubernetes::check(&settings, version, pool.os()));
    let late = user_data.filter(|own| own.has_gaps()).map(|own| {
        let unread = Unread::value(own.origin(), "whole lines of its user data are known only after apply");
        unread.finding(format!("cannot tell, for {}, whether its kubelet starts", pool.name))
    });
    Ok(of_settings.into_iter().chain(user_data.map(|own| own.check(version))).flatten().chain(late).collect())
}
