//! The rules, on screens that the recordings do not hold.

use threadline_core::Agent;

use crate::{SETTLED, label_at, showing};

fn check(agent: Agent, cases: &[(&str, &str)]) {
    for (expected, picture) in cases {
        assert_eq!(&label_at(&showing(agent, picture), SETTLED), expected, "\n{picture}");
    }
}

#[test]
fn claude_code_composers() {
    let boxed = format!("╭{0}╮\n│ > {1}│\n╰{0}╯\n  ? for shortcuts", "─".repeat(38), " ".repeat(35));
    let labelled = format!("{} my session ──\n❯ \n===", "─".repeat(26));
    check(
        Agent::ClaudeCode,
        &[
            ("ready", &boxed),
            ("ready", &labelled),
            ("ready", "===\n❯ 1. Yes\n\n  2. No‸\n==="),
            ("ready", "● Do you want to proceed?\n  ❯ 1. Yes\n  Esc to cancel\n===\n❯ \n==="),
            ("ready", "✻ Worked for 5s · done 4:4…\n===\n❯ \n==="),
            ("ready", "✻ Thinking…\n  ⎿ Interrupted\n===\n❯ \n==="),
            ("ready", "===\n❯ ‸\n===\n  > 1. esc to cancel\n  auto mode on\n===\n[0] 0:claude*"),
            ("ready", "===\n❯ \n===\n  ? for shortcuts\n\x1b[9H[0] 0:claude*\x1b[5H"),
            ("ready", "auto mode on\na notice\n$‸"),
            ("busy", "✻ API error · retrying in 9s\n\n===\n❯ draft‸\n==="),
            ("busy", "✻ Waiting for 3 goats\n\n===\n❯ ‸\n==="),
            ("busy", "● Hashing…\n\n===\n❯ draft‸\n==="),
            ("busy", "✻ Running every one of the tests for\nthe parser… (3s)\n  ⎿ ☐ Fix\n> queued\n===\n> \n==="),
            ("busy", "===\n❯ \n===\n  ⏵⏵ auto mode on · esc to in…"),
            ("busy", "\x1b]0;◐ a; b\x07===\n❯ \n==="),
            ("busy", "\x1b]9;4;3;\x07===\n❯ \n==="),
            ("busy", "\x1b]7501;state=working:app=claude-code\x1b\\===\n❯ \n==="),
        ],
    );
}

#[test]
fn claude_code_dialogs() {
    check(
        Agent::ClaudeCode,
        &[
            ("blocked:other", "===\n Something new\n\n ❯ This\n   That"),
            ("blocked:other", "===\n❯ 1. Postgres\n===\n  2. Other\n  Enter to select"),
            ("blocked:other", "● Trust this folder?\n===\n Pick in /srv/login\n ❯ 1. A\n   2. B"),
            ("blocked:other", "\x1b]7501;state=blocked:kind=question\x07===\n❯ \n==="),
            ("blocked:permission", "===\n grep -r 'you trust' login\n Do you want to\n proceed?\n ❯ 1. Yes"),
            ("blocked:trust", "===\n❯ \n===\n===\n Is this code trusted?\n ❯ 1. Yes"),
            ("blocked:other", "===\n❯ \n===\n  find: "),
            ("blocked:other", "▔▔▔▔▔▔\n  A new panel\n\n  with no hint"),
            ("blocked:auth", " Use this URL to sign in\n\n Paste code here if prompted >"),
            ("blocked:first-run", "   3. Dark mode\n   4. Light mode\n\n Preview"),
        ],
    );
}

#[test]
fn codex_composers() {
    check(
        Agent::Codex,
        &[
            ("ready", "› a draft\n\n  of three rows‸\n\n  ? for shortcuts   100% context left"),
            ("ready", "▌ ‸\n\n⏎ send   Ctrl+J newline"),
            ("ready", "• Working (3s • esc to interrupt) shows\n\n› ‸\n\n  gpt-5 · C:\\app"),
            ("ready", "› Working (3s • esc to interrupt)\n\n• Done\n\n  Worked for <1s\n\n› ‸\n\n  gpt-5 · ~"),
            ("ready", "› Working (3s • esc to interrupt)\n\n• Done\n\n› ‸\n\n  gpt-5 · ~"),
            ("ready", "• Working (3s • esc to interrupt)\n\n  Worked for <1s\n\n› ‸\n\n  gpt-5 · ~"),
            ("busy", "  Worked for <1s\n\n› Go on\n\n• Working (3s • esc to interrupt)\n\n› ‸\n\n  gpt-5 · ~"),
            ("busy", "  Working (0s • Esc to interrupt)\n\n▌ ‸\n\n⏎ send"),
            ("busy", "• Reading the parser's tests (1m 3s • e…\n  └ cargo test\n\n› ‸\n\n  gpt-5 · ~"),
            ("ready", "› ‸\n\n  main\n  ? for shortcuts"),
            ("ready", "• The tests pass (4s)\n\n› ‸\n\n  gpt-5 · ~\n  ? / esc close"),
            ("busy", "• Working (4s)\n\n› ‸\n\n  gpt-5 · ~"),
            ("busy", "› draft‸\n\n  gpt-5 · ~\n  tab to queue"),
            ("starting", "› ‸\n\n  ? for shortcuts\n   0:codex* 04-Jan-27"),
            ("starting", "│ >_ OpenAI Codex\n│ model: loading\n\n› ‸\n\n  ? for shortcuts"),
            ("starting", "\x1b]0;app\x07› ‸\n\n  ← for agents · ? for shortcuts"),
            ("starting", "› early‸\n\n  Waiting for startup  · esc cancel"),
        ],
    );
}

#[test]
fn codex_dialogs() {
    check(
        Agent::Codex,
        &[
            ("blocked:other", "  Something new, with no options"),
            ("blocked:other", "› a note‸\n\n  enter confirm · esc back"),
            ("blocked:other", "• Trust this folder?\n\n  Pick one\n› 1. A\n  2. B"),
            ("blocked:permission", "\x1b]0;[ ! ] Action Required\x07  Go on?\n› 1. Sure"),
            ("blocked:permission", "  Would you like to run the following\n  $ ./login --trust\n› 1. Yes"),
        ],
    );
}

#[test]
fn shells_and_dead_or_partial_composers_are_not_ready() {
    let pictures = [
        "$ claude‸",
        "❯ ‸",
        "auto mode on\n$ ‸",
        "auto mode on\n$\nGoodbye\n~/app ‸",
        "auto mode on\n$  draftKilled\ndev@box:~$ ‸",
        "› codex --model gpt-5 ~/app‸",
        "===\n❯ ‸",
        "===\n❯ \n──────────",
        "===\n! ls\n===",
        "===\n❯ \n===\n  ? for shortcuts\nKilled\n$ ",
        "===\n❯ \n===\n\x1b[?2004l",
        "  ===\n  ❯ \n  ===",
        "› \n\n  gpt-5 · ~/app\n$ ‸",
        "› ‸\n\n  gpt-5 · ~/app\x1b[?2004l",
    ];
    for (agent, picture) in Agent::ALL.into_iter().flat_map(|agent| pictures.map(|picture| (agent, picture))) {
        assert_ne!(label_at(&showing(agent, picture), SETTLED), "ready", "{agent}\n{picture}");
    }
}
