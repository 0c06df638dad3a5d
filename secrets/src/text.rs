//! Small steps through bytes. Every search has a bound, which is what keeps the detector linear.

/// The furthest that a check reads from its keyword before it has decided on a credential.
pub(crate) const REACH: usize = 256;

/// The byte at `at`, or 0 past the end.
pub(crate) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The byte before `at`, or 0 at the start.
pub(crate) fn byte_before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

/// The text from `at` on, which is empty past the end.
pub(crate) fn rest(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// The end of the run of accepted bytes from `at`, within [`REACH`].
pub(crate) fn skip(text: &[u8], at: usize, accept: impl Fn(u8) -> bool) -> usize {
    at + rest(text, at).iter().take(REACH).take_while(|byte| accept(**byte)).count()
}

/// The start of the run of accepted bytes that ends at `at`, within [`REACH`].
pub(crate) fn skip_back(text: &[u8], at: usize, accept: impl Fn(u8) -> bool) -> usize {
    at - text[..at].iter().rev().take(REACH).take_while(|byte| accept(**byte)).count()
}

pub(crate) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub(crate) fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Words with spaces between them, indexed so that most other words are refused without a search.
pub(crate) struct WordList {
    words: &'static str,
    /// For the low five bits of a first letter, one bit for each length that such a word has.
    lengths: [u32; 32],
    /// For the low five bits of a first letter, the start of the first such word and the end of the last.
    spans: [(u16, u16); 32],
}

impl WordList {
    pub(crate) const fn new(words: &'static str) -> WordList {
        let bytes = words.as_bytes();
        let mut lengths = [0; 32];
        let mut spans = [(0, 0); 32];
        let mut start = 0;
        let mut at = 0;
        while at <= bytes.len() {
            if at == bytes.len() || bytes[at] == b' ' {
                let letter = bytes[start] as usize % 32;
                if lengths[letter] == 0 {
                    spans[letter].0 = start as u16;
                }
                spans[letter].1 = at as u16;
                lengths[letter] |= 1 << (at - start);
                start = at + 1;
            }
            at += 1;
        }
        WordList { words, lengths, spans }
    }
}

/// Whether `word` is in `list`, in any case.
pub(crate) fn is_among(word: &[u8], list: &WordList) -> bool {
    let Some(first) = word.first() else { return false };
    let letter = usize::from(first % 32);
    if list.lengths[letter] & (1 << (word.len() % 32)) == 0 {
        return false;
    }
    let (start, end) = list.spans[letter];
    list.words.as_bytes()[start.into()..end.into()]
        .split(|byte| *byte == b' ')
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

pub(crate) fn position(text: &[u8], needle: &[u8]) -> Option<usize> {
    text.windows(needle.len()).position(|window| window[0] == needle[0] && window.eq_ignore_ascii_case(needle))
}

pub(crate) fn contains(text: &[u8], needle: &str) -> bool {
    position(text, needle.as_bytes()).is_some()
}

/// The byte at `at` after any backslashes, and where it ends.
pub(crate) fn unescaped(text: &[u8], at: usize) -> (u8, usize) {
    let at = skip(text, at, |byte| byte == b'\\');
    (byte(text, at), at + 1)
}

/// The end of the line break at `at`, real or escaped.
pub(crate) fn line_break(text: &[u8], at: usize) -> Option<usize> {
    let one = |at, real: u8, letter: u8| match byte(text, at) {
        b'\\' => Some(unescaped(text, at)).filter(|(byte, _)| *byte == letter).map(|(_, end)| end),
        byte => (byte == real).then_some(at + 1),
    };
    let after_return = one(at, b'\r', b'r');
    one(after_return.unwrap_or(at), b'\n', b'n').or(after_return)
}

/// The end of the spaces and tabs at `at`, real or escaped.
pub(crate) fn skip_blanks(text: &[u8], start: usize) -> usize {
    let mut at = start;
    while at < start + REACH {
        at = match (byte(text, at), unescaped(text, at)) {
            (b' ' | b'\t', _) => at + 1,
            (b'\\', (b't', end)) => end,
            _ => break,
        };
    }
    at
}

/// Whether a line ends at `at`, or the JSON string that holds it.
pub(crate) fn ends_line(text: &[u8], at: usize) -> bool {
    at >= text.len() || line_break(text, at).is_some() || (text[at] == b'"' && b",}]\0".contains(&byte(text, at + 1)))
}

/// Whether a word starts at `at`. The end of an escape is no part of a word: `\n`, `\u003d`, `%3D`, or a colour.
pub(crate) fn starts_word(text: &[u8], at: usize) -> bool {
    match &text[..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] | [.., b'%', _, _] => true,
        [.., b'm' | b'K'] => {
            let parameters = skip_back(text, at - 1, |byte| byte.is_ascii_digit() || byte == b';');
            byte_before(text, parameters) == b'['
        }
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// The start of the run of accepted bytes that ends at `at`, without the letter of an escape such as `\n`.
pub(crate) fn word_start(text: &[u8], at: usize, accept: impl Fn(u8) -> bool) -> usize {
    let start = skip_back(text, at, accept);
    let is_escape = start < at && byte_before(text, start) == b'\\' && b"nrt".contains(&text[start]);
    start + usize::from(is_escape)
}

/// The words of a name: it is split at punctuation, at digits and before a capital that follows a small letter.
pub(crate) fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_same_word = |left: &u8, right: &u8| {
        left.is_ascii_alphabetic()
            && (right.is_ascii_lowercase() || (left.is_ascii_uppercase() && right.is_ascii_uppercase()))
    };
    name.chunk_by(is_same_word).filter(|word| word[0].is_ascii_alphabetic())
}
