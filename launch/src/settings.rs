//! The agents' settings and MCP files.
//!
//! A parser's message can quote a credential, so a finding gives only the line and the column.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::de::IgnoredAny;
use threadline_core::{Code, Finding, Optional, Place, Result, Stores, file, jsonl::Json, text};
use toml::{Table, Value};

/// The largest file that is read. Old versions of Claude Code let `.claude.json` grow to tens of megabytes.
const MAX_SETTINGS: u64 = 128 << 20;

/// How long Claude Code keeps a transcript, unless its settings say otherwise.
const DEFAULT_CLEANUP_DAYS: u64 = 30;

/// The key of Codex's configuration that holds developer text.
pub(crate) const CODEX_INSTRUCTIONS: &str = "developer_instructions";

/// An MCP server's name, and the command that starts it.
type Server = (String, String);

/// The files that do not parse, and the MCP commands that cannot be found, for agents started in `directory`.
pub(crate) fn check(stores: &Stores, directory: &Place) -> Vec<Finding> {
    let (claude, codex, project) = (&stores.claude_dir.path, &stores.codex_dir.path, directory.real());
    let is_usual = *claude == stores.home.path.join(".claude");
    let mut paths = vec![if is_usual { &stores.home.path } else { claude }.join(".claude.json")];
    paths.extend([claude.join("settings.json"), codex.join("config.toml")]);
    for name in [".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".codex/config.toml"] {
        // In the home directory, the project's files are the user's.
        paths.extend(Some(project.join(name)).filter(|path| !paths.contains(path)));
    }
    let check = |path: PathBuf| match servers(&path, directory) {
        Ok(servers) => servers.into_iter().filter_map(|server| missing(server, &path, project)).collect(),
        Err(error) if error.code() == Code::ConfigInvalid => vec![error.finding()],
        Err(error) => vec![error.warning()],
    };
    paths.into_iter().flat_map(check).collect()
}

/// The `developer_instructions` that Codex would use in `cwd`: a trusted project's nearest, the profile's or the user's.
pub(crate) fn codex_instructions(stores: &Stores, profile: &Table, cwd: &Path) -> Option<String> {
    let user = codex_user_config(stores);
    if codex_trust(&[profile, &user], cwd) == Some("trusted")
        && let Some((_, instructions)) = codex_project_instructions(stores, cwd)
    {
        return Some(instructions);
    }
    instructions_in(profile).or_else(|| instructions_in(&user))
}

/// The project's file whose `developer_instructions` outrank a profile's, or will once the person trusts the project.
pub(crate) fn codex_project_override(stores: &Stores, profile: &Table, cwd: &Path) -> Option<PathBuf> {
    if codex_trust(&[profile, &codex_user_config(stores)], cwd) == Some("untrusted") {
        return None;
    }
    codex_project_instructions(stores, cwd).map(|(path, _)| path)
}

fn codex_user_config(stores: &Stores) -> Table {
    toml(&stores.codex_dir.path.join("config.toml")).unwrap_or_default()
}

/// The trust level of the nearest folder that one of `configs` names.
fn codex_trust<'a>(configs: &[&'a Table], cwd: &Path) -> Option<&'a str> {
    project_folders(cwd).find_map(|folder| {
        configs.iter().find_map(|config| config.get("projects")?.get(folder.to_str()?)?.get("trust_level")?.as_str())
    })
}

/// The nearest project file that sets `developer_instructions`, with those. Codex's own home is no project's folder.
fn codex_project_instructions(stores: &Stores, cwd: &Path) -> Option<(PathBuf, String)> {
    let home = Place::new(&stores.codex_dir.path);
    let folders = project_folders(cwd).map(|folder| folder.join(".codex"));
    folders.filter(|folder| Place::new(folder) != home).find_map(|folder| {
        let path = folder.join("config.toml");
        let instructions = instructions_in(&toml(&path).ok()?)?;
        Some((path, instructions))
    })
}

/// `cwd` and its parents, up to the root of its repository.
fn project_folders(cwd: &Path) -> impl Iterator<Item = &Path> {
    let depth = cwd.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    cwd.ancestors().take(depth + 1)
}

fn instructions_in(config: &Table) -> Option<String> {
    Some(config.get(CODEX_INSTRUCTIONS)?.as_str()?.to_owned())
}

/// After how many days Claude Code deletes a transcript.
pub(crate) fn cleanup_days(stores: &Stores) -> u64 {
    let settings = json(&stores.claude_dir.path.join("settings.json")).unwrap_or_default();
    Json::of(&settings).get("cleanupPeriodDays").number().unwrap_or(DEFAULT_CLEANUP_DAYS)
}

fn servers(path: &Path, directory: &Place) -> Result<Vec<Server>> {
    if path.extension().is_some_and(|kind| kind == "toml") {
        let config = toml(path)?;
        let servers = config.get("mcp_servers").and_then(Value::as_table).into_iter().flatten();
        let enabled = servers.filter(|(_, server)| server.get("enabled").and_then(Value::as_bool) != Some(false));
        return Ok(enabled
            .filter_map(|(name, it)| Some((name.clone(), it.get("command")?.as_str()?.into())))
            .collect());
    }
    let (content, spellings) = (json(path)?, directory.spellings());
    let root = Json::of(&content);
    let projects = root.get("projects").entries().filter(|(cwd, _)| spellings.iter().any(|it| it == cwd));
    let scopes = projects.map(|(_, project)| project).chain([root]);
    let servers = scopes.flat_map(|scope| scope.get("mcpServers").entries());
    Ok(servers.filter_map(|(name, server)| Some((name.into_owned(), server.get("command").string()?))).collect())
}

fn missing((name, command): Server, path: &Path, project: &Path) -> Option<Finding> {
    // A command with a variable in it depends on the agent's environment, so it cannot be judged here.
    let is_missing = !command.contains("${") && which::which_in(&command, env::var_os("PATH"), project).is_err();
    // What follows the program may be a credential.
    let program = command.split_whitespace().next().unwrap_or_default();
    let message = format!("the command of the server {name:?} was not found: {program}");
    is_missing.then(|| Finding::new(Code::McpCommandMissing, message).with_path(path))
}

/// A JSON file's text, once it parses. An absent or blank file is empty.
fn json(path: &Path) -> Result<String> {
    let content = read(path)?;
    match serde_json::from_str::<IgnoredAny>(&content) {
        Err(error) if !content.trim().is_empty() => Err(unparsed(path, "JSON", error.line(), error.column()).into()),
        _ => Ok(content),
    }
}

/// A TOML file's table. An absent file is empty.
pub(crate) fn toml(path: &Path) -> Result<Table> {
    let content = read(path)?;
    content.parse().map_err(|error: toml::de::Error| {
        let before = content.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
        unparsed(path, "TOML", before.matches('\n').count() + 1, column).into()
    })
}

fn read(path: &Path) -> Result<String> {
    Ok(text::of_file(&file::read(path, MAX_SETTINGS).optional()?.unwrap_or_default()).into_owned())
}

fn unparsed(path: &Path, format: &str, line: usize, column: usize) -> Finding {
    Finding::new(Code::ConfigInvalid, format!("not valid {format} at line {line}, column {column}")).with_path(path)
}
