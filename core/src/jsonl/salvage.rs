//! Parsing a line, and recovering the intact records of a damaged one.

use super::{FromJson, Scanner};

/// How many cut records and unclosed objects one line may hold before the rest of it is given up. Each can cost a
/// pass over the line.
const MAX_LONG_FAILURES: usize = 64;
/// A failed parse that ends within this many bytes is cheap enough not to count.
const SHORT_FAILURE: usize = 64;
/// How many records are recovered from one line. A reader holds all that one line gives at once.
const MAX_RECOVERED: usize = 50_000;

/// What kind of line a record came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrity {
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
pub fn records<'a, T: FromJson<'a>>(line: &'a str, mut each: impl FnMut(&T, Integrity, &'a str)) -> Option<Damage> {
    let mut record = T::default();
    let mut scanner = Scanner::new(line);
    if line.starts_with('{') && record.read(&mut scanner).is_ok() && scanner.peek().is_none() {
        each(&record, Integrity::Intact, line);
        return None;
    }
    Some(salvage(line, each))
}

#[cold]
fn salvage<'a, T: FromJson<'a>>(line: &'a str, mut each: impl FnMut(&T, Integrity, &'a str)) -> Damage {
    let mut from = 0;
    let mut recovered = 0;
    let mut failures = 0;
    let mut damaged_at = None;
    let mut intact_to = 0;
    let mut origin = Integrity::Intact;
    while failures < MAX_LONG_FAILURES
        && recovered < MAX_RECOVERED
        && let Some(start) = line[from..].find('{').map(|at| from + at)
    {
        from = start + 1;
        if !line[from..].trim_start().starts_with('"') {
            continue;
        }
        let mut record = T::default();
        let mut scanner = Scanner::new(&line[start..]);
        if record.read(&mut scanner).is_err() {
            failures += usize::from(scanner.offset() > SHORT_FAILURE);
            continue;
        }
        from = start + scanner.offset();
        // An object inside a cut record is followed by more of that record.
        if matches!(scanner.peek(), Some(b',' | b'}' | b']')) {
            continue;
        }
        if !line[intact_to..start].trim().is_empty() {
            origin = Integrity::Salvaged;
            damaged_at.get_or_insert(intact_to);
        }
        each(&record, origin, &line[start..from]);
        recovered += 1;
        intact_to = from;
        if from < line.len() {
            damaged_at.get_or_insert(from);
        }
    }
    Damage { at: damaged_at.unwrap_or(0), recovered }
}
