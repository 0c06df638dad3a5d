//! Making `os.fork` wait for the calls that run without the GIL.
//!
//! A call that holds the GIL takes no [`ForkGuard`]: it cannot overlap a fork, and waiting would keep the GIL from one.

use pyo3::{prelude::*, types::PyDict};
use threadline::bridge::fork::{self, ForkGuard};

/// Does `work` without the GIL, and keeps a fork waiting meanwhile.
pub(crate) fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        let _pass = ForkGuard::for_call();
        work()
    })
}

/// Registers the handlers, on systems that can fork.
pub(crate) fn register(py: Python<'_>) -> PyResult<()> {
    let Some(register_at_fork) = py.import("os")?.getattr_opt("register_at_fork")? else { return Ok(()) };
    let handlers = PyDict::new(py);
    handlers.set_item("before", wrap_pyfunction!(before, py)?)?;
    handlers.set_item("after_in_parent", wrap_pyfunction!(after_in_parent, py)?)?;
    handlers.set_item("after_in_child", wrap_pyfunction!(after_in_child, py)?)?;
    register_at_fork.call((), Some(&handlers))?;
    Ok(())
}

#[pyfunction]
fn before(py: Python<'_>) {
    py.detach(fork::prepare);
}

#[pyfunction]
fn after_in_parent() {
    fork::resume_parent();
}

#[pyfunction]
fn after_in_child() {
    fork::resume_child();
}
