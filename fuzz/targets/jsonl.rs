//! Splitting lines in both directions, recovering records, and masking their text.
#![no_main]

use threadline_core::{
    jsonl::{self, Json, Lines, LinesBack},
    text,
};
use threadline_history::secrets::mask;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut source, mut forward, mut lines) = (data, Vec::new(), Lines::new(0..u64::MAX));
    while let Some(line) = lines.next(&mut source).unwrap() {
        forward.push((line.offset, line.bytes.to_vec()));
        let line = text::lossy(line.bytes);
        jsonl::records(&line, |record: &Json<'_>, _, raw| {
            assert!(Json::of(raw).is_present());
            record.for_each_text(|text| drop(mask(text)));
        });
        // The scanner leaves escapes to the decoder, and agrees with serde_json on everything else.
        if !line.contains('\\') && line.len() < jsonl::MAX_DEPTH as usize && line.trim() != "null" {
            let is_json = serde_json::from_str::<&serde_json::value::RawValue>(&line).is_ok();
            assert_eq!(Json::of(&line).is_present(), is_json);
        }
        mask(&line);
    }
    let mut lines = LinesBack::new(0..data.len() as u64);
    while let Some(line) = lines.next(&mut source, 0).unwrap() {
        assert_eq!(forward.pop(), Some((line.offset, line.bytes.to_vec())));
    }
    assert!(forward.is_empty());
});
