//! The other worktrees of a directory's repository, laid out as `git worktree add` does.

use std::fs;

use serde_json::{Value, json};
use threadline_core::Agent;
use threadline_history::Query;

use crate::home::*;

/// Links the worktree `name`, in the home, to the git folder `common`.
fn link(home: &Home, common: &str, name: &str) {
    let own = home.folder(&format!("{common}/worktrees/{name}"));
    let pointer = home.write(format!("{name}/.git"), format!("gitdir: {}\n", own.display()));
    home.write(own.join("gitdir"), format!("{}\n", pointer.display()));
    home.write(own.join("commondir"), "../..\n");
}

fn listing(numbers: &[u32], left_out: usize) -> Value {
    let sessions: Vec<Value> = numbers.iter().map(|number| json!({"id": id(*number), "turns": 1})).collect();
    json!({"sessions": sessions, "inOtherWorktrees": left_out, "findings": []})
}

#[test]
fn other_worktrees_are_counted_or_listed() {
    // Few worktrees get a pass each, and many share one.
    for unused in [0, 20] {
        let home = Home::new();
        link(&home, "app/.git", "fix");
        link(&home, "app/.git", "gone");
        (0..unused).for_each(|number| link(&home, "app/.git", &format!("unused{number}")));
        fs::remove_dir_all(home.path("gone")).unwrap();
        for (number, cwd) in (1..).zip(["$APP", "$HOME/fix", "$HOME/gone", "$HOME/fix/web", "$HOME/unrelated"]) {
            home.claude_in(cwd, number, &[user(number, "hi")]);
        }
        home.codex(9, &[meta(9, json!({"cwd": "$HOME/fix"})), asked("hi")]);
        let query = |cwd: &str| Query::in_dir(home.path(cwd));
        let cases = [
            (query("app"), listing(&[1], 3)),
            (query("app").agent(Agent::ClaudeCode), listing(&[1], 2)),
            (query("fix").limit(1), listing(&[9], 2)),
            (query("app").worktrees(true), listing(&[9, 3, 2, 1], 0)),
            (query("fix").worktrees(true), listing(&[9, 3, 2, 1], 0)),
            (query("app").worktrees(true).limit(2), listing(&[9, 3], 0)),
            (query("app/web"), listing(&[], 4)),
            (query("app/web").worktrees(true), listing(&[9, 4, 3, 2], 0)),
            (query("unrelated").worktrees(true), listing(&[5], 0)),
        ];
        for (query, expected) in cases {
            home.check((unused, &query), home.list(query.clone()), expected);
        }
    }
}

#[test]
fn a_bare_repository_has_no_main_worktree_and_pointers_may_be_relative() {
    let home = Home::new();
    link(&home, "app/bare.git", "one");
    link(&home, "app/bare.git", "two");
    home.write("one/.git", "gitdir: ../app/bare.git/worktrees/one\n");
    home.write("app/bare.git/worktrees/two/gitdir", "../../../../two/.git\n");
    home.claude(1, &[user(1, "hi")]);
    home.claude_in("$HOME/two", 2, &[user(2, "hi")]);
    home.check("", home.list(Query::in_dir(home.path("one")).worktrees(true)), listing(&[2], 0));
}

#[test]
fn a_conversation_in_two_worktrees_has_one_row() {
    let home = Home::new();
    link(&home, "app/.git", "fix");
    home.claude(1, &[user(1, "hi")]);
    home.claude_in("$HOME/fix", 1, &[user(2, "hi")]);
    let query = Query::in_dir(home.path("app"));
    home.check("counted", home.list(query.clone()), listing(&[1], 0));
    home.check("listed", home.list(query.worktrees(true)), json!({"sessions": [{"cwd": "$HOME/fix"}]}));
}

#[test]
fn a_worktree_that_cannot_be_read_is_a_finding() {
    let home = Home::new();
    let pointer = home.folder("app/.git/worktrees/fix/gitdir");
    let listed = home.list(Query::in_dir(home.path("app")).worktrees(true));
    home.check("", listed, json!({"findings": [{"path": pointer}]}));
}
