//! The detector's tests. Credentials are made up when they run, so that no scanner takes these files for a leak.

mod cases;
mod recall;

const ALPHANUMERIC: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

fn random(rng: &mut fastrand::Rng, alphabet: &str, len: usize) -> String {
    let characters: Vec<char> = alphabet.chars().collect();
    (0..len).map(|_| characters[rng.usize(..characters.len())]).collect()
}
