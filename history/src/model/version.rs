//! Comparing the agents' versions.

/// Whether an agent's `version` is earlier than `other`. An unknown one is.
pub(crate) fn is_before(version: &str, other: &[u32]) -> bool {
    version.split('.').map(|part| part.parse().unwrap_or(0)).lt(other.iter().copied())
}
