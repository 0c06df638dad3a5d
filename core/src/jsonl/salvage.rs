//! Parsing a line, and recovering the intact records of a damaged one.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Deserializer;

/// How many cut records and unclosed objects one line may hold before the rest of it is given up. Each can cost a
/// pass over the line.
const MAX_LONG_FAILURES: usize = 64;
/// A failed parse that ends within this many bytes is cheap enough not to count.
const SHORT_FAILURE: usize = 64;

/// What kind of line a record came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Nothing but whole records comes before it on its line.
    Intact,
    /// It follows a cut record or other garbage, so the program that wrote the file may not see it.
    Salvaged,
}

/// What is wrong with a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    /// Where in the line the damage starts.
    pub at: usize,
    /// How many records were recovered.
    pub recovered: usize,
}

/// Calls `each` with every intact record of `line` and its text. Returns the damage, unless the line was exactly one.
pub fn records<'a, T: Deserialize<'a>>(line: &'a str, mut each: impl FnMut(T, Origin, &'a str)) -> Option<Damage> {
    if line.starts_with('{')
        && let Ok(record) = serde_json::from_str(line)
    {
        each(record, Origin::Intact, line);
        return None;
    }
    let (mut from, mut recovered, mut failures) = (0, 0, 0);
    let (mut damaged_at, mut intact_to, mut origin) = (None, 0, Origin::Intact);
    while failures < MAX_LONG_FAILURES
        && let Some(start) = line[from..].find('{').map(|at| from + at)
    {
        from = start + 1;
        if !line[from..].trim_start().starts_with('"') {
            continue;
        }
        let mut stream = Deserializer::from_str(&line[start..]).into_iter::<IgnoredAny>();
        if let Some(Err(error)) = stream.next() {
            failures += usize::from(error.column() > SHORT_FAILURE);
            continue;
        }
        from = start + stream.byte_offset();
        // An object inside a cut record is followed by more of that record.
        let stands_alone = !line[from..].trim_start().starts_with([',', '}', ']']);
        if stands_alone && let Ok(record) = serde_json::from_str(&line[start..from]) {
            if !line[intact_to..start].trim().is_empty() {
                origin = Origin::Salvaged;
                damaged_at.get_or_insert(intact_to);
            }
            each(record, origin, &line[start..from]);
            recovered += 1;
            intact_to = from;
            if from < line.len() {
                damaged_at.get_or_insert(from);
            }
        }
    }
    Some(Damage { at: damaged_at.unwrap_or(0), recovered })
}
