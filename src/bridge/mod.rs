//! What the Node and Python bindings call: JSON in, JSON out, and no panic. It is not part of the public API.
//!
//! Each handle has a table of calls. A call's arguments are a JSON array, and a failure is a [`Finding`].

mod calls;
mod environment;
mod requests;
#[cfg(feature = "schema")]
mod schema;

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, PoisonError},
};

use serde::{Serialize, de::DeserializeOwned};
pub use threadline_core::fork;

#[cfg(feature = "schema")]
pub use self::schema::{call_fields, call_types, schema};
use crate::{
    Code, Error, Finding, History, Progress, RegistryRow, Result, Stores,
    launch::{Launch, Launcher},
    readiness::Readiness,
};

/// A failure, as the JSON of its [`Finding`].
#[derive(Debug)]
pub struct Failure(pub String);

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure(serde_json::json!(error.finding()).to_string())
    }
}

/// Runs `work`, turning an error or a panic into a [`Failure`].
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T, Failure> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Error::new(Code::Internal, text.unwrap_or("a panic")))
    });
    Ok(outcome?)
}

/// Reads a request.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        // The caller never saw this JSON, so a place in it would not help.
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what);
        Finding::new(Code::InvalidArgument, message).into()
    })
}

/// Writes an answer.
pub fn render(answer: &impl Serialize) -> Result<String> {
    serde_json::to_string(answer).map_err(|error| Error::new(Code::Internal, error.to_string()))
}

/// Runs the command, and returns its exit status.
pub fn command(arguments: Vec<std::ffi::OsString>) -> Result<u8, Failure> {
    guarded(|| Ok(crate::cli::run(arguments)))
}

/// Makes a call that needs no handle.
pub fn call(method: &str, arguments: &str, progress: &Progress) -> Result<String, Failure> {
    guarded(|| calls::free(progress, method, arguments))
}

/// A [`History`].
#[derive(Clone, Debug)]
pub struct HistoryHandle(History);

impl HistoryHandle {
    /// Opens the stores that the JSON of a [`StoreOptions`](crate::StoreOptions) names.
    pub fn new(options: &str) -> Result<HistoryHandle, Failure> {
        guarded(|| Ok(HistoryHandle(History::new(Stores::new(&parse(options)?)?))))
    }

    /// A copy of this history that has these rows as its registry.
    pub fn with_registry(&self, rows: &str) -> Result<HistoryHandle, Failure> {
        guarded(|| Ok(HistoryHandle(self.0.with_registry(parse::<Vec<RegistryRow>>(rows)?))))
    }

    /// Makes a call.
    pub fn call(&self, method: &str, arguments: &str, progress: &Progress) -> Result<String, Failure> {
        guarded(|| calls::history(&self.0.with_progress(progress.clone()), method, arguments))
    }

    /// Prepares a launch: `start`, `resume` or `continue`.
    pub fn launch(&self, method: &str, request: &str) -> Result<LaunchHandle, Failure> {
        guarded(|| {
            let Some((_, prepare)) = calls::LAUNCHES.iter().find(|(name, _)| *name == method) else {
                return Err(calls::unknown(method));
            };
            let launch = prepare(&Launcher::new(self.0.clone()), &parse(request)?)?;
            Ok(LaunchHandle(Mutex::new(Some(launch))))
        })
    }
}

/// A [`Launch`] whose lease outlives the handle: a garbage collector must not free a conversation that is in use.
#[derive(Debug)]
pub struct LaunchHandle(Mutex<Option<Launch>>);

impl LaunchHandle {
    /// Makes a call.
    pub fn call(&self, method: &str, arguments: &str) -> Result<String, Failure> {
        let mut launch = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        guarded(|| calls::launch(launch.as_mut().ok_or_else(|| calls::unknown(method))?, method, arguments))
    }
}

impl Drop for LaunchHandle {
    fn drop(&mut self) {
        let launch = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        std::mem::forget(launch.take_if(|launch| launch.holds_lease()));
    }
}

/// A [`Readiness`].
#[derive(Debug)]
pub struct ReadinessHandle(Readiness);

impl ReadinessHandle {
    /// Starts with an empty screen. The arguments are the agent, the columns and the rows.
    pub fn new(arguments: &str) -> Result<ReadinessHandle, Failure> {
        guarded(|| parse(arguments).map(|(agent, cols, rows)| ReadinessHandle(Readiness::new(agent, cols, rows))))
    }

    /// Takes output. It is the one call that is frequent enough to do without JSON.
    pub fn feed(&mut self, bytes: &[u8], at_ms: f64) -> Result<(), Failure> {
        guarded(|| {
            self.0.feed(bytes, at_ms as u64);
            Ok(())
        })
    }

    /// Makes a call.
    pub fn call(&mut self, method: &str, arguments: &str) -> Result<String, Failure> {
        guarded(|| calls::readiness(&mut self.0, method, arguments))
    }
}
