//! The history crate through its public API, on scratch homes.

mod bad_input;
mod briefings;
mod claude_listing;
mod codex_listing;
mod cursors;
mod folders;
mod freshness;
mod home;
mod keeping;
#[cfg(target_os = "linux")]
mod owners;
mod places;
mod prompts;
mod secrets;
mod studio;
mod transcripts;
mod verification;
mod wanted;
mod windows;
mod worktrees;
