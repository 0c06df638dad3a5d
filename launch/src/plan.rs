//! The command line that starts an agent.

use std::{
    collections::BTreeMap,
    env, fmt,
    path::{Path, PathBuf},
    process::Command,
};

use serde::{Deserialize, Serialize};
use threadline_core::{Agent, Code, Error, Result, text::shell_word};
use threadline_history::Selector;

use crate::agents::driver;

/// How an agent runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum LaunchMode {
    /// In a terminal, until the person leaves.
    #[default]
    Interactive,
    /// It answers one prompt and exits: `claude -p`, `codex exec`.
    Print,
    /// It answers one prompt as a stream of JSON events, and exits. Claude Code only.
    Task,
}

/// What to pass to an agent. Codex has no use for the three paths or for `maxTurns`, and goes without them.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct AgentOptions {
    /// The program, if not `claude` or `codex` from PATH.
    pub binary: Option<String>,
    /// Arguments that come before all others, such as the script for an interpreter.
    pub binary_args: Vec<String>,
    /// Variables to set, or with null, to unset.
    pub binary_env: BTreeMap<String, Option<String>>,
    /// How it runs.
    pub mode: LaunchMode,
    /// The first thing to send. Only an interactive launch can do without.
    pub prompt: Option<String>,
    /// Text to add to the system prompt.
    pub system_prompt: Option<String>,
    /// A file of further settings.
    pub settings_file: Option<PathBuf>,
    /// A file of MCP servers.
    pub mcp_config_file: Option<PathBuf>,
    /// A folder to load as a plugin.
    pub plugin_dir: Option<PathBuf>,
    /// The model.
    pub model: Option<String>,
    /// The most turns that it may take.
    pub max_turns: Option<u32>,
    /// Passes Agent Studio's flags, which let the agent act without asking.
    pub studio_permissions: bool,
    /// Further flags, which go just before the prompt.
    pub extra_args: Vec<String>,
}

/// A command line to build.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct PlanRequest {
    /// The agent; Claude Code by default.
    pub agent: Option<Agent>,
    /// The directory to run it in.
    pub cwd: PathBuf,
    /// The conversation to resume. Without one, a new one starts.
    pub resume: Option<String>,
    /// A UUID for the new conversation. Codex chooses its own.
    pub new_id: Option<String>,
    /// A file to add to the system prompt. Codex cannot take one.
    pub system_prompt_file: Option<PathBuf>,
    /// A profile for Codex to put over its configuration. Claude Code has none.
    pub profile: Option<String>,
    /// The prompt, the mode and the other options.
    pub options: AgentOptions,
}

/// A process to start. No shell is involved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Plan {
    /// The program.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Changes to the host's environment. Null unsets a variable.
    pub env: BTreeMap<String, Option<String>>,
    /// Its directory.
    pub cwd: String,
}

impl Plan {
    /// Builds a command line from the request alone: nothing is read, verified or leased.
    ///
    /// Fails with [`Code::InvalidId`] or [`Code::InvalidArgument`] for what the agent would misread.
    ///
    /// ```
    /// use threadline_launch::{Plan, PlanRequest};
    ///
    /// let plan = Plan::new(&PlanRequest { resume: Some("3f2a".into()), ..PlanRequest::default() })?;
    /// assert_eq!(plan.args, ["--resume", "3f2a"]);
    /// # Ok::<(), threadline_core::Error>(())
    /// ```
    pub fn new(request: &PlanRequest) -> Result<Plan> {
        let agent = request.agent.unwrap_or_default();
        let options = &request.options;
        for id in request.resume.iter().chain(&request.new_id) {
            check_id(id)?;
        }
        if options.mode != LaunchMode::Interactive && options.prompt().is_none() {
            return Err(invalid("this mode needs a prompt"));
        }
        let mut plan = Plan::without_arguments(agent, options, path_text(&request.cwd)?);
        driver(agent).add_arguments(&mut plan, request)?;
        if plan.args.iter().any(|arg| arg.contains('\0')) {
            return Err(invalid("an argument holds a NUL character"));
        }
        Ok(plan)
    }

    /// The command that carries it out.
    pub fn to_command(&self) -> Command {
        // On Windows npm installs `.cmd` shims, which `Command` finds only by their full name.
        let shim = if cfg!(windows) { self.program() } else { None };
        let mut command = Command::new(shim.unwrap_or_else(|| self.command.clone().into()));
        command.args(&self.args).current_dir(&self.cwd);
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// Where its program is, on the PATH that it will have.
    pub(crate) fn program(&self) -> Option<PathBuf> {
        let path = match self.env.get("PATH") {
            Some(changed) => changed.clone().map(Into::into),
            None => env::var_os("PATH"),
        };
        which::which_in(&self.command, path, std::path::absolute(&self.cwd).ok()?).ok()
    }

    /// A plan that runs the agent's program with only the caller's `binary_args`.
    pub(crate) fn without_arguments(agent: Agent, options: &AgentOptions, cwd: &str) -> Plan {
        let mut env = BTreeMap::new();
        for name in driver(agent).facts().unset_variables {
            env.insert((*name).to_owned(), None);
        }
        env.extend(options.binary_env.clone());
        Plan {
            command: options.binary.clone().unwrap_or_else(|| agent.program().to_owned()),
            args: options.binary_args.clone(),
            env,
            cwd: cwd.to_owned(),
        }
    }

    /// Appends `args`.
    pub(crate) fn push(&mut self, args: &[&str]) {
        self.args.extend(args.iter().map(|arg| (*arg).to_owned()));
    }

    /// Appends `name` and `value`, if there is a value.
    pub(crate) fn push_flag(&mut self, name: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.push(&[name, &value.to_string()]);
        }
    }

    /// Appends `--` and the prompt. If the agent would not take it for a prompt, a trailing space makes it one.
    pub(crate) fn push_prompt(&mut self, prompt: &str, would_be_misread: bool) {
        let padding = if would_be_misread { " " } else { "" };
        self.push(&["--", &format!("{prompt}{padding}")]);
    }
}

/// The plan as a POSIX shell would take it.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cd {} &&", shell_word(&self.cwd))?;
        if !self.env.is_empty() {
            write!(f, " env")?;
        }
        for (name, value) in &self.env {
            if value.is_none() {
                write!(f, " -u {}", shell_word(name))?;
            }
        }
        for (name, value) in &self.env {
            if let Some(value) = value {
                write!(f, " {}", shell_word(&format!("{name}={value}")))?;
            }
        }
        write!(f, " {}", shell_word(&self.command))?;
        for arg in &self.args {
            write!(f, " {}", shell_word(arg))?;
        }
        Ok(())
    }
}

impl AgentOptions {
    /// The prompt, unless it is blank.
    pub(crate) fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref().filter(|text| !text.trim().is_empty())
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, message)
}

pub(crate) fn check_id(id: &str) -> Result<()> {
    if !Selector::is_valid(id) {
        return Err(Error::new(Code::InvalidId, format!("{id:?} is not a conversation id")));
    }
    Ok(())
}

/// A path as an argument. A plan crosses to its host as JSON, so it holds only text.
pub(crate) fn path_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| invalid(format!("the path {} is not valid Unicode", path.display())))
}
