//! Runs a live read behind a progress bar, which is drawn only on a terminal.

use std::sync::Arc;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use willjoin_records::{Progress, Scope};

struct Bar(ProgressBar);

impl Progress for Bar {
    fn asked(&self) {
        self.0.inc_length(1);
    }

    fn answered(&self) {
        self.0.inc(1);
    }
}

pub(super) fn run<F, E>(cloud: &str, read: impl FnOnce(Arc<dyn Progress>) -> F) -> anyhow::Result<Vec<Scope>>
where
    F: Future<Output = Result<Vec<Scope>, E>>,
    E: std::error::Error + Send + Sync + 'static,
{
    let style = ProgressStyle::with_template("reading {msg} [{bar:30}] {pos}/{len} requests")?;
    let bar = ProgressBar::new(0).with_style(style.progress_chars("=> ")).with_message(cloud.to_owned());
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let scopes = runtime.block_on(read(Arc::new(Bar(bar.clone()))));
    bar.finish_and_clear();
    // A look-up that hangs must not hold up the report.
    runtime.shutdown_background();
    scopes.with_context(|| format!("cannot read {cloud}"))
}
