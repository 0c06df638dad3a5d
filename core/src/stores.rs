//! Where each program keeps its files.

use std::{
    env,
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{Agent, Code, Error, IoContext, Result, file, place::absolute, text};

/// The largest `config.toml` of Codex's that is read.
const MAX_CODEX_CONFIG: u64 = 16 << 20;

/// What chose a store's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ChosenBy {
    /// The caller named it, or the home that holds it.
    Argument,
    /// An environment variable.
    Variable,
    /// The agent's own configuration file.
    Configuration,
    /// It is the usual place in the user's home.
    Default,
}

/// An absolute path, and what chose it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The folder. It need not exist.
    pub path: PathBuf,
    /// What chose it.
    pub chosen_by: ChosenBy,
}

/// The paths that a caller names. Any that it leaves out are found as the agents find them.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct StoreOptions {
    /// The home that holds the stores. Naming it switches the environment variables off.
    pub home: Option<PathBuf>,
    /// Claude Code's store.
    pub claude_dir: Option<PathBuf>,
    /// Codex's store.
    pub codex_dir: Option<PathBuf>,
    /// Agent Studio's state root.
    pub state_root: Option<PathBuf>,
    /// Threadline's own folder.
    pub own_dir: Option<PathBuf>,
}

/// The stores that every API works on.
///
/// ```
/// let stores = threadline_core::Stores::in_home("/backups/laptop")?;
/// assert!(stores.codex_dir.path.ends_with("laptop/.codex"));
/// # Ok::<(), threadline_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stores {
    /// The home directory.
    pub home: Location,
    /// `CLAUDE_CONFIG_DIR`, or `<home>/.claude`.
    pub claude_dir: Location,
    /// `CODEX_HOME`, or `<home>/.codex`.
    pub codex_dir: Location,
    /// `sqlite_home` in Codex's `config.toml`, else `CODEX_SQLITE_HOME`, else Codex's store.
    pub codex_database_dir: Location,
    /// Agent Studio's state root: `<home>/.sapiom/harness`.
    pub state_root: Location,
    /// `THREADLINE_HOME`, or `<home>/.threadline`: the only store that Threadline writes.
    pub own_dir: Location,
}

impl Stores {
    /// The current user's stores, as the environment gives them. Fails if the user has no home.
    pub fn from_env() -> Result<Stores> {
        Stores::new(&StoreOptions::default())
    }

    /// The stores under `home`, whatever the environment says. Fails if `home` is an empty path.
    pub fn in_home(home: impl Into<PathBuf>) -> Result<Stores> {
        Stores::new(&StoreOptions { home: Some(home.into()), ..StoreOptions::default() })
    }

    /// The stores that `options` names, and the usual ones for the rest. A leading `~` is expanded.
    pub fn new(options: &StoreOptions) -> Result<Stores> {
        let home = match &options.home {
            Some(home) => locate(home, ChosenBy::Argument)?,
            None => locate(&user_home()?, ChosenBy::Default)?,
        };
        let inside = |name: &str| Location { path: home.path.join(name), chosen_by: home.chosen_by };
        let choose = |named: &Option<PathBuf>, variable: Option<&str>, usual: Location| {
            let value = variable.filter(|_| options.home.is_none()).and_then(env::var_os);
            match (named, value) {
                (Some(path), _) => locate(path, ChosenBy::Argument),
                (None, Some(value)) if !value.is_empty() => locate(value.as_ref(), ChosenBy::Variable),
                _ => Ok(usual),
            }
        };
        let store_of = |agent: Agent, named| choose(named, Some(agent.store_variable()), inside(agent.default_store()));
        let codex_dir = store_of(Agent::Codex, &options.codex_dir)?;
        let codex_database_dir = match configured_database_dir(&codex_dir.path, &home.path) {
            Some(path) => Location { path, chosen_by: ChosenBy::Configuration },
            None => choose(&options.codex_dir, Some("CODEX_SQLITE_HOME"), codex_dir.clone())?,
        };
        Ok(Stores {
            claude_dir: store_of(Agent::ClaudeCode, &options.claude_dir)?,
            codex_database_dir,
            codex_dir,
            state_root: choose(&options.state_root, None, inside(".sapiom/harness"))?,
            own_dir: choose(&options.own_dir, Some("THREADLINE_HOME"), inside(".threadline"))?,
            home,
        })
    }

    /// The store of one agent.
    pub fn of(&self, agent: Agent) -> &Location {
        agent.store_in(self)
    }
}

/// `sqlite_home` in Codex's `config.toml`. As in Codex, a relative path starts at that file's folder, `~` is the home,
/// and `..` is resolved without following links. A file that cannot be read or parsed sets nothing.
fn configured_database_dir(codex_dir: &Path, home: &Path) -> Option<PathBuf> {
    const KEY: &str = "sqlite_home";
    let bytes = file::read(&codex_dir.join("config.toml"), MAX_CODEX_CONFIG).ok()?;
    let content = text::of_file(&bytes);
    // Few people set it, and every command would pay for parsing the file.
    if !content.contains(KEY) {
        return None;
    }
    let config: toml::Table = content.parse().ok()?;
    let value = Path::new(config.get(KEY)?.as_str()?);
    let joined = match value.strip_prefix("~") {
        Ok(rest) => home.join(rest),
        Err(_) => codex_dir.join(value),
    };
    let mut folder = PathBuf::new();
    for component in joined.components() {
        match component {
            Component::ParentDir => drop(folder.pop()),
            other => folder.push(other),
        }
    }
    Some(folder)
}

fn user_home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::new(Code::InvalidArgument, "this user has no home directory: name one"))
}

fn locate(path: &Path, chosen_by: ChosenBy) -> Result<Location> {
    if path.as_os_str().is_empty() {
        return Err(Error::new(Code::InvalidArgument, "a store's path is empty"));
    }
    Ok(Location { path: absolute(path).reading(path)?.components().collect(), chosen_by })
}
