//! What is stored about a conversation's launches, in `<own dir>/launches/<agent>/<id>/`.

use std::{io, path::PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use threadline_core::{
    Agent, Code, Finding, IoContext, Optional, Process, Result, Stores, Time,
    durable::{self, Access},
    file,
    jsonl::Json,
    text,
};

use crate::{AttemptOutcome, plan::check_id};

const VERSION: u64 = 1;
const OWNER: &str = "owner.json";
const ATTEMPTS: &str = "attempts.json";
const ORIGIN: &str = "origin.json";

/// The largest file that is read: some 30,000 attempts.
const MAX_FILE: u64 = 16 << 20;

/// One conversation's folder. Anyone may read it; only the holder of its lease writes.
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    pub(crate) agent: Agent,
    pub(crate) id: String,
    pub(crate) folder: PathBuf,
}

/// A [`Process`], as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredProcess {
    pub(crate) pid: u32,
    started: u64,
    boot: String,
}

/// Who took a lease.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Holder {
    pub(crate) process: StoredProcess,
    pub(crate) machine: String,
    pub(crate) label: Option<String>,
    pub(crate) since: Time,
    pub(crate) cwd: String,
}

/// One attempt. It holds no prompt, only whether there was one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    pub(crate) number: u32,
    pub(crate) host: Holder,
    pub(crate) prompted: bool,
    pub(crate) key: Option<String>,
    pub(crate) target: Target,
    pub(crate) agent_process: Option<StoredProcess>,
    pub(crate) outcome: Option<AttemptOutcome>,
    pub(crate) reason: Option<String>,
}

/// The conversation that an attempt writes to, as it was beforehand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) agent: Agent,
    /// Unknown for a new conversation of Codex's.
    pub(crate) id: Option<String>,
    pub(crate) path: Option<String>,
    pub(crate) length: u64,
}

/// The conversation that another one continues. Its ledger has the attempt that began the other.
#[derive(Serialize, Deserialize)]
struct Origin {
    agent: Agent,
    id: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    data: T,
}

impl StoredProcess {
    /// The process that has `pid` now. One that has exited already gets a start that no process has.
    pub(crate) fn of(pid: u32) -> StoredProcess {
        let (started, boot) = Process::find(pid).map(|found| (found.started, found.boot)).unwrap_or_default();
        StoredProcess { pid, started, boot }
    }

    pub(crate) fn is_alive(&self) -> bool {
        Process { pid: self.pid, started: self.started, boot: self.boot.clone() }.is_alive()
    }
}

impl Holder {
    pub(crate) fn this_process(cwd: &str, label: Option<String>) -> Holder {
        let machine = gethostname::gethostname().to_string_lossy().into_owned();
        let process = StoredProcess::of(std::process::id());
        Holder { process, machine, label, since: Time::now(), cwd: cwd.to_owned() }
    }
}

impl Entry {
    /// Whether its agent is known to have stopped: it was recorded and is gone, or the machine has restarted.
    pub(crate) fn is_proven_stopped(&self) -> bool {
        let (then, now) = (&self.host, Holder::this_process("", None));
        let has_restarted = then.process.boot != now.process.boot;
        // Another machine's processes cannot be seen from here. A name alone proves little: a laptop's can change.
        let was_elsewhere = has_restarted && then.machine != now.machine;
        !was_elsewhere && self.agent_process.as_ref().map_or(has_restarted, |agent| !agent.is_alive())
    }
}

impl Ledger {
    pub(crate) fn new(stores: &Stores, agent: Agent, id: &str) -> Result<Ledger> {
        check_id(id)?;
        Ok(Ledger { agent, id: id.to_owned(), folder: root(stores, agent).join(id) })
    }

    /// The ledger of every conversation that was ever launched, by id.
    pub(crate) fn all(stores: &Stores, findings: &mut Vec<Finding>) -> Vec<Ledger> {
        let mut ledgers = Vec::new();
        for agent in Agent::ALL {
            let entries = file::entries(&root(stores, agent), findings).into_iter().filter(file::is_folder);
            ledgers.extend(entries.filter_map(|entry| Ledger::new(stores, agent, entry.file_name().to_str()?).ok()));
        }
        ledgers.sort_by(|one, other| one.id.cmp(&other.id));
        ledgers
    }

    /// Who holds the lease, judged without touching the lock: a probe could make a real launch fail.
    pub(crate) fn holder(&self) -> Option<Holder> {
        self.recorded_holder().filter(|holder| holder.process.is_alive())
    }

    /// Who took the lease last and has not given it back. The file only describes; the lock decides.
    pub(crate) fn recorded_holder(&self) -> Option<Holder> {
        self.read(OWNER).ok().flatten()
    }

    pub(crate) fn set_holder(&self, holder: Option<&Holder>) -> Result<()> {
        holder.map_or_else(|| durable::remove(&self.folder.join(OWNER)).map(drop), |holder| self.write(OWNER, holder))
    }

    /// The attempts, oldest first. A file that is damaged or newer is an error, so that it is never replaced.
    pub(crate) fn entries(&self) -> Result<Vec<Entry>> {
        Ok(self.read(ATTEMPTS)?.unwrap_or_default())
    }

    pub(crate) fn set_entries(&self, entries: &[Entry]) -> Result<()> {
        self.write(ATTEMPTS, entries)
    }

    /// The ledger of the conversation that this one continues.
    pub(crate) fn origin(&self, stores: &Stores) -> Result<Option<Ledger>> {
        self.read(ORIGIN)?.map(|Origin { agent, id }| Ledger::new(stores, agent, &id)).transpose()
    }

    pub(crate) fn set_origin(&self, origin: &Ledger) -> Result<()> {
        self.write(ORIGIN, Origin { agent: origin.agent, id: origin.id.clone() })
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.folder.join(name);
        let Some(bytes) = file::read(&path, MAX_FILE).optional()? else { return Ok(None) };
        let content = text::of_file(&bytes);
        let finding = match Json::of(&content).get("version").number() {
            Some(version) if version > VERSION => Finding::new(Code::NewerFormat, format!("it has version {version}")),
            _ => match serde_json::from_str::<Versioned<T>>(&content) {
                Ok(file) => return Ok(Some(file.data)),
                Err(_) => Finding::new(Code::Damaged, "the record of launches is damaged")
                    .with_remedy("Check that no agent has the conversation open, then move this file aside."),
            },
        };
        Err(finding.with_path(path).into())
    }

    fn write(&self, name: &str, data: impl Serialize) -> Result<()> {
        let path = self.folder.join(name);
        let content = serde_json::to_vec(&Versioned { version: VERSION, data }).map_err(io::Error::from);
        durable::replace(&path, &content.writing(&path)?, Access::Private)
    }
}

fn root(stores: &Stores, agent: Agent) -> PathBuf {
    stores.own_dir.path.join("launches").join(agent.as_str())
}
