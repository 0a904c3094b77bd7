//! Spreads work over the machine's cores, with the result that one core would give.

use std::num::NonZero;
use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Fewer clusters than this are done before a thread has paid for itself.
pub const CLUSTERS_FOR_A_THREAD: usize = 16;

const MOST_THREADS: usize = 4;
/// As much as the main thread has, so that the limits on recursion hold on all alike.
const STACK_BYTES: usize = 8 << 20;

/// `None` where no thread can be started.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().ok()
});

/// Runs `work` on consecutive shares of `least` items or more, and gives the results in their order.
pub fn in_shares<T: Sync, R: Send>(items: &[T], least: usize, work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let wanted = items.len() / least.max(1);
    match (wanted > 1).then(|| POOL.as_ref()).flatten() {
        Some(pool) => {
            let size = items.len().div_ceil(wanted.min(pool.current_num_threads()));
            pool.install(|| items.par_chunks(size).map(&work).collect())
        }
        None => items.chunks(items.len().max(1)).map(work).collect(),
    }
}

/// Runs two jobs, at the same time if they are large.
pub fn side_by_side<A: Send, B: Send>(
    are_large: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    match are_large.then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.join(first, second),
        None => (first(), second()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_worked_on_once_and_in_order() {
        for count in [0, 1, 7, 100] {
            let items: Vec<_> = (0..count).collect();
            assert_eq!(in_shares(&items, 2, <[_]>::to_vec).concat(), items);
        }
    }
}
