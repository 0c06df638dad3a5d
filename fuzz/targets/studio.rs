//! Agent Studio's event log, registry and archive, and a kept record of the same conversation.
#![no_main]

const FILES: &[&str] = &[
    ".sapiom/harness/events.ndjson",
    ".sapiom/harness/sessions.json",
    ".sapiom/harness/records/tab.json",
    ".threadline/records/claude-code/00000001-0000-4000-8000-000000000000.jsonl",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| threadline_fuzz::read(FILES, data));
