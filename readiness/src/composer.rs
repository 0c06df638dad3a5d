//! What a composer holds, and where Enter would send it.

use crate::rules::Phase;

/// A composer as a person sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ComposerView {
    pub(crate) phase: Phase,
    /// The visible rows of the draft, joined with newlines. Placeholders and dim suggestions are left out.
    pub(crate) text: String,
    /// A list of completions is open, and would take Enter.
    pub(crate) completing: bool,
    pub(crate) target: Target,
}

/// What a composer is addressed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    MainAgent,
    Shell,
    HistorySearch,
    Subagent,
    Other,
}
