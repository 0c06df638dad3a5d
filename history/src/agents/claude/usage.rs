//! What Claude Code's responses cost, and which records describe the same one.

use std::collections::VecDeque;

use threadline_core::{json_object, jsonl::Json};

use super::fields::{Line, Message};
use crate::{
    model::{EventKind, Tokens, Usage, stable_hash},
    read::{Actor, MAX_LINE_EVENTS, Sink},
};

/// The shortest id that Anthropic and the clouds that serve its models give a message.
const PROVIDER_ID_LEN: usize = 24;
/// How many responses may be interleaved.
const MAX_OPEN: usize = 32;

json_object! {
    struct Counts<'a> {
        "input_tokens" => input,
        "cache_read_input_tokens" => cache_read,
        "cache_creation_input_tokens" => cache_write,
        "output_tokens" => output,
        /// The steps of a response, each with counts of its own, a type and perhaps a model.
        "iterations" => iterations,
        "type" => kind,
        "model" => model,
    }
}

impl Counts<'_> {
    fn tokens(&self) -> Tokens {
        let count = |count: Json<'_>| count.number().unwrap_or(0);
        Tokens {
            input: count(self.input),
            cache_read: count(self.cache_read),
            cache_write: count(self.cache_write),
            output: count(self.output),
        }
    }
}

/// Tells responses apart where a relay may have given them all one id, which shows in their having no `requestId`.
#[derive(Clone, Debug, Default)]
pub(super) struct ResponseTracker {
    /// The latest responses since the last prompt. Those of subagents that share the file are interleaved.
    open: VecDeque<OpenResponse>,
}

#[derive(Clone, Debug)]
struct OpenResponse {
    id: u64,
    first_record: u64,
    /// All of its input, which is the same on each of its records once it is known.
    input: u64,
    is_after_result: bool,
}

impl ResponseTracker {
    /// The model was given a prompt, so its next record starts a new response.
    pub(super) fn prompted(&mut self) {
        self.open.clear();
    }

    /// A tool answered. The same response can still go on with calls that were made in parallel.
    pub(super) fn tool_answered(&mut self) {
        for open in &mut self.open {
            open.is_after_result = true;
        }
    }

    /// Gives the usage of an `assistant` record.
    pub(super) fn read(&mut self, line: &Line<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
        if !message.usage.raw().starts_with('{') {
            return;
        }
        let counts: Counts<'_> = message.usage.parse();
        let id = message.id.or(line.uuid).string().unwrap_or_else(|| line.timestamp.raw().into());
        let mut usage = Usage::new(id, message.model.string(), counts.tokens());
        if sink.actor != Actor::EchoedSubagent {
            usage.has_unique_id = line.request_id.is_present();
            usage.first_record = Some(self.first_record(&usage, sink.position().record_key, message));
        }
        let advice = advisor_usage(&usage, counts.iterations);
        sink.push(EventKind::Usage(usage));
        advice.into_iter().for_each(|usage| sink.push(EventKind::Usage(usage)));
    }

    fn first_record(&mut self, usage: &Usage, record: u64, message: &Message<'_>) -> u64 {
        let id = stable_hash(&usage.response);
        let input = Tokens { output: 0, ..usage.tokens }.total();
        let may_follow_result = || {
            let has_provider_id = usage.response.starts_with("msg_") && usage.response.len() >= PROVIDER_ID_LEN;
            has_provider_id || message.content.items().all(|block| block.kind.word() == "tool_use")
        };
        let goes_on = |open: &OpenResponse| {
            let has_same_input = open.input == input || open.input == 0 || input == 0;
            !open.is_after_result || (has_same_input && may_follow_result())
        };
        let earlier = self.open.iter().rposition(|open| open.id == id).and_then(|index| self.open.remove(index));
        let first_record = earlier.filter(goes_on).map_or(record, |open| open.first_record);
        if self.open.len() == MAX_OPEN {
            self.open.pop_front();
        }
        self.open.push_back(OpenResponse { id, first_record, input, is_after_result: false });
        first_record
    }
}

/// The usage of each advisor that a response consulted. The response's own counts leave these out.
fn advisor_usage(response: &Usage, iterations: Json<'_>) -> Vec<Usage> {
    let steps = iterations.items().map(Json::parse::<Counts<'_>>);
    let advisors = steps.filter(|step| step.kind.word() == "advisor_message");
    let describe = |(number, step): (u32, Counts<'_>)| Usage {
        first_record: response.first_record,
        has_unique_id: response.has_unique_id,
        is_auxiliary: true,
        ..Usage::new(format!("{}/advisor-{number}", response.response), step.model.string(), step.tokens())
    };
    (1..).zip(advisors).take(MAX_LINE_EVENTS).map(describe).collect()
}
