//! Values in the column that a name heads: in a table, in CSV, or in SQL's `INSERT`.

use std::ops::Range;

use crate::{
    Secret,
    names::Name,
    text::{self, REACH, byte, byte_before},
    value::{self, Syntax, Value},
};

/// Remembers the last table, so that its rows are read once for each column and never as headers.
#[derive(Default)]
pub(crate) struct Reader {
    rows: Range<usize>,
}

impl Reader {
    /// Adds the credentials under `name` to `found`.
    pub(crate) fn read(&mut self, text: &[u8], name: &Name, found: &mut Vec<Secret>) {
        if name.is_vague || self.rows.contains(&name.range.start) {
            return;
        }
        let is_padding = |byte| b" \"`*".contains(&byte);
        let left = byte_before(
            text,
            text::skip_back(text, name.range.start, |byte| is_padding(byte) || byte.is_ascii_alphabetic()),
        );
        let right = byte(text, text::skip(text, name.range.end, is_padding));
        let Some(delimiter) = [right, left].into_iter().find(|byte| b"|,\t".contains(byte)) else {
            return self.read_aligned(text, name, found);
        };
        if delimiter == b','
            && let Some(range) = inserted(text, name)
        {
            return found.push(Secret::new("assigned-secret", range, text));
        }
        let start = text::skip_back(text, name.range.start, |byte| byte != b'\n' && byte != b'\\');
        let Some((header, mut at)) = line(text, start) else { return };
        let is_heading = |byte: &u8| text::is_in_name(*byte) || is_padding(*byte) || *byte == delimiter;
        let is_prose = delimiter == b',' && text::contains(&text[header.clone()], ", ");
        if is_prose || !text[header.clone()].iter().all(is_heading) {
            return;
        }
        let count = |range: Range<usize>| text[range].iter().filter(|byte| **byte == delimiter).count();
        let (column, columns) = (count(start..name.range.start), count(header));
        self.rows = at..at;
        while let Some((row, next)) = line(text, at) {
            let is_rule = !row.is_empty() && text[row.clone()].iter().all(|byte| b"-+|:= ".contains(byte));
            if !is_rule && count(row.clone()) != columns {
                break;
            }
            let cell = cell(text, row, delimiter, column)
                .filter(|cell| value::is_credential(text, cell, name.class, Syntax::Loose));
            found.extend(cell.map(|cell| Secret::new("assigned-secret", cell.range, text)));
            at = next;
        }
        self.rows.end = at;
    }

    /// Reads a column that only spaces set apart, whose values start where its heading does.
    fn read_aligned(&mut self, text: &[u8], name: &Name, found: &mut Vec<Secret>) {
        if !text[..name.range.start].ends_with(b"  ") || !text[name.range.start].is_ascii_uppercase() {
            return;
        }
        let start = text::word_start(text, name.range.start, |byte| byte == b' ' || text::is_in_name(byte));
        let Some((header, mut at)) = line(text, start) else { return };
        let is_heading = text[header].iter().all(|byte| *byte == b' ' || text::is_in_name(*byte));
        if !is_heading || text[start..name.range.start].trim_ascii().is_empty() {
            return;
        }
        self.rows = at..at;
        while let Some((row, next)) = line(text, at) {
            let cell = row.start + name.range.start - start;
            if cell >= row.end || text[cell - 1] != b' ' {
                break;
            }
            let range = value::credential(&text[..row.end], cell, name.class, Syntax::Loose);
            found.extend(range.map(|range| Secret::new("assigned-secret", range, text)));
            at = next;
        }
        self.rows.end = at;
    }
}

/// The line that starts at `start` and the start of the next, unless it is too long for a table's.
fn line(text: &[u8], start: usize) -> Option<(Range<usize>, usize)> {
    let end = (start..start + REACH).find(|at| text::ends_line(text, *at) && byte(text, at + 1) != b',')?;
    (start < text.len()).then(|| (start..end, text::line_break(text, end).unwrap_or(end + 1)))
}

fn cell(text: &[u8], row: Range<usize>, delimiter: u8, column: usize) -> Option<Value> {
    let mut cells = text[row.clone()].split(|byte| *byte == delimiter);
    let start = row.start + cells.by_ref().take(column).map(|cell| cell.len() + 1).sum::<usize>();
    let end = start + cells.next()?.len();
    let is_padding = |byte| b" \"`\\".contains(&byte);
    let range = text::skip(text, start, is_padding)..text::skip_back(text, end, is_padding);
    (!range.is_empty()).then_some(Value { range, is_quoted: false })
}

/// The value in `(user, password) VALUES ('a', 'value')`.
fn inserted(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let is_in_list = |byte| text::is_in_name(byte) || b" ,\"`".contains(&byte);
    let close = text::skip(text, name.range.end, is_in_list);
    let keyword = text::skip(text, close + 1, |byte| byte.is_ascii_whitespace());
    if byte(text, close) != b')' || !text.get(keyword..keyword + 6)?.eq_ignore_ascii_case(b"values") {
        return None;
    }
    let open = text::skip_back(text, name.range.start, is_in_list);
    let column = text[open..name.range.start].iter().filter(|byte| **byte == b',').count();
    let mut at = text::skip(text, keyword + 6, |byte| byte.is_ascii_whitespace() || byte == b'(');
    for _ in 0..column {
        if byte(text, at) == b'\'' {
            at = text::skip(text, at + 1, |byte| byte != b'\'');
        }
        at = text::skip_blanks(text, text::skip(text, at, |byte| byte != b',') + 1);
    }
    (byte(text, at) == b'\'').then(|| value::credential(text, at, name.class, Syntax::Literal))?
}
