//! What is stored about a conversation's launches, in `<own dir>/launches/<agent>/<id>/`.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use threadline_core::{
    Agent, Code, Finding, IoContext, Optional, Process, Result, Stores, Time,
    durable::{self, Access},
    file,
    jsonl::Json,
    text,
};

use crate::{AttemptOutcome, briefing, plan::check_id};

const VERSION: u64 = 1;
/// The version of an `attempts.json` that has a `keys` folder beside it. A reader of version 1 would run those keys again.
const VERSION_WITH_KEYS: u64 = 2;

const LOCK: &str = "lease.lock";
const KEYS: &str = "keys";
const OWNER: &str = "owner.json";
const ATTEMPTS: &str = "attempts.json";
const PREDECESSOR: &str = "origin.json";

/// The largest file that is read: some 120,000 attempts, or the share of 100 million keys.
const MAX_FILE: u64 = 64 << 20;

/// One conversation's folder. Anyone may read it; only the holder of its lease writes.
#[derive(Clone, Debug)]
pub(crate) struct LaunchFolder {
    pub(crate) agent: Agent,
    pub(crate) id: String,
    pub(crate) folder: PathBuf,
    /// Where a launch under this launch log's lease may have put a briefing.
    pub(crate) briefings: Vec<PathBuf>,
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
pub(crate) struct LeaseHolder {
    pub(crate) process: StoredProcess,
    pub(crate) machine: String,
    pub(crate) label: Option<String>,
    pub(crate) since: Time,
    pub(crate) cwd: String,
}

/// One attempt. It holds no prompt, only whether there was one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredAttempt {
    pub(crate) number: u32,
    pub(crate) host: LeaseHolder,
    pub(crate) prompted: bool,
    pub(crate) key: Option<String>,
    pub(crate) target: AttemptTarget,
    pub(crate) agent_process: Option<StoredProcess>,
    pub(crate) outcome: Option<AttemptOutcome>,
    pub(crate) reason: Option<String>,
}

/// The conversation that an attempt writes to, as it was beforehand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AttemptTarget {
    pub(crate) agent: Agent,
    /// `None` for a new conversation of an agent that chooses its own ids.
    pub(crate) id: Option<String>,
    pub(crate) path: Option<String>,
    pub(crate) length: u64,
}

/// What is remembered of an attempt that completed with a key, once it has left `attempts.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KeyCompletion {
    pub(crate) number: u32,
    /// The id of the conversation that it wrote to.
    pub(crate) target: Option<String>,
}

/// One file of the `keys` folder: completions by the SHA-256 of their key, for digests with the same first byte.
type KeyShard = BTreeMap<String, KeyCompletion>;

/// The conversation that another one continues. The attempt that began the continuation is in its launch log.
#[derive(Serialize, Deserialize)]
struct Predecessor {
    agent: Agent,
    id: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    data: T,
}

impl StoredProcess {
    /// The process that has `pid` now. One that has exited already gets the start time 0, so it never counts as alive.
    pub(crate) fn of(pid: u32) -> StoredProcess {
        let (started, boot) = Process::find(pid).map(|found| (found.started, found.boot)).unwrap_or_default();
        StoredProcess { pid, started, boot }
    }

    pub(crate) fn is_alive(&self) -> bool {
        Process { pid: self.pid, started: self.started, boot: self.boot.clone() }.is_alive()
    }
}

impl LeaseHolder {
    pub(crate) fn this_process(cwd: &str, label: Option<String>) -> LeaseHolder {
        let machine = gethostname::gethostname().to_string_lossy().into_owned();
        let process = StoredProcess::of(std::process::id());
        LeaseHolder { process, machine, label, since: Time::now(), cwd: cwd.to_owned() }
    }
}

impl StoredAttempt {
    /// Its key, if that must never run again.
    pub(crate) fn completed_key(&self) -> Option<&str> {
        self.key.as_deref().filter(|_| self.outcome == Some(AttemptOutcome::Completed))
    }

    fn completion(&self) -> KeyCompletion {
        KeyCompletion { number: self.number, target: self.target.id.clone() }
    }

    /// Whether its agent is known to have stopped: it was recorded and is gone, or the machine has restarted.
    pub(crate) fn is_proven_stopped(&self) -> bool {
        let now = LeaseHolder::this_process("", None);
        let has_restarted = self.host.process.boot != now.process.boot;
        // Another machine's processes cannot be seen from here. The boot is compared too, as a machine can be renamed.
        if has_restarted && self.host.machine != now.machine {
            return false;
        }
        match &self.agent_process {
            Some(agent) => !agent.is_alive(),
            None => has_restarted,
        }
    }
}

impl LaunchFolder {
    pub(crate) fn new(stores: &Stores, agent: Agent, id: &str) -> Result<LaunchFolder> {
        check_id(id)?;
        let folder = root(stores, agent).join(id);
        let mut log = LaunchFolder { agent, id: id.to_owned(), folder, briefings: Vec::new() };
        log.briefings = briefing::paths(stores, &log);
        Ok(log)
    }

    /// The file in this folder that holds a briefing while an agent needs it.
    pub(crate) fn briefing_path(&self) -> PathBuf {
        self.folder.join("briefing.md")
    }

    pub(crate) fn lock_path(&self) -> PathBuf {
        self.folder.join(LOCK)
    }

    /// The launch log of every conversation that was ever launched, by id.
    pub(crate) fn all(stores: &Stores, findings: &mut Vec<Finding>) -> Vec<LaunchFolder> {
        let mut logs = Vec::new();
        for agent in Agent::ALL {
            let entries = file::entries(&root(stores, agent), findings).into_iter().filter(file::is_folder);
            logs.extend(entries.filter_map(|entry| LaunchFolder::new(stores, agent, entry.file_name().to_str()?).ok()));
        }
        logs.sort_by(|one, other| one.id.cmp(&other.id));
        logs
    }

    /// Who holds the lease, judged without touching the lock: a probe could make a real launch fail.
    pub(crate) fn holder(&self) -> Option<LeaseHolder> {
        self.recorded_holder().filter(|holder| holder.process.is_alive())
    }

    /// Who took the lease last and has not given it back. That process may have died: only the lock excludes others.
    pub(crate) fn recorded_holder(&self) -> Option<LeaseHolder> {
        self.read(OWNER, VERSION).ok().flatten()
    }

    pub(crate) fn set_holder(&self, holder: Option<&LeaseHolder>) -> Result<()> {
        match holder {
            Some(holder) => self.write(OWNER, VERSION, holder),
            None => durable::remove(&self.folder.join(OWNER)).map(drop),
        }
    }

    /// The attempts, oldest first. A file that is damaged or newer is an error, so that it is never replaced.
    pub(crate) fn attempts(&self) -> Result<Vec<StoredAttempt>> {
        Ok(self.read(ATTEMPTS, VERSION_WITH_KEYS)?.unwrap_or_default())
    }

    pub(crate) fn set_attempts(&self, entries: &[StoredAttempt]) -> Result<()> {
        let version = if self.folder.join(KEYS).exists() { VERSION_WITH_KEYS } else { VERSION };
        self.write(ATTEMPTS, version, entries)
    }

    /// The attempt that completed with `key`: one of `entries`, or one that was archived before they were read.
    pub(crate) fn completion(&self, entries: &[StoredAttempt], key: &str) -> Result<Option<KeyCompletion>> {
        if let Some(entry) = entries.iter().find(|entry| entry.completed_key() == Some(key)) {
            return Ok(Some(entry.completion()));
        }
        let digest = digest(key);
        let shard: Option<KeyShard> = self.read(shard_name(&digest), VERSION)?;
        Ok(shard.and_then(|mut shard| shard.remove(&digest)))
    }

    /// Saves the completed keys of `entries`, which can then be dropped. Doing it twice changes nothing.
    pub(crate) fn archive_keys(&self, entries: &[StoredAttempt]) -> Result<()> {
        let mut additions: BTreeMap<PathBuf, KeyShard> = BTreeMap::new();
        for entry in entries {
            let Some(key) = entry.completed_key() else { continue };
            let digest = digest(key);
            additions.entry(shard_name(&digest)).or_default().insert(digest, entry.completion());
        }
        if additions.is_empty() {
            return Ok(());
        }
        let folder = self.folder.join(KEYS);
        durable::create_folder(&folder, Access::Private)?;
        durable::sweep(&folder)?;
        for (name, added) in additions {
            let mut shard: KeyShard = self.read(&name, VERSION)?.unwrap_or_default();
            shard.extend(added);
            self.write(&name, VERSION, shard)?;
        }
        Ok(())
    }

    /// Whether removing the folder would lose nothing but finished attempts: no predecessor, no key and no unknown file.
    pub(crate) fn is_disposable(&self) -> bool {
        let mut unreadable = Vec::new();
        let mut names = file::entries(&self.folder, &mut unreadable).into_iter().map(|entry| entry.file_name());
        if !unreadable.is_empty() || !names.all(|name| name == LOCK || name == OWNER || name == ATTEMPTS) {
            return false;
        }
        let is_needed = |entry: &StoredAttempt| entry.completed_key().is_some() || entry.can_block();
        self.attempts().is_ok_and(|entries| !entries.iter().any(is_needed))
    }

    /// Removes a disposable folder. The caller holds its lock, which goes last: another process can then take a new one.
    pub(crate) fn remove(&self) -> Result<()> {
        for name in [OWNER, ATTEMPTS, LOCK] {
            durable::remove(&self.folder.join(name))?;
        }
        std::fs::remove_dir(&self.folder).writing(&self.folder)
    }

    /// The launch log of the conversation that this one continues.
    pub(crate) fn predecessor(&self, stores: &Stores) -> Result<Option<LaunchFolder>> {
        let Some(Predecessor { agent, id }) = self.read(PREDECESSOR, VERSION)? else { return Ok(None) };
        LaunchFolder::new(stores, agent, &id).map(Some)
    }

    pub(crate) fn set_predecessor(&self, predecessor: &LaunchFolder) -> Result<()> {
        self.write(PREDECESSOR, VERSION, Predecessor { agent: predecessor.agent, id: predecessor.id.clone() })
    }

    fn read<T: DeserializeOwned>(&self, name: impl AsRef<Path>, newest: u64) -> Result<Option<T>> {
        let path = self.folder.join(name);
        let Some(bytes) = file::read(&path, MAX_FILE).optional()? else { return Ok(None) };
        let content = text::of_file(&bytes);
        let finding = match Json::of(&content).get("version").number() {
            Some(version) if version > newest => Finding::new(Code::NewerFormat, format!("it has version {version}")),
            _ => match serde_json::from_str::<Versioned<T>>(&content) {
                Ok(file) => return Ok(Some(file.data)),
                Err(_) => Finding::new(Code::Damaged, "the record of launches is damaged")
                    .with_remedy("Check that no agent has the conversation open, then move this file aside."),
            },
        };
        Err(finding.with_path(path).into())
    }

    fn write(&self, name: impl AsRef<Path>, version: u64, data: impl Serialize) -> Result<()> {
        let path = self.folder.join(name);
        let content = serde_json::to_vec(&Versioned { version, data }).map_err(io::Error::from).writing(&path)?;
        if content.len() as u64 > MAX_FILE {
            let message = format!("the record of launches would pass its limit of {} MiB", MAX_FILE >> 20);
            let remedy = "Resolve the attempts that `threadline doctor` lists, or use a shorter key, label or reason.";
            return Err(Finding::new(Code::TooLarge, message).with_path(path).with_remedy(remedy).into());
        }
        durable::replace(&path, &content, Access::Private)
    }
}

fn digest(key: &str) -> String {
    Sha256::digest(key).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn shard_name(digest: &str) -> PathBuf {
    Path::new(KEYS).join(format!("{}.json", &digest[..2]))
}

fn root(stores: &Stores, agent: Agent) -> PathBuf {
    stores.own_dir.path.join("launches").join(agent.as_str())
}
