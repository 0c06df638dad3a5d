//! Finding and masking credentials: the one detector behind briefings, kept records and the audit.
//!
//! It knows the formats of common providers, private keys, passwords in URLs, bearer tokens, and random-looking
//! values assigned to a name such as `API_KEY`. It works on plain text and on text inside JSON. A credential in a
//! format that it does not know, with no such name beside it, is not found.
//!
//! ```
//! let text = format!("export GITHUB_TOKEN=ghp_{}", "aB3dE6gH9".repeat(4));
//! assert_eq!(threadline_history::secrets::mask(&text), "export GITHUB_TOKEN=ghp_…[masked]");
//! ```

use std::{
    borrow::Cow,
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use regex::Regex;

/// A credential in some text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Secret {
    /// What it is, such as `github-token`.
    pub kind: &'static str,
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// How many of those only name the provider, and stay when it is masked.
    public: usize,
}

impl Secret {
    /// What stands for it in masked text.
    pub fn masked(&self, text: &str) -> String {
        let start = &text[self.range.start..self.range.start + self.public];
        format!("{start}{}[masked]", if start.is_empty() { "" } else { "…" })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// The trigger starts the credential, which starts a word.
    Token,
    /// The credential is group 1, after the trigger.
    Labelled,
    /// The same, under a label so common that the value must also look like no word, name or expression.
    Assigned,
}

struct Rule {
    kind: &'static str,
    shape: Shape,
    /// Literals at which the pattern is tried. Searching for these alone is what makes the detector fast.
    triggers: &'static [&'static str],
    pattern: &'static str,
}

const fn rule(kind: &'static str, shape: Shape, triggers: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { kind, shape, triggers, pattern }
}

const RULES: &[Rule] = {
    use Shape::{Assigned, Labelled, Token};
    &[
        rule("anthropic-key", Token, &["sk-ant-"], r"sk-ant-[\w-]{20,}"),
        rule("openai-key", Token, &["sk-"], r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
        rule("github-token", Token, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh._[A-Za-z0-9]{30,}"),
        rule("github-token", Token, &["github_pat_"], r"github_pat_\w{30,}"),
        rule("gitlab-token", Token, &["glpat-"], r"glpat-[\w.-]{19,}\w"),
        rule("aws-access-key", Token, &["AKIA", "ASIA"], r"A...[A-Z0-9]{16}\b"),
        rule("slack-token", Token, &["xox", "xapp-"], r"x(?:ox[abeprs]|app)-[0-9][A-Za-z0-9-]{14,}"),
        rule("slack-webhook", Labelled, &["hooks.slack.com/"], r"[a-z.]+/services/(T\w+/B\w+/\w{16,})"),
        rule("stripe-key", Token, &["sk_live_", "rk_live_", "sk_test_", "whsec_"], r"\w{2}_?\w{3,4}_[A-Za-z0-9]{16,}"),
        rule("google-api-key", Token, &["AIza"], r"AIza[\w-]{35}"),
        rule("npm-token", Token, &["npm_"], r"npm_[A-Za-z0-9]{36,}"),
        rule("pypi-token", Token, &["pypi-"], r"pypi-Ag[\w-]{40,}"),
        rule("huggingface-token", Token, &["hf_"], r"hf_[A-Za-z0-9]{30,}"),
        rule("sendgrid-key", Token, &["SG."], r"SG\.[\w-]{20,}\.[\w-]{30,}"),
        rule("jwt", Token, &["eyJ"], r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,}"),
        rule(
            "private-key",
            Labelled,
            &["PRIVATE KEY"],
            r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[rn])*((?:(?:[A-Za-z-]+: [\w,-]+|[0-9]+(?:\t|→|\\+t|\\+u2192)|[->#])?(?:\s|\\+[rn])*[A-Za-z0-9+/=]{16,}(?:\s|\\+[rn])*|(?:Proc-Type|DEK-Info): [\w,-]+(?:\s|\\+[rn])*)+[A-Za-z0-9+/=]*)",
        ),
        rule("url-password", Labelled, &["://"], r#"://[^\s:/@"'\\]{0,64}:([^\s/"'\\]{3,256})@[\w\[]"#),
        rule("command-password", Labelled, &["mysql"], r#"mysql\w* (?:[^|;\n]{0,200}? )?-p\\*["']?([^\s"'\\]{4,256})"#),
        rule(
            "command-password",
            Labelled,
            &["curl "],
            r#"curl [^|;\n]{0,200}?(?:-u|--user) \\*["']?[^\s:"']{0,64}:([^\s"'\\]{3,256})"#,
        ),
        rule("bearer-token", Assigned, &["Bearer ", "bearer ", "Basic "], r"\w+ +([\w.~+/-]{16,}=*)"),
        rule("bearer-token", Assigned, &["ization: token ", "ization: Token "], r"\w+: \w+ +([\w.~+/-]{16,}=*)"),
        rule(
            "assigned-secret",
            Assigned,
            &[
                "passw",
                "Passw",
                "PASSW",
                "secret",
                "Secret",
                "SECRET",
                "token",
                "Token",
                "TOKEN",
                "_key",
                "Key",
                "_KEY",
                "-key",
                "apikey",
                "APIKEY",
                "_PASS",
                "_pass",
                "_PWD",
                "passphrase",
                "PASSPHRASE",
            ],
            r#"(?i:_?pass(?:w(?:or)?d|phrase)?|_pwd|secret|token|[_-]?key|apikey)(?:_(?:[0-9]{1,2}|(?i:base|dev|live|new|old|prod|production|staging|test)))?\\*["']?\]?(?:: \w+ = | {0,4}(?:=>|:=|[:=]) {0,4}| is | |>)\\*(?:["']([!#-&(-\[\]-~]{8,128})\\*["']|["']?([!#-%*+./0-:=?-Z^_a-z|~-]{8,128}))"#,
        ),
    ]
};

/// Words before "key" that make it a credential, and not a cache key or a primary key.
const KEY_QUALIFIERS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "signing",
    "encryption",
    "license",
    "master",
    "account",
    "app",
    "client",
    "service",
    "subscription",
];
/// Words before "token" that make it a cursor or part of a text.
const HARMLESS_TOKENS: &[&str] = &["page", "next", "continuation", "pagination", "sync", "csrf", "eos", "bos", "pad"];
/// Past this length, a word in which a format failed is not tried again: each try could read to its end.
const LONG_WORD: usize = 1024;
const PLACEHOLDERS: &[&str] =
    &["example", "placeholder", "your", "xxxx", "changeme", "redacted", "masked", "****", "...", "…"];

/// The credentials in `text`, in order and without overlaps.
pub fn find(text: &str) -> Vec<Secret> {
    static TRIGGERS: LazyLock<(AhoCorasick, Vec<(usize, usize)>)> = LazyLock::new(|| {
        let all = || {
            RULES
                .iter()
                .enumerate()
                .flat_map(|(index, rule)| rule.triggers.iter().map(move |trigger| (index, *trigger)))
        };
        // A DFA would search no faster, as SIMD does the work, and every command would pay to build it.
        let searcher = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .match_kind(MatchKind::LeftmostLongest)
            .build(all().map(|(_, trigger)| trigger));
        (
            searcher.expect("the triggers are few and short"),
            all().map(|(index, trigger)| (index, trigger.len())).collect(),
        )
    });
    let (searcher, rules) = &*TRIGGERS;
    let mut found: Vec<Secret> = Vec::new();
    let mut failed_until = [0; RULES.len()];
    for trigger in searcher.find_iter(text) {
        let (index, public) = rules[trigger.pattern()];
        if trigger.start() < failed_until[index] {
            continue;
        }
        // A value under a name gives way to a provider's format that starts where it does.
        let covering = found.last().filter(|last| last.range.contains(&trigger.start()));
        let may_replace = |last: &Secret| {
            last.public == 0 && last.range.start == trigger.start() && RULES[index].shape == Shape::Token
        };
        if covering.is_some_and(|last| !may_replace(last)) {
            continue;
        }
        if let Some(secret) = try_rule(index, text, trigger.start(), public) {
            found.push(secret);
        } else if RULES[index].shape == Shape::Token && starts_word(&text[..trigger.start()]) {
            let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
            let len = text[trigger.start()..].bytes().take_while(is_word).count();
            failed_until[index] = if len > LONG_WORD { trigger.start() + len } else { 0 };
        }
    }
    // A label can stand well before its value, with other credentials in between.
    found.sort_by_key(|secret| (secret.range.start, secret.public == 0));
    found.dedup_by(|later, first| {
        let overlaps = later.range.start < first.range.end;
        first.range.end = first.range.end.max(if overlaps { later.range.end } else { 0 });
        overlaps
    });
    found
}

/// `text` with each credential replaced by `[masked]`, after its provider's prefix if it has one.
pub fn mask(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() {
        return text.into();
    }
    let (mut masked, mut from) = (String::new(), 0);
    for secret in found {
        masked.extend([&text[from..secret.range.start], &secret.masked(text)]);
        from = secret.range.end;
    }
    (masked + &text[from..]).into()
}

fn try_rule(index: usize, text: &str, at: usize, public: usize) -> Option<Secret> {
    static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let (rule, (before, rest)) = (&RULES[index], text.split_at(at));
    let is_named = rule.kind == "assigned-secret";
    if (rule.shape == Shape::Token && !starts_word(before))
        || (is_named && !(is_given_a_value(before, rest) && is_credentials_name(before, rest)))
    {
        return None;
    }
    let pattern = PATTERNS[index].get_or_init(|| {
        let ascii = rule.pattern.replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?-u:\b)");
        Regex::new(&format!("^(?:{ascii})")).expect("each rule's pattern is tested")
    });
    if !pattern.is_match(rest) {
        return None;
    }
    let (value, public) = match rule.shape {
        Shape::Token => (pattern.find(rest)?, public),
        _ => (pattern.captures(rest)?.iter().skip(1).flatten().next()?, 0),
    };
    let is_password = rest.trim_start_matches('_').starts_with(['p', 'P']);
    let is_real = match rule.shape {
        Shape::Assigned => {
            let is_chosen = is_password && looks_chosen(&rest[..value.start()], value.as_str());
            !is_placeholder(value.as_str()) && (is_chosen || looks_random(value.as_str(), is_password))
        }
        _ => !is_placeholder(value.as_str()),
    };
    let after = &rest[value.end()..];
    let is_call = after.starts_with(['(', '[', '{']) && !value.as_str().contains(|c: char| !is_in_name(c));
    if !is_real || (is_named && is_call) {
        return None;
    }
    // The pattern judges only the start of a named value, and some session tokens are far longer.
    let goes_on = |byte: &u8| is_named && byte.is_ascii_graphic() && !br#""'`\,;&<>(){}[]"#.contains(byte);
    let end = value.end() + after.bytes().take_while(goes_on).count();
    Some(Secret { kind: rule.kind, range: at + value.start()..at + end, public })
}

/// The last character of an escape is not part of a word: `\n` or `\u003d` in JSON, `%3D` in a URL, or a colour.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] | [.., b'%', _, _] | [] => true,
        [start @ .., b'm' | b'K'] => start.iter().rfind(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'['),
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// Whether the name that `rest` ends is followed by a sign of assignment, or is a setting such as `--api-key`.
fn is_given_a_value(before: &str, rest: &str) -> bool {
    const REACH: usize = 32;
    let is_part = |byte: &u8| is_in_name(char::from(*byte));
    let next = rest.bytes().take(REACH).skip_while(is_part).find(|byte| !br#""'\] "#.contains(byte));
    let start = before.len() - before.bytes().rev().take(REACH).take_while(is_part).count();
    let (name, after) = rest.split_at(rest.bytes().take(REACH).take_while(is_part).count());
    let is_setting = before[start..].starts_with("--") || before[start..].contains('_') || name.contains('_');
    matches!(next, Some(b':' | b'=' | b'>')) || is_setting || after.starts_with(" is ")
}

fn is_credentials_name(before: &str, rest: &str) -> bool {
    let before = before.trim_end_matches(['_', '-']).as_bytes();
    let follows = |words: &[&str]| {
        words.iter().any(|word| {
            before
                .len()
                .checked_sub(word.len())
                .is_some_and(|start| before[start..].eq_ignore_ascii_case(word.as_bytes()))
        })
    };
    match rest.trim_start_matches(['_', '-']).as_bytes() {
        [b'k' | b'K', ..] => follows(KEY_QUALIFIERS),
        [b't' | b'T', ..] => !follows(HARMLESS_TOKENS),
        _ => true,
    }
}

/// A long credential can spell a short word by chance, so only the ends of one are looked at.
fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_named = PLACEHOLDERS
        .iter()
        .any(|word| if lower.len() <= 48 || word.len() > 6 { lower.contains(word) } else { lower.ends_with(word) });
    is_named
        || value.starts_with(['$', '%', '{', '<', '['])
        || matches!(lower.as_str(), "password" | "pass" | "secret" | "pwd" | "token")
}

/// Whether a value has the mix of characters that a generated one has, and that code and prose lack.
fn looks_random(value: &str, is_password: bool) -> bool {
    let count = |class: fn(&u8) -> bool| value.bytes().filter(class).count();
    let (digits, letters) = (count(u8::is_ascii_digit), count(u8::is_ascii_alphabetic));
    let is_constant = value.contains('_') && !value.contains(|c: char| c.is_ascii_lowercase() || !is_in_name(c));
    let is_expression = value.starts_with(['/', '.', '~', ':'])
        || (is_constant && !is_password)
        || value.contains("::")
        || value.contains("://")
        || (value.contains('.')
            && value
                .split('.')
                .all(|part| part.len() < 20 && part.starts_with(|first: char| first.is_alphabetic() || first == '_')));
    let is_long_enough = value.len() >= if is_password { 8 } else { 16 };
    value.is_ascii() && digits > 0 && letters > 0 && is_long_enough && !is_expression
}

/// Whether a password without a digit is one all the same: it is quoted or in a variable, and no name that code uses.
fn looks_chosen(label: &str, value: &str) -> bool {
    let is_variable = label.ends_with('=') && !label.contains(|c: char| c.is_ascii_lowercase() || c == ' ');
    let is_word = !value.contains(['_', '.', '-', '/', ':']) && !value.to_ascii_lowercase().contains("pass");
    (is_variable || label.ends_with(['"', '\''])) && ((is_word && value.len() >= 12) || value.contains(['!', '@', '#']))
}
