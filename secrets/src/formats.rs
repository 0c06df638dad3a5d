//! Credentials in a provider's format.

use crate::{
    Secret,
    rules::{Alphabet, Format},
    shape,
    text::{self, REACH},
};

/// The credential whose marker is at `at`.
pub(crate) fn read(text: &[u8], at: usize, format: &Format) -> Option<Secret> {
    let is_path = format.alphabet == Alphabet::Path;
    if format.before == 0 && !is_path && !text::starts_word(text, at) {
        return None;
    }
    let body = at + format.marker.len();
    let is_part = |byte| holds(format.alphabet, byte);
    let mut end = text::skip(text, body, is_part);
    if end - body < format.after {
        return None;
    }
    let start = match format.before {
        0 if is_path => body,
        0 => at,
        _ => lead(text, at, format)?,
    };
    let sample = if format.before == 0 { &text[body..end] } else { &text[start..end] };
    let is_whole = end - body == REACH || !text::byte(text, end).is_ascii_alphanumeric();
    if !is_whole || !fits(format, sample) || shape::is_placeholder(sample) {
        return None;
    }
    end += text[end..].iter().take_while(|byte| is_part(**byte)).count();
    end = text::skip_back(text, end, |byte| byte == b'.');
    let public = if start == at { format.marker.len() } else { 0 };
    Some(Secret { kind: format.kind, range: start..end.max(body), is_doubtful: false, public })
}

/// The start of what comes before a marker in the middle of a credential.
fn lead(text: &[u8], at: usize, format: &Format) -> Option<usize> {
    let start = match (format.alphabet, format.marker) {
        (_, ":AA") => text::skip_back(text, at, |byte| byte.is_ascii_digit()),
        (Alphabet::Digits, _) => text::word_start(text, at, |byte| byte.is_ascii_hexdigit()),
        _ => text::word_start(text, at, |byte| holds(Alphabet::Dotted, byte)),
    };
    (at - start >= format.before).then_some(start)
}

fn fits(format: &Format, sample: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| sample.iter().any(class);
    let longest_part = sample.split(|byte| !byte.is_ascii_alphanumeric()).max_by_key(|part| part.len());
    let longest_part = longest_part.unwrap_or_default();
    match format.alphabet {
        Alphabet::Jwt => text::contains(sample, ".ey") || (sample.len() == REACH && is_jwt_header(sample)),
        Alphabet::Mixed => has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase),
        Alphabet::Hex => sample.len() == format.after,
        Alphabet::Upper if format.marker.starts_with("AK") => longest_part.len() == format.after,
        Alphabet::Upper => shape::is_random(sample) && sample.len() <= format.after + 4,

        _ if format.kind == "slack-token" => has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase),
        _ if format.marker == "pat" => text::byte(sample, 14) == b'.' && longest_part.len() == 64,
        // A short marker starts many names, so the rest must look generated.
        _ if format.marker.len() <= 4 && format.alphabet != Alphabet::Alnum => {
            let is_generated = has(u8::is_ascii_uppercase) || longest_part.len() >= 20;
            is_generated && shape::is_random(sample)
        }
        Alphabet::Alnum if format.marker.len() >= 7 => true,
        _ => shape::is_random(sample) || longest_part.len() >= 20,
    }
}

/// Whether base64 that starts with `eyJ` goes on with `alg`, `typ`, `kid` or `x5`.
fn is_jwt_header(body: &[u8]) -> bool {
    ["hbGci", "0eXAi", "raWQi", "4NW"].iter().any(|start| body.starts_with(start.as_bytes()))
}

fn holds(alphabet: Alphabet, byte: u8) -> bool {
    let is_alphanumeric = byte.is_ascii_alphanumeric();
    match alphabet {
        Alphabet::Digits => byte.is_ascii_digit(),
        Alphabet::Hex => byte.is_ascii_hexdigit(),
        Alphabet::Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'-',
        Alphabet::Alnum | Alphabet::Mixed => is_alphanumeric,
        Alphabet::Url => text::is_in_name(byte),
        Alphabet::Dotted | Alphabet::Jwt => is_alphanumeric || matches!(byte, b'_' | b'-' | b'.' | b'~'),
        Alphabet::Base64 => is_alphanumeric || matches!(byte, b'_' | b'-' | b'+' | b'/' | b'='),
        Alphabet::Path => text::is_in_name(byte) || byte == b'/',
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::FORMATS;

    #[test]
    fn every_format_is_found_with_no_name_beside_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        for format in FORMATS {
            let mut random = |alphabet, len| -> String {
                let characters = std::iter::repeat_with(|| rng.alphanumeric());
                characters.filter(|character| holds(alphabet, *character as u8)).take(len).collect()
            };
            let before = if format.marker == ":AA" { Alphabet::Digits } else { Alphabet::Hex };
            let body = match format.marker {
                "pat" => format!("{}.{}", random(Alphabet::Alnum, 14), random(Alphabet::Hex, 64)),
                "eyJ" => format!("{0}.eyJ{0}.{0}", random(Alphabet::Alnum, 20)),
                _ => random(format.alphabet, format.after),
            };
            let text = format!("see {}{}{body} there", random(before, format.before), format.marker);
            let found: Vec<_> = crate::find(&text).into_iter().map(|secret| (secret.kind, secret.range.end)).collect();
            assert_eq!(found, [(format.kind, text.len() - " there".len())], "{text}");
        }
    }
}
