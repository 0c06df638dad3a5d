//! Python's side of `threadline::bridge`. `threadline/_native.pyi` describes it.

mod arrow;
mod fork;
mod table;

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use pyo3::{prelude::*, types::PyBytes};
use threadline::{
    Progress,
    bridge::{Failure, fork::ForkGuard},
};

/// How often a waiting call looks for Ctrl-C.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

/// The exception that `threadline.errors` makes of a failure.
fn raised(py: Python<'_>, failure: Failure) -> PyErr {
    let made = py.import("threadline.errors").and_then(|errors| errors.call_method1("_from_json", (failure.0,)));
    made.map_or_else(|error| error, PyErr::from_value)
}

/// An answer as bytes, which msgspec decodes without making a string first.
fn answered(py: Python<'_>, answer: Result<String, Failure>) -> PyResult<Bound<'_, PyBytes>> {
    answer.map(|json| PyBytes::new(py, json.as_bytes())).map_err(|failure| raised(py, failure))
}

/// Does `work` without the GIL. Only the main thread sees signals, so it waits, and cancels the work on Ctrl-C.
fn interruptible<T: Send>(py: Python<'_>, progress: &Progress, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| {
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            // The pass goes with the work, because this thread runs signal handlers, which may fork.
            let pass = ForkGuard::for_call();
            thread::Builder::new().spawn_scoped(scope, move || {
                let _pass = pass;
                sender.send(work()).is_ok()
            })?;
            loop {
                match receiver.recv_timeout(SIGNAL_CHECK) {
                    Ok(done) => return Ok(done),
                    Err(RecvTimeoutError::Timeout) => Python::try_attach(|py| py.check_signals())
                        .unwrap_or(Ok(()))
                        .inspect_err(|_| progress.cancel())?,
                    Err(lost) => return Err(std::io::Error::other(lost).into()),
                }
            }
        })
    })
}

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::{prelude::*, types::PyBytes};
    use threadline::{
        Progress,
        bridge::{self, HistoryHandle, LaunchHandle, ReadinessHandle},
    };

    #[pymodule_export]
    use super::table::TableReader;
    use super::{
        answered,
        fork::{self, detached},
        interruptible, raised,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        fork::register(module.py())
    }

    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
        py.detach(|| bridge::command(arguments)).map_err(|failure| raised(py, failure))
    }

    #[pyfunction]
    fn call<'py>(py: Python<'py>, method: &str, arguments: &str) -> PyResult<Bound<'py, PyBytes>> {
        let progress = Progress::default();
        answered(py, interruptible(py, &progress, || bridge::call(method, arguments, &progress))?)
    }

    #[pyclass(frozen)]
    struct History(HistoryHandle);

    #[pymethods]
    impl History {
        #[new]
        fn new(py: Python<'_>, options: &str) -> PyResult<History> {
            HistoryHandle::new(options).map(History).map_err(|failure| raised(py, failure))
        }

        fn with_registry(&self, py: Python<'_>, rows: &str) -> PyResult<History> {
            self.0.with_registry(rows).map(History).map_err(|failure| raised(py, failure))
        }

        fn call<'py>(&self, py: Python<'py>, method: &str, arguments: &str) -> PyResult<Bound<'py, PyBytes>> {
            let progress = Progress::default();
            answered(py, interruptible(py, &progress, || self.0.call(method, arguments, &progress))?)
        }

        /// An interrupt must not lose a lease that was just taken, so it waits until this has returned.
        fn launch(&self, py: Python<'_>, method: &str, request: &str) -> PyResult<Launch> {
            detached(py, || self.0.launch(method, request)).map(Launch).map_err(|failure| raised(py, failure))
        }
    }

    #[pyclass(frozen)]
    struct Launch(LaunchHandle);

    #[pymethods]
    impl Launch {
        fn call<'py>(&self, py: Python<'py>, method: &str, arguments: &str) -> PyResult<Bound<'py, PyBytes>> {
            answered(py, detached(py, || self.0.call(method, arguments)))
        }
    }

    #[pyclass]
    struct Readiness(ReadinessHandle);

    #[pymethods]
    impl Readiness {
        #[new]
        fn new(py: Python<'_>, arguments: &str) -> PyResult<Readiness> {
            ReadinessHandle::new(arguments).map(Readiness).map_err(|failure| raised(py, failure))
        }

        fn feed(&mut self, py: Python<'_>, data: &[u8], at_ms: f64) -> PyResult<()> {
            self.0.feed(data, at_ms).map_err(|failure| raised(py, failure))
        }

        fn call<'py>(&mut self, py: Python<'py>, method: &str, arguments: &str) -> PyResult<Bound<'py, PyBytes>> {
            answered(py, self.0.call(method, arguments))
        }
    }
}
