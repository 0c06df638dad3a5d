//! What a conversation holds, besides prompts and replies, that says where the work stands.

use threadline_core::jsonl::Json;

/// The most tasks that are read from one list.
pub(crate) const MAX_TASKS: usize = 200;

/// Something that whoever carries on should know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// A plan.
    Plan {
        /// The plan.
        text: String,
        /// Whether the person approved it. If not, it was only proposed.
        is_approved: bool,
    },
    /// The agent's whole task list, as it now stands.
    Tasks(Vec<Task>),
    /// The summary that replaced the conversation so far when it was compacted.
    Summary(String),
    /// What the person said through a tool: an answer to a question, or their reason for refusing a call.
    Answer(String),
}

/// An item of the agent's task list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task {
    /// What is to be done.
    pub text: String,
    /// How far it is, in the agent's word: usually `pending`, `in_progress` or `completed`.
    pub status: String,
}

impl Note {
    /// A task list from an array of objects, each with a `status` and with its text under `text_key`.
    pub(crate) fn tasks(list: Json<'_>, text_key: &str) -> Option<Note> {
        let task = |item: Json<'_>| {
            Some(Task { text: item.get(text_key).string()?, status: item.get("status").word().to_owned() })
        };
        list.raw().starts_with('[').then(|| Note::Tasks(list.items().filter_map(task).take(MAX_TASKS).collect()))
    }

    /// The person's answer to one question.
    pub(crate) fn answer(question: &str, answer: &str) -> Note {
        Note::Answer(format!("Asked: {question}\nAnswered: {answer}"))
    }
}
