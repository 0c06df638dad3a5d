//! Typing a prompt, and the exit tail.

use threadline_core::{
    Agent::{self, ClaudeCode, Codex},
    Code, Result,
};
use threadline_readiness::{DraftPolicy, HostSignal, Readiness, SubmitOptions};

use crate::{CODEX_IDLE, CODEX_TRUST, SETTLED, draw, label_at, showing};

const WORKING: &str = "• Working (0s • esc to interrupt)\n\n";
const ENTER: &str = "\r";

fn codex(draft: &str) -> String {
    CODEX_IDLE.replace('‸', &format!("{}‸", draft.replace('\n', "\n  ")))
}

fn working(draft: &str) -> String {
    format!("{WORKING}{}", codex(draft))
}

fn claude(draft: &str) -> String {
    format!("===\n❯ {draft}‸\n===\n  ? for shortcuts")
}

fn paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

fn with_draft(draft: DraftPolicy) -> SubmitOptions {
    SubmitOptions::default().draft(draft)
}

/// A made-up agent that answers each write with a picture.
struct Session {
    readiness: Readiness,
    now: u64,
    options: SubmitOptions,
    /// The writes of the last submission.
    writes: Vec<String>,
}

impl Session {
    fn new(agent: Agent, picture: &str) -> Session {
        let options = SubmitOptions::default();
        Session { readiness: showing(agent, picture), now: SETTLED, options, writes: Vec::new() }
    }

    /// Draws a picture, and lets every timer run out.
    fn show(&mut self, picture: &str) {
        self.readiness.feed(&draw(picture), self.now);
        self.now += 20_000;
    }

    /// Runs a submission to its end. After the last of `answers`, the screen stays as it is.
    fn submit(&mut self, text: &str, answers: &[&str]) -> Result<()> {
        self.writes.clear();
        let mut answers = answers.iter();
        loop {
            let step = self.readiness.submit_with(text, self.options, self.now)?;
            if !step.data.is_empty() {
                self.writes.push(step.data);
                match answers.next() {
                    Some(&"exit") => self.readiness.signal(HostSignal::Exit, self.now),
                    Some(picture) => self.readiness.feed(&draw(picture), self.now),
                    None => {}
                }
            }
            let Some(pause) = step.again_in_ms else { return Ok(()) };
            self.now += pause;
        }
    }

    /// Checks that a submission fails with `code`, and returns the message.
    #[track_caller]
    fn fail(&mut self, text: &str, answers: &[&str], code: Code) -> String {
        let error = self.submit(text, answers).unwrap_err();
        assert_eq!(error.code(), code, "{text:?}: {error}");
        error.to_string()
    }
}

#[test]
fn a_prompt_is_one_paste_and_then_enter() {
    let cases = [
        ("héllo\t界", "héllo\t界"),
        ("a\r\nb\rc\n", "a\nb\nc\n"),
        ("a\x1b[201~\rb", "a\nb"),
        ("a\x1b[20\x1b[201~1~b", "a[201~b"),
        ("a\x03\x7f\0\u{9b}201~", "a201~"),
        ("see @README.md", "see @README.md "),
        ("5 $", "5 $ "),
        ("an :id", "an :id"),
        ("@a b", "@a b"),
    ];
    for (text, pasted) in cases {
        let mut session = Session::new(Codex, CODEX_IDLE);
        session.submit(text, &[&codex(pasted), &working("")]).unwrap();
        assert_eq!(session.writes, [&paste(pasted), ENTER]);
    }
}

#[test]
fn only_the_running_agents_typing_rules_apply() {
    for (text, pasted) in [("an :id", "an :id "), ("C:\\", "C:\\ "), ("5 $", "5 $")] {
        let mut session = Session::new(ClaudeCode, &claude(""));
        session.submit(text, &[&claude(pasted), &claude("")]).unwrap();
        assert_eq!(session.writes, [&paste(pasted), ENTER]);
    }
    for text in [" exit\n", ":q"] {
        Session::new(ClaudeCode, &claude("")).fail(text, &[], Code::UnsafePrompt);
    }
    Session::new(Codex, CODEX_IDLE).submit("exit", &[&codex("exit"), &working("")]).unwrap();
}

#[test]
fn a_long_paste_gets_its_space_only_if_it_is_shown_as_text() {
    let text = "a\nb\nc\n@d";
    let mut session = Session::new(Codex, CODEX_IDLE);
    session.submit(text, &[&codex(text), &codex("a\nb\nc\n@d "), &working("")]).unwrap();
    assert_eq!(session.writes, [&paste(text), &paste(" "), ENTER]);

    let mut session = Session::new(ClaudeCode, &claude(""));
    session.submit(text, &[&claude("[Pasted text #1 +3 lines]"), &claude("")]).unwrap();
    assert_eq!(session.writes, [&paste(text), ENTER]);
}

#[test]
fn text_that_is_no_prompt_is_refused_before_anything_is_typed() {
    let mut session = Session::new(Codex, CODEX_IDLE);
    for text in ["!ls", "![a](b.png)", " \n!ls", "\u{200b}!ls", "\x03!ls"] {
        session.fail(text, &[], Code::UnsafePrompt);
        assert!(session.writes.is_empty());
    }
    session.fail(" \x03\n", &[], Code::InvalidArgument);
}

#[test]
fn a_draft_is_refused_unless_the_text_is_empty() {
    let mut session = Session::new(Codex, &codex("half"));
    assert!(session.fail("go", &[], Code::DraftPresent).ends_with("holds \"half\""));
    assert!(session.writes.is_empty());
    assert_eq!(session.readiness.draft_text().unwrap(), "half");

    session.submit("", &[&working("")]).unwrap();
    assert_eq!(session.writes, [ENTER]);
    Session::new(Codex, CODEX_IDLE).fail("", &[], Code::NotDelivered);
}

#[test]
fn a_draft_is_cleared_until_it_is_seen_to_be_gone() {
    let mut session = Session::new(Codex, &codex("one\ntwo"));
    session.options = with_draft(DraftPolicy::Clear);
    session.fail("go", &[], Code::DraftPresent);
    assert!(!session.writes.contains(&paste("go")));
    session.fail("", &[], Code::InvalidArgument);

    session.submit("go", &[&codex("one"), CODEX_IDLE, &codex("go"), &working("")]).unwrap();
    let delete = "\x0b\x15".repeat(8);
    assert_eq!(session.writes, [&delete, &delete, &paste("go"), ENTER]);
}

#[test]
fn a_prompt_is_appended_at_the_end_of_a_draft() {
    let mut session = Session::new(Codex, &CODEX_IDLE.replace('‸', "ha‸lf"));
    session.options = with_draft(DraftPolicy::Append);
    session.submit(" go", &[&codex("half"), &codex("half go"), &working("")]).unwrap();
    assert_eq!(session.writes, [&"\x06\x05".repeat(8), &paste(" go"), ENTER]);
}

#[test]
fn a_busy_agent_takes_a_prompt_only_to_queue_it() {
    let mut session = Session::new(Codex, &working(""));
    session.fail("go", &[], Code::NotReady);
    session.options = SubmitOptions::default().queue(true);
    session.submit("go", &[&working("go"), &working("")]).unwrap();
    assert_eq!(session.writes, [&paste("go"), ENTER]);

    session.submit("go", &[&format!("{}\n  tab to queue message", working("go")), &working("")]).unwrap();
    assert_eq!(session.writes, [&paste("go"), "\t"]);

    // The turn that was already running is no evidence.
    session.fail("go", &[&working("go")], Code::NotDelivered);
}

#[test]
fn enter_is_withheld_unless_the_composer_shows_the_prompt_alone() {
    for shown in ["", "go on", "let go", "[Pasted Content 9 chars] on"] {
        let mut session = Session::new(Codex, CODEX_IDLE);
        assert!(session.fail("go", &[&codex(shown)], Code::NotDelivered).contains(shown));
        assert_eq!(session.writes, [paste("go")]);
    }
}

#[test]
fn enter_is_withheld_from_a_list_of_completions() {
    let list = format!("› /clear  clear the terminal\n\n{}", codex("/clea"));
    let mut session = Session::new(Codex, CODEX_IDLE);
    assert!(session.fail("/clea", &[&list], Code::NotDelivered).contains("completions"));
    assert_eq!(session.writes, [paste("/clea"), paste(" ")]);

    let above = "    /clear   Start again\n";
    let mut session = Session::new(ClaudeCode, &claude(""));
    session.fail("/clea", &[&format!("{above}{}", claude("/clea "))], Code::NotDelivered);
    assert_eq!(session.writes, [paste("/clea"), paste(" ")]);

    let mut session = Session::new(ClaudeCode, &claude(""));
    session.submit("/clear", &[&format!("{above}{}", claude("/clear")), &claude("")]).unwrap();
    assert_eq!(session.writes, [&paste("/clear"), ENTER]);

    // A line that was there before the paste is no list.
    let mut session = Session::new(ClaudeCode, &format!("{above}{}", claude("")));
    session
        .submit("/model", &[&claude("/model"), &format!("{above}{}", claude("/model  [model]")), &claude("")])
        .unwrap();
}

#[test]
fn enter_waits_for_a_live_composer_and_a_retry_pastes_only_what_is_gone() {
    for picture in [CODEX_TRUST, "Something new‸", "› go‸\n\n  gpt-5.5 · ~/app\x1b[?2004l"] {
        let mut session = Session::new(Codex, CODEX_IDLE);
        session.fail("go", &[picture], Code::NotReady);
        assert_eq!(session.writes, [paste("go")]);

        session.show(&codex("go"));
        session.fail("other", &[], Code::DraftPresent);
        session.submit("go", &[&working("")]).unwrap();
        assert_eq!(session.writes, [ENTER]);
    }
    let mut session = Session::new(Codex, CODEX_IDLE);
    session.fail("go", &[CODEX_TRUST], Code::NotReady);
    session.show(CODEX_IDLE);
    session.submit("go", &[&codex("go"), &working("")]).unwrap();
    assert_eq!(session.writes, [&paste("go"), ENTER]);
}

#[test]
fn enter_waits_for_an_open_frame_and_for_the_earlier_prompt() {
    let mut readiness = showing(Codex, CODEX_IDLE);
    readiness.submit("go", 1_000).unwrap();
    assert_eq!(readiness.submit("other", 1_001).unwrap_err().code(), Code::NotReady);
    readiness.feed(&[draw(&codex("go")), b"\x1b[?2026h".to_vec()].concat(), 1_200);
    assert_eq!(readiness.submit("go", 1_300).unwrap().data, "");
    readiness.feed(b"\x1b[?2026l", 1_310);
    assert_eq!(readiness.submit("go", 1_350).unwrap().data, ENTER);
}

#[test]
fn the_screen_after_enter_decides_the_outcome() {
    let cases = [
        ("go", CODEX_IDLE.to_owned(), None),
        ("go", working("next"), None),
        ("go", codex("go"), Some(Code::NotDelivered)),
        ("go", CODEX_TRUST.to_owned(), Some(Code::DeliveryUnknown)),
        ("go", "exit".to_owned(), Some(Code::DeliveryUnknown)),
        ("/model", CODEX_TRUST.to_owned(), None),
        ("/exit", "exit".to_owned(), None),
        ("/no", format!("• Unrecognized command '/no'.\n\n{}", codex("/no ")), Some(Code::NotDelivered)),
        ("/new", format!("• Unrecognized command '/newt'.\n\n{CODEX_IDLE}"), None),
    ];
    for (text, picture, code) in cases {
        let pasted = codex(&format!("{text} "));
        // A command that is not listed gets a space as a second write.
        let mut answers = vec![pasted.as_str(); if text.starts_with('/') { 2 } else { 1 }];
        answers.push(&picture);
        let outcome = Session::new(Codex, CODEX_IDLE).submit(text, &answers);
        assert_eq!(outcome.err().map(|error| error.code()), code, "{picture}");
    }
    let rejected = format!("∷ Unknown command: /no\n\n{}", claude(""));
    Session::new(ClaudeCode, &claude("")).fail(
        "/no",
        &[&claude("/no"), &claude("/no "), &rejected],
        Code::NotDelivered,
    );
}

#[test]
fn after_enter_the_old_screen_is_busy_until_the_agent_reacts_or_time_is_up() {
    let entered = || {
        let mut readiness = showing(Codex, &codex("go"));
        readiness.submit("", 1_000).unwrap();
        readiness.feed(&draw(CODEX_IDLE), 1_010);
        readiness
    };
    let mut silent = entered();
    assert_eq!([3_999, 4_000].map(|at| label_at(&silent, at)), ["busy", "ready"]);
    assert_eq!(silent.status(1_500).next_change_at, Some(4_000));
    assert_eq!(silent.submit("next", 1_500).unwrap_err().code(), Code::NotReady);

    let mut quick = entered();
    quick.feed(&draw(&working("")), 1_200);
    quick.feed(&draw(CODEX_IDLE), 1_500);
    assert_eq!(label_at(&quick, 3_500), "ready");
}

#[test]
fn a_refusal_says_why() {
    let error = showing(Codex, CODEX_TRUST).submit("hello", SETTLED).unwrap_err();
    assert_eq!(error.code(), Code::NotReady);
    assert_eq!(error.to_string(), "the agent is not ready: its state is blocked (trust)");

    let error = showing(Codex, CODEX_IDLE).submit(&"x".repeat((1 << 20) + 1), SETTLED).unwrap_err();
    assert_eq!(error.code(), Code::TooLarge);
}

fn exit_tail(output: &str) -> Option<String> {
    let mut readiness = Readiness::new(Codex, 200, 4);
    readiness.feed(output.as_bytes(), 0);
    readiness.signal(HostSignal::Exit, 0);
    readiness.exit_tail()
}

#[test]
fn the_exit_tail_reads_as_the_terminal_did() {
    assert_eq!(exit_tail("\x1b[2J \r\n"), None);
    let output = "\x1b[31mError:\x1b[1Cno\x1b[1Ckey\r\n\n\n\n\n\nwait\rSet one\r\n\x1b[?2026hBye";
    assert_eq!(exit_tail(output).unwrap(), "Error: no key\n\nSet one\nBye");
    assert_eq!(exit_tail(&"é".repeat(9_000)).unwrap(), "é".repeat(4_096));
}
