//! Telling a file that is absent from one that cannot be read.

use threadline_core::{Code, Finding, Optional, Result};

/// Whether a file was deleted after its folder was listed, which the agents do all the time.
pub(crate) fn has_vanished<T>(read: &Result<T>) -> bool {
    read.as_ref().is_err_and(|error| error.code() == Code::Missing)
}

/// The value that was read. An absent file gives `None`, and any other error also adds a finding.
pub(crate) fn ok_or_report<T>(read: Result<T>, findings: &mut Vec<Finding>) -> Option<T> {
    match read.optional() {
        Ok(value) => value,
        Err(error) => {
            findings.push(error.warning());
            None
        }
    }
}
