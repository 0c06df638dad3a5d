//! Giving an agent a briefing through a private file, so that no other user can read it in a list of processes.

use std::{
    io,
    path::{Path, PathBuf},
};

use threadline_core::{
    Agent, Code, Finding, IoContext, Result, Stores,
    durable::{self, Access},
    file, text,
};
use toml::{Table, Value};

use crate::{
    PlanRequest,
    ledger::Ledger,
    settings::{self, CODEX_INSTRUCTIONS},
};

/// The largest file of the caller's that is put in front of a briefing.
const MAX_PROMPT_FILE: u64 = 16 << 20;

/// The file that a plan names, before it is written.
#[derive(Debug)]
pub(crate) struct BriefingFile {
    path: PathBuf,
    content: String,
    /// Why the agent will not get the briefing as its instructions.
    pub(crate) warning: Option<Finding>,
}

impl BriefingFile {
    /// Makes `request` name a file that holds `briefing`, under the lease of `ledger`. Nothing is written.
    pub(crate) fn attach(
        stores: &Stores,
        ledger: &Ledger,
        briefing: &str,
        agent: Agent,
        request: &mut PlanRequest,
    ) -> Result<BriefingFile> {
        match agent {
            Agent::ClaudeCode => attach_for_claude_code(ledger, briefing, request),
            Agent::Codex => attach_for_codex(stores, ledger, briefing, request),
        }
    }

    /// Writes the file. The caller holds the lease.
    pub(crate) fn save(&self) -> Result<()> {
        if let Some(folder) = self.path.parent() {
            durable::create_folder(folder, Access::Private)?;
        }
        durable::replace(&self.path, self.content.as_bytes(), Access::Private)
    }
}

/// Every file that a launch under the lease of `ledger` may write a briefing to.
pub(crate) fn paths(stores: &Stores, ledger: &Ledger) -> Vec<PathBuf> {
    vec![markdown_path(ledger), codex_profile_path(stores, &codex_profile_name(ledger))]
}

/// The texts that are there, with a blank line between them.
pub(crate) fn paragraphs(texts: &[Option<&str>]) -> String {
    texts.iter().flatten().copied().collect::<Vec<_>>().join("\n\n")
}

fn markdown_path(ledger: &Ledger) -> PathBuf {
    ledger.folder.join("briefing.md")
}

/// Claude Code takes one file to add to its system prompt, so the caller's additions go in the same one.
fn attach_for_claude_code(ledger: &Ledger, briefing: &str, request: &mut PlanRequest) -> Result<BriefingFile> {
    let options = &mut request.options;
    let hosts = options.system_prompt.take();
    let inline = take_flag(&mut options.extra_args, &["--append-system-prompt"], |_| true);
    let mut from_file = None;
    if let Some(name) = take_flag(&mut options.extra_args, &["--append-system-prompt-file"], |_| true) {
        let bytes = file::read(&Path::new(&request.cwd).join(name), MAX_PROMPT_FILE)?;
        from_file = Some(text::of_file(&bytes).into_owned());
    }
    let content = paragraphs(&[hosts.as_deref(), inline.as_deref(), from_file.as_deref(), Some(briefing)]);
    let path = markdown_path(ledger);
    request.system_prompt_file = Some(path.to_string_lossy().into_owned());
    Ok(BriefingFile { path, content, warning: None })
}

/// Codex reads developer text only from its arguments and its configuration, and a profile only from its home.
///
/// It takes one profile and one `developer_instructions`, so ours repeats the person's own of both.
fn attach_for_codex(
    stores: &Stores,
    ledger: &Ledger,
    briefing: &str,
    request: &mut PlanRequest,
) -> Result<BriefingFile> {
    let cwd = Path::new(&request.cwd);
    let options = &mut request.options;
    let own_profile = take_flag(&mut options.extra_args, &["--profile", "-p"], |_| true);
    let mut profile = match &own_profile {
        Some(name) => settings::toml(&codex_profile_path(stores, name))?,
        None => Table::new(),
    };
    let own = take_codex_instructions(&mut options.extra_args);
    let own = own.or_else(|| settings::codex_instructions(stores, &profile, cwd));
    let hosts = options.system_prompt.take();

    if let Some(project) = settings::codex_project_override(stores, &profile, cwd) {
        // Only an argument outranks a project's configuration, and an argument may only name the briefing.
        let path = markdown_path(ledger);
        let pointer = codex_pointer(briefing, &path);
        options.system_prompt = Some(paragraphs(&[own.as_deref(), hosts.as_deref(), Some(&pointer)]));
        request.profile = own_profile;
        return Ok(BriefingFile {
            path,
            content: briefing.to_owned(),
            warning: Some(codex_override_warning(&project)),
        });
    }

    let instructions = paragraphs(&[own.as_deref(), hosts.as_deref(), Some(briefing)]);
    profile.insert(CODEX_INSTRUCTIONS.to_owned(), instructions.into());
    let name = codex_profile_name(ledger);
    let path = codex_profile_path(stores, &name);
    let content = toml::to_string(&profile).map_err(io::Error::other).writing(&path)?;
    request.profile = Some(name);
    Ok(BriefingFile { path, content, warning: None })
}

/// Tells Codex to read `path`. The briefing's heading and its source's id are how history links the two conversations.
fn codex_pointer(briefing: &str, path: &Path) -> String {
    let request =
        format!("Before anything else, and again after a compaction, read the briefing in {}", path.display());
    paragraphs(&[Some(&threadline_history::plumbing::briefing_reference(briefing)), Some(&request)])
}

fn codex_override_warning(project: &Path) -> Finding {
    let message = "its developer_instructions would hide the briefing, so Codex is told to read that from a file";
    Finding::new(Code::BriefingIndirect, message)
        .with_path(project)
        .with_remedy("Move the project's instructions to AGENTS.md, and Codex gets the briefing directly.")
}

/// A profile's name may hold only letters, digits, `-` and `_`.
fn codex_profile_name(ledger: &Ledger) -> String {
    format!("threadline-{}-{}", ledger.agent, ledger.id.replace('.', "_"))
}

fn codex_profile_path(stores: &Stores, name: &str) -> PathBuf {
    stores.codex_dir.path.join(format!("{name}.config.toml"))
}

/// Removes `-c developer_instructions=TEXT` from `args`, and gives the text as Codex would read it.
fn take_codex_instructions(args: &mut Vec<String>) -> Option<String> {
    let is_instructions =
        |setting: &str| setting.split_once('=').is_some_and(|(key, _)| key.trim() == CODEX_INSTRUCTIONS);
    let setting = take_flag(args, &["--config", "-c"], is_instructions)?;
    let raw = setting.split_once('=')?.1.trim();
    match raw.parse() {
        Ok(Value::String(text)) => Some(text),
        _ => Some(raw.trim_matches(['"', '\'']).to_owned()),
    }
}

/// Removes each use of a flag whose value `is_wanted`, and gives the last such value.
fn take_flag(args: &mut Vec<String>, names: &[&str], is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let mut last = None;
    let mut index = 0;
    while index < args.len() && args[index] != "--" {
        let found = names.iter().find_map(|name| flag_value(&args[index..], name));
        match found.filter(|(value, _)| is_wanted(value)) {
            Some((value, length)) => {
                last = Some(value.to_owned());
                args.drain(index..index + length);
            }
            None => index += 1,
        }
    }
    last
}

/// The value of the flag that `args` start with, and how many arguments it takes: `-p x`, `-p=x` or `-px`.
fn flag_value<'a>(args: &'a [String], name: &str) -> Option<(&'a str, usize)> {
    let rest = args.first()?.strip_prefix(name)?;
    if rest.is_empty() {
        return Some((args.get(1)?, 2));
    }
    match rest.strip_prefix('=') {
        Some(value) => Some((value, 1)),
        None if name.starts_with("--") => None,
        None => Some((rest, 1)),
    }
}
