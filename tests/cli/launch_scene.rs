//! A scratch home with one conversation, and shell scripts that stand in for the agents.

use std::{
    ffi::OsStr,
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const ID: &str = "11111111-0000-4000-8000-000000000001";
pub(crate) const CONTEXT: &str = "shop/.sapiom/harness-context.json";

/// It logs how it was started, and then runs for as long as the file `hold` exists.
const AGENT: &str = r#"
[ "$1" = --version ] && echo "$VERSION" && exit
echo "$PWD ${CLAUDECODE-} $*" >> "$HOME/started"
for arg; do [ -f "$arg" ] && /bin/cat "$arg" >> "$HOME/started"; done
for arg; do [ -f "$HOME/.codex/$arg.config.toml" ] && /bin/cp "$HOME/.codex/$arg.config.toml" "$HOME/profile"; done
while [ -e "$HOME/hold" ]; do /bin/sleep 0.02; done
[ ! -e "$HOME/fail" ] || exit 7
"#;

pub(crate) struct Scene {
    pub(crate) home: PathBuf,
    _folder: TempDir,
}

impl Scene {
    pub(crate) fn new() -> Scene {
        let folder = TempDir::with_prefix("user-name-").unwrap();
        let scene = Scene { home: folder.path().canonicalize().unwrap(), _folder: folder };
        scene.write("shop/README", "");
        scene.say(json!({"type": "user", "message": {"role": "user", "content": "Fix the basket"}}));
        scene.program("claude", &AGENT.replace("$VERSION", "2.1.358 (Claude Code)"));
        scene.program("codex", &AGENT.replace("$VERSION", "codex-cli 0.177.4"));
        scene.program("node", "echo v20.1.0");
        scene
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl ToString) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content.to_string()).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub(crate) fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub(crate) fn program(&self, name: &str, script: &str) {
        // A file that this process has open for writing cannot be run by another test's child, so `cat` writes it.
        let path = self.path("bin").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut cat = Command::new("sh").args(["-c", "cat > \"$0\""]).arg(&path).stdin(Stdio::piped()).spawn().unwrap();
        write!(cat.stdin.take().unwrap(), "#!/bin/sh\n{script}").unwrap();
        cat.wait().unwrap();
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub(crate) fn transcript(&self) -> String {
        let folder = self.path("shop").to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!(".claude/projects/{folder}/{ID}.jsonl")
    }

    /// Appends a record to the conversation.
    pub(crate) fn say(&self, mut record: Value) {
        let earlier = self.read(&self.transcript());
        (record["uuid"], record["cwd"]) = (json!(earlier.len().to_string()), json!(self.path("shop")));
        self.write(&self.transcript(), format!("{earlier}{record}\n"));
    }

    /// Makes the conversation one of Agent Studio's, bound to the project `triage`.
    pub(crate) fn register(&self) {
        let (cwd, bound) = (self.path("shop"), self.path("shop/triage"));
        let row = json!({"id": "tab", "agentSessionId": ID, "harness": "claude-code", "cwd": cwd, "boundWorkflowPath": bound});
        self.write(".sapiom/harness/sessions.json", json!([row]));
        self.write(".sapiom/harness/workflows.json", json!([{"name": "triage", "path": bound, "source": "scan"}]));
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.home).env("PATH", self.path("bin")).current_dir(self.path("shop"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    }

    /// The command with `arguments`, which are split at spaces. `ID` stands for the conversation's.
    pub(crate) fn threadline(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_threadline"));
        command.arg("--json").args(arguments.replace("ID", ID).split(' '));
        command
    }

    pub(crate) fn start(&self, arguments: &str) -> Child {
        self.threadline(arguments).spawn().unwrap()
    }

    /// Starts a host, and waits for its agent, which runs until the file `hold` is removed.
    pub(crate) fn hold(&self, arguments: &str) -> Child {
        self.write("hold", "");
        let host = self.start(arguments);
        until(|| self.path("started").exists());
        host
    }

    pub(crate) fn run(&self, arguments: &str) -> (i32, Value) {
        answer(self.start(arguments))
    }

    pub(crate) fn succeeds(&self, arguments: &str) -> Value {
        let (status, answer) = self.run(arguments);
        assert_eq!(status, 0, "{arguments}: {answer}");
        answer
    }

    pub(crate) fn refuses(&self, arguments: &str, code: &str) {
        let (status, answer) = self.run(arguments);
        assert_eq!((status, answer["error"]["code"].as_str()), (2, Some(code)), "{arguments}: {answer}");
    }

    pub(crate) fn doctor(&self) -> Value {
        self.run("doctor").1
    }

    /// Every file and folder, with its time.
    pub(crate) fn snapshot(&self) -> Vec<(PathBuf, std::time::SystemTime)> {
        let (mut all, mut next) = (Vec::new(), vec![self.home.clone()]);
        while let Some(path) = next.pop() {
            next.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
            all.push((path.clone(), path.metadata().unwrap().modified().unwrap()));
        }
        all
    }
}

pub(crate) fn answer(child: Child) -> (i32, Value) {
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

/// The codes of an answer's findings, with spaces between.
pub(crate) fn codes(answer: &Value) -> String {
    let findings = answer["findings"].as_array().unwrap();
    findings.iter().map(|finding| finding["code"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn until(mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(30), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}
