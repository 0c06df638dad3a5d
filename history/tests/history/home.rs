//! A scratch home, and builders for the agents' records. The audit's tests use them too.
//!
//! In a record or a path, `$HOME` stands for the home and `$APP` for the project in it. A record that is a JSON
//! string is written as it is, which is how a case spells a damaged line.
#![allow(dead_code, reason = "each crate's tests use a part")]

use std::{
    fmt::Debug,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use threadline_core::{Finding, Stores};
use threadline_history::{BriefOptions, History, Query};

pub(crate) struct Home {
    pub(crate) root: PathBuf,
    _folder: TempDir,
}

impl Home {
    pub(crate) fn new() -> Home {
        let folder = TempDir::new().unwrap();
        let home = Home { root: folder.path().canonicalize().unwrap(), _folder: folder };
        home.folder("$APP");
        home
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root.join(path.replace("$APP", "app").replace("$HOME/", "")).components().collect()
    }

    pub(crate) fn folder(&self, path: &str) -> PathBuf {
        fs::create_dir_all(self.path(path)).unwrap();
        self.path(path)
    }

    /// JSON text with the paths filled in.
    pub(crate) fn expand(&self, text: &str) -> String {
        let quoted = |path: &Path| json!(path).to_string().trim_matches('"').to_owned();
        text.replace("$APP", &quoted(&self.path("$APP"))).replace("$HOME", &quoted(&self.root))
    }

    pub(crate) fn lines(&self, records: &[Value]) -> String {
        let line = |record: &Value| record.as_str().map_or_else(|| record.to_string(), str::to_owned) + "\n";
        self.expand(&records.iter().map(line).collect::<String>())
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub(crate) fn jsonl(&self, path: impl AsRef<Path>, records: &[Value]) -> PathBuf {
        self.write(path, self.lines(records))
    }

    /// The folder that Claude Code keeps for `cwd`.
    pub(crate) fn project(&self, cwd: &str) -> PathBuf {
        let keep = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
        let mut name: String = self.path(cwd).to_str().unwrap().encode_utf16().map(keep).collect();
        if name.len() > 200 {
            name.replace_range(200.., "-1x2y3z");
        }
        self.root.join(".claude/projects").join(name)
    }

    pub(crate) fn claude(&self, number: u32, records: &[Value]) -> PathBuf {
        self.claude_in("$APP", number, records)
    }

    pub(crate) fn claude_in(&self, cwd: &str, number: u32, records: &[Value]) -> PathBuf {
        let lines = self.lines(&records.iter().map(|it| in_dir(it, cwd)).collect::<Vec<_>>());
        self.write(self.project(cwd).join(format!("{}.jsonl", id(number))), lines)
    }

    pub(crate) fn codex(&self, number: u32, records: &[Value]) -> PathBuf {
        self.jsonl(rollout(number, ""), records)
    }

    pub(crate) fn archived(&self, number: u32, records: &[Value]) -> PathBuf {
        self.jsonl(rollout(number, "").replace("sessions/2026/08/20", "archived_sessions"), records)
    }

    /// Adds the transcripts of `tests/recorded/<case>`, which a real agent wrote.
    pub(crate) fn recorded(&self, case: &str) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../history/tests/recorded").join(case);
        let store = if case.starts_with("claude") { ".claude/projects/-home-dev-project" } else { ".codex/sessions" };
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            self.write(Path::new(store).join(entry.file_name()), fs::read(entry.path()).unwrap());
        }
    }

    pub(crate) fn registry(&self, rows: &[Value]) -> PathBuf {
        self.jsonl(".sapiom/harness/sessions.json", &[json!(rows)])
    }

    pub(crate) fn stores(&self) -> Stores {
        Stores::in_home(&self.root).unwrap()
    }

    pub(crate) fn history(&self) -> History {
        History::new(self.stores())
    }

    pub(crate) fn list(&self, query: Query) -> Value {
        json!(self.history().list(&query).unwrap())
    }

    pub(crate) fn rows_in(&self, cwd: &str) -> Value {
        self.list(Query::in_dir(self.path(cwd)))["sessions"].take()
    }

    pub(crate) fn rows(&self) -> Value {
        self.rows_in("$APP")
    }

    pub(crate) fn turns(&self, number: u32) -> Value {
        json!(self.history().transcript(&id(number)).unwrap().turns)
    }

    pub(crate) fn brief(&self, number: u32) -> String {
        self.history().brief(&id(number), &BriefOptions::default()).unwrap().text
    }

    /// Asserts that `actual` has the fields of `expected`, and arrays of the same lengths.
    #[track_caller]
    pub(crate) fn check(&self, case: impl Debug, actual: Value, expected: Value) {
        let expected: Value = serde_json::from_str(&self.expand(&expected.to_string())).unwrap();
        assert_eq!(narrowed(&actual, &expected), expected, "{case:?}");
    }

    /// Every file with its content.
    pub(crate) fn snapshot(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let (mut all, mut next) = (Vec::new(), vec![self.root.clone()]);
        while let Some(path) = next.pop() {
            next.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
            all.push((path.clone(), fs::read(path).unwrap_or_default()));
        }
        all.sort();
        all
    }
}

fn narrowed(actual: &Value, like: &Value) -> Value {
    match (actual, like) {
        (Value::Object(fields), Value::Object(like)) => {
            like.iter().filter_map(|(key, like)| Some((key.clone(), narrowed(fields.get(key)?, like)))).collect()
        }
        (Value::Array(items), Value::Array(_)) => {
            items.iter().enumerate().map(|(index, item)| narrowed(item, &like[index])).collect()
        }
        // Cases spell the part of a path that follows `$APP` with slashes.
        (Value::String(path), Value::String(same)) if cfg!(windows) && Path::new(path) == Path::new(same) => {
            like.clone()
        }
        _ => actual.clone(),
    }
}

fn in_dir(record: &Value, cwd: &str) -> Value {
    if record["cwd"] == "$APP" { record.clone().with(json!({"cwd": cwd})) } else { record.clone() }
}

pub(crate) trait With {
    /// The same record with `fields` merged in.
    fn with(self, fields: Value) -> Value;
}

impl With for Value {
    fn with(mut self, fields: Value) -> Value {
        let (true, Value::Object(more)) = (self.is_object(), &fields) else { return fields };
        for (key, value) in more {
            self[key] = self[key].take().with(value.clone());
        }
        self
    }
}

pub(crate) fn id(number: u32) -> String {
    format!("{number:08x}-0000-4000-8000-000000000000")
}

/// A time, so many seconds after noon on 20 August 2026.
pub(crate) fn at(second: u32) -> String {
    format!("2026-08-20T{:02}:{:02}:{:02}.000Z", 12 + second / 3600, second / 60 % 60, second % 60)
}

pub(crate) fn codes(findings: &[Finding]) -> Vec<&'static str> {
    findings.iter().map(|finding| finding.code.as_str()).collect()
}

/// So many letters and digits that look generated.
pub(crate) fn noise(len: usize) -> String {
    "aB3dE6gH9jK2mN5pQ8sT1vW4".chars().cycle().take(len).collect()
}

/// A credential in a provider's format.
pub(crate) fn token() -> String {
    format!("ghp_{}", noise(36))
}

/// Takes every right to `path` away while `test` runs. On Linux, root's power to read anyway is dropped too.
#[cfg(unix)]
pub(crate) fn while_locked(path: &Path, test: impl FnOnce()) {
    use std::os::unix::fs::PermissionsExt;
    #[cfg(target_os = "linux")]
    {
        // Capabilities belong to this test's thread and to those that it starts.
        let mut held = rustix::thread::capabilities(None).unwrap();
        held.effective -= rustix::thread::CapabilitySet::DAC_OVERRIDE | rustix::thread::CapabilitySet::DAC_READ_SEARCH;
        rustix::thread::set_capabilities(None, held).unwrap();
    }
    let rights = path.metadata().unwrap().permissions();
    fs::set_permissions(path, PermissionsExt::from_mode(0o0)).unwrap();
    assert!(fs::File::open(path).is_err(), "this test cannot run as root here");
    test();
    fs::set_permissions(path, rights).unwrap();
}

// Claude Code. Record `number` is written at that second, and follows the one before it.

fn chained(kind: &str, number: u32, message: Value) -> Value {
    let parent = (number > 1).then(|| format!("r{}", number - 1));
    json!({"type": kind, "uuid": format!("r{number}"), "parentUuid": parent, "timestamp": at(number), "cwd": "$APP",
        "gitBranch": "main", "version": "2.1.358", "isSidechain": false, "message": message})
}

pub(crate) fn user(number: u32, content: impl Into<Value>) -> Value {
    chained("user", number, json!({"role": "user", "content": content.into()}))
}

fn response(number: u32, block: Value, stop: &str) -> Value {
    let usage =
        json!({"input_tokens": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": 3, "output_tokens": 10});
    let message = json!({"type": "message", "id": format!("m{number}"), "model": "opus", "content": [block]});
    chained("assistant", number, message.with(json!({"stop_reason": stop, "usage": usage})))
}

pub(crate) fn reply(number: u32, text: &str) -> Value {
    response(number, json!({"type": "text", "text": text}), "end_turn")
}

pub(crate) fn call(number: u32, name: &str, input: Value) -> Value {
    response(number, json!({"type": "tool_use", "id": format!("c{number}"), "name": name, "input": input}), "tool_use")
}

pub(crate) fn result(number: u32, call: u32, output: &str, is_error: bool) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": format!("c{call}"), "content": output});
    user(number, json!([block.with(json!({"is_error": is_error}))]))
}

/// Each prompt, and the reply `ok`.
pub(crate) fn chat(prompts: &[&str]) -> Vec<Value> {
    (0..).zip(prompts).flat_map(|(index, text)| [user(2 * index + 1, *text), reply(2 * index + 2, "ok")]).collect()
}

/// A copy of a subagent's `record`, as its parent's transcript holds it.
pub(crate) fn progress(number: u32, record: Value) -> Value {
    let data = json!({"type": "agent_progress", "agentId": "a1", "message": record});
    chained("progress", number, Value::Null).with(json!({"data": data}))
}

pub(crate) fn named(title: &str) -> Value {
    json!({"type": "custom-title", "customTitle": title})
}

// Codex.

pub(crate) fn rollout(number: u32, suffix: &str) -> String {
    format!(".codex/sessions/2026/08/20/rollout-2026-08-20T12-00-00-{}{suffix}.jsonl", id(number))
}

pub(crate) fn line(kind: &str, payload: Value) -> Value {
    json!({"timestamp": at(100), "type": kind, "payload": payload})
}

pub(crate) fn meta(number: u32, more: Value) -> Value {
    let usual = json!({"id": id(number), "cwd": "$APP", "source": "cli", "git": {"branch": "main"}});
    line("session_meta", usual.with(more)).with(json!({"timestamp": at(number)}))
}

/// The head of a paginated rollout that builds on the first `len` bytes of another.
pub(crate) fn based(number: u32, base: u32, len: usize) -> Value {
    let fields = json!({"history_mode": "paginated", "history_base": {"thread_id": id(base), "end_byte_offset": len}});
    meta(number, fields.with(json!({"forked_from_id": (number != base).then(|| id(base))})))
}

pub(crate) fn spawned(number: u32, parent: u32) -> Value {
    meta(number, json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": id(parent)}}}}))
}

pub(crate) fn event(kind: &str, fields: Value) -> Value {
    line("event_msg", fields.with(json!({"type": kind})))
}

pub(crate) fn item(kind: &str, fields: Value) -> Value {
    line("response_item", fields.with(json!({"type": kind})))
}

pub(crate) fn completed(kind: &str, fields: Value) -> Value {
    event("item_completed", json!({"item": fields.with(json!({"type": kind}))}))
}

pub(crate) fn message(role: &str, text: &str) -> Value {
    item("message", json!({"role": role, "content": [{"type": "input_text", "text": text}]}))
}

pub(crate) fn asked(text: &str) -> Value {
    event("user_message", json!({"message": text}))
}

/// Each prompt as a legacy rollout has it, twice, and the reply `ok`.
pub(crate) fn said(prompts: &[&str]) -> Vec<Value> {
    let answer = || event("agent_message", json!({"message": "ok"}));
    let turn = |text: &&str| [message("user", text), asked(text), answer(), event("task_complete", json!({}))];
    prompts.iter().flat_map(turn).collect()
}

pub(crate) fn thread(number: u32, prompts: &[&str]) -> Vec<Value> {
    [vec![meta(number, json!({}))], said(prompts)].concat()
}

/// A call by the model, and its output.
pub(crate) fn function(id: &str, name: &str, arguments: Value, output: &str) -> Vec<Value> {
    let call = item("function_call", json!({"name": name, "call_id": id, "arguments": arguments.to_string()}));
    vec![call, item("function_call_output", json!({"call_id": id, "output": output}))]
}

/// A call of the JavaScript wrapper, the events written while it runs, and its output.
pub(crate) fn script(id: &str, source: &str, events: &[Value], output: &str) -> Vec<Value> {
    let call = item("custom_tool_call", json!({"name": "exec", "call_id": id, "input": source}));
    [&[call], events, &[item("custom_tool_call_output", json!({"call_id": id, "output": output}))]].concat()
}

/// A `token_count` by its output: the running total and the last response's.
pub(crate) fn counted(total: u64, last: u64) -> Value {
    let counts =
        |output| json!({"input_tokens": 10 * output, "cached_input_tokens": 4 * output, "output_tokens": output});
    event("token_count", json!({"info": {"total_token_usage": counts(total), "last_token_usage": counts(last)}}))
}

// Agent Studio.

pub(crate) fn row(tab: &str, number: u32) -> Value {
    json!({"id": tab, "agentSessionId": id(number), "harness": "claude-code", "cwd": "$APP", "title": "app",
        "createdAt": at(0), "lastActiveAt": at(50), "boundWorkflowPath": null})
}

pub(crate) fn logged(second: u32, number: u32, kind: &str, payload: Value) -> Value {
    json!({"ts": at(second), "harnessSessionId": "tab", "agentSessionId": id(number), "harness": "claude-code",
        "type": kind, "payload": payload})
}
