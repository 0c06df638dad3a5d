//! JSONL reading: every way of reading agrees with splitting the whole file, and damage costs only itself.

use std::io;

use proptest::{prelude::*, test_runner::RngSeed};
use threadline_core::{
    json_object,
    jsonl::{self, Integrity, Json, Lines, LinesBack, MAX_LINE, Source},
    text,
};

/// Gives at most `.1` bytes a read.
struct Chunked<'a>(&'a [u8], usize);

impl Source for Chunked<'_> {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.0.read_at(&mut buffer[..len], offset)
    }
}

/// A source that is computed, so that it can be larger than memory, and that notes its largest read.
struct Computed<F>(F, usize);

impl<F: FnMut(&mut [u8], u64) -> usize> Source for Computed<F> {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.1 = self.1.max(buffer.len());
        Ok(self.0(buffer, offset))
    }
}

type Found = Vec<(u64, Vec<u8>)>;

fn forward(source: &mut dyn Source) -> Found {
    let (mut lines, mut found) = (Lines::new(0..u64::MAX), Vec::new());
    while let Some(line) = lines.next(source).unwrap() {
        found.push((line.offset, line.bytes.to_vec()));
    }
    found
}

fn backward(source: &mut dyn Source, window: std::ops::Range<u64>) -> Found {
    let (mut lines, mut found) = (LinesBack::new(window), Vec::new());
    while let Some(line) = lines.next(source, 0).unwrap() {
        found.insert(0, (line.offset, line.bytes.to_vec()));
    }
    found
}

fn split(bytes: &[u8]) -> Found {
    let mut offset = 0;
    let lines = bytes.split(|byte| *byte == b'\n').map(|line| {
        offset += line.len() as u64 + 1;
        (offset - line.len() as u64 - 1, line.trim_ascii().to_vec())
    });
    lines.filter(|(_, line)| !line.is_empty()).collect()
}

json_object! {
    struct Numbered<'a> { "n" => n }
}

fn numbers(line: &[u8]) -> (Vec<(u64, Integrity)>, Option<usize>) {
    let mut found = Vec::new();
    let each = |record: &Numbered, origin, _| found.extend(record.n.number().map(|n| (n, origin)));
    let damage = jsonl::records(&text::lossy(line), each);
    (found, damage.map(|damage| damage.at))
}

fn file() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        Just(b"\n".to_vec()),
        Just(b"\r\n".to_vec()),
        prop::collection::vec(0..0xe0u8, 0..40),
        (0..40_000usize).prop_map(|len| vec![b'x'; len]),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_chunking_agrees_with_the_whole_file(bytes in file(), chunk in 1..20_000usize) {
        prop_assert_eq!(forward(&mut Chunked(&bytes, chunk))  , split(&bytes));
    }

    #[test]
    fn any_tail_window_holds_the_lines_that_start_in_it(bytes in file(), chunk in 1..20_000usize, part in 0.0..1.1) {
        let start = ((bytes.len() as f64 * (1.0 - part)) as u64).min(bytes.len() as u64);
        let mut expected = split(&bytes);
        // A window that starts at byte 1 has read the file's first byte, and so all of its first line.
        expected.retain(|(offset, _)| *offset >= start || start == 1);
        prop_assert_eq!(backward(&mut Chunked(&bytes, chunk), start..bytes.len() as u64), expected);
    }

    #[test]
    fn a_record_survives_any_cut_before_it(cut in 1..75usize) {
        let first = r#"{"a":{"n":7,"b":[{"n":8},{"c":"{\"n\":9} {"}]},"d":"quote \" and \\","e":10}"#;
        let (found, damage) = numbers(format!(r#"{}{{"n":2}}"#, &first[..cut]).as_bytes());
        prop_assert_eq!(found.last(), Some(&(2, Integrity::Salvaged)));
        prop_assert_eq!(damage, Some(0));
    }
}

#[test]
fn damage_is_located_and_costs_only_itself() {
    use Integrity::{Intact, Salvaged};
    assert_eq!(numbers(br#"{"n":1}"#), (vec![(1, Intact)], None));
    assert_eq!(numbers(br#"{"n":1}{"n":2}"#), (vec![(1, Intact), (2, Intact)], Some(7)));
    assert_eq!(numbers(br#"{"n":1}{"n":2,"cu"#), (vec![(1, Intact)], Some(7)));
    assert_eq!(numbers(b"\0\0\0{\"n\":1}\0\0"), (vec![(1, Salvaged)], Some(0)));
    assert_eq!(numbers(br#"{"a":{"n":5},"b":"cu{ "n": 1 }"#), (vec![(1, Salvaged)], Some(0)));
    assert_eq!(numbers(b"{\"s\":\"\xff \\ud83d\",\"n\":1}"), (vec![(1, Intact)], None));
    assert_eq!(numbers(b"[1]"), (vec![], Some(0)));
    assert_eq!(numbers(r#"{"a":"#.repeat(200_000).as_bytes()), (vec![], Some(0)));
}

#[test]
fn lone_surrogates_become_one_replacement_each() {
    assert_eq!(Json::of(r#""a\ud83d \udc00\ud83d\ude80\n""#).text().unwrap(), "a\u{fffd} \u{fffd}🚀\n");
    let mut texts = Vec::new();
    Json::of(r#"{"key" : ["a\"", {"\ud83d": "b"}], "n": 1}"#).for_each_text(|text| texts.push(text.to_owned()));
    assert_eq!(texts, ["a\"", "b"]);
}

#[test]
fn a_line_over_the_limit_is_skipped_without_being_held() {
    let (end, rest) = (MAX_LINE + 1, b"\n{}\n");
    let mut source = Computed(
        |buffer: &mut [u8], offset: u64| match end.checked_sub(offset) {
            Some(left @ 1..) => {
                let len = buffer.len().min(left as usize);
                buffer[..len].fill(b'x');
                len
            }
            _ => (&rest[..]).read_at(buffer, offset - end).unwrap(),
        },
        0,
    );
    assert_eq!(forward(&mut source), [(0, vec![]), (end + 1, b"{}".to_vec())]);
    assert!(source.1 <= 1 << 20);
}

#[test]
fn a_source_that_shrinks_keeps_the_lines_that_remain() {
    let whole = "{}\n".repeat(20_000);
    let shrinking = || {
        let (bytes, mut reads) = (whole.as_bytes(), 0);
        let read = move |buffer: &mut [u8], offset| {
            reads += 1;
            (&bytes[..if reads > 1 { 30_000 } else { bytes.len() }]).read_at(buffer, offset).unwrap()
        };
        Computed(read, 0)
    };
    assert_eq!(forward(&mut shrinking()), split(&whole.as_bytes()[..30_000]));
    assert!(backward(&mut shrinking(), 0..60_000).starts_with(&split(&whole.as_bytes()[..30_000])));
}
