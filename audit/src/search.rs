//! Finding text in what people, agents and tools said.

use std::{
    cmp::Reverse,
    ops::Range,
    sync::{Arc, LazyLock},
};

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use threadline_core::{Agent, Finding, Result, Time, file, jsonl::Json, parallel, text};
use threadline_history::{Wanted, plumbing::TextFilter, secrets};

use crate::{
    Audit, Coverage, Role, Table,
    audit::invalid,
    coverage::Tally,
    passages::{MAX_SPILLED, Passage},
    prefilter::Prefilter,
    rows::CommonColumns,
    sources::{HomeFile, Need, Source},
};

/// The bytes of text that a snippet shows on each side of the match, and at most of the match.
const CONTEXT: usize = 60;
const MAX_MATCH: usize = 200;
/// A run of base64's characters this long is encoded data, not words.
const BASE64_RUN: usize = 256;

/// How to search.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct SearchOptions {
    /// Whether the text is a regular expression, in the syntax of Rust's `regex` crate.
    pub regex: bool,
    /// How many hits to give. The default is 1,000.
    pub limit: Option<usize>,
}

/// What a search found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SearchResult {
    /// The newest hits, newest first.
    pub hits: Vec<Hit>,
    /// How many there are, those beyond the limit included.
    pub total: u64,
    /// What was read. Damage is looked for only in the files that may match.
    pub coverage: Coverage,
    /// What could not be read.
    pub findings: Vec<Finding>,
}

/// A prompt, reply, tool input or tool output that matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hit {
    /// The conversation's id; for a subagent's text, that of the conversation that started it.
    pub id: Option<Arc<str>>,
    /// The agent.
    pub agent: Agent,
    /// What the text is.
    pub role: Role,
    /// Its first match with the text around it, on one line.
    pub snippet: String,
    /// The part of the snippet that matched.
    pub matched: String,
    /// When it was written.
    pub at: Option<Time>,
    /// The directory that the conversation belongs to.
    pub cwd: Option<Arc<str>>,
    /// The label of the home that holds it.
    pub home: Arc<str>,
    /// The file that records it.
    pub path: Option<Arc<str>>,
    /// The line of that file, from 1.
    pub line: Option<u64>,
}

impl Audit {
    /// Searches the decoded text of prompts, replies and tools. Case matters only if `text` has a capital letter.
    ///
    /// Fails if `text` is empty or not a valid regular expression.
    pub fn search(&self, text: &str, options: &SearchOptions) -> Result<SearchResult> {
        if text.is_empty() {
            return Err(invalid("the text to search for is empty".into()));
        }
        let pattern = if options.regex { text.to_owned() } else { regex::escape(text) };
        let ignore_case = !has_capital(&pattern);
        let regex = RegexBuilder::new(&pattern).case_insensitive(ignore_case).multi_line(true).build();
        let regex = regex.map_err(|error| invalid(error.to_string()))?;
        let prefilter = Arc::new(Prefilter::new(&pattern, ignore_case));
        let for_lines = prefilter.clone();
        let text_filter = TextFilter(Arc::new(move |line| for_lines.admits(line)));
        let sources = move |audit: &Audit, tally: &mut Tally| audit.candidates(&prefilter, tally);
        let mut table = Table::streamed(self, sources, move |context, source, sender| {
            sender.text_filter = Some(text_filter.clone());
            let matcher = Matcher {
                regex: &regex,
                text_filter: &text_filter,
                injected_tags: source.home.files().injected_tags(source.agent),
            };
            context.passages(source, Wanted::PROMPTS | Wanted::REPLIES | Wanted::OUTPUT, sender, |passage, sender| {
                if let Some((snippet, matched)) = excerpt(&matcher, &passage, context.audit.reveal) {
                    let (role, bytes) = (passage.role, snippet.len());
                    let hit = passage.common.map(|CommonColumns { home, agent, id, cwd, at, path, line, .. }| Hit {
                        id,
                        agent,
                        role,
                        snippet,
                        matched,
                        at,
                        cwd,
                        home,
                        path,
                        line,
                    });
                    sender.push((passage.dedup_key)(), hit, bytes);
                }
            });
        });

        let limit = options.limit.unwrap_or(1000);
        let keep_newest = |hits: &mut Vec<Hit>| {
            hits.sort_by_key(|hit| Reverse((hit.at, hit.line)));
            hits.truncate(limit);
        };
        let (mut hits, mut total) = (Vec::new(), 0);
        for hit in &mut table {
            hits.push(hit?);
            total += 1;
            if hits.len() / 2 > limit {
                keep_newest(&mut hits);
            }
        }
        keep_newest(&mut hits);
        Ok(SearchResult { hits, total, coverage: table.coverage().clone(), findings: table.findings().to_vec() })
    }

    /// The sources that the prefilter cannot rule out.
    fn candidates(&self, prefilter: &Prefilter, tally: &mut Tally) -> Vec<Source> {
        let (files, mut others) = self.split_by_time(self.find(tally));
        // Whatever cannot be read is left to the reader, which reports it.
        let ruled_out = |(home, transcript): &HomeFile<'_>| {
            let len = home.files().rule_out(transcript, &|line| prefilter.admits(line))?;
            let mut read = Tally::default();
            let mut findings = Vec::new();
            read.count_file(len);
            for path in home.files().spilled_outputs(transcript, &mut findings) {
                let bytes = file::read(&path, MAX_SPILLED).ok().filter(|bytes| !prefilter.admits(bytes))?;
                read.count_file(bytes.len() as u64);
            }
            findings.is_empty().then_some((read.coverage.files, read.coverage.bytes))
        };
        let mut candidates = Vec::new();
        let verdicts = parallel::map(&files, ruled_out);
        for (found, verdict) in files.into_iter().zip(verdicts) {
            let (files, bytes) = verdict.unwrap_or_default();
            tally.coverage.files += files;
            tally.coverage.bytes += bytes;
            match verdict {
                Some(_) => others.push((found, Need::OutlineOnly)),
                None => candidates.push(found),
            }
        }
        self.with_prompt_logs(self.sources(candidates, others, tally))
    }
}

/// Whether a pattern has a capital letter that is not part of an escape such as `\S` or `\p{Greek}`.
fn has_capital(pattern: &str) -> bool {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\(?:[pPux]\{[^}]*\}|[pP]?.)").expect("the pattern is tested"));
    pattern.contains(char::is_uppercase) && ESCAPE.replace_all(pattern, "").contains(char::is_uppercase)
}

/// The snippet of a passage's first match, and the part of it that matched.
fn excerpt(matcher: &Matcher<'_>, passage: &Passage<'_>, reveal: bool) -> Option<(String, String)> {
    if let Some(call) = passage.call.filter(|_| passage.role == Role::ToolInput) {
        let is_in_command = call.command.as_ref().is_some_and(|command| matcher.regex.is_match(command));
        if !is_in_command && !matcher.text_filter.0(call.input.as_bytes()) && !matcher.regex.is_match(&call.input) {
            return None;
        }
    }
    let arguments = passage.call.filter(|_| passage.role == Role::ToolInput).map(|call| (call, Json::of(&call.input)));
    let Some((call, arguments)) = arguments.filter(|(_, arguments)| arguments.is_present()) else {
        return Some(snippet(passage.text, matcher.first_match(passage.text)?, &hidden(passage.text, reveal)));
    };
    let mut found = None;
    let mut look = |text: &str| {
        if found.is_none() {
            found = matcher.first_match(text).map(|matched| {
                // A value may be known for a credential only by its key.
                let mut hidden = hidden(text, reveal);
                for secret in self::hidden(passage.text, reveal) {
                    let radius = CONTEXT + MAX_MATCH + secret.len() + 4;
                    let start = text.floor_char_boundary(matched.start.saturating_sub(radius));
                    let near = &text[start..text.ceil_char_boundary(matched.start + radius)];
                    let places = near.match_indices(&passage.text[secret]);
                    hidden.extend(places.map(|(at, value)| start + at..start + at + value.len()));
                }
                hidden.sort_by_key(|range| range.start);
                snippet(text, matched, &hidden)
            });
        }
    };
    call.command.as_deref().into_iter().for_each(&mut look);
    arguments.for_each_text(look);
    found
}

/// Finds a pattern in what was said, passing over encoded data and text that the agent injected.
struct Matcher<'a> {
    regex: &'a Regex,
    text_filter: &'a TextFilter,
    injected_tags: Option<(&'static str, &'static str)>,
}

impl Matcher<'_> {
    fn first_match(&self, text: &str) -> Option<Range<usize>> {
        let mut from = 0;
        while let Some(found) = self.regex.find_at(text, from) {
            let found = found.range();
            match self.end_of_injected(text, from, found.start).or_else(|| end_of_base64(text, &found)) {
                Some(end) => from = end,
                None => return Some(found),
            }
        }
        None
    }

    /// The end of the injected text that holds the offset `at`, if such text starts between `from` and `at`.
    fn end_of_injected(&self, text: &str, from: usize, at: usize) -> Option<usize> {
        let (open, close) = self.injected_tags?;
        let start = from + text[from..at].rfind(open)?;
        let end = start + text[start..].find(close)?;
        (end > at).then_some(end)
    }
}

/// The end of the run of base64 that holds all of `found`, if there is one.
fn end_of_base64(text: &str, found: &Range<usize>) -> Option<usize> {
    let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let (before, after) = text.as_bytes().split_at(found.start);
    let run_before = before.iter().rev().take(BASE64_RUN).take_while(is_base64).count();
    let run_after = after.iter().take_while(is_base64).count();
    let is_inside = run_after > 0 && found.len() <= run_after;
    (is_inside && run_before + run_after >= BASE64_RUN).then_some(found.start + run_after)
}

fn hidden(text: &str, reveal: bool) -> Vec<Range<usize>> {
    if reveal { Vec::new() } else { secrets::find(text).into_iter().map(|secret| secret.range).collect() }
}

/// Credentials are found in the whole text first, because a window could cut one beyond recognition.
fn snippet(text: &str, matched: Range<usize>, hidden: &[Range<usize>]) -> (String, String) {
    let show = |window: Range<usize>| {
        let (mut shown, mut from) = (String::new(), window.start);
        for secret in hidden.iter().filter(|secret| secret.start < window.end && secret.end > window.start) {
            if secret.end > from {
                shown.extend([&text[from..secret.start.max(from)], "[masked]"]);
                from = secret.end.min(window.end);
            }
        }
        text::one_line(&(shown + &text[from..window.end]), usize::MAX)
    };
    let matched = matched.start..text.floor_char_boundary(matched.end.min(matched.start + MAX_MATCH));
    let start = text.floor_char_boundary(matched.start.saturating_sub(CONTEXT));
    let end = text.ceil_char_boundary(matched.end + CONTEXT);
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    ([ellipsis(start > 0), &show(start..end), ellipsis(end < text.len())].concat(), show(matched))
}
