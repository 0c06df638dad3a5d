//! Launching Claude Code.

use std::path::{Path, PathBuf};

use threadline_core::{Agent, Code, Finding, Place, Result, Stores, file, jsonl::Json, text};
use threadline_history::Verification;

use super::{AgentDriver, ProgramFacts};
use crate::{
    AgentOptions, LaunchMode, Plan, PlanRequest,
    briefing::{BriefingFile, paragraphs},
    config::{McpServer, read_json},
    flags::take_flag,
    launch_folder::LaunchFolder,
    plan::path_text,
};

/// The largest file of the caller's that is put in front of a briefing.
const MAX_PROMPT_FILE: u64 = 16 << 20;

/// How long Claude Code keeps a transcript, unless its settings say otherwise.
const DEFAULT_RETENTION_DAYS: u64 = 30;

pub(super) struct ClaudeCodeDriver;

impl AgentDriver for ClaudeCodeDriver {
    fn facts(&self) -> &'static ProgramFacts {
        &ProgramFacts {
            oldest: [2, 1, 83],
            newest_tested: [2, 1, 358],
            package: "@anthropic-ai/claude-code",
            install_folders: &[".claude/local"],
            // Claude Code will not start where this variable says that it is inside another Claude Code.
            unset_variables: &["CLAUDECODE"],
            project_config_files: &[".claude/settings.json", ".claude/settings.local.json", ".mcp.json"],
            may_omit_turn_end: true,
        }
    }

    fn add_arguments(&self, plan: &mut Plan, request: &PlanRequest) -> Result<()> {
        let options = &request.options;
        let is_task = options.mode == LaunchMode::Task;
        let is_interactive = options.mode == LaunchMode::Interactive;
        if !is_interactive {
            plan.push(&["-p"]);
        }
        let mut prompt = options.prompt();
        // Studio puts a task's prompt first. That is safe unless it reads as a flag or a subcommand.
        if is_task
            && let Some(text) = prompt
            && !text.starts_with('-')
            && !could_be_subcommand(text)
        {
            plan.push(&[text]);
            prompt = None;
        }
        plan.push_flag("--resume", request.resume.as_ref());
        plan.push_flag("--session-id", request.new_id.as_ref());
        plan.push_flag("--settings", options.settings_file.as_deref().map(path_text).transpose()?);
        plan.push_flag("--mcp-config", options.mcp_config_file.as_deref().map(path_text).transpose()?);
        plan.push_flag("--plugin-dir", options.plugin_dir.as_deref().map(path_text).transpose()?);
        if options.studio_permissions && !is_task {
            plan.push(&["--permission-mode", "auto", "--allow-dangerously-skip-permissions"]);
        }
        plan.push_flag("--append-system-prompt", options.system_prompt.as_ref());
        plan.push_flag(
            "--append-system-prompt-file",
            request.system_prompt_file.as_deref().map(path_text).transpose()?,
        );
        plan.push_flag("--model", options.model.as_ref());
        plan.push_flag("--max-turns", options.max_turns);
        if is_task {
            if options.studio_permissions {
                plan.push(&["--permission-mode", "acceptEdits"]);
            }
            plan.push(&["--output-format", "stream-json", "--verbose"]);
        }
        plan.args.extend_from_slice(&options.extra_args);
        if let Some(text) = prompt {
            // Even after `--`, an interactive Claude Code runs a prompt that is the name of a subcommand.
            plan.push_prompt(text, is_interactive && could_be_subcommand(text));
        }
        Ok(())
    }

    /// Claude Code takes one file to add to its system prompt, so the caller's additions go in the same one.
    fn attach_briefing(
        &self,
        _stores: &Stores,
        log: &LaunchFolder,
        briefing: &str,
        request: &mut PlanRequest,
    ) -> Result<BriefingFile> {
        let options = &mut request.options;
        let host_prompt = options.system_prompt.take();
        let inline = take_flag(&mut options.extra_args, &["--append-system-prompt"], |_| true);
        let mut from_file = None;
        if let Some(name) = take_flag(&mut options.extra_args, &["--append-system-prompt-file"], |_| true) {
            let bytes = file::read(&request.cwd.join(name), MAX_PROMPT_FILE)?;
            from_file = Some(text::of_file(&bytes).into_owned());
        }
        let content = paragraphs(&[host_prompt.as_deref(), inline.as_deref(), from_file.as_deref(), Some(briefing)]);
        let path = log.briefing_path();
        request.system_prompt_file = Some(path.clone());
        Ok(BriefingFile { path, content, warning: None })
    }

    fn user_config_files(&self, stores: &Stores) -> Vec<PathBuf> {
        let home = &stores.home.path;
        let store = &stores.claude_dir.path;
        // The state file lies beside the default store, and inside any other.
        let is_default = *store == home.join(Agent::ClaudeCode.default_store());
        let state_folder = if is_default { home } else { store };
        vec![state_folder.join(".claude.json"), store.join("settings.json")]
    }

    fn mcp_servers(&self, path: &Path, directory: &Place) -> Result<Vec<McpServer>> {
        let content = read_json(path)?;
        let root = Json::of(&content);
        let spellings = directory.spellings();
        let mut servers = Vec::new();
        for (cwd, project) in root.get("projects").entries() {
            if spellings.iter().any(|spelling| *spelling == cwd) {
                servers.extend(servers_in(project));
            }
        }
        servers.extend(servers_in(root));
        Ok(servers)
    }

    fn complete_request(&self, _stores: &Stores, request: &mut PlanRequest, _has_briefing: bool) {
        if request.resume.is_none() {
            request.new_id = Some(uuid::Uuid::new_v4().to_string());
        }
    }

    fn check_resume(
        &self,
        _verification: &Verification,
        options: &AgentOptions,
        _has_briefing: bool,
    ) -> Result<Vec<Finding>> {
        let sets_snapshot = options.extra_args.iter().any(|flag| flag.starts_with("--system-prompt-snapshot"));
        if options.system_prompt.is_none() || sets_snapshot {
            return Ok(Vec::new());
        }
        let message = "Claude Code reuses the conversation's first system prompt until its next compaction";
        let remedy = "Nothing is needed if it is unchanged. Otherwise pass `--system-prompt-snapshot off`.";
        Ok(vec![Finding::new(Code::SystemPromptIgnored, message).with_remedy(remedy)])
    }

    fn retention_days(&self, stores: &Stores) -> Option<u64> {
        let settings = read_json(&stores.claude_dir.path.join("settings.json")).unwrap_or_default();
        let configured = Json::of(&settings).get("cleanupPeriodDays").number();
        Some(configured.unwrap_or(DEFAULT_RETENTION_DAYS))
    }
}

/// The servers under the `mcpServers` key of `object` that have a command.
fn servers_in(object: Json<'_>) -> Vec<McpServer> {
    let mut servers = Vec::new();
    for (name, server) in object.get("mcpServers").entries() {
        if let Some(command) = server.get("command").string() {
            servers.push(McpServer { name: name.into_owned(), command });
        }
    }
    servers
}

/// Whether `text` could be a subcommand, of this version or a later one.
fn could_be_subcommand(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
}
