//! Whether a conversation's earlier attempts allow another launch.

use threadline_core::{Code, Error, Finding, Result, Stores};

use crate::launch_folder::LaunchFolder;

/// Refuses a launch that earlier attempts rule out, and gives warnings about the others.
///
/// The caller has made sure that no other host holds the lease.
pub(crate) fn check_earlier_attempts(
    stores: &Stores,
    log: &LaunchFolder,
    prompted: bool,
    key: Option<&str>,
) -> Result<Vec<Finding>> {
    let predecessor = log.predecessor(stores)?;
    let mut attempts = Vec::new();
    for source in predecessor.iter().chain([log]) {
        // Of the predecessor's attempts, only the one that began this conversation counts.
        let is_own_log = std::ptr::eq(source, log);
        let counts = |target: &Option<String>| is_own_log || target.as_ref() == Some(&log.id);
        let recorded = source.attempts()?;
        if let Some(key) = key
            && let Some(completion) = source.completion(&recorded, key)?
            && counts(&completion.target)
        {
            let message = format!("attempt {} of {} completed with the key {key:?}", completion.number, source.id);
            return Err(Error::new(Code::AlreadyCompleted, message));
        }
        for attempt in recorded {
            if counts(&attempt.target.id) {
                attempts.push((source, attempt));
            }
        }
    }
    let mut warnings = Vec::new();
    for (index, (source, attempt)) in attempts.iter().enumerate() {
        let Some(problem) = attempt.problem(source, None) else { continue };
        if attempt.blocks(prompted, key) {
            return Err(problem.into());
        }
        let is_latest = index + 1 == attempts.len();
        if attempt.deserves_warning(is_latest) {
            warnings.push(problem);
        }
    }
    Ok(warnings)
}
