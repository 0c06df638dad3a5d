//! The whole environment that a host spawns an agent with.

use std::collections::BTreeMap;

/// Applies a plan's `changes` to `base`. A change to `None` unsets the variable. On Windows, names ignore case.
pub(super) fn merge(
    mut base: BTreeMap<String, String>,
    changes: BTreeMap<String, Option<String>>,
) -> BTreeMap<String, String> {
    for (name, value) in changes {
        base.retain(|other, _| !is_same_name(&name, other));
        if let Some(value) = value {
            base.insert(name, value);
        }
    }
    base
}

fn is_same_name(one: &str, other: &str) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}
