//! The canvas render file: `.sapiom/canvas/renders/<slug>-<hash>.html`.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use threadline_core::Result;

use crate::{
    Workspace,
    workspace::{RENDERS, sha256},
};

/// A page that a host has rendered for a project.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CanvasPage {
    /// The project's directory. A relative one is taken from the workspace's.
    pub project: PathBuf,
    /// The page.
    pub html: String,
    /// Whether the page is only a placeholder or an error panel.
    #[serde(default)]
    pub failed: bool,
    /// Whether a person asked for it, and so should see even a failure.
    #[serde(default)]
    pub retry: bool,
}

/// What became of a [`CanvasPage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum CanvasOutcome {
    /// The file now holds it.
    Written,
    /// The file held it already.
    Unchanged,
    /// An automatic refresh failed, so the earlier page stays.
    Kept,
}

/// A project's render file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SavedCanvas {
    /// The file.
    pub path: String,
    /// What was done.
    pub outcome: CanvasOutcome,
}

impl Workspace {
    /// Saves a project's render, unless that would replace an earlier one with a failure that nobody asked to see.
    pub fn save_canvas(&self, page: &CanvasPage) -> Result<SavedCanvas> {
        let name = format!("{RENDERS}/{}", file_name(&self.directory.join(&page.project)));
        let writer = self.lock(&name)?;
        let outcome = match self.read(&name)? {
            Some(earlier) if earlier == page.html.as_bytes() => CanvasOutcome::Unchanged,
            Some(_) if page.failed && !page.retry => CanvasOutcome::Kept,
            _ => {
                writer.write(&name, &page.html)?;
                CanvasOutcome::Written
            }
        };
        Ok(SavedCanvas { path: self.checked_path(&name)?.to_string_lossy().into_owned(), outcome })
    }
}

/// Studio hashes the path as Node's `path.resolve` gives it: without `..`, and with links unresolved.
fn file_name(project: &Path) -> String {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(project).as_deref().unwrap_or(project).components() {
        match component {
            Component::ParentDir => {
                resolved.pop();
            }
            other => resolved.push(other),
        }
    }
    let folder = resolved.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug = if words.is_empty() { "workflow".to_owned() } else { words.join("-") };
    format!("{slug}-{:.8}.html", sha256(resolved.to_string_lossy().as_bytes()))
}
