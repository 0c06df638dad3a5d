//! What Codex's responses cost. Newer rollouts have a record for each; older ones have only running totals.

use foldhash::HashMap;
use threadline_core::{json_object, jsonl::Json};

use crate::model::{Tokens, Usage};

json_object! {
    struct Counts<'a> {
        "input_tokens" => input,
        "cached_input_tokens" => cache_read,
        "cache_write_input_tokens" => cache_write,
        "output_tokens" => output,
    }

    /// The `info` of a `token_count` event.
    struct Info<'a> {
        "total_token_usage" => total: Option<Counts<'a>>,
        "last_token_usage" => last: Option<Counts<'a>>,
    }

    struct RecordLine<'a> { "payload" => payload: UsageRecord<'a> }

    struct UsageRecord<'a> {
        "response_id" => response_id,
        "model" => model,
        "usage" => usage: Option<Counts<'a>>,
        "thread_token_usage" => total: Option<Counts<'a>>,
    }
}

impl Counts<'_> {
    /// Codex's input count includes what was cached.
    fn tokens(self) -> Tokens {
        let [input, cache_read, cache_write, output] =
            [self.input, self.cache_read, self.cache_write, self.output].map(|count| count.number().unwrap_or(0));
        Tokens { input: input.saturating_sub(cache_read).saturating_sub(cache_write), cache_read, cache_write, output }
    }
}

/// Turns one thread's counts into one [`Usage`] for each response.
#[derive(Clone, Debug, Default)]
pub(super) struct UsageTracker {
    /// Whether this turn has had a `token_usage_record`, which its `token_count` events then only repeat.
    has_records: bool,
    total: Option<Tokens>,
    /// How often each running total was seen. Some versions start again from zero at each resume.
    totals_seen: HashMap<String, u32>,
}

impl UsageTracker {
    pub(super) fn begin_turn(&mut self) {
        self.has_records = false;
    }

    /// Reads a whole `token_usage_record` line.
    pub(super) fn record(&mut self, line: &str, model: Option<&str>) -> Option<Usage> {
        self.has_records = true;
        let record = Json::fields_of::<RecordLine<'_>>(line).payload;
        let alias = record.total.map(|total| name_of(total.tokens()));
        let response = record.response_id.string().or_else(|| alias.clone())?;
        let model = record.model.string().or_else(|| model.map(str::to_owned));
        Some(Usage { alias, ..Usage::new(response, model, record.usage?.tokens()) })
    }

    /// These events repeat, so only one that changes the running total is a response. That total also names it.
    pub(super) fn token_count(&mut self, info: Json<'_>, model: Option<&str>) -> Option<Usage> {
        let info: Info<'_> = info.parse();
        let total = info.total?.tokens();
        if self.total.replace(total) == Some(total) || self.has_records || total.total() == 0 {
            return None;
        }
        let mut response = name_of(total);
        let seen = self.totals_seen.entry(response.clone()).or_default();
        *seen += 1;
        if *seen > 1 {
            response = format!("{response}#{seen}");
        }
        Some(Usage::new(response, model.map(str::to_owned), info.last?.tokens()))
    }

    /// Notes the running total, which a review that this thread starts counts from zero for itself.
    pub(super) fn begin_review(&mut self) -> Option<Tokens> {
        self.total.take()
    }

    /// Goes back to the running total from before the review.
    pub(super) fn end_review(&mut self, total: Option<Tokens>) {
        self.total = total;
    }
}

fn name_of(total: Tokens) -> String {
    format!("total-{}-{}-{}", total.input, total.cache_read, total.output)
}
