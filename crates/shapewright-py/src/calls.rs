//! What every call shares: releasing the GIL, Ctrl-C, and the way back for reports and errors.

use pyo3::prelude::*;
use serde_json::{Value, json};
use shapewright::infer::UsageError;
use shapewright::{Error, interrupt, report};

/// Runs `work` without the GIL. An exception from a signal handler or a shape rule ends it.
pub fn released<R: Send>(py: Python, work: impl FnOnce() -> R + Send) -> PyResult<R> {
    py.detach(|| interrupt::watch(|| Python::attach(|py| py.check_signals()), work))
}

/// As [`released`], for work that may fail.
pub fn attempt<R: Send>(py: Python, work: impl FnOnce() -> Result<R, Error> + Send) -> PyResult<R> {
    released(py, work)?.map_err(exception)
}

pub fn from_json<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (value.to_string(),))
}

pub fn usage(message: impl Into<String>) -> PyErr {
    exception(UsageError(message.into()))
}

pub fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    exception_with(&error, &json!([report::error(&error)]))
}

pub fn exception_with(error: &Error, diagnostics: &Value) -> PyErr {
    let class = match error {
        Error::File(_) => "FileError",
        Error::Usage(_) => "UsageError",
        Error::Invalid(_) => "InvalidModelError",
        Error::Unsound(_) => "InternalError",
    };
    Python::attach(|py| {
        let make = || {
            py.import("shapewright._errors")?
                .getattr(class)?
                .call1((error.to_string(), from_json(py, diagnostics)?))
        };
        make().map_or_else(|failure| failure, PyErr::from_value)
    })
}
