//! Codex's store: a live and an archived rollout, names, the prompt log and a compressed rollout.
#![no_main]

const FILES: &[&str] = &[
    ".codex/sessions/rollout-0-01a40e71-9d20-7f3a-b2c8-5e64a0d17b93.jsonl",
    ".codex/archived_sessions/rollout-0-01a3c0de-52e0-7c41-a6d3-8b17f4e92c05.jsonl",
    ".codex/session_index.jsonl",
    ".codex/history.jsonl",
    ".codex/sessions/rollout-0-00000000-0000-7000-8000-000000000000.jsonl.zst",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| threadline_fuzz::read(FILES, data));
