//! Ruling out files by their raw bytes, so that a search decodes only those that may match.
//!
//! JSON may spell any punctuation or space in several ways, and a reader may join strings or leave out markup. Only
//! words, which are runs of letters and digits, are sure to be in the raw line as they are in the text. Between two
//! words, the raw line either goes on as the phrase does or has a break, where the reader joined two pieces.

use std::cmp::Reverse;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;

/// How many of a literal's words are looked for on their own, the longest first.
const MAX_WORDS: usize = 3;
/// The most bytes of a pattern's start that are taken as a literal.
const MAX_LITERAL: usize = 100;
/// How many of a literal's first words and separators are looked for in order.
const MAX_PIECES: usize = 24;
/// Any whitespace, which a reader may trim at a break.
const BLANKS: &str = r"(?: |\\+[nrt])*";
/// The start of a break: the end of a string in JSON or JavaScript, a tag, or a placeholder in a template.
const BREAK_START: &str = r#"(?:\\*["'`] *(?:[,;+\])}]|\\+[nr])|<|\$\{|\\+u00(?:2[27]|3c|60))"#;
/// The end of a break: the start of a string, or the end of a tag or a placeholder.
const BREAK_END: &str = r#"(?:["'`>}]|\\u00(?:2[27]|3e|60))"#;
/// The escapes of a space, and of any other character, at any depth of nesting.
const ESCAPED_SPACE: &str = r"\\+(?:u00|x)20";
const ESCAPED_OTHER: &str = r"(?:\\+u[[:xdigit:]]{4}){1,2}|\\+(?:x[[:xdigit:]]{2}|[ -~])";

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
    // A reader adds these itself: for bytes that are not UTF-8, and to quote a command's argument.
    let intact = literal.split([char::REPLACEMENT_CHARACTER, '\'']).next()?;
    let characters: Vec<char> = intact.trim_matches(|character| !is_word_character(character)).chars().collect();
    let pieces = characters.chunk_by(|a, b| is_word_character(*a) && is_word_character(*b)).take(MAX_PIECES);
    let patterns: Vec<String> = pieces.map(spellings).collect();
    (patterns.len() > 1).then_some(patterns)
}

/// A pattern for the ways in which JSON spells a word, or one character between words.
fn spellings(piece: &[char]) -> String {
    let plain = regex::escape(&String::from_iter(piece));
    match piece {
        [' '] => format!("(?: |{ESCAPED_SPACE})"),
        [character] if !is_word_character(*character) => format!("(?:{plain}|{ESCAPED_OTHER})"),
        _ => plain,
    }
}

/// A pattern for a literal from its start up to its end or to a break.
fn phrase_start(literal: &str) -> Option<String> {
    pieces(literal)?.into_iter().rev().reduce(|rest, piece| format!("{piece}(?:{BLANKS}{BREAK_START}|{rest})"))
}

/// A pattern for a literal from its start or from a break up to its end.
fn phrase_end(literal: &str) -> Option<String> {
    pieces(literal)?.into_iter().reduce(|before, piece| format!("(?:{BREAK_END}{BLANKS}|{before}){piece}"))
}
