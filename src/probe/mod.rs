//! Real DNS, TCP and TLS attempts from the machine that it runs on.
//!
//! Only `attempt` opens a socket.

#![cfg_attr(not(feature = "probe"), allow(dead_code, reason = "only the attempts use some of it"))]

#[cfg(feature = "probe")]
mod attempt;
mod settings;
mod summary;

#[cfg(feature = "probe")]
pub(crate) use self::attempt::run;
pub(crate) use self::settings::{ProxyUrl, Redirect, Settings};
pub(crate) use self::summary::Summary;

pub(crate) const NOT_BUILT: &str = "this willjoin cannot probe: it was built without the `probe` feature";

#[cfg(not(feature = "probe"))]
pub(crate) fn run(
    _: &willjoin_analyzer::probe::Targets,
    _: &Settings,
    _: jiff::Timestamp,
) -> anyhow::Result<willjoin_analyzer::probe::Record> {
    anyhow::bail!(NOT_BUILT)
}
