//! The password in `scheme://user:password@host`.

use crate::{
    Secret, shape,
    text::{self, byte},
};

/// The password of the URL whose `://` is at `at`.
pub(crate) fn read(text: &[u8], at: usize) -> Option<Secret> {
    let user = at + b"://".len();
    let colon = text::skip(text, user, |byte| byte > b' ' && !b":/\"'\\?#[".contains(&byte));
    if byte(text, colon) != b':' {
        return token_as_user(text, user);
    }
    let start = colon + 1;
    let digits = text::skip(text, start, |byte| byte.is_ascii_digit());
    let has_port = digits > start && digits - start <= 5 && b"/?\"',)\\".contains(&byte(text, digits));
    if has_port {
        return None;
    }
    // A password can hold any character, so the host starts after the last `@` before the host's own path.
    let mut end = None;
    for index in start..text::skip(text, start, |byte| byte > b' ') {
        let ends_url =
            matches!(&text[index..], [b'"', b',' | b'}' | b':', ..] | [b'\\', b'n', ..] | [b':', b'/', b'/', ..]);
        if ends_url {
            break;
        }
        if text[index] != b'@' {
            continue;
        }
        let host = text::skip(text, index + 1, |byte| text::is_in_name(byte) || b".[]${}:".contains(&byte));
        if host > index + 1 {
            end = Some(index);
        }
        if byte(text, host) == b'/' && host > index + 2 && !shape::is_random(&text[index..host]) {
            break;
        }
    }
    let Some(end) = end else { return token_as_user(text, user) };
    let range = start..end;
    let password = &text[range.clone()];
    let is_template = shape::is_reference(password.split(|byte| *byte == b'/').next()?)
        && password.contains(&b'/')
        && password[0] != b'/';
    (password.len() >= 3 && !is_template && !shape::is_reference(password))
        .then(|| Secret::new("url-password", range, text))
}

/// The token in `scheme://token@host`.
fn token_as_user(text: &[u8], start: usize) -> Option<Secret> {
    let end = text::skip(text, start, |byte| text::is_in_name(byte) || b"+/=%".contains(&byte));
    let token = &text[start..end];
    let is_token = byte(text, end) == b'@' && token.len() >= 20 && shape::is_random(token);
    (is_token && !shape::is_placeholder(token)).then(|| Secret::new("url-password", start..end, text))
}
