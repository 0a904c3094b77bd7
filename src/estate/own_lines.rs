//! A fault in a downloaded module is mended in the user's own files.

use willjoin_model::Origin;

use super::Estate;

/// The causes after these only give context.
const CAUSES_FOLLOWED: usize = 3;

impl Estate {
    /// Moves the module call of each cause from its header to the argument that decides the fault.
    pub(crate) fn follow_back(&self, causes: &mut [Origin]) {
        for cause in causes.iter_mut().take(CAUSES_FOLLOWED).filter(|cause| cause.module_call.is_some()) {
            let Some((record, line)) = self.record(&cause.id).zip(cause.location.as_ref()) else { continue };
            let mut parts = self.providers.clouds.iter().map(|cloud| cloud.parts_of(record.kind()));
            let lines = record.own_lines(line, parts.find(|own| !own.is_empty()).unwrap_or_default());
            cause.module_call = lines.into_iter().next().or(cause.module_call.take());
        }
    }
}
