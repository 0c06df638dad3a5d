//! When a turn is over, for screens that do not say.
//!
//! Agents can take their working line down while a reply streams. If nothing shows that the turn has ended, the only
//! sign left is that the conversation grows, so it has to stand still for a time.

/// How long the conversation must stand still.
const QUIET_MS: u64 = 1_500;
/// How long it must stand still if a running turn's interrupt hint may only have been hidden. Replies can stall.
const HIDDEN_HINT_QUIET_MS: u64 = 10_000;
/// How long a footer with room for the hint must lack it. The hint can go a frame before the draft that hides it comes.
const HINT_GONE_MS: u64 = 500;

/// What one screen shows of a turn.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TurnSign {
    Running,
    /// The agent, which announces its work, has stopped doing so.
    AnnouncedEnd,
    /// The screen shows that no turn is running.
    Ended {
        /// A hash of the conversation's last lines.
        conversation: u64,
    },
    /// A dialog or a list is in the way.
    Covered,
    /// The composer looks idle, and nothing shows that the turn has ended.
    Unclear {
        /// A hash of the conversation's last lines.
        conversation: u64,
        /// A draft or a mode is where the interrupt hint would be.
        hint_hidden: bool,
    },
}

/// What the screens so far have shown of the latest turn.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TurnTracker {
    conversation: Option<u64>,
    /// When the conversation last changed, if the turn has not been seen to end.
    changed_at: Option<u64>,
    /// The turn was seen running, and its interrupt hint has been hidden ever since.
    may_be_running: bool,
    /// Since when the footer has had room for the hint, and not shown it.
    hint_gone_at: Option<u64>,
}

impl TurnTracker {
    /// The turn after a screen that was drawn at `at_ms`. What is drawn before the session has `started` is no reply.
    pub(crate) fn after(self, sign: TurnSign, at_ms: u64, started: bool) -> TurnTracker {
        match sign {
            TurnSign::Running => TurnTracker { may_be_running: true, ..TurnTracker::default() },
            TurnSign::AnnouncedEnd => TurnTracker::default(),
            TurnSign::Ended { conversation } => {
                TurnTracker { conversation: Some(conversation), ..TurnTracker::default() }
            }
            TurnSign::Covered => self,
            TurnSign::Unclear { conversation, hint_hidden } => {
                let has_changed = started && self.conversation != Some(conversation);
                let hint_was_gone = self.hint_gone_at.is_some_and(|at| at_ms.saturating_sub(at) >= HINT_GONE_MS);
                TurnTracker {
                    conversation: Some(conversation),
                    changed_at: if has_changed { Some(at_ms) } else { self.changed_at },
                    may_be_running: self.may_be_running && !hint_was_gone,
                    hint_gone_at: if hint_hidden { None } else { self.hint_gone_at.or(Some(at_ms)) },
                }
            }
        }
    }

    /// When the turn counts as over if nothing changes. `None` if there is nothing to wait for.
    pub(crate) fn quiet_at(self) -> Option<u64> {
        let is_hint_hidden = self.may_be_running && self.hint_gone_at.is_none();
        let quiet_ms = if is_hint_hidden { HIDDEN_HINT_QUIET_MS } else { QUIET_MS };
        self.changed_at.map(|at| at.saturating_add(quiet_ms))
    }
}
