//! Ruling out files by their raw bytes, so that a search decodes only those that may match.
//!
//! JSON may spell any punctuation or space in several ways, and a reader may join strings or leave out markup. Only
//! words, which are runs of letters and digits, are sure to be in the raw line as they are in the text. Between two
//! words, the raw line either goes on as the phrase does or has a break: an escape, a quote or a tag.

use std::cmp::Reverse;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;

/// How many of a literal's words are looked for on their own, the longest first.
const MAX_WORDS: usize = 3;
/// The most bytes of a pattern's start that are taken as a literal.
const MAX_LITERAL: usize = 100;
/// How many of a literal's first words and separators are looked for in order.
const MAX_PIECES: usize = 24;
/// The start of a break, and its end.
const BREAK_START: &str = r#" *["'`<$\\]"#;
const BREAK_END: &str = r#"(?:["'`>}]|\\(?:u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[ -~])) *"#;

/// Patterns that all match any raw line whose text could match. With none, every line could.
#[derive(Debug)]
pub(crate) struct Prefilter(Vec<Regex>);

impl Prefilter {
    pub(crate) fn new(pattern: &str, ignore_case: bool) -> Prefilter {
        let literals = leading_literals(pattern);
        // A clause holds if it holds for one of the literals, so each literal must give a pattern for it.
        let clause = |pattern_of: &dyn Fn(&str) -> Option<String>| {
            if literals.is_empty() {
                return None;
            }
            let patterns: Vec<String> = literals.iter().map(|literal| pattern_of(literal)).collect::<Option<_>>()?;
            RegexBuilder::new(&patterns.join("|")).case_insensitive(ignore_case).build().ok()
        };
        // The clauses that are quickest and rule out most come first.
        let mut clauses = vec![clause(&|literal| word_patterns(literal).into_iter().next()), clause(&phrase_start)];
        for index in 1..MAX_WORDS {
            clauses.push(clause(&|literal| word_patterns(literal).into_iter().nth(index)));
        }
        clauses.push(clause(&phrase_end));
        Prefilter(clauses.into_iter().flatten().collect())
    }

    /// Whether a raw line, or a file of plain text, may match.
    pub(crate) fn admits(&self, bytes: &[u8]) -> bool {
        self.0.iter().all(|pattern| pattern.is_match(bytes))
    }
}

/// Literals of which one starts every match of `pattern`; none if it has no such set.
fn leading_literals(pattern: &str) -> Vec<String> {
    let Ok(parsed) = regex_syntax::parse(pattern) else { return Vec::new() };
    let starts = Extractor::new().limit_literal_len(MAX_LITERAL).extract(&parsed);
    let literals = starts.literals().unwrap_or_default();
    literals.iter().map(|start| String::from_utf8_lossy(start.as_bytes()).into_owned()).collect()
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-.".contains(character)
}

/// A pattern for each word of a literal, the longest first. A run of characters beyond ASCII may also be escaped.
fn word_patterns(literal: &str) -> Vec<String> {
    let plain = literal.split(|character| !is_word_character(character));
    let wide = literal.split(|character: char| character.is_ascii() || character == char::REPLACEMENT_CHARACTER);
    let mut words: Vec<&str> = plain.chain(wide).filter(|word| !word.is_empty()).collect();
    words.sort_by_key(|word| Reverse(word.len()));
    let pattern = |word: &str| regex::escape(word) + if word.is_ascii() { "" } else { r"|\\u" };
    words.into_iter().map(pattern).collect()
}

/// Patterns for the words of a literal and for each character between them, from its first word to its last.
fn pieces(literal: &str) -> Option<Vec<String>> {
    // A replacement character stands for bytes that the raw line spells otherwise.
    let intact = literal.split(char::REPLACEMENT_CHARACTER).next()?;
    let characters: Vec<char> = intact.trim_matches(|character| !is_word_character(character)).chars().collect();
    let pieces = characters.chunk_by(|a, b| is_word_character(*a) && is_word_character(*b)).take(MAX_PIECES);
    let patterns: Vec<String> = pieces.map(|piece| regex::escape(&String::from_iter(piece))).collect();
    (patterns.len() > 1).then_some(patterns)
}

/// A pattern for a literal from its start up to its end or to a break.
fn phrase_start(literal: &str) -> Option<String> {
    pieces(literal)?.into_iter().rev().reduce(|rest, piece| format!("{piece}(?:{BREAK_START}|{rest})"))
}

/// A pattern for a literal from its start or from a break up to its end.
fn phrase_end(literal: &str) -> Option<String> {
    pieces(literal)?.into_iter().reduce(|before, piece| format!("(?:{BREAK_END}|{before}){piece}"))
}
