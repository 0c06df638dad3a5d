//! Paginated rollouts as Codex 0.177.4 writes them.

use std::{io, path::Path};

use crate::{
    codex_index::Thread,
    json::{Json, json},
    plan::Plan,
    rng::Rng,
    script::{self, Call, Prompt, Reasoning, Recorder, Response, marked},
    text::Corpus,
    transcript::Transcript,
    truth::{Tokens, Written},
};

pub(crate) const VERSION: &str = "0.177.4";
const CONTEXT_WINDOW: usize = 258_400;
/// The model is shown no more of a command's output than this.
const SHOWN_BYTES: usize = 40_000;

pub(crate) fn write<'a>(home: &Path, plan: &'a Plan, corpus: &Corpus) -> io::Result<Written<'a>> {
    let name = format!("{}-{}.jsonl", plan.start.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S"), plan.id);
    let path = home.join(".codex/sessions").join(name);
    let mut rng = Rng::new(plan.seed);
    let script_rng = Rng::new(rng.next());
    let wraps_calls = plan.bytes > 150_000 && rng.one_in(2);
    let thread = Thread {
        model: if wraps_calls { "gpt-6.3-astra" } else { "gpt-5.5" },
        branch: corpus.branch(&mut rng),
        name: (!rng.one_in(3)).then(|| corpus.title(&mut rng)),
        first_prompt: String::new(),
        updated: plan.start,
    };
    let out = Transcript::create(&path, plan.start)?;
    let mut rollout = Rollout {
        plan,
        corpus,
        out,
        rng,
        thread,
        wraps_calls,
        turn_id: String::new(),
        turn_tokens: Tokens::default(),
        thread_tokens: Tokens::default(),
    };
    rollout.session_meta()?;
    let mut tally = script::play(plan, corpus, script_rng, &mut rollout)?;
    if wraps_calls {
        tally.scripts = tally.tool_calls;
    }
    rollout.out.finish()?;
    let thread = Thread { updated: rollout.out.now(), ..rollout.thread };
    Ok(Written { plan, path, bytes: rollout.out.bytes(), tally, thread: Some(thread) })
}

struct Rollout<'a> {
    plan: &'a Plan,
    corpus: &'a Corpus,
    out: Transcript,
    rng: Rng,
    thread: Thread,
    /// The default model calls tools from JavaScript, and its instructions push the first prompt past 64 KiB.
    wraps_calls: bool,
    turn_id: String,
    turn_tokens: Tokens,
    thread_tokens: Tokens,
}

impl Recorder for Rollout<'_> {
    fn transcript(&mut self) -> &mut Transcript {
        &mut self.out
    }

    fn prompt(&mut self, prompt: &Prompt) -> io::Result<()> {
        self.turn_id = self.uuid();
        self.turn_tokens = Tokens::default();
        self.event(json!({
            "type": "task_started", "turn_id": self.turn_id, "root_turn_id": self.turn_id,
            "started_at": (self.out.now().as_second()), "model_context_window": CONTEXT_WINDOW,
            "collaboration_mode_kind": "default",
        }))?;
        if self.thread.first_prompt.is_empty() {
            self.thread.first_prompt = prompt.text.clone();
            self.preamble()?;
        }
        let context = json!({
            "turn_id": self.turn_id, "root_turn_id": self.turn_id, "cwd": self.plan.cwd,
            "approval_policy": "on-request", "model": self.thread.model, "summary": "none",
            "sandbox_policy": {"type": "workspace-write", "network_access": false},
        });
        self.record("turn_context", context)?;

        let mut content = vec![json!({"type": "input_text", "text": prompt.text})];
        if let Some(data) = prompt.image {
            content.push(json!({"type": "input_image", "image_url": (format!("data:image/png;base64,{data}"))}));
        }
        self.message("user", "user.text", Json::array(&content))?;
        let id = self.uuid();
        self.completed(json!({
            "type": "UserMessage", "id": id, "content": [{"type": "text", "text": prompt.text, "text_elements": []}],
        }))
    }

    fn respond(&mut self, response: &Response) -> io::Result<()> {
        if let Some(reasoning) = &response.reasoning {
            self.reasoning(reasoning)?;
        }
        if let Some(text) = &response.text {
            let id = self.rng.id("msg_", 32);
            self.completed(json!({"type": "AgentMessage", "id": id, "content": [{"type": "Text", "text": text}]}))?;
            self.message("assistant", "unknown", json!([{"type": "output_text", "text": text, "annotations": []}]))?;
        }
        if let Some(call) = &response.call {
            self.call(call)?;
        }
        self.usage(response.tokens)?;
        if response.call.is_some() {
            return Ok(());
        }
        self.event(json!({
            "type": "task_complete", "root_turn_id": self.turn_id, "turn_id": self.turn_id,
            "last_agent_message": response.text, "completed_at": (self.out.now().as_second()),
        }))
    }
}

impl Rollout<'_> {
    fn session_meta(&mut self) -> io::Result<()> {
        let meta = json!({
            "session_id": self.plan.id, "id": self.plan.id, "timestamp": (self.out.timestamp()), "cwd": self.plan.cwd,
            "runtime_workspace_roots": [self.plan.cwd], "originator": "codex-tui", "cli_version": VERSION,
            "source": "vscode", "thread_source": "user", "model_provider": "openai",
            "base_instructions": {"text": (self.instructions(18_000))}, "history_mode": "paginated",
            "git": {
                "commit_hash": (self.rng.hex(40)), "branch": self.thread.branch,
                "repository_url": "https://example.com/demo/app.git",
            },
        });
        self.record("session_meta", meta)
    }

    /// What Codex tells the model before the first prompt.
    fn preamble(&mut self) -> io::Result<()> {
        let sizes: &[usize] = if self.wraps_calls { &[20_000, 18_000, 14_000] } else { &[14_000] };
        for &bytes in sizes {
            let content = json!([{"type": "input_text", "text": (self.instructions(bytes))}]);
            self.message("developer", "model.base_instructions", content)?;
        }
        let text = format!("<environment_context>\n  <cwd>{}</cwd>\n</environment_context>", self.plan.cwd.display());
        self.message("user", "environments.environment_context", json!([{"type": "input_text", "text": text}]))
    }

    /// Text that is the same in every rollout, but cut short in the smallest.
    fn instructions(&self, bytes: usize) -> String {
        self.corpus.prose.quote(&mut Rng::new(bytes as u64), bytes.min(self.plan.bytes / 3))
    }

    fn reasoning(&mut self, reasoning: &Reasoning) -> io::Result<()> {
        let id = self.rng.id("rs_", 32);
        self.completed(json!({"type": "Reasoning", "id": id, "summary_text": [reasoning.summary], "raw_content": []}))?;
        self.item(json!({
            "type": "reasoning", "id": id, "summary": [{"type": "summary_text", "text": reasoning.summary}],
            "content": null, "encrypted_content": reasoning.signature,
        }))
    }

    fn call(&mut self, call: &Call) -> io::Result<()> {
        match call {
            Call::Shell { command, output, failed } => self.command(command, output, *failed),
            Call::Read { path, content } => self.command(&format!("cat {path}"), content, false),
            Call::Edit { path, old, new } => {
                let diff = marked('-', old).chain(marked('+', new)).collect::<Vec<_>>().join("\n");
                let change = json!({"type": "update", "unified_diff": (format!("@@\n{diff}\n")), "move_path": null});
                self.patch(path, &format!("Update File: {path}\n@@\n{diff}"), change)
            }
            Call::Write { path, content } => {
                let diff = marked('+', content).collect::<Vec<_>>().join("\n");
                self.patch(path, &format!("Add File: {path}\n{diff}"), json!({"type": "add", "content": content}))
            }
        }
    }

    fn command(&mut self, command: &str, output: &str, failed: bool) -> io::Result<()> {
        let (call_id, item_id) = self.call_ids();
        let arguments = json!({"cmd": command}).into_string();
        let (status, exit_code) = if failed { ("failed", 1) } else { ("completed", 0) };
        if self.wraps_calls {
            self.custom_call(&call_id, "exec", &format!("text(await tools.exec_command({arguments}));"))?;
        } else {
            let name = "exec_command";
            self.item(json!({"type": "function_call", "name": name, "arguments": arguments, "call_id": call_id}))?;
        }
        self.completed(json!({
            "type": "CommandExecution", "id": item_id, "command": ["/bin/bash", "-lc", command],
            "cwd": (format!("file://{}", self.plan.cwd.display())), "parsed_cmd": [{"type": "unknown", "cmd": command}],
            "source": "unified_exec_startup", "status": status, "aggregated_output": output, "exit_code": exit_code,
            "duration": {"secs": 0, "nanos": 262_370},
        }))?;
        let shown = &output[..output.floor_char_boundary(SHOWN_BYTES)];
        if self.wraps_calls {
            self.custom_output(&call_id, &json!({"exit_code": exit_code, "output": shown}).into_string())
        } else {
            let shown = format!("Wall time: 0.0003 seconds\nProcess exited with code {exit_code}\nOutput:\n{shown}");
            self.item(json!({"type": "function_call_output", "call_id": call_id, "output": shown}))
        }
    }

    fn patch(&mut self, path: &str, hunk: &str, change: Json) -> io::Result<()> {
        let (call_id, item_id) = self.call_ids();
        let patch = format!("*** Begin Patch\n*** {hunk}\n*** End Patch\n");
        if self.wraps_calls {
            let source = format!("text(await tools.apply_patch({}));", json!(patch).into_string());
            self.custom_call(&call_id, "exec", &source)?;
        } else {
            self.custom_call(&call_id, "apply_patch", &patch)?;
        }
        let stdout = format!("Success. Updated the following files:\nM {path}\n");
        self.completed(json!({
            "type": "FileChange", "id": item_id, "changes": (Json::object(&[(path, change)])), "status": "completed",
            "stdout": stdout, "stderr": "",
        }))?;
        self.custom_output(&call_id, &stdout)
    }

    /// The ids of a call and of its completed item, which differ if JavaScript comes between them.
    fn call_ids(&mut self) -> (String, String) {
        let call_id = self.rng.id("call_", 24);
        let item_id = if self.wraps_calls { format!("exec-{}", self.rng.uuid()) } else { call_id.clone() };
        (call_id, item_id)
    }

    fn custom_call(&mut self, call_id: &str, name: &str, input: &str) -> io::Result<()> {
        self.item(json!({
            "type": "custom_tool_call", "status": "completed", "call_id": call_id, "name": name, "input": input,
        }))
    }

    fn custom_output(&mut self, call_id: &str, text: &str) -> io::Result<()> {
        let output = if self.wraps_calls {
            json!([
                {"type": "input_text", "text": "Script completed\nWall time 0.2 seconds\nOutput:\n"},
                {"type": "input_text", "text": text},
            ])
        } else {
            json!(text)
        };
        self.item(json!({"type": "custom_tool_call_output", "call_id": call_id, "output": output}))
    }

    fn usage(&mut self, tokens: Tokens) -> io::Result<()> {
        self.turn_tokens += tokens;
        self.thread_tokens += tokens;
        let [last, turn, thread] = [tokens, self.turn_tokens, self.thread_tokens].map(|tokens| {
            json!({
                "input_tokens": (tokens.input + tokens.cache_read), "cached_input_tokens": tokens.cache_read,
                "cache_write_input_tokens": 0, "output_tokens": tokens.output, "reasoning_output_tokens": 0,
                "total_tokens": (tokens.total()),
            })
        });
        let record = json!({
            "thread_id": self.plan.id, "turn_id": self.turn_id, "session_id": self.plan.id,
            "root_turn_id": self.turn_id, "response_id": (self.rng.id("resp_", 32)), "model": self.thread.model,
            "usage": last, "turn_token_usage": turn, "thread_token_usage": thread,
        });
        self.record("token_usage_record", record)?;
        self.event(json!({
            "type": "token_count",
            "info": {"total_token_usage": thread, "last_token_usage": last, "model_context_window": CONTEXT_WINDOW},
            "rate_limits": {"limit_id": "codex", "limit_name": null, "primary": null, "secondary": null},
        }))
    }

    fn message(&mut self, role: &str, kind: &str, content: Json) -> io::Result<()> {
        let message = json!({
            "type": "message", "id": (format!("msg_{}", self.uuid())), "role": role, "content": content,
            "internal_chat_message_metadata_passthrough": {"turn_id": self.turn_id, "content_item_kinds": [kind]},
        });
        self.record("response_item", message)
    }

    /// Writes something that the model sent or was sent.
    fn item(&mut self, item: Json) -> io::Result<()> {
        let turn = json!({"internal_chat_message_metadata_passthrough": {"turn_id": self.turn_id}});
        self.record("response_item", item.and(turn))
    }

    /// Writes something that the person was shown.
    fn completed(&mut self, item: Json) -> io::Result<()> {
        let now = self.out.now().as_millisecond();
        self.event(json!({
            "type": "item_completed", "thread_id": self.plan.id, "turn_id": self.turn_id, "item": item,
            "started_at_ms": now, "completed_at_ms": now,
        }))
    }

    fn event(&mut self, payload: Json) -> io::Result<()> {
        self.record("event_msg", payload)
    }

    fn record(&mut self, kind: &str, payload: Json) -> io::Result<()> {
        let (timestamp, ordinal) = (self.out.timestamp(), self.out.lines());
        self.out.line(json!({"timestamp": timestamp, "ordinal": ordinal, "type": kind, "payload": payload}))
    }

    fn uuid(&mut self) -> String {
        self.rng.uuid_at(self.out.now())
    }
}
