//! The name of the folder in which Claude Code keeps a directory's conversations.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

/// A longer name is cut here and given a hash.
const MAX_NAME: usize = 200;
/// Where the file system refuses longer names, one is cut to this length, and ends in a 16-digit hash.
const SHORT_NAME: usize = 143;
const SHORT_HASH: usize = 17;

/// The folder names that a directory can have. The rule is lossy, so a match shows only that it may be that one.
#[derive(Debug)]
pub(super) struct FolderName(String);

impl FolderName {
    pub(super) fn of(directory: &str) -> FolderName {
        let keep = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
        FolderName(directory.encode_utf16().map(keep).collect())
    }

    /// Versions differ in the hash that ends a shortened name, so those are matched by what comes before it.
    pub(super) fn matches(&self, folder: &str) -> bool {
        let full = self.0.as_str();
        let shares = |len: usize| full.get(..len).is_some_and(|start| folder.starts_with(start));
        folder == full
            || (full.len() > MAX_NAME && shares(MAX_NAME))
            || (full.len() > SHORT_NAME && folder.len() == SHORT_NAME && shares(SHORT_NAME - SHORT_HASH))
    }
}

/// Whether the rule made this name from a path, on any system. `CLAUDE_CODE_PROJECT_DIR_NAME` gives other names.
pub(super) fn is_from_path(folder: &str) -> bool {
    matches!(folder.as_bytes(), [b'-', ..] | [_, b'-', b'-', ..])
}

/// The directories that a folder's name most likely stands for, going by how much of it leads toward `near`.
pub(super) fn likely_directories(folder: &str, near: &Path) -> Vec<PathBuf> {
    let split = near.ancestors().find_map(|ancestor| {
        let rest = folder.strip_prefix(FolderName::of(ancestor.to_str()?).0.trim_end_matches('-'))?;
        Some((ancestor, rest.strip_prefix('-').filter(|rest| !rest.starts_with('-'))?))
    });
    split.map_or_else(Vec::new, |(above, rest)| {
        vec![above.join(rest), above.join(rest.replace('-', MAIN_SEPARATOR_STR))]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_rule_of_every_version() {
        let long = format!("/{}", "x".repeat(249));
        let cases = [
            ("/home/dev/my app.v2_x", "-home-dev-my-app-v2-x".to_owned(), true),
            ("/w/项目🚀", "-w-----".to_owned(), true),
            ("C:\\Users\\dev", "C--Users-dev".to_owned(), true),
            ("/home/dev", "-home-dev-app".to_owned(), false),
            (&long, format!("-{}", "x".repeat(249)), true),
            (&long, format!("-{}-1a2b3c", "x".repeat(199)), true),
            (&long, format!("-{}-0123456789abcdef", "x".repeat(125)), true),
            (&long, format!("-{}", "x".repeat(150)), false),
        ];
        for (directory, folder, expected) in cases {
            assert_eq!(FolderName::of(directory).matches(&folder), expected, "{folder}");
        }
    }
}
