//! The agents' command lines.

use std::{collections::BTreeMap, env, fmt, path::PathBuf, process::Command};

use serde::{Deserialize, Serialize};
use threadline_core::{Agent, Code, Error, Result, text::shell_word};
use threadline_history::Selector;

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
    /// Like `print`, with a stream of JSON events. Claude Code only.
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
    pub settings_file: Option<String>,
    /// A file of MCP servers.
    pub mcp_config_file: Option<String>,
    /// A folder to load as a plugin.
    pub plugin_dir: Option<String>,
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
    pub cwd: String,
    /// The conversation to resume. Without one, a new one starts.
    pub resume: Option<String>,
    /// A UUID for the new conversation. Codex chooses its own.
    pub new_id: Option<String>,
    /// A file to add to the system prompt. Codex cannot take one.
    pub system_prompt_file: Option<String>,
    /// A profile for Codex to put over its configuration. Claude Code has none.
    pub profile: Option<String>,
    /// The rest.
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
        let (agent, options) = (request.agent.unwrap_or(Agent::ClaudeCode), &request.options);
        request.resume.iter().chain(&request.new_id).try_for_each(|id| check_id(id))?;
        let mut plan = Plan::bare(agent, options, &request.cwd);
        match (agent, options.mode, options.prompt()) {
            (_, LaunchMode::Print | LaunchMode::Task, None) => return Err(invalid("this mode needs a prompt")),
            (Agent::Codex, LaunchMode::Task, _) => return Err(invalid("Codex has no task mode")),
            (Agent::ClaudeCode, ..) => plan.claude_code(request),
            (Agent::Codex, ..) => plan.codex(request),
        }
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
        let path = self.env.get("PATH").map_or_else(|| env::var_os("PATH"), |path| path.clone().map(Into::into));
        which::which_in(&self.command, path, std::path::absolute(&self.cwd).ok()?).ok()
    }

    /// The agent's program, with nothing asked of it yet.
    pub(crate) fn bare(agent: Agent, options: &AgentOptions, cwd: &str) -> Plan {
        // Claude Code will not start where this variable says that it is inside another Claude Code.
        let nesting = (agent == Agent::ClaudeCode).then(|| ("CLAUDECODE".to_owned(), None));
        Plan {
            command: options.binary.clone().unwrap_or_else(|| agent.program().to_owned()),
            args: options.binary_args.clone(),
            env: nesting.into_iter().chain(options.binary_env.clone()).collect(),
            cwd: cwd.to_owned(),
        }
    }

    fn claude_code(&mut self, request: &PlanRequest) {
        let options = &request.options;
        let (is_task, mut prompt) = (options.mode == LaunchMode::Task, options.prompt());
        let is_interactive = options.mode == LaunchMode::Interactive;
        self.push_if(!is_interactive, &["-p"]);
        // Studio puts a task's prompt first. That is safe unless it reads as a flag or a subcommand.
        self.args.extend(prompt.take_if(|text| is_task && !text.starts_with('-') && !is_word(text)).map(Into::into));
        self.flag("--resume", request.resume.as_ref());
        self.flag("--session-id", request.new_id.as_ref());
        self.flag("--settings", options.settings_file.as_ref());
        self.flag("--mcp-config", options.mcp_config_file.as_ref());
        self.flag("--plugin-dir", options.plugin_dir.as_ref());
        let unasked = ["--permission-mode", "auto", "--allow-dangerously-skip-permissions"];
        self.push_if(options.studio_permissions && !is_task, &unasked);
        self.flag("--append-system-prompt", options.system_prompt.as_ref());
        self.flag("--append-system-prompt-file", request.system_prompt_file.as_ref());
        self.flag("--model", options.model.as_ref());
        self.flag("--max-turns", options.max_turns);
        self.push_if(options.studio_permissions && is_task, &["--permission-mode", "acceptEdits"]);
        self.push_if(is_task, &["--output-format", "stream-json", "--verbose"]);
        // Even after `--`, an interactive Claude Code runs a prompt that is the name of a subcommand.
        self.finish(options, prompt, |text| is_interactive && is_word(text));
    }

    fn codex(&mut self, request: &PlanRequest) {
        let options = &request.options;
        self.push_if(options.mode == LaunchMode::Print, &["exec"]);
        // `exec resume` does not take this flag after it.
        self.flag("--profile", request.profile.as_ref());
        self.flag("resume", request.resume.as_ref());
        let unasked = [r#"approval_policy="never""#, r#"sandbox_mode="workspace-write""#];
        for setting in ["check_for_update_on_startup=false"].iter().chain(&unasked) {
            self.push_if(options.studio_permissions, &["-c", setting]);
        }
        // A JSON string is a TOML string too, once DEL is escaped.
        let quoted = |text: &str| serde_json::Value::from(text).to_string().replace('\x7f', r"\u007f");
        self.flag("-c", options.system_prompt.as_ref().map(|text| format!("developer_instructions={}", quoted(text))));
        self.flag("--model", options.model.as_ref());
        // A lone dash tells Codex to read the prompt from its input.
        self.finish(options, options.prompt(), |text| text == "-");
    }

    /// Ends with the prompt. A trailing space keeps one that the agent would take for something else a prompt.
    fn finish(&mut self, options: &AgentOptions, prompt: Option<&str>, is_misread: impl Fn(&str) -> bool) {
        self.args.extend_from_slice(&options.extra_args);
        self.flag("--", prompt.map(|text| format!("{text}{}", if is_misread(text) { " " } else { "" })));
    }

    fn flag(&mut self, name: &str, value: Option<impl ToString>) {
        self.args.extend(value.into_iter().flat_map(|value| [name.to_owned(), value.to_string()]));
    }

    fn push_if(&mut self, condition: bool, args: &[&str]) {
        self.args.extend(args.iter().filter(|_| condition).map(|arg| (*arg).to_owned()));
    }
}

/// The plan as a POSIX shell would take it.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unset =
            self.env.iter().filter(|(_, value)| value.is_none()).flat_map(|(name, _)| ["-u".into(), name.clone()]);
        let set = self.env.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
        let env = (!self.env.is_empty()).then(|| "env".to_owned()).into_iter().chain(unset).chain(set);
        write!(f, "cd {} &&", shell_word(&self.cwd))?;
        env.chain([self.command.clone()])
            .chain(self.args.clone())
            .try_for_each(|word| write!(f, " {}", shell_word(&word)))
    }
}

impl AgentOptions {
    /// A blank prompt is none.
    pub(crate) fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref().filter(|text| !text.trim().is_empty())
    }
}

/// Whether `text` could be a subcommand, of this version or a later one.
fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, message)
}

pub(crate) fn check_id(id: &str) -> Result<()> {
    let refusal = || Error::new(Code::InvalidId, format!("{id:?} is not a conversation id"));
    Selector::is_valid(id).then_some(()).ok_or_else(refusal)
}
