//! Task lists, approved plans and a person's answers, which Codex records as tool calls and prompts.

use threadline_core::jsonl::Json;

use super::{fields::Payload, script};
use crate::{
    model::{Note, text_of},
    read::Sink,
};

const TASKS_TOOL: &str = "update_plan";
const QUESTION_TOOL: &str = "request_user_input";
/// How the prompt starts with which Codex's app has a plan carried out.
const PLAN_PREFIX: &str = "PLEASE IMPLEMENT THIS PLAN:";

/// The notes of one rollout.
#[derive(Clone, Debug, Default)]
pub(super) struct Notes {
    /// The id and the arguments of the latest call that asked the person something.
    question: Option<(String, String)>,
}

impl Notes {
    pub(super) fn model_item(&mut self, item: &Payload<'_>, sink: &mut Sink<'_>) {
        let id = item.call_id.word();
        match (item.kind.word(), item.name.word()) {
            ("function_call", TASKS_TOOL) => sink.note(tasks(&text_of(item.arguments))),
            ("function_call", QUESTION_TOOL) => self.question = Some((id.to_owned(), text_of(item.arguments))),
            ("custom_tool_call", "exec") if item.input.raw().contains(TASKS_TOOL) => {
                let calls = script::calls(&text_of(item.input)).unwrap_or_default();
                sink.note(
                    calls.iter().rfind(|call| call.name.ends_with(TASKS_TOOL)).and_then(|call| tasks(&call.input)),
                );
            }
            ("function_call_output", _) => {
                if let Some((_, arguments)) = self.question.take_if(|(asked, _)| asked == id) {
                    answers(Json::of(&arguments), Json::of(&text_of(item.output)), sink);
                }
            }
            _ => {}
        }
    }
}

/// The plan in a prompt that asks for one to be carried out.
pub(super) fn approved_plan(prompt: &str) -> Option<Note> {
    let text = prompt.strip_prefix(PLAN_PREFIX)?.trim().to_owned();
    Some(Note::Plan { text, is_approved: true })
}

fn tasks(arguments: &str) -> Option<Note> {
    Note::tasks(Json::of(arguments).get("plan"), "step")
}

fn answers(arguments: Json<'_>, output: Json<'_>, sink: &mut Sink<'_>) {
    let questions: foldhash::HashMap<_, _> =
        arguments.get("questions").items().map(|asked| (asked.get("id").word(), asked.get("question"))).collect();
    for (id, answer) in output.get("answers").entries() {
        let question = questions.get(&*id).and_then(|question| question.text()).unwrap_or(id.clone());
        let choices: Vec<_> = answer.get("answers").items().filter_map(Json::text).collect();
        sink.note(Some(Note::answer(&question, &choices.join("; "))));
    }
}
