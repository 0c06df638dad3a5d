//! Problems: findings, which come with a result, and errors, which come instead of one.

use std::{
    borrow::Cow,
    fmt, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use threadline_secrets::mask;

use crate::{Code, Severity};

/// A problem, where it is and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The kind of problem. Branch on this, never on the message.
    pub code: Code,
    /// How much it matters.
    pub severity: Severity,
    /// The file or folder concerned.
    pub path: Option<String>,
    /// The byte offset in that file, after any decompression.
    pub offset: Option<u64>,
    /// What happened.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}

impl Finding {
    /// A finding with the code's usual severity and remedy. Credentials in the message are masked.
    pub fn new(code: Code, message: impl Into<String>) -> Finding {
        let (severity, remedy) = (code.severity(), code.remedy().to_owned());
        Finding { code, severity, path: None, offset: None, message: masked(message.into()), remedy }
    }

    /// Names the file or folder concerned.
    #[must_use]
    pub fn with_path(self, path: impl AsRef<Path>) -> Finding {
        Finding { path: Some(path.as_ref().to_string_lossy().into_owned()), ..self }
    }

    /// Names the byte offset.
    #[must_use]
    pub fn with_offset(self, offset: u64) -> Finding {
        Finding { offset: Some(offset), ..self }
    }

    /// Replaces the usual remedy with a more exact one. Credentials in it are masked.
    #[must_use]
    pub fn with_remedy(self, remedy: impl Into<String>) -> Finding {
        Finding { remedy: masked(remedy.into()), ..self }
    }

    /// Replaces the usual severity.
    #[must_use]
    pub fn with_severity(self, severity: Severity) -> Finding {
        Finding { severity, ..self }
    }
}

fn masked(text: String) -> String {
    match mask(&text) {
        Cow::Owned(masked) => masked,
        Cow::Borrowed(_) => text,
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.offset) {
            (Some(path), Some(offset)) => write!(f, "{path} at byte {offset}: {}", self.message),
            (Some(path), None) => write!(f, "{path}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

/// A request that cannot be answered at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading failed.
    #[error("{}: cannot read: {}", path.display(), masked(source.to_string()))]
    Read {
        /// What was being read.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// Writing failed.
    #[error("{}: cannot write: {}", path.display(), masked(source.to_string()))]
    Write {
        /// What was being written.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// The request was understood and refused.
    #[error("{0}")]
    Refused(Box<Finding>),
}

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A refusal with the code's usual remedy.
    pub fn new(code: Code, message: impl Into<String>) -> Error {
        Finding::new(code, message).into()
    }

    /// The stable code.
    pub fn code(&self) -> Code {
        use io::ErrorKind::{IsADirectory, NotADirectory, NotFound, QuotaExceeded, StorageFull};
        match self {
            Error::Refused(finding) => finding.code,
            Error::Read { source, .. } | Error::Write { source, .. } => match (source.kind(), self) {
                (IsADirectory, _) => Code::IsADirectory,
                (NotADirectory, _) => Code::NotADirectory,
                (StorageFull | QuotaExceeded, _) => Code::DiskFull,
                (NotFound, Error::Read { .. }) => Code::Missing,
                (_, Error::Read { .. }) => Code::Unreadable,
                _ => Code::Unwritable,
            },
        }
    }

    /// The error as a record of severity `error`.
    pub fn finding(&self) -> Finding {
        let finding = match self {
            Error::Refused(finding) => Finding::clone(finding),
            Error::Read { path, source } if self.code() == Code::Missing => {
                Finding::new(Code::Missing, format!("cannot read: {source}"))
                    .with_path(path)
                    .with_remedy("Check the path.")
            }
            Error::Read { path, source } => Finding::new(self.code(), format!("cannot read: {source}")).with_path(path),
            Error::Write { path, source } => {
                Finding::new(self.code(), format!("cannot write: {source}")).with_path(path)
            }
        };
        finding.with_severity(Severity::Error)
    }

    /// The error as a warning, for a failure that costs only one source of a larger answer.
    pub fn warning(&self) -> Finding {
        self.finding().with_severity(Severity::Warning)
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Error {
        Error::Refused(Box::new(finding))
    }
}

/// Adds the path to an I/O error.
pub trait IoContext<T> {
    /// The failure happened while reading `path`.
    fn reading(self, path: impl AsRef<Path>) -> Result<T>;
    /// The failure happened while writing `path`.
    fn writing(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn reading(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Read { path: path.as_ref().to_owned(), source })
    }

    fn writing(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Write { path: path.as_ref().to_owned(), source })
    }
}

/// Turns "not there" into `None`, since an absent store or file is normal.
pub trait Optional<T> {
    /// `None` for a [`Code::Missing`] error; any other error stays one.
    fn optional(self) -> Result<Option<T>>;
}

impl<T> Optional<T> for Result<T> {
    fn optional(self) -> Result<Option<T>> {
        match self {
            Err(error) if error.code() == Code::Missing => Ok(None),
            other => other.map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_and_remedies_are_masked() {
        let text = format!("cannot run DB_PASSWORD={}", "aB3dE6gH9");
        let finding = Finding::new(Code::Missing, &text).with_remedy(&text);
        let error = Error::Read { path: "file".into(), source: io::Error::other(text) };
        for shown in [finding.message, finding.remedy, error.to_string(), error.finding().message] {
            assert!(shown.ends_with("DB_PASSWORD=[masked]"), "{shown}");
        }
    }
}
