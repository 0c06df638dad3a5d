//! Times the job in `job.json` through the Rust API, and prints one JSON report. `runners/` has its counterparts.

mod floor;

use std::{collections::BTreeMap, error::Error, fs, hint::black_box, path::PathBuf, time::Instant};

use serde::{Deserialize, Serialize};
use serde_json::json;
use threadline::{
    Agent, BriefOptions, History, Listing, Query, Stores,
    audit::{Audit, AuditOptions, GroupBy, Home, SearchOptions, TimeBound},
    context_file::{ContextSpec, Workspace},
    launch::{DoctorRequest, Launcher},
    readiness::Readiness,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CHUNKS_PER_STATUS: usize = 16;

#[derive(Deserialize)]
struct Job {
    runs: usize,
    /// No run starts after this many seconds.
    budget: f64,
    #[serde(flatten)]
    task: Task,
}

#[derive(Deserialize)]
#[serde(tag = "task", rename_all = "lowercase")]
enum Task {
    Read { paths: Vec<PathBuf> },
    List { cwd: PathBuf, agent: Option<Agent>, windows: bool, again: bool },
    Verify { id: String, cwd: PathBuf },
    Transcript { id: String },
    Brief { id: String },
    Context,
    Readiness { casts: Vec<Cast> },
    Usage { since: Option<TimeBound> },
    Search { text: String },
    Table { table: String },
    Doctor { cwd: PathBuf },
}

#[derive(Deserialize)]
struct Cast {
    agent: Agent,
    cols: u32,
    rows: u32,
    /// Each with its time in milliseconds.
    chunks: Vec<(u64, String)>,
}

fn main() -> Result<()> {
    let job: Job = serde_json::from_slice(&fs::read("job.json")?)?;
    let stores = Stores::from_env()?;
    let history = || History::new(stores.clone());
    let audit_since =
        |since| Audit::new([Home::new("bench", stores.clone())], &AuditOptions { since, ..AuditOptions::default() });
    let audit = || audit_since(None);
    match &job.task {
        Task::Read { paths } => {
            let pieces = floor::pieces(paths)?;
            job.measure(|| floor::read(&pieces), |bytes| bytes)
        }
        Task::List { cwd, agent, windows, again } => {
            let query = Query::in_dir(cwd).agent(*agent);
            let query = if *windows { query.scan_limit(0) } else { query };
            let kept = again.then(history);
            job.measure(|| kept.clone().unwrap_or_else(history).list(&query), turns_by_id)
        }
        Task::Verify { id, cwd } => job.measure(|| history().verify(id.as_str(), Some(cwd)), |it| it.resumable),
        Task::Transcript { id } => job.measure(
            || history().transcript(id.as_str()),
            |it| [it.turns.len(), it.turns.iter().map(|turn| turn.tool_calls.len()).sum()],
        ),
        Task::Brief { id } => job
            .measure(|| history().brief(id.as_str(), &BriefOptions::default()), |it| it.turns_kept + it.turns_dropped),
        Task::Context => {
            let spec: ContextSpec = serde_json::from_slice(&fs::read("spec.json")?)?;
            job.measure(|| Workspace::new(&stores, &spec.session.cwd).prepare(&spec), |it| it.outcome)
        }
        Task::Readiness { casts } => {
            job.measure(|| Result::Ok(casts.iter().map(replay).sum::<usize>()), |chunks| chunks)
        }
        Task::Usage { since } => job.measure(|| audit_since(since.clone())?.usage(GroupBy::Day), |it| it.total),
        Task::Search { text } => job.measure(|| audit()?.search(text, &SearchOptions::default()), |it| it.total),
        Task::Table { table } => job.measure(|| stream(&audit()?, table), |rows| rows),
        Task::Doctor { cwd } => {
            let request = DoctorRequest { cwd: Some(cwd.clone()), ..DoctorRequest::default() };
            job.measure(|| Launcher::new(history()).doctor(&request), |it| it.healthy)
        }
    }
}

impl Job {
    /// Times `work` and prints the report. `summarise` makes the answer, off the clock.
    fn measure<T, A: Serialize, E: Into<Box<dyn Error>>>(
        &self,
        work: impl Fn() -> std::result::Result<T, E>,
        summarise: impl FnOnce(T) -> A,
    ) -> Result<()> {
        let (bare, mut peak, mut seconds) = (peak_bytes()?, 0, Vec::new());
        loop {
            let start = Instant::now();
            let result = work().map_err(Into::into)?;
            seconds.push(start.elapsed().as_secs_f64());
            if seconds.len() == 1 {
                peak = peak_bytes()?;
            }
            if seconds.len() >= self.runs || seconds.iter().sum::<f64>() >= self.budget {
                println!("{}", json!({ "seconds": seconds, "answer": summarise(result), "peak": peak, "bare": bare }));
                return Ok(());
            }
        }
    }
}

fn peak_bytes() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).ok_or("no VmHWM")?;
    Ok(kibibytes.parse::<u64>()? * 1024)
}

fn turns_by_id(listing: Listing) -> impl Serialize {
    listing.sessions.into_iter().map(|session| (session.id, session.turns)).collect::<BTreeMap<_, _>>()
}

/// Returns the number of chunks fed.
fn replay(cast: &Cast) -> usize {
    let mut readiness = Readiness::new(cast.agent, cast.cols, cast.rows);
    for (fed, (at_ms, text)) in (1..).zip(&cast.chunks) {
        readiness.feed(text.as_bytes(), *at_ms);
        if fed % CHUNKS_PER_STATUS == 0 {
            black_box(readiness.status(*at_ms));
        }
    }
    cast.chunks.len()
}

/// Returns the number of rows.
fn stream(audit: &Audit, table: &str) -> threadline::Result<usize> {
    fn count<R>(rows: impl Iterator<Item = threadline::Result<R>>) -> threadline::Result<usize> {
        rows.map(|row| row.map(|_| 1)).sum()
    }
    match table {
        "sessions" => count(audit.sessions()),
        "prompts" => count(audit.prompts()),
        "tool-calls" => count(audit.tool_calls()),
        "files" => count(audit.files()),
        "usage" => count(audit.responses()),
        "secrets" => count(audit.secrets()),
        _ => Err(threadline::Error::new(threadline::Code::InvalidArgument, format!("there is no table {table}"))),
    }
}
