//! What the stores' targets share: a scratch home, and what must hold whatever is in it.

use std::fs;

use tempfile::TempDir;
use threadline_audit::{Audit, AuditOptions, GroupBy, Home, SearchOptions};
use threadline_core::Stores;
use threadline_history::{BriefOptions, History, Query};

/// Ends one file of an input and starts the next. JSON never holds this byte raw.
const FILE_SEPARATOR: u8 = 0x1c;

/// A home in which `data` is split among the files at `paths`.
pub fn home(paths: &[&str], data: &[u8]) -> TempDir {
    let home = TempDir::with_prefix("threadline-fuzz-").unwrap();
    for (path, bytes) in paths.iter().zip(data.split(|byte| *byte == FILE_SEPARATOR)) {
        let path = home.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    home
}

/// Reads such a home in every way. Damage may give findings and refusals, but no panic and no disagreement.
pub fn read(paths: &[&str], data: &[u8]) {
    let home = home(paths, data);
    let stores = Stores::in_home(home.path()).unwrap();
    History::new(stores.clone()).list(&Query::in_dir("/home/dev/shop").scan_limit(0)).unwrap();
    let history = History::new(stores.clone());
    for session in history.list(&Query::all().subagents(true)).unwrap().sessions {
        assert!(session.title.as_ref().is_none_or(|title| title.chars().count() <= 120));
        let _ = history.verify(&session, None);
        let _ = history.transcript(&session);
        let _ = history.brief(&session, &BriefOptions::default().max_tokens(data.len() % 1000));
    }
    let options = AuditOptions { tz: Some("UTC".into()), ..AuditOptions::default() };
    let audit = Audit::new([Home::new("fuzz", stores)], &options).unwrap();
    let output = audit.responses().map(|row| row.unwrap().output).fold(0, u64::saturating_add);
    assert_eq!(audit.usage(GroupBy::Day).unwrap().total.output, output);
    audit.tool_calls_with_output().for_each(|row| drop(row.unwrap()));
    audit.secrets().for_each(|row| drop(row.unwrap()));
    audit.search("the", &SearchOptions::default()).unwrap();
}
