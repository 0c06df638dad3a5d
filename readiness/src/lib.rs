//! Tells from a coding agent's terminal output whether typing is safe.
//!
//! A prompt typed into a trust dialog is lost, and may answer the dialog. [`Readiness`] renders the output as a
//! terminal would and reports [`State::Ready`] only for a live, idle composer. It does no I/O and has no clock: the
//! host passes bytes and times in, and makes the [`InputWrite`]s that come out.
//!
//! - [`judge_tail`] is a cautious judgement for hosts that keep only the end of the output.
//! - [`replay()`] lists the changes of state in a recording.
//!
//! ```
//! use threadline_core::Agent;
//! use threadline_readiness::{BlockedReason, Readiness, State};
//!
//! let mut readiness = Readiness::new(Agent::Codex, 80, 24);
//! readiness.feed("\x1b[?25l  Trust this folder?\r\n\r\n› 1. Yes\r\n  2. No".as_bytes(), 0);
//! assert_eq!(readiness.status(0).reason, Some(BlockedReason::Trust));
//! assert!(readiness.submit("Fix the build", 0).is_err());
//!
//! readiness.feed("\x1b[2J\x1b[H› \r\n\r\n  gpt-5.5 · ~/app\x1b[1;3H\x1b[?25h".as_bytes(), 1_000);
//! let settled_at = readiness.status(1_000).next_change_at.unwrap();
//! assert_eq!(readiness.status(settled_at).state, State::Ready);
//! let paste = readiness.submit("Fix the build", settled_at)?;
//! readiness.feed(b"Fix the build", settled_at); // The agent shows the paste.
//! let enter = readiness.submit("Fix the build", settled_at + paste.again_in_ms.unwrap())?;
//! assert_eq!(enter.data, "\r"); // Go on until `again_in_ms` is `None`: the agent has then taken the prompt.
//! # Ok::<(), threadline_core::Error>(())
//! ```

mod composer;
mod filter;
mod input;
mod readiness;
mod replay;
mod rules;
mod screen;
mod status;
mod submit;
mod tail;
mod terminal;
mod turn;
mod typing;

pub use input::{DraftPolicy, InputWrite, SubmitOptions};
pub use readiness::{HostSignal, Readiness};
pub use replay::{EvidenceChange, Replay, StateChange, replay};
pub use status::{BlockedReason, Evidence, State, Status};
pub use tail::judge_tail;
