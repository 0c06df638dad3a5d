//! How many random values are hidden. `cargo test -p threadline-secrets recall -- --nocapture` prints the figures.
//!
//! A form is a line of a text file here, with `§` for a password, `¤` for a generated key and `⏎` for a line break.

use fastrand::Rng;
use serde_json::json;
use threadline_secrets::mask;

use crate::{ALPHANUMERIC, random};

const VALUES_PER_FORM: usize = 200;
/// A value has leaked if so many of its characters in a row are still there.
const LEAK: usize = 5;

fn password(rng: &mut Rng) -> String {
    let len = rng.usize(10..=24);
    match rng.u8(..4) {
        0 => random(rng, ALPHANUMERIC, len),
        1 => random(rng, &format!("{ALPHANUMERIC}!@#$%^&*"), len),
        2 => random(rng, &format!("{ALPHANUMERIC}!#$%&()*+,-./:;<=>?@[]^_{{|}}~äßé"), len),
        _ => {
            let word = ["Sunshine", "dragon", "Tr0ubador", "winter", "Marigold"][rng.usize(..5)];
            format!("{word}{}{}", rng.u32(10..10_000), random(rng, "!#@x", 1))
        }
    }
}

fn key(rng: &mut Rng) -> String {
    let len = rng.usize(24..=64);
    match rng.u8(..4) {
        0 => random(rng, ALPHANUMERIC, len),
        1 => random(rng, "0123456789abcdef", len),
        2 => random(rng, &format!("{ALPHANUMERIC}+/"), len) + "=",
        _ => random(rng, &format!("{ALPHANUMERIC}_-"), len),
    }
}

fn leaks(text: &str, value: &str) -> bool {
    let masked = mask(text);
    let characters: Vec<char> = value.chars().collect();
    characters.windows(LEAK).any(|window| masked.contains(&String::from_iter(window)))
}

/// The share of values that are hidden, each in plain text and inside a JSON string.
fn recall(forms: &str) -> f64 {
    let mut rng = Rng::with_seed(1);
    let mut missed = 0;
    for form in forms.lines() {
        let mut misses = Vec::new();
        for _ in 0..VALUES_PER_FORM {
            let value = if form.contains('§') { password(&mut rng) } else { key(&mut rng) };
            let plain = form.replace('⏎', "\n").replace(['§', '¤'], &value);
            let escaped = json!({ "text": format!("one\n{plain}\ntwo") }).to_string();
            misses.extend([plain, escaped].into_iter().filter(|text| leaks(text, &value)));
        }
        if let Some(example) = misses.first() {
            println!("{} missed, such as {example:?}", misses.len());
        }
        missed += misses.len();
    }
    let count = forms.lines().count();
    let share = 1.0 - missed as f64 / (2 * VALUES_PER_FORM * count) as f64;
    println!("{count} forms: {:.2}% hidden", 100.0 * share);
    share
}

#[test]
fn random_values_are_hidden_in_every_usual_form() {
    let forms = include_str!("forms.txt");
    assert!(forms.lines().count() >= 60);
    assert!(recall(forms) >= 0.99);
}

/// These forms were written after the rules, to measure forms that the rules were not made for.
#[test]
fn random_values_are_hidden_in_further_forms() {
    assert!(recall(include_str!("more_forms.txt")) >= 0.99);
}
