//! Transcripts as Claude Code 2.1.358 writes them.

use std::{fs, io, path::Path};

use crate::{
    json::{Json, json},
    plan::Plan,
    rng::Rng,
    script::{self, Call, Prompt, Recorder, Response, marked},
    text::Corpus,
    transcript::Transcript,
    truth::{Tokens, Written},
};

const VERSION: &str = "2.1.358";
const MODEL: &str = "claude-opus-5-6";

pub(crate) fn write<'a>(home: &Path, plan: &'a Plan, corpus: &Corpus) -> io::Result<Written<'a>> {
    let folder = home.join(".claude/projects").join(folder_name(&plan.cwd));
    let path = match &plan.parent {
        Some(parent) => folder.join(parent).join(format!("subagents/agent-{}.jsonl", plan.id)),
        None => folder.join(format!("{}.jsonl", plan.id)),
    };
    let mut rng = Rng::new(plan.seed);
    let script_rng = Rng::new(rng.next());
    let mut session = Session {
        plan,
        corpus,
        id: plan.parent.as_ref().unwrap_or(&plan.id),
        out: Transcript::create(&path, plan.start)?,
        branch: corpus.branch(&mut rng),
        title: corpus.title(&mut rng),
        rng,
        last_uuid: None,
        prompt_id: String::new(),
        prompt_preview: String::new(),
    };
    let tally = script::play(plan, corpus, script_rng, &mut session)?;
    if plan.parent.is_some() {
        let meta = json!({"agentType": "general-purpose", "description": session.title, "finished": true});
        fs::write(path.with_extension("meta.json"), meta.as_bytes())?;
    } else if session.rng.one_in(8) {
        let title = corpus.title(&mut session.rng);
        session.out.line(json!({"type": "custom-title", "customTitle": title, "sessionId": session.id}))?;
    }
    session.out.finish()?;
    Ok(Written { plan, path, bytes: session.out.bytes(), tally, thread: None })
}

/// Claude Code's rule, for names that are too short for it to cut.
fn folder_name(cwd: &Path) -> String {
    let kept = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    cwd.to_string_lossy().encode_utf16().map(|unit| kept(unit).map_or('-', char::from)).collect()
}

struct Session<'a> {
    plan: &'a Plan,
    corpus: &'a Corpus,
    /// A subagent's records carry its parent's id.
    id: &'a str,
    out: Transcript,
    rng: Rng,
    branch: String,
    title: String,
    last_uuid: Option<String>,
    prompt_id: String,
    prompt_preview: String,
}

impl Recorder for Session<'_> {
    fn transcript(&mut self) -> &mut Transcript {
        &mut self.out
    }

    fn prompt(&mut self, prompt: &Prompt) -> io::Result<()> {
        let is_first = self.last_uuid.is_none();
        self.prompt_id = self.rng.uuid();
        self.prompt_preview = prompt.text.chars().take(200).collect();
        let content = match prompt.image {
            Some(data) => json!([
                {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}},
                {"type": "text", "text": prompt.text},
            ]),
            None => json!(prompt.text),
        };
        if self.plan.parent.is_some() {
            return self.user(content, json!({"brief": "asked"}));
        }
        self.out.line(json!({"type": "permission-mode", "permissionMode": "default", "sessionId": self.id}))?;
        let origin = json!({
            "permissionMode": "default", "origin": {"kind": "human"}, "promptSource": "typed", "turnOrigin": "human",
            "turnPromptId": self.prompt_id,
        });
        self.user(content, origin)?;
        if is_first { self.instructions() } else { Ok(()) }
    }

    fn respond(&mut self, response: &Response) -> io::Result<()> {
        let call_id = self.rng.id("toolu_", 24);
        let tool = response.call.as_ref().map(Tool::of);
        let blocks = [
            (response.reasoning.as_ref())
                .map(|it| json!({"type": "thinking", "thinking": it.summary, "signature": it.signature})),
            response.text.as_ref().map(|text| json!({"type": "text", "text": text})),
            tool.as_ref().map(|it| json!({"type": "tool_use", "id": call_id, "name": it.name, "input": it.input})),
        ];

        // Each block has a line of its own, which repeats the response's ids and usage.
        let (message_id, request_id) = (self.rng.id("msg_", 24), self.rng.id("req_", 24));
        let stop_reason = if tool.is_some() { "tool_use" } else { "end_turn" };
        let usage = usage(response.tokens);
        for (index, block) in blocks.into_iter().flatten().enumerate() {
            let body = json!({
                "message": {
                    "id": message_id, "type": "message", "role": "assistant", "model": MODEL, "content": [block],
                    "stop_reason": stop_reason, "stop_sequence": null, "usage": usage, "stop_details": null,
                },
                "apiBlockIndex": index, "requestId": request_id, "requestedModel": MODEL, "type": "assistant",
            });
            self.chain(body, json!({"effort": "medium", "madeBy": "model"}))?;
        }

        let source = self.last_uuid.clone();
        if let Some(tool) = &tool {
            self.progress(tool.name, &call_id)?;
        }
        match tool {
            Some(tool) => self.user(
                json!([{
                    "tool_use_id": call_id, "type": "tool_result", "content": tool.shown, "is_error": tool.failed,
                }]),
                json!({"toolUseResult": tool.result, "sourceToolAssistantUUID": source}),
            ),
            None if self.plan.parent.is_none() => self.end_turn(),
            None => Ok(()),
        }
    }
}

impl Session<'_> {
    /// The copies of its own instructions that Claude Code stores after the first prompt, if the file has room.
    fn instructions(&mut self) -> io::Result<()> {
        if self.plan.bytes < 150_000 {
            return Ok(());
        }
        let [skills, system] = [6_500, 38_000].map(|bytes| self.corpus.prose.quote(&mut Rng::new(0), bytes));
        self.chain(
            json!({"attachment": {"type": "skill_listing", "content": skills}, "type": "attachment"}),
            json!({"rendered": [{"content": skills}], "renderedRole": "system"}),
        )?;
        self.out.line(json!({
            "type": "api-request-shape", "sessionId": self.id, "timestamp": (self.out.timestamp()), "version": VERSION,
            "shape": {"system": [{"type": "text", "text": system}]},
        }))
    }

    /// What earlier versions wrote while a tool ran. In real stores it is a quarter of the lines.
    fn progress(&mut self, tool: &str, call_id: &str) -> io::Result<()> {
        for _ in 0..self.rng.below(4) {
            let data = if tool == "Bash" {
                let bytes = self.rng.size(50, 16_000).min(self.plan.bytes / 20 + 1);
                let output = self.corpus.output.quote(&mut self.rng, bytes);
                json!({
                    "type": "bash_progress", "output": (output.lines().last()), "fullOutput": output,
                    "elapsedTimeSeconds": 3, "totalLines": (output.lines().count()),
                })
            } else {
                json!({
                    "type": "hook_progress", "hookEvent": "PostToolUse", "hookName": (format!("PostToolUse:{tool}")),
                    "command": "callback",
                })
            };
            let ids = json!({"toolUseID": call_id, "parentToolUseID": call_id});
            self.chain(json!({"type": "progress", "data": data}), ids)?;
        }
        Ok(())
    }

    fn end_turn(&mut self) -> io::Result<()> {
        let duration = self.rng.size(2_000, 600_000);
        let body = json!({"type": "system", "subtype": "turn_duration", "durationMs": duration});
        self.chain(body, json!({"isMeta": false}))?;
        self.out.line(json!({
            "type": "last-prompt", "lastPrompt": self.prompt_preview, "leafUuid": self.last_uuid, "sessionId": self.id,
        }))?;
        // A third of the conversations have no title but their first prompt.
        if self.plan.seed.is_multiple_of(3) {
            return Ok(());
        }
        self.out.line(json!({"type": "ai-title", "aiTitle": self.title, "sessionId": self.id}))
    }

    fn user(&mut self, content: Json, details: Json) -> io::Result<()> {
        let body = json!({"promptId": self.prompt_id, "type": "user", "message": {"role": "user", "content": content}});
        self.chain(body, details)
    }

    /// Writes a record as the child of the last one. `body` comes before its id and time, and `details` after.
    fn chain(&mut self, body: Json, details: Json) -> io::Result<()> {
        let uuid = self.rng.uuid();
        let head = match self.plan.parent {
            Some(_) => json!({"parentUuid": self.last_uuid, "isSidechain": true, "agentId": self.plan.id}),
            None => json!({"parentUuid": self.last_uuid, "isSidechain": false}),
        };
        let stamp = json!({"uuid": uuid, "timestamp": (self.out.timestamp())});
        let tail = json!({
            "userType": "external", "entrypoint": "cli", "cwd": self.plan.cwd, "sessionId": self.id, "version": VERSION,
            "gitBranch": self.branch,
        });
        self.last_uuid = Some(uuid);
        self.out.line(head.and(body).and(stamp).and(details).and(tail))
    }
}

fn usage(tokens: Tokens) -> Json {
    json!({
        "input_tokens": tokens.input, "cache_creation_input_tokens": tokens.cache_write,
        "cache_read_input_tokens": tokens.cache_read, "output_tokens": tokens.output,
        "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0}, "service_tier": "standard",
        "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": tokens.cache_write},
        "inference_geo": "", "iterations": [], "speed": "standard",
    })
}

/// A call in Claude Code's terms.
struct Tool {
    name: &'static str,
    input: Json,
    /// The result as the model sees it.
    shown: Json,
    /// The result again, as `toolUseResult`.
    result: Json,
    failed: bool,
}

impl Tool {
    fn of(call: &Call) -> Tool {
        let (name, input, shown, result) = match call {
            Call::Shell { command, output, failed: true } => (
                "Bash",
                json!({"command": command}),
                json!(format!("Exit code 1\n{output}")),
                json!(format!("Error: Exit code 1\n{output}")),
            ),
            Call::Shell { command, output, failed: false } => (
                "Bash",
                json!({"command": command}),
                json!(output),
                json!({"stdout": output, "stderr": "", "interrupted": false, "isImage": false}),
            ),
            Call::Read { path, content } => {
                let lines: Vec<_> = (1..).zip(content.lines()).map(|(at, line)| format!("{at}\t{line}")).collect();
                let file = json!({"filePath": path, "content": content, "numLines": (lines.len()), "startLine": 1});
                ("Read", json!({"file_path": path}), json!(lines.join("\n")), json!({"type": "text", "file": file}))
            }
            Call::Edit { path, old, new } => {
                let lines: Vec<_> = marked('-', old).chain(marked('+', new)).collect();
                (
                    "Edit",
                    json!({"replace_all": false, "file_path": path, "old_string": old, "new_string": new}),
                    json!(format!("The file {path} has been updated successfully.")),
                    json!({
                        "filePath": path, "oldString": old, "newString": new,
                        "structuredPatch": [{"oldStart": 1, "newStart": 1, "lines": lines}], "userModified": false,
                    }),
                )
            }
            Call::Write { path, content } => (
                "Write",
                json!({"file_path": path, "content": content}),
                json!(format!("File created successfully at: {path}")),
                json!({"type": "create", "filePath": path, "content": content, "structuredPatch": []}),
            ),
        };
        Tool { name, input, shown, result, failed: matches!(call, Call::Shell { failed: true, .. }) }
    }
}
