//! Launching Codex.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use threadline_core::{Agent, ChosenBy, Code, Finding, IoContext, Place, Repository, Result, Stores, durable};
use threadline_history::Verification;
use toml::{Table, Value};

use super::{AgentDriver, ProgramFacts};
use crate::{
    AgentOptions, LaunchMode, Plan, PlanRequest,
    briefing::{BriefingFile, paragraphs},
    config::{McpServer, read_toml},
    flags::take_flag,
    launch_folder::LaunchFolder,
    plan::invalid,
    store_variables::StoreVariable,
};

/// The key of Codex's configuration that holds developer text.
const INSTRUCTIONS_KEY: &str = "developer_instructions";

const SKIP_GIT_CHECK: &str = "--skip-git-repo-check";

pub(super) struct CodexDriver;

impl AgentDriver for CodexDriver {
    fn facts(&self) -> &'static ProgramFacts {
        &ProgramFacts {
            oldest: [0, 0, 0],
            newest_tested: [0, 177, 4],
            package: "@openai/codex",
            install_folders: &[],
            unset_variables: &[],
            project_config_files: &[".codex/config.toml"],
            may_omit_turn_end: false,
        }
    }

    fn add_arguments(&self, plan: &mut Plan, request: &PlanRequest) -> Result<()> {
        let options = &request.options;
        match options.mode {
            LaunchMode::Interactive => {}
            LaunchMode::Print => plan.push(&["exec"]),
            LaunchMode::Task => return Err(invalid("Codex has no task mode")),
        }
        // `--profile` is not accepted after `exec resume`.
        plan.push_flag("--profile", request.profile.as_ref());
        plan.push_flag("resume", request.resume.as_ref());
        if options.studio_permissions {
            plan.push(&["-c", "check_for_update_on_startup=false"]);
            plan.push(&["-c", r#"approval_policy="never""#]);
            plan.push(&["-c", r#"sandbox_mode="workspace-write""#]);
        }
        if let Some(text) = &options.system_prompt {
            plan.push(&["-c", &format!("{INSTRUCTIONS_KEY}={}", toml_string(text))]);
        }
        plan.push_flag("--model", options.model.as_ref());
        plan.args.extend_from_slice(&options.extra_args);
        if let Some(text) = options.prompt() {
            // A lone dash tells Codex to read the prompt from its input.
            plan.push_prompt(text, text == "-");
        }
        Ok(())
    }

    /// Codex reads developer text only from its arguments and its configuration, and a profile only from its home.
    ///
    /// It takes one profile and one `developer_instructions`, so the briefing's profile repeats the person's own.
    fn attach_briefing(
        &self,
        stores: &Stores,
        log: &LaunchFolder,
        briefing: &str,
        request: &mut PlanRequest,
    ) -> Result<BriefingFile> {
        let cwd = request.cwd.as_path();
        let options = &mut request.options;
        let own_profile = take_flag(&mut options.extra_args, &["--profile", "-p"], |_| true);
        let mut profile = match &own_profile {
            Some(name) => read_toml(&profile_path(stores, name))?,
            None => Table::new(),
        };
        let own = take_instructions_flag(&mut options.extra_args);
        let own = own.or_else(|| configured_instructions(stores, &profile, cwd));
        let host_prompt = options.system_prompt.take();

        if let Some(project) = project_override(stores, &profile, cwd) {
            // Only an argument outranks a project's configuration, and an argument may only name the briefing.
            let path = log.briefing_path();
            let pointer = pointer_to_briefing(briefing, &path);
            options.system_prompt = Some(paragraphs(&[own.as_deref(), host_prompt.as_deref(), Some(&pointer)]));
            request.profile = own_profile;
            return Ok(BriefingFile { path, content: briefing.to_owned(), warning: Some(override_warning(&project)) });
        }

        let instructions = paragraphs(&[own.as_deref(), host_prompt.as_deref(), Some(briefing)]);
        profile.insert(INSTRUCTIONS_KEY.to_owned(), instructions.into());
        let name = profile_name(log);
        let path = profile_path(stores, &name);
        let content = toml::to_string(&profile).map_err(io::Error::other).writing(&path)?;
        request.profile = Some(name);
        Ok(BriefingFile { path, content, warning: None })
    }

    fn user_config_files(&self, stores: &Stores) -> Vec<PathBuf> {
        vec![stores.codex_dir.path.join("config.toml")]
    }

    fn mcp_servers(&self, path: &Path, _directory: &Place) -> Result<Vec<McpServer>> {
        let config = read_toml(path)?;
        let Some(table) = config.get("mcp_servers").and_then(Value::as_table) else { return Ok(Vec::new()) };
        let mut servers = Vec::new();
        for (name, server) in table {
            let is_enabled = server.get("enabled").and_then(Value::as_bool).unwrap_or(true);
            if is_enabled && let Some(command) = server.get("command").and_then(Value::as_str) {
                servers.push(McpServer { name: name.clone(), command: command.to_owned() });
            }
        }
        Ok(servers)
    }

    fn complete_request(&self, stores: &Stores, request: &mut PlanRequest, has_briefing: bool) {
        let options = &mut request.options;
        // The flag for a host's text replaces the person's own instructions, so they are repeated in front of it.
        // `attach_briefing` has done that already for a launch with a briefing.
        if !has_briefing && let Some(host_prompt) = &options.system_prompt {
            let own = configured_instructions(stores, &Table::new(), request.cwd.as_ref());
            options.system_prompt = Some(paragraphs(&[own.as_deref(), Some(host_prompt)]));
        }
        // The conversation has run in this folder before, so Codex need not refuse it for being outside git.
        let is_headless_resume = request.resume.is_some() && options.mode == LaunchMode::Print;
        let has_flag = options.extra_args.iter().any(|flag| flag == SKIP_GIT_CHECK);
        if is_headless_resume && !has_flag && Repository::around(&Place::new(&request.cwd)).is_none() {
            options.extra_args.push(SKIP_GIT_CHECK.into());
        }
    }

    /// Codex resumes a thread that its idle daemon holds only through that daemon.
    fn check_resume(
        &self,
        verification: &Verification,
        options: &AgentOptions,
        has_briefing: bool,
    ) -> Result<Vec<Finding>> {
        if let Some(held) = verification.findings.iter().find(|finding| finding.code == Code::HeldByDaemon)
            && (has_briefing || bypasses_daemon(options))
        {
            return Err(held.clone().into());
        }
        if options.system_prompt.is_none() {
            return Ok(Vec::new());
        }
        let message = "Codex reuses the conversation's first system prompt until its next compaction";
        Ok(vec![Finding::new(Code::SystemPromptIgnored, message)])
    }

    fn extra_store_variables(&self, stores: &Stores) -> Vec<StoreVariable> {
        let database = &stores.codex_database_dir;
        // Codex ignores this variable when its configuration names the folder.
        if database.chosen_by == ChosenBy::Configuration {
            return Vec::new();
        }
        let default = Some(stores.codex_dir.path.clone());
        vec![StoreVariable { name: "CODEX_SQLITE_HOME", wanted: database.path.clone(), default }]
    }

    fn briefing_in_store(&self, stores: &Stores, log: &LaunchFolder) -> Option<PathBuf> {
        Some(profile_path(stores, &profile_name(log)))
    }

    fn temporary_files(&self, stores: &Stores) -> Vec<PathBuf> {
        durable::litter(&stores.codex_dir.path)
    }

    /// Codex creates files in its home even for `--version`, unless that home does not exist.
    fn isolate_version_check(&self, plan: &mut Plan) {
        let absent = env::temp_dir().join(uuid::Uuid::new_v4().to_string());
        plan.env.insert(Agent::Codex.store_variable().into(), Some(absent.to_string_lossy().into_owned()));
    }
}

/// Whether Codex would run without its daemon, as it does when it is headless or has a profile or any `-c` setting.
fn bypasses_daemon(options: &AgentOptions) -> bool {
    const FLAGS: [&str; 5] = ["-c", "--config", "-p", "--profile", "--no-daemon"];
    let has_flag = options.extra_args.iter().any(|arg| FLAGS.iter().any(|flag| arg.starts_with(flag)));
    has_flag || options.mode != LaunchMode::Interactive || options.studio_permissions || options.system_prompt.is_some()
}

/// `text` as a TOML string. A JSON string is one, once DEL is escaped.
fn toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', r"\u007f")
}

/// Tells Codex to read `path`. The briefing's heading and its source's id are how history links the two conversations.
fn pointer_to_briefing(briefing: &str, path: &Path) -> String {
    let request =
        format!("Before anything else, and again after a compaction, read the briefing in {}", path.display());
    paragraphs(&[Some(&threadline_history::plumbing::briefing_reference(briefing)), Some(&request)])
}

fn override_warning(project: &Path) -> Finding {
    let message = "its developer_instructions would hide the briefing, so Codex is told to read that from a file";
    Finding::new(Code::BriefingIndirect, message)
        .with_path(project)
        .with_remedy("Move the project's instructions to AGENTS.md, and Codex gets the briefing directly.")
}

/// A profile's name may hold only letters, digits, `-` and `_`.
fn profile_name(log: &LaunchFolder) -> String {
    format!("threadline-{}-{}", log.agent, log.id.replace('.', "_"))
}

fn profile_path(stores: &Stores, name: &str) -> PathBuf {
    stores.codex_dir.path.join(format!("{name}.config.toml"))
}

/// Removes `-c developer_instructions=TEXT` from `args`, and gives the text as Codex would read it.
fn take_instructions_flag(args: &mut Vec<String>) -> Option<String> {
    let is_instructions =
        |setting: &str| setting.split_once('=').is_some_and(|(key, _)| key.trim() == INSTRUCTIONS_KEY);
    let setting = take_flag(args, &["--config", "-c"], is_instructions)?;
    let raw = setting.split_once('=')?.1.trim();
    match raw.parse() {
        Ok(Value::String(text)) => Some(text),
        _ => Some(raw.trim_matches(['"', '\'']).to_owned()),
    }
}

/// The `developer_instructions` that Codex would use in `cwd`: a trusted project's nearest, the profile's or the user's.
fn configured_instructions(stores: &Stores, profile: &Table, cwd: &Path) -> Option<String> {
    let user = user_config(stores);
    if trust_level(&[profile, &user], cwd) == Some("trusted")
        && let Some((_, instructions)) = project_instructions(stores, cwd)
    {
        return Some(instructions);
    }
    instructions_in(profile).or_else(|| instructions_in(&user))
}

/// The project's file whose `developer_instructions` outrank a profile's, or will once the person trusts the project.
fn project_override(stores: &Stores, profile: &Table, cwd: &Path) -> Option<PathBuf> {
    if trust_level(&[profile, &user_config(stores)], cwd) == Some("untrusted") {
        return None;
    }
    project_instructions(stores, cwd).map(|(path, _)| path)
}

fn user_config(stores: &Stores) -> Table {
    read_toml(&stores.codex_dir.path.join("config.toml")).unwrap_or_default()
}

/// The trust level of the nearest folder that one of `configs` names.
fn trust_level<'a>(configs: &[&'a Table], cwd: &Path) -> Option<&'a str> {
    project_folders(cwd).find_map(|folder| {
        configs.iter().find_map(|config| config.get("projects")?.get(folder.to_str()?)?.get("trust_level")?.as_str())
    })
}

/// The nearest project file that sets `developer_instructions`, with those. Codex's own home is no project's folder.
fn project_instructions(stores: &Stores, cwd: &Path) -> Option<(PathBuf, String)> {
    let home = Place::new(&stores.codex_dir.path);
    let folders = project_folders(cwd).map(|folder| folder.join(".codex"));
    folders.filter(|folder| Place::new(folder) != home).find_map(|folder| {
        let path = folder.join("config.toml");
        let instructions = instructions_in(&read_toml(&path).ok()?)?;
        Some((path, instructions))
    })
}

/// `cwd` and its parents, up to the root of its repository.
fn project_folders(cwd: &Path) -> impl Iterator<Item = &Path> {
    let depth = cwd.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    cwd.ancestors().take(depth + 1)
}

fn instructions_in(config: &Table) -> Option<String> {
    Some(config.get(INSTRUCTIONS_KEY)?.as_str()?.to_owned())
}
