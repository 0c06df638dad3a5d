//! Shared words.
mod agent;
mod code;
mod finding;

pub use agent::Agent;
pub use code::{Code, Severity};
pub use finding::{Error, Finding, IoContext, Optional, Result};
