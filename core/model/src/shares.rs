//! Spreads work over the machine's cores, with the result that one core would give.

use std::num::NonZero;
use std::thread::{self, Scope};

/// Fewer clusters than this are done before a thread has paid for itself.
pub const CLUSTERS_FOR_A_THREAD: usize = 16;

const MOST_THREADS: usize = 4;
/// As much as the main thread has, so that the limits on recursion hold on all alike.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on consecutive shares of `least` items or more, and gives the results in their order.
pub fn in_shares<T: Sync, R: Send>(items: &[T], least: usize, work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let threads = match items.len() / least.max(1) {
        0 | 1 => 1,
        wanted => wanted.min(MOST_THREADS).min(thread::available_parallelism().map_or(1, NonZero::get)),
    };
    let mut shares = items.chunks(items.len().div_ceil(threads).max(1));
    thread::scope(|scope| {
        let (first, work) = (shares.next(), &work);
        let others: Vec<_> = shares.map(|share| start(scope, move || work(share))).collect();
        first.map(work).into_iter().chain(others.into_iter().map(|finish| finish())).collect()
    })
}

/// Runs two jobs, at the same time if they are large.
pub fn side_by_side<A, B: Send>(
    are_large: bool,
    first: impl FnOnce() -> A,
    second: impl Fn() -> B + Sync,
) -> (A, B) {
    if !are_large {
        return (first(), second());
    }
    thread::scope(|scope| {
        let finish = start(scope, &second);
        (first(), finish())
    })
}

/// Gives what waits for the result. Work whose thread could not start is done then.
fn start<'s, R: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl Fn() -> R + Copy + Send + 's,
) -> impl FnOnce() -> R + 's {
    let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
    move || thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(work)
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

    #[test]
    fn only_large_jobs_take_a_second_thread() {
        for are_large in [false, true] {
            let here = || thread::current().id();
            let (first, second) = side_by_side(are_large, here, here);
            assert_eq!((first == here(), second != here()), (true, are_large));
        }
    }
}
