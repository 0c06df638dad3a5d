//! Finding flags among the arguments that a caller passes to an agent.

/// Removes each use of a flag whose value `is_wanted`, and gives the last such value.
pub(crate) fn take_flag(args: &mut Vec<String>, names: &[&str], is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let mut last = None;
    let mut index = 0;
    while index < args.len() && args[index] != "--" {
        let found = names.iter().find_map(|name| flag_value(&args[index..], name));
        match found.filter(|(value, _)| is_wanted(value)) {
            Some((value, length)) => {
                last = Some(value.to_owned());
                args.drain(index..index + length);
            }
            None => index += 1,
        }
    }
    last
}

/// The value of the flag that `args` start with, and how many arguments it takes: `-p x`, `-p=x` or `-px`.
fn flag_value<'a>(args: &'a [String], name: &str) -> Option<(&'a str, usize)> {
    let rest = args.first()?.strip_prefix(name)?;
    if rest.is_empty() {
        return Some((args.get(1)?, 2));
    }
    match rest.strip_prefix('=') {
        Some(value) => Some((value, 1)),
        None if name.starts_with("--") => None,
        None => Some((rest, 1)),
    }
}
