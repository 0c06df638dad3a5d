//! Whatever the context file held, preparing it leaves one that is current.
#![no_main]

use threadline_context_file::{ContextOutcome, ContextSession, ContextSpec, Workspace};
use threadline_core::{Agent, Stores};

const FILE: &str = "shop/.sapiom/harness-context.json";

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let home = threadline_fuzz::home(&[FILE], data);
    let cwd = home.path().join("shop").display().to_string();
    // The seeds name a directory that stands for this one, so that they can be valid.
    if let Ok(text) = str::from_utf8(data) {
        std::fs::write(home.path().join(FILE), text.replace("/home/dev/shop", &cwd)).unwrap();
    }
    let workspace = Workspace::new(&Stores::in_home(home.path()).unwrap(), &cwd);
    let session = ContextSession { id: "tab".into(), cwd, harness: Agent::Codex };
    let spec = ContextSpec { session, bound_agent: None, agents: Vec::new() };
    workspace.inspect();
    let _ = workspace.plan_repair(None);
    workspace.prepare(&spec).unwrap();
    assert_eq!(workspace.prepare(&spec).unwrap().outcome, ContextOutcome::Current);
});
