//! Reading and checking the agents' settings and MCP files.
//!
//! A parser's message can quote a credential, so a finding gives only the line and the column.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::de::IgnoredAny;
use threadline_core::{Agent, Code, Finding, Optional, Place, Result, Stores, file, text};
use toml::Table;

use crate::agents::driver;

/// The largest file that is read. An agent's state file can grow to tens of megabytes.
const MAX_SETTINGS: u64 = 128 << 20;

/// An MCP server that an agent starts.
pub(crate) struct McpServer {
    pub(crate) name: String,
    pub(crate) command: String,
}

/// The files that do not parse, and the MCP commands that cannot be found, for agents started in `directory`.
pub(crate) fn check(stores: &Stores, directory: &Place) -> Vec<Finding> {
    let project = directory.real();
    let mut findings = Vec::new();
    for (agent, path) in config_files(stores, project) {
        match driver(agent).mcp_servers(&path, directory) {
            Ok(servers) => findings.extend(servers.iter().filter_map(|server| missing_command(server, &path, project))),
            Err(error) if error.code() == Code::ConfigInvalid => findings.push(error.finding()),
            Err(error) => findings.push(error.warning()),
        }
    }
    findings
}

/// Every agent's configuration files: the user's, and then the project's.
fn config_files(stores: &Stores, project: &Path) -> Vec<(Agent, PathBuf)> {
    let mut files = Vec::new();
    for agent in Agent::ALL {
        files.extend(driver(agent).user_config_files(stores).into_iter().map(|path| (agent, path)));
    }
    for agent in Agent::ALL {
        for name in driver(agent).facts().project_config_files {
            let file = (agent, project.join(name));
            // In the home directory, the project's files are the user's.
            if !files.contains(&file) {
                files.push(file);
            }
        }
    }
    files
}

/// A warning if the command of `server`, which the file at `path` names, cannot be found.
fn missing_command(server: &McpServer, path: &Path, project: &Path) -> Option<Finding> {
    let McpServer { name, command } = server;
    // A command with a variable in it depends on the agent's environment, so it cannot be judged here.
    if command.contains("${") || which::which_in(command, env::var_os("PATH"), project).is_ok() {
        return None;
    }
    // What follows the program may be a credential.
    let program = command.split_whitespace().next().unwrap_or_default();
    let message = format!("the command of the server {name:?} was not found: {program}");
    Some(Finding::new(Code::McpCommandMissing, message).with_path(path))
}

/// A JSON file's text, once it parses. An absent or blank file is empty.
pub(crate) fn read_json(path: &Path) -> Result<String> {
    let content = read(path)?;
    match serde_json::from_str::<IgnoredAny>(&content) {
        Err(error) if !content.trim().is_empty() => {
            Err(syntax_error(path, "JSON", error.line(), error.column()).into())
        }
        _ => Ok(content),
    }
}

/// A TOML file's table. An absent file is empty.
pub(crate) fn read_toml(path: &Path) -> Result<Table> {
    let content = read(path)?;
    content.parse().map_err(|error: toml::de::Error| {
        let before = content.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
        syntax_error(path, "TOML", before.matches('\n').count() + 1, column).into()
    })
}

fn read(path: &Path) -> Result<String> {
    let bytes = file::read(path, MAX_SETTINGS).optional()?.unwrap_or_default();
    Ok(text::of_file(&bytes).into_owned())
}

fn syntax_error(path: &Path, format: &str, line: usize, column: usize) -> Finding {
    Finding::new(Code::ConfigInvalid, format!("not valid {format} at line {line}, column {column}")).with_path(path)
}
