//! Spreading work over the cores.
//!
//! Threads last for one call. A standing pool would be dead in a host's forked child, and every later call would hang.

use std::{
    panic,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

/// Past this, reading is bound by memory bandwidth, and each thread costs buffers and a file descriptor.
const MAX_THREADS: usize = 16;

/// How many threads a scan uses.
pub fn threads() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    CORES.min(MAX_THREADS)
}

/// Applies `work` to every item, on this thread and others, and returns the results in the items' order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    filter_map(items, |item| Some(work(item)))
}

/// Like [`map`], keeping only the results that there are.
pub fn filter_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Option<R> + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let run = || {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        claims
            .take_while(|index| *index < items.len())
            .filter_map(|index| Some((index, work(&items[index])?)))
            .collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, run).ok();
        let helpers: Vec<_> = (1..threads().min(items.len())).filter_map(spawn).collect();
        let mut results = run();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        results
    });
    results.sort_by_cached_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Does two things side by side.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, &beside);
        let first = here();
        (
            first,
            helper.map_or_else(
                |_| beside(),
                |helper| helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
            ),
        )
    })
}
