//! Claude Code's store: two transcripts, the prompt log and a subagent.
#![no_main]

const FILES: &[&str] = &[
    ".claude/projects/-home-dev-shop/3f2a9c1e-7b4d-4e8a-9c55-1d0e6f8a2b71.jsonl",
    ".claude/projects/-home-dev-shop/b81d44f0-25c6-4a3b-8e19-c7a95d3e0f42.jsonl",
    ".claude/history.jsonl",
    ".claude/projects/-home-dev-shop/agent-a.jsonl",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| threadline_fuzz::read(FILES, data));
