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
use threadline_core::{Agent, Code, Finding, Severity, file, parallel::join, text};

use crate::{AgentOptions, Plan};

type Version = [u32; 3];

const OLDEST_NODE: Version = [20, 0, 0];

/// How much of an answer to `--version` is read.
const MAX_ANSWER: u64 = 64 << 10;

/// How long the answer may trail the exit. A child of the program can hold the pipe open for ever.
const ANSWER_LAG: Duration = Duration::from_millis(500);

const POLL_EVERY: Duration = Duration::from_millis(2);

/// The oldest version that hosts work with, the newest that was tested, and the package that installs it.
fn support(agent: Agent) -> (Version, Version, &'static str) {
    match agent {
        Agent::ClaudeCode => ([2, 1, 83], [2, 1, 358], "@anthropic-ai/claude-code"),
        Agent::Codex => ([0, 0, 0], [0, 177, 4], "@openai/codex"),
    }
}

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
        let mut plan = Plan::bare(agent, options, ".");
        if agent == Agent::Codex {
            // Codex creates files in its home even for this, unless that home does not exist.
            let nowhere = env::temp_dir().join(uuid::Uuid::new_v4().to_string());
            plan.env.insert("CODEX_HOME".into(), Some(nowhere.to_string_lossy().into_owned()));
        }
        let (oldest, newest, _) = support(agent);
        ProgramCheck::run(agent.program(), plan, timeout, |version| {
            (version < oldest).then_some(Code::AgentTooOld).or((version > newest).then_some(Code::AgentUntested))
        })
    }

    fn of_tool(name: &'static str, oldest: Version, timeout: Duration) -> ProgramCheck {
        let plan = Plan { command: name.into(), args: Vec::new(), env: BTreeMap::new(), cwd: ".".into() };
        ProgramCheck::run(name, plan, timeout, |version| (version < oldest).then_some(Code::AgentTooOld))
    }

    fn run(name: &'static str, plan: Plan, timeout: Duration, judge: impl Fn(Version) -> Option<Code>) -> ProgramCheck {
        let path = plan.program().map(|path| path.to_string_lossy().into_owned());
        let answer = if path.is_some() { ask(&plan, timeout) } else { Err(Code::AgentNotFound) };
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
        path.iter().fold(Finding::new(code, message), Finding::with_path)
    }
}

/// Checks Node, both agents and git, side by side. Git is only reported.
pub(super) fn check(home: &Path, timeout: Duration) -> (Vec<ProgramCheck>, Vec<Finding>) {
    let agent = |agent| ProgramCheck::of_agent(agent, &AgentOptions::default(), timeout);
    let tool = |name, oldest| ProgramCheck::of_tool(name, oldest, timeout);
    let ((claude, codex), (mut node, git)) = join(
        || join(|| agent(Agent::ClaudeCode), || agent(Agent::Codex)),
        || join(|| tool("node", OLDEST_NODE), || tool("git", [0, 0, 0])),
    );
    let mut findings = Vec::new();
    if !node.ok {
        findings.push(node.finding(Code::NodeUnusable));
        node.code = Some(Code::NodeUnusable);
    }
    for (agent, check) in [(Agent::ClaudeCode, &claude), (Agent::Codex, &codex)] {
        findings.extend(check.code.map(|code| match code {
            Code::AgentNotFound => off_path(agent, home).unwrap_or_else(|| {
                let remedy = format!("If you want it, run `npm i -g {}`.", support(agent).2);
                check.finding(code).with_severity(Severity::Info).with_remedy(remedy)
            }),
            _ => check.finding(code),
        }));
    }
    if !claude.ok && !codex.ok {
        findings.retain(|finding| finding.code != Code::AgentNotFound);
        findings.push(Finding::new(Code::AgentNotFound, "no working coding agent is on this PATH"));
    }
    (vec![node, claude, codex, git], findings)
}

/// Looks where installers put programs. A host started from a desktop often lacks the PATH that a shell has.
fn off_path(agent: Agent, home: &Path) -> Option<Finding> {
    let usual = [".local/bin", ".claude/local", ".npm-global/bin", ".volta/bin", ".bun/bin", "AppData/Roaming/npm"];
    let nvm = file::entries(&home.join(".nvm/versions/node"), &mut Vec::new());
    let folders = (usual.iter().map(|folder| home.join(folder)))
        .chain(nvm.iter().map(|version| version.path().join("bin")))
        .chain(["/usr/local/bin", "/opt/homebrew/bin"].map(PathBuf::from));
    let path = which::which_in(agent.program(), env::join_paths(folders).ok(), home).ok()?;
    Some(
        Finding::new(Code::AgentOffPath, format!("{} is installed, but not on this PATH", agent.label()))
            .with_path(path),
    )
}

fn ask(plan: &Plan, timeout: Duration) -> Result<String, Code> {
    let mut command = plan.to_command();
    command.arg("--version").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    // The agents are wrappers around other processes, and a hung one is ended with all of them.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let (started, (sender, answer)) = (Instant::now(), mpsc::channel());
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
    end(child);
    Err(Code::AgentHangs)
}

fn end(mut child: Child) {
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
