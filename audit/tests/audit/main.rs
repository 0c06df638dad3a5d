//! The audit crate through its public API, on scratch homes.

mod copies;
mod directories;
mod filters;
#[path = "../../../history/tests/history/home.rs"]
mod home;
mod outcomes;
mod search;
mod streaming;
mod tables;
mod tokens;
mod usage;

use serde_json::{Value, json};
use threadline_audit::{Audit, AuditOptions, Row, Table};
use threadline_core::{Code, Error};

use crate::home::Home;

/// An audit of `homes`, labelled `h0` and so on, with days in UTC unless `options` says otherwise.
fn audit_of(homes: &[&Home], options: Value) -> threadline_core::Result<Audit> {
    let invalid = |error: serde_json::Error| Error::new(Code::InvalidArgument, error.to_string());
    let mut options: AuditOptions = serde_json::from_str(&homes[0].lines(&[options])).map_err(invalid)?;
    options.tz.get_or_insert("UTC".into());
    let labelled = |(index, home): (usize, &&Home)| threadline_audit::Home::new(&format!("h{index}"), home.stores());
    Audit::new(homes.iter().enumerate().map(labelled), &options)
}

fn audit(home: &Home) -> Audit {
    audit_of(&[home], json!({})).unwrap()
}

fn rows<R: Row>(table: Table<R>) -> Value {
    table.map(|row| json!(row.unwrap())).collect()
}

/// Rows of which only one field matters.
fn each(field: &str, values: &[&str]) -> Value {
    values.iter().map(|value| json!({field: value})).collect()
}
