//! Ruling out files by their raw bytes, so that a search decodes only those that may match.
//!
//! JSON may spell any punctuation or space in several ways, and a reader may join or rearrange strings. Only runs of
//! letters and digits are sure to be in the raw line as they are in the text.

use std::{cell::RefCell, cmp::Reverse, io, path::Path};

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;
use threadline_core::{
    IoContext, Result,
    jsonl::{Lines, Source},
};
use threadline_history::plumbing::{Input, StoreFiles};

/// How many of a literal's runs are looked for, the longest first.
const MAX_RUNS: usize = 3;
/// The most bytes of a pattern's start that are taken as a literal.
const MAX_LITERAL: usize = 100;
/// A file is searched in blocks, which overlap by the longest that a run can be in another case.
const BLOCK_BYTES: usize = 128 << 10;
const OVERLAP: usize = 4 * MAX_LITERAL;

/// Patterns that all match any raw line whose text could match. With none, every line could.
#[derive(Debug)]
pub(crate) struct Prefilter(Vec<Regex>);

impl Prefilter {
    pub(crate) fn new(pattern: &str, ignore_case: bool) -> Prefilter {
        let starts =
            regex_syntax::parse(pattern).map(|parsed| Extractor::new().limit_literal_len(MAX_LITERAL).extract(&parsed));
        let literals = starts.as_ref().ok().and_then(|starts| starts.literals()).unwrap_or_default();
        let alternatives: Vec<_> =
            literals.iter().map(|start| runs(&String::from_utf8_lossy(start.as_bytes()))).collect();
        let clause = |index: usize| {
            let runs =
                alternatives.iter().map(|runs| runs.get(index).map(String::as_str)).collect::<Option<Vec<_>>>()?;
            RegexBuilder::new(&runs.join("|")).case_insensitive(ignore_case).build().ok()
        };
        Prefilter((0..MAX_RUNS).map_while(clause).collect())
    }

    /// Whether a transcript may match, and its size on disk.
    pub(crate) fn admits(&self, files: StoreFiles<'_>, path: &Path) -> Result<(bool, u64)> {
        let mut input = files.open(path)?;
        let is_near = self.0.first().map_or(Ok(true), |longest| holds(&mut input, longest)).reading(path)?;
        let mut lines = Lines::new(0..if is_near { input.end() } else { 0 });
        while let Some(line) = lines.next(&mut input).reading(path)? {
            // An empty line stands for one that is too long, which the reader reports.
            if line.bytes.is_empty() || self.admits_text(line.bytes) {
                return Ok((true, input.size()));
            }
        }
        Ok((input.fault().is_some(), input.size()))
    }

    /// Whether a raw line, or a file of plain text, may match.
    pub(crate) fn admits_text(&self, bytes: &[u8]) -> bool {
        self.0.iter().all(|pattern| pattern.is_match(bytes))
    }
}

/// Whether a run is anywhere in the input. Most files fail this, and it is quicker than going line by line.
fn holds(input: &mut Input, run: &Regex) -> io::Result<bool> {
    thread_local!(static BLOCK: RefCell<Vec<u8>> = RefCell::new(vec![0; BLOCK_BYTES]));
    BLOCK.with_borrow_mut(|block| {
        let mut offset = 0;
        loop {
            let wanted = (input.end() - offset).min(BLOCK_BYTES as u64) as usize;
            let read = input.fill_at(&mut block[..wanted], offset)?;
            let is_there = run.is_match(&block[..read]);
            if is_there || read < BLOCK_BYTES {
                return Ok(is_there);
            }
            offset += (BLOCK_BYTES - OVERLAP) as u64;
        }
    })
}

/// A pattern for each run of a literal, the longest first.
fn runs(literal: &str) -> Vec<String> {
    let plain = literal.split(|character: char| !(character.is_ascii_alphanumeric() || "_-.".contains(character)));
    let wide = literal.split(|character: char| character.is_ascii() || character == char::REPLACEMENT_CHARACTER);
    let mut runs: Vec<&str> = plain.chain(wide).filter(|run| !run.is_empty()).collect();
    runs.sort_by_key(|run| Reverse(run.len()));
    let pattern = |run: &str| regex::escape(run) + if run.is_ascii() { "" } else { r"|\\u" };
    runs.into_iter().map(pattern).collect()
}
