//! Windows paths as text, on any system: a home that was copied from Windows is full of them.

/// The plain spelling of an absolute Windows path, or `None` for any other path.
///
/// It has an upper-case drive letter and backslashes, and no `\\?\`, `.`, `..` or trailing separator. The case of
/// the names is kept.
///
/// ```
/// use threadline_core::windows_path::plain;
///
/// assert_eq!(plain(r"\\?\c:\work\app\").as_deref(), Some(r"C:\work\app"));
/// assert_eq!(plain("/work/app"), None);
/// ```
pub fn plain(path: &str) -> Option<String> {
    let unprefixed = path.strip_prefix(r"\\?\").or_else(|| path.strip_prefix(r"\\.\"));
    let local = unprefixed.unwrap_or(path);
    if let [drive, b':', b'\\' | b'/', ..] = local.as_bytes()
        && drive.is_ascii_alphabetic()
    {
        let drive = char::from(drive.to_ascii_uppercase());
        return Some(format!(r"{drive}:\{}", join_names(&local[3..], 0)));
    }
    let share = match unprefixed {
        Some(rest) if rest.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(r"UNC\")) => &rest[4..],
        // A volume or a device has no spelling without its prefix.
        _ => path.strip_prefix(r"\\")?,
    };
    Some(format!(r"\\{}", join_names(share, 2)))
}

/// The ways that programs write a [`plain`] path: with either separator, and its drive letter in either case.
pub(crate) fn spellings(plain: &str) -> Vec<String> {
    let mut all = vec![plain.to_owned()];
    if let Some((drive, rest)) = plain.split_once(':').filter(|(drive, _)| drive.len() == 1) {
        all.push(format!("{}:{rest}", drive.to_ascii_lowercase()));
    }
    let with_slashes: Vec<String> = all.iter().map(|spelling| spelling.replace('\\', "/")).collect();
    all.extend(with_slashes);
    all
}

/// Joins the names in `path` with backslashes. `..` does not remove the first `root_names`, a server and its share.
fn join_names(path: &str, root_names: usize) -> String {
    let mut names = Vec::new();
    for name in path.split(['\\', '/']) {
        match name {
            "" => {}
            _ if names.len() < root_names => names.push(name),
            "." => {}
            ".." => names.truncate(root_names.max(names.len().saturating_sub(1))),
            _ => names.push(name),
        }
    }
    names.join(r"\")
}
