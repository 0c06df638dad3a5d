//! Whatever the context file held, preparing it leaves one that is current.
#![no_main]

use threadline_context_file::{ContextOutcome, ContextSession, ContextSpec, Workspace};
use threadline_core::{Agent, Stores};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let home = threadline_fuzz::home(&["shop/.sapiom/harness-context.json"], data);
    let workspace = Workspace::new(&Stores::in_home(home.path()).unwrap(), home.path().join("shop"));
    let session = ContextSession { id: "tab".into(), cwd: "/home/dev/shop".into(), harness: Agent::Codex };
    let spec = ContextSpec { session, bound_agent: None, agents: Vec::new() };
    workspace.inspect();
    let _ = workspace.plan_repair(None);
    workspace.prepare(&spec).unwrap();
    assert_eq!(workspace.prepare(&spec).unwrap().outcome, ContextOutcome::Current);
});
