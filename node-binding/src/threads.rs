//! The threads that slow calls run on.
//!
//! They are not libuv's, because `fs` shares that pool's four threads and `process.exit()` waits for them.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
};

use napi::{
    Env, Result,
    bindgen_prelude::{Object, ToNapiValue},
};
use threadline::{
    Code, Error, Progress,
    bridge::{self, Failure},
};

use crate::thrown;

/// The most calls that run at once. Later ones wait in the order asked.
const MAX_THREADS: usize = 8;
/// The stack of each thread, which is as large as libuv's.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce() + Send>;

struct Queue {
    waiting: VecDeque<Job>,
    threads: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: VecDeque::new(), threads: 0 });

fn lock_queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on another thread, and gives a promise of its result. Work that is cancelled while it waits never runs.
pub(crate) fn promise<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    progress: Progress,
    work: impl FnOnce(&Progress) -> std::result::Result<T, Failure> + Send + 'static,
) -> Result<Object<'env>> {
    let (deferred, promise) = env.create_deferred()?;
    let job = move || {
        let result = bridge::guarded(|| progress.check()).and_then(|()| work(&progress));
        deferred.resolve(move |_| result.map_err(thrown));
    };
    enqueue(Box::new(job)).map_err(|error| thrown(error.into()))?;
    Ok(promise)
}

fn enqueue(job: Job) -> threadline::Result<()> {
    let mut queue = lock_queue();
    if queue.threads < MAX_THREADS {
        match thread::Builder::new().name("threadline".into()).stack_size(STACK_BYTES).spawn(run_until_empty) {
            Ok(_) => queue.threads += 1,
            // A thread that is already running will take the job.
            Err(_) if queue.threads > 0 => {}
            Err(error) => return Err(Error::new(Code::Internal, format!("cannot start a thread: {error}"))),
        }
    }
    queue.waiting.push_back(job);
    Ok(())
}

fn run_until_empty() {
    loop {
        let mut queue = lock_queue();
        let Some(job) = queue.waiting.pop_front() else {
            queue.threads -= 1;
            return;
        };
        drop(queue);
        job();
    }
}
