//! Spending a briefing's budget by importance.
//!
//! A [`Detail`] says how much of everything a page shows. It starts at nothing and is raised one step at a time, until
//! a step would go over the budget. So nothing is cut while there is room, and a larger budget only adds.

use super::{
    material::Material,
    page::{self, ESSENTIAL_KINDS, Page},
};

/// How much a page shows. Lengths are in bytes, and text that is cut keeps both ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Detail {
    /// How many kinds of essential part are shown, and the length of each.
    pub(super) essentials: usize,
    pub(super) essential_len: usize,
    /// How many of the latest turns are shown, and the length of each prompt and reply that is not essential.
    pub(super) turns: usize,
    pub(super) turn_len: usize,
    /// How many prompts of the turns before those are listed, in a line each.
    pub(super) earlier_prompts: usize,
    pub(super) files: usize,
    pub(super) commands: usize,
}

const LEAST: Detail =
    Detail { essentials: 0, essential_len: 240, turns: 0, turn_len: 700, earlier_prompts: 0, files: 0, commands: 0 };
const ALL: usize = usize::MAX;

/// A field of [`Detail`], and how far to raise it.
type Step = (fn(&mut Detail) -> &mut usize, usize);

/// The steps, the most important first.
const STEPS: &[Step] = &[
    (|detail| &mut detail.essentials, ESSENTIAL_KINDS),
    (|detail| &mut detail.essential_len, ALL),
    (|detail| &mut detail.turns, 3),
    (|detail| &mut detail.files, 15),
    (|detail| &mut detail.commands, 6),
    (|detail| &mut detail.earlier_prompts, 60),
    (|detail| &mut detail.turns, 10),
    (|detail| &mut detail.files, 40),
    (|detail| &mut detail.turn_len, 1500),
    (|detail| &mut detail.commands, 12),
    (|detail| &mut detail.earlier_prompts, ALL),
    (|detail| &mut detail.turns, ALL),
    (|detail| &mut detail.turn_len, ALL),
    (|detail| &mut detail.files, ALL),
    (|detail| &mut detail.commands, ALL),
];

/// The fullest page of at most `budget` UTF-16 units, or the least page if even that is over.
pub(super) fn fit(material: &Material<'_>, budget: usize) -> Page {
    let mut detail = LEAST;
    for (field, target) in STEPS {
        let fits = |value: usize| {
            let mut raised = detail;
            *field(&mut raised) = value;
            page::render(material, &raised).text.encode_utf16().count() <= budget
        };
        let reached = largest(*field(&mut detail.clone()), *target, fits);
        *field(&mut detail) = reached;
        if reached < *target {
            break;
        }
    }
    page::render(material, &detail)
}

/// The largest value from `low` to `high` that fits, or `low`. Values grow until one fails, so that no page is
/// rendered that is many times the budget.
fn largest(mut low: usize, high: usize, fits: impl Fn(usize) -> bool) -> usize {
    /// No transcript has this many turns, or a text this long.
    const BEYOND_ANY: usize = 1 << 28;
    let mut too_large = loop {
        let next = if low >= BEYOND_ANY { high } else { (low * 4 + 1).min(high) };
        if !fits(next) {
            break next.min(BEYOND_ANY * 4);
        }
        if next == high {
            return high;
        }
        low = next;
    };
    while low + 1 < too_large {
        let middle = low.midpoint(too_large);
        if fits(middle) {
            low = middle;
        } else {
            too_large = middle;
        }
    }
    low
}
