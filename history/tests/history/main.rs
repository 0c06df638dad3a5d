//! The history crate through its public API, on scratch homes.

mod bad_input;
mod briefings;
mod claude_listing;
mod codex_listing;
mod freshness;
mod home;
mod keeping;
mod places;
mod secrets;
mod studio;
mod transcripts;
mod verification;
mod windows;
mod worktrees;
