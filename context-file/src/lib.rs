//! Keeps Agent Studio's context and canvas files in a project safe.
//!
//! A [`Workspace`] is a project's `.sapiom` folder. It makes the context file agree with a [`ContextSpec`],
//! saves a [`CanvasPage`], and plans and applies repairs. It writes through no link and never leaves half a file.
//!
//! ```
//! use threadline_context_file::{ContextOutcome, ContextSession, ContextSpec, Workspace};
//! use threadline_core::{Agent, Stores};
//!
//! # let (home, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let cwd = project.path().display().to_string();
//! let workspace = Workspace::new(&Stores::in_home(home.path())?, &cwd);
//! let session = ContextSession { id: "tab-1".into(), cwd, harness: Agent::Codex };
//! let spec = ContextSpec { session, bound_agent: None, agents: Vec::new() };
//! assert_eq!(workspace.prepare(&spec)?.outcome, ContextOutcome::Rewritten);
//! assert_eq!(workspace.prepare(&spec)?.outcome, ContextOutcome::Current);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod canvas;
mod context;
mod format;
mod repair;
mod workspace;

pub use canvas::{CanvasOutcome, CanvasPage, SavedCanvas};
pub use context::{ContextOutcome, PreparedContext};
pub use format::{ContextProject, ContextSession, ContextSpec};
pub use repair::{ContextState, Inspection, RepairAction, RepairPlan, RepairStep};
pub use workspace::Workspace;
