//! Masking in listings.

use crate::home::{Home, chat, noise, token};

#[test]
fn a_title_is_masked_before_it_is_cut() {
    let key = format!("1\t-----BEGIN PRIVATE {}-----\n2\t{}", "KEY", noise(64));
    for prompt in [format!("{} {}", "word ".repeat(20), token()), key] {
        let home = Home::new();
        home.claude(1, &chat(&[&prompt]));
        let title = home.rows()[0]["title"].to_string();
        assert!(title.contains("[masked]") && !title.contains(&noise(8)), "{title}");
    }
}
