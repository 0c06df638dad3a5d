//! What a listing needs from a record.

use threadline_core::Time;

/// What a record, Studio's or ours, says about a conversation.
#[derive(Clone, Debug, Default)]
pub(crate) struct RecordSummary {
    pub(crate) cwd: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) branch: Option<String>,
    pub(crate) created_at: Option<Time>,
    pub(crate) last_active_at: Time,
    pub(crate) turns: u32,
}
