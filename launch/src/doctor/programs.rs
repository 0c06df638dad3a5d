//! Whether the programs that a host needs are there, and answer.

use std::{
    collections::BTreeMap,
    env,
    io::Read,
    path::{Path, PathBuf},
    process::{Child, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use serde::Serialize;
use threadline_core::{Agent, Code, Finding, Severity, file, parallel, text};

use crate::{
    AgentOptions, Plan,
    agents::{Version, driver},
};

const OLDEST_NODE: Version = [20, 0, 0];

/// How much of an answer to `--version` is read.
const MAX_ANSWER: u64 = 64 << 10;

/// How long the answer may trail the exit. A child of the program can hold the pipe open for ever.
const ANSWER_LAG: Duration = Duration::from_millis(500);

const POLL_EVERY: Duration = Duration::from_millis(2);

/// How a program answered `--version`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ProgramCheck {
    /// Its usual name: `node`, `claude`, `codex` or `git`.
    pub name: &'static str,
    /// Whether it can be used.
    pub ok: bool,
    /// Where it was found.
    pub path: Option<String>,
    /// The first `N.N.N` of its answer. A program that gives none passes.
    pub version: Option<String>,
    /// Why it cannot be used, or that it is newer than any tested.
    pub code: Option<Code>,
}

impl ProgramCheck {
    /// How long a program gets to answer by default.
    pub const TIMEOUT: Duration = Duration::from_secs(5);

    /// Asks the agent that `options` would launch for its version. One that outlasts `timeout` is ended.
    pub fn of_agent(agent: Agent, options: &AgentOptions, timeout: Duration) -> ProgramCheck {
        let mut plan = Plan::without_arguments(agent, options, ".");
        driver(agent).isolate_version_check(&mut plan);
        let facts = driver(agent).facts();
        ProgramCheck::run(agent.program(), plan, timeout, |version| {
            if version < facts.oldest {
                Some(Code::AgentTooOld)
            } else if version > facts.newest_tested {
                Some(Code::AgentUntested)
            } else {
                None
            }
        })
    }

    fn of_tool(name: &'static str, oldest: Version, timeout: Duration) -> ProgramCheck {
        let plan = Plan { command: name.into(), args: Vec::new(), env: BTreeMap::new(), cwd: ".".into() };
        ProgramCheck::run(name, plan, timeout, |version| (version < oldest).then_some(Code::AgentTooOld))
    }

    fn run(name: &'static str, plan: Plan, timeout: Duration, judge: impl Fn(Version) -> Option<Code>) -> ProgramCheck {
        let path = plan.program().map(|path| path.to_string_lossy().into_owned());
        let answer = if path.is_some() { ask_for_version(&plan, timeout) } else { Err(Code::AgentNotFound) };
        let version = answer.as_deref().ok().and_then(first_version);
        let code = answer.err().or(version.and_then(judge));
        let ok = matches!(code, None | Some(Code::AgentUntested));
        ProgramCheck { name, ok, path, version: version.map(dotted), code }
    }

    fn finding(&self, code: Code) -> Finding {
        let ProgramCheck { name, version, path, .. } = self;
        let message = match (self.code, version) {
            (Some(Code::AgentUntested), Some(version)) => format!("{name} {version} is newer than any that was tested"),
            (_, Some(version)) => format!("{name} {version} is too old"),
            (Some(Code::AgentHangs), _) => format!("`{name} --version` did not answer in time"),
            (Some(Code::AgentCrashes), _) => format!("`{name} --version` failed"),
            _ => format!("{name} is not on this PATH"),
        };
        let finding = Finding::new(code, message);
        match path {
            Some(path) => finding.with_path(path),
            None => finding,
        }
    }
}

/// Checks Node, every agent and git, all at once. A problem with git gives no finding.
pub(super) fn check(home: &Path, timeout: Duration) -> (Vec<ProgramCheck>, Vec<Finding>) {
    let check_node = || ProgramCheck::of_tool("node", OLDEST_NODE, timeout);
    let check_git = || ProgramCheck::of_tool("git", [0, 0, 0], timeout);
    let check_tools = || parallel::join(check_node, check_git);
    let (agents, (mut node, git)) = parallel::join(|| check_agents(&Agent::ALL, timeout), check_tools);

    let mut findings = Vec::new();
    if !node.ok {
        findings.push(node.finding(Code::NodeUnusable));
        node.code = Some(Code::NodeUnusable);
    }
    for (agent, check) in Agent::ALL.into_iter().zip(&agents) {
        findings.extend(agent_problem(agent, check, home));
    }
    if !agents.iter().any(|check| check.ok) {
        findings.retain(|finding| finding.code != Code::AgentNotFound);
        findings.push(Finding::new(Code::AgentNotFound, "no working coding agent is on this PATH"));
    }
    let mut programs = vec![node];
    programs.extend(agents);
    programs.push(git);
    (programs, findings)
}

/// Checks each agent on a thread of its own, however few cores there are, so that their timeouts do not add up.
fn check_agents(agents: &[Agent], timeout: Duration) -> Vec<ProgramCheck> {
    let Some((last, others)) = agents.split_last() else { return Vec::new() };
    let check_last = || ProgramCheck::of_agent(*last, &AgentOptions::default(), timeout);
    let (mut checks, last) = parallel::join(|| check_agents(others, timeout), check_last);
    checks.push(last);
    checks
}

fn agent_problem(agent: Agent, check: &ProgramCheck, home: &Path) -> Option<Finding> {
    let code = check.code?;
    if code != Code::AgentNotFound {
        return Some(check.finding(code));
    }
    if let Some(path) = find_off_path(agent, home) {
        let message = format!("{} is installed, but not on this PATH", agent.label());
        return Some(Finding::new(Code::AgentOffPath, message).with_path(path));
    }
    let remedy = format!("If you want it, run `npm i -g {}`.", driver(agent).facts().package);
    Some(check.finding(code).with_severity(Severity::Info).with_remedy(remedy))
}

/// Looks where installers put programs. A host started from a desktop often lacks the PATH that a shell has.
fn find_off_path(agent: Agent, home: &Path) -> Option<PathBuf> {
    let mut in_home = vec![".local/bin"];
    in_home.extend(driver(agent).facts().install_folders);
    in_home.extend([".npm-global/bin", ".volta/bin", ".bun/bin", "AppData/Roaming/npm"]);
    let mut folders: Vec<PathBuf> = in_home.iter().map(|folder| home.join(folder)).collect();
    for version in file::entries(&home.join(".nvm/versions/node"), &mut Vec::new()) {
        folders.push(version.path().join("bin"));
    }
    folders.extend(["/usr/local/bin", "/opt/homebrew/bin"].map(PathBuf::from));
    which::which_in(agent.program(), env::join_paths(folders).ok(), home).ok()
}

fn ask_for_version(plan: &Plan, timeout: Duration) -> Result<String, Code> {
    let mut command = plan.to_command();
    command.arg("--version").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    // The agents are wrappers around other processes, and a hung one is ended with all of them.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let started = Instant::now();
    let (sender, answer) = mpsc::channel();
    let mut child = command.spawn().map_err(|_| Code::AgentCrashes)?;
    if let Some(output) = child.stdout.take() {
        let _ = thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            let _ = output.take(MAX_ANSWER).read_to_end(&mut bytes);
            let _ = sender.send(text::lossy(&bytes).into_owned());
        });
    }
    while started.elapsed() < timeout {
        match child.try_wait() {
            Ok(None) => thread::sleep(POLL_EVERY),
            Ok(Some(status)) if status.success() => return Ok(answer.recv_timeout(ANSWER_LAG).unwrap_or_default()),
            _ => return Err(Code::AgentCrashes),
        }
    }
    kill_with_children(child);
    Err(Code::AgentHangs)
}

fn kill_with_children(mut child: Child) {
    #[cfg(unix)]
    let _ =
        rustix::process::kill_process_group(rustix::process::Pid::from_child(&child), rustix::process::Signal::KILL);
    let _ = child.kill().and_then(|()| child.wait());
}

fn first_version(answer: &str) -> Option<Version> {
    answer.split(|character: char| !character.is_ascii_digit() && character != '.').find_map(|word| {
        let mut numbers = word.split('.').map(|number| number.parse().ok());
        Some([numbers.next()??, numbers.next()??, numbers.next()??])
    })
}

fn dotted([major, minor, patch]: Version) -> String {
    format!("{major}.{minor}.{patch}")
}
