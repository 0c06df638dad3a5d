//! One reading of an audit table, given out in batches of JSON or of Arrow.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::{RecordBatch, RecordBatchIterator, ffi_stream::FFI_ArrowArrayStream};
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::{
    exceptions::PyKeyboardInterrupt,
    prelude::*,
    types::{PyBytes, PyCapsule},
};
use threadline::{
    Code, Error, Progress, Result,
    audit::{AuditRequest, Row, Table},
    bridge::{guarded, parse, render},
};

use crate::{answered, arrow, fork::detached, interruptible, raised};

/// A batch of JSON ends once it is this long.
const JSON_BATCH: usize = 1 << 20;

/// A table of any kind of row.
trait Batches: Send {
    fn schema(&self) -> SchemaRef;
    /// The next rows as JSON Lines; empty at the end.
    fn json(&mut self) -> Result<String>;
    fn arrow(&mut self) -> Result<Option<RecordBatch>>;
    fn summary(&self) -> Result<String>;
}

impl<R: Row> Batches for Table<R> {
    fn schema(&self) -> SchemaRef {
        arrow::schema(R::COLUMNS)
    }

    fn json(&mut self) -> Result<String> {
        let mut lines = String::new();
        while lines.len() < JSON_BATCH
            && let Some(row) = self.next()
        {
            lines.extend([&render(&row?)?, "\n"]);
        }
        Ok(lines)
    }

    fn arrow(&mut self) -> Result<Option<RecordBatch>> {
        arrow::batch(self)
    }

    fn summary(&self) -> Result<String> {
        render(&(self.coverage(), self.findings()))
    }
}

#[pyclass(frozen)]
#[derive(Clone)]
pub(crate) struct TableReader {
    table: Arc<Mutex<dyn Batches>>,
    progress: Progress,
}

impl TableReader {
    fn table(&self) -> MutexGuard<'_, dyn Batches + 'static> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl TableReader {
    #[new]
    fn new(py: Python<'_>, audit: &str, name: &str) -> PyResult<TableReader> {
        let progress = Progress::default();
        let table = guarded(|| {
            let audit = parse::<AuditRequest>(audit)?.open(&progress)?;
            let table: Arc<Mutex<dyn Batches>> = match name {
                "sessions" => Arc::new(Mutex::new(audit.sessions())),
                "prompts" => Arc::new(Mutex::new(audit.prompts())),
                "tool-calls" => Arc::new(Mutex::new(audit.tool_calls())),
                "tool-calls-with-output" => Arc::new(Mutex::new(audit.tool_calls_with_output())),
                "files" => Arc::new(Mutex::new(audit.files())),
                "usage" => Arc::new(Mutex::new(audit.responses())),
                "secrets" => Arc::new(Mutex::new(audit.secrets())),
                _ => return Err(Error::new(Code::InvalidArgument, format!("there is no table {name:?}"))),
            };
            Ok(table)
        });
        Ok(TableReader { table: table.map_err(|failure| raised(py, failure))?, progress })
    }

    fn json<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        answered(py, interruptible(py, &self.progress, || guarded(|| self.table().json()))?)
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        answered(py, detached(py, || guarded(|| self.table().summary())))
    }

    /// A capsule of Arrow's C stream. Its reader may call from any thread, with or without the GIL.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let (reader, schema) = (self.clone(), self.table().schema());
        let next = move |py: Python<'_>| {
            let batch = interruptible(py, &reader.progress, || guarded(|| reader.table().arrow()));
            batch.and_then(|batch| batch.map_err(|failure| raised(py, failure))).map_err(|error| for_reader(py, &error))
        };
        let batches = std::iter::from_fn(move || Python::attach(&next).transpose());
        let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }
}

/// An error as Arrow's reader can take it, which is only as text.
fn for_reader(py: Python<'_>, error: &PyErr) -> ArrowError {
    let text = error.to_string();
    // The reader then raises an error of its own, and `except Exception` would swallow the Ctrl-C with that.
    if error.is_instance_of::<PyKeyboardInterrupt>(py) {
        let _ = py.import("_thread").and_then(|thread| thread.call_method0("interrupt_main"));
    }
    ArrowError::ExternalError(text.into())
}
