//! Naming what is wrong, and a harmless remedy, without changing anything.

mod conversations;
mod programs;
mod report;

use std::{
    fs,
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use threadline_context_file::{ContextState, Workspace};
use threadline_core::{Agent, Code, Finding, IoContext, Place, Result, Severity, file, free_space, parallel};
use threadline_history::{Query, SessionSource, StoreReport};

pub use self::{
    programs::ProgramCheck,
    report::{DoctorReport, ReportedFinding, ReportedStore},
};
use crate::{ActivityQuery, Attempt, AttemptState, Launcher, Owner, config, studio};

/// With less free space than this, a store is as good as full.
const MIN_FREE_SPACE: u64 = 16 << 20;

/// What to examine.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct DoctorRequest {
    /// The project's directory; the current one by default.
    pub cwd: Option<PathBuf>,
    /// A port that a host wants to listen on.
    pub port: Option<i64>,
    /// How long a program gets to answer `--version`, in milliseconds; 5,000 by default.
    pub timeout_ms: Option<u64>,
}

/// What the doctor found. It holds paths and prompts: to pass it on, use a [`DoctorReport`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether no finding is an error.
    pub healthy: bool,
    /// The directory that was examined.
    pub cwd: String,
    /// Node, the agents and git.
    pub programs: Vec<ProgramCheck>,
    /// The stores that were searched, and the rows that each has for the directory.
    pub stores: Vec<StoreReport>,
    /// The condition of the context file.
    pub context: ContextState,
    /// The hosts that have a conversation open there.
    pub owners: Vec<Owner>,
    /// The attempts there that have no outcome.
    pub attempts: Vec<Attempt>,
    /// Every problem with its remedy, the gravest first.
    pub findings: Vec<Finding>,
}

impl Launcher {
    /// Examines the environment, the agents' settings, the history and the workspace.
    ///
    /// It writes nothing and disturbs no owner. The programs are asked side by side while the files are read. It
    /// fails only if it is cancelled.
    pub fn doctor(&self, request: &DoctorRequest) -> Result<Diagnosis> {
        let stores = self.stores();
        let directory = Place::new(request.cwd.as_deref().unwrap_or(Path::new(".")));
        let cwd = directory.real();
        let timeout = request.timeout_ms.map_or(ProgramCheck::TIMEOUT, Duration::from_millis);

        let list_here = || self.history.list(&Query::in_dir(cwd));
        let list_everywhere = || self.history.list(&Query::all().scan_limit(0));
        let list_both = || parallel::join(list_here, list_everywhere);
        let check_programs = || programs::check(&stores.home.path, timeout);
        let ((here, everywhere), (programs, mut findings)) = parallel::join(list_both, check_programs);
        let here = here?;

        findings.extend(request.port.and_then(port_problem));
        findings.extend([&stores.state_root, &stores.own_dir].into_iter().filter_map(|it| store_problem(&it.path)));
        findings.extend(config::check(stores, &directory));
        for agent in Agent::ALL {
            findings.extend(conversations::near_cleanup(&self.history, agent, &here.sessions));
        }
        let everywhere = everywhere?.sessions;
        findings.extend(conversations::in_related_directories(&everywhere, &directory));
        findings.extend(conversations::drift(&self.history, &everywhere)?);
        findings.extend(here.findings);
        if let Err(error) = studio::projects(stores) {
            // Studio's list of projects is needed only to resume conversations in Studio's registry.
            let is_needed = here.sessions.iter().any(|session| session.sources.contains(&SessionSource::Registry));
            findings.push(if is_needed { error.finding() } else { error.warning() });
        }

        let workspace = Workspace::new(stores, cwd).inspect();
        if directory.exists()
            && let Err(error) = fs::read_dir(cwd).reading(cwd)
        {
            findings.push(error.finding());
        }
        findings.extend(workspace.findings);
        let mut activity = self.activity(&ActivityQuery { cwd: Some(cwd.to_owned()), ..ActivityQuery::default() });
        activity.attempts.retain(|attempt| attempt.state != AttemptState::Settled);
        findings.extend(activity.findings);

        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        Ok(Diagnosis {
            healthy: findings.iter().all(|finding| finding.severity != Severity::Error),
            cwd: cwd.to_string_lossy().into_owned(),
            programs,
            stores: here.sources,
            context: workspace.state,
            owners: activity.owners,
            attempts: activity.attempts,
            findings,
        })
    }
}

fn port_problem(port: i64) -> Option<Finding> {
    let message = match u16::try_from(port) {
        Ok(0) | Err(_) => format!("port {port} is out of range"),
        Ok(port) => format!("port {port} cannot be used: {}", TcpListener::bind((Ipv4Addr::LOCALHOST, port)).err()?),
    };
    Some(Finding::new(Code::PortUnavailable, message))
}

/// Why `store` could not be written. One that does not exist yet is judged by the folder that would hold it.
fn store_problem(store: &Path) -> Option<Finding> {
    let folder = store.ancestors().find(|folder| folder.exists())?;
    let finding = if !folder.is_dir() {
        Finding::new(Code::NotADirectory, "a file is where a store should be")
    } else if !file::is_writable(folder) {
        Finding::new(Code::Unwritable, format!("{} cannot be written", store.display()))
    } else {
        let free = free_space(folder).ok().filter(|free| *free < MIN_FREE_SPACE)?;
        Finding::new(Code::DiskFull, format!("only {} KiB are free", free >> 10))
    };
    Some(finding.with_path(folder))
}
