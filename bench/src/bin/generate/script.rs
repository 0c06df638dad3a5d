//! What happens in a conversation, whichever agent holds it.

use std::io;

use crate::{
    plan::{Agent, Plan, Plant},
    rng::Rng,
    text::Corpus,
    transcript::Transcript,
    truth::{COMMON_PHRASE, RARE_LITERAL, Tally, Tokens},
};

/// This many responses to a prompt, on average, make prompts about 2% of all lines.
const RESPONSES_PER_TURN: usize = 14;
/// One in this many replies and outputs of commands holds the common phrase.
const TEXTS_PER_PHRASE: usize = 300;

pub(crate) struct Prompt<'a> {
    pub(crate) text: String,
    pub(crate) image: Option<&'a str>,
}

/// One response of the model. Without a call, it ends the turn.
pub(crate) struct Response<'a> {
    pub(crate) reasoning: Option<Reasoning<'a>>,
    pub(crate) text: Option<String>,
    pub(crate) call: Option<Call>,
    pub(crate) tokens: Tokens,
}

pub(crate) struct Reasoning<'a> {
    pub(crate) summary: String,
    pub(crate) signature: &'a str,
}

/// A tool call with its result. Paths are absolute.
pub(crate) enum Call {
    Shell { command: String, output: String, failed: bool },
    Read { path: String, content: String },
    Edit { path: String, old: String, new: String },
    Write { path: String, content: String },
}

/// Writes a conversation in one agent's format.
pub(crate) trait Recorder {
    fn transcript(&mut self) -> &mut Transcript;
    fn prompt(&mut self, prompt: &Prompt) -> io::Result<()>;
    fn respond(&mut self, response: &Response) -> io::Result<()>;
}

/// Makes up the conversation that `plan` asks for, and counts what it holds.
pub(crate) fn play(plan: &Plan, corpus: &Corpus, rng: Rng, recorder: &mut dyn Recorder) -> io::Result<Tally> {
    let mut script = Script { plan, corpus, rng, recorder, tally: Tally::default() };
    if let Some(plant) = plan.plant {
        script.turns_until(plan.bytes / 2)?;
        script.planted_turn(plant)?;
    }
    script.turns_until(plan.bytes)?;
    Ok(Tally { end: script.recorder.transcript().now(), ..script.tally })
}

struct Script<'a> {
    plan: &'a Plan,
    corpus: &'a Corpus,
    rng: Rng,
    recorder: &'a mut dyn Recorder,
    tally: Tally,
}

impl Script<'_> {
    fn turns_until(&mut self, bytes: usize) -> io::Result<()> {
        while self.tally.turns == 0 || self.room(bytes) > 0 {
            let text = self.prompt_text();
            self.prompt(text, bytes)?;
            // A subagent has one task, however long it takes.
            while self.room(bytes) > 0 && (self.plan.parent.is_some() || !self.rng.one_in(RESPONSES_PER_TURN)) {
                let room = self.room(bytes);
                let call = self.call(room);
                self.respond(Some(call))?;
            }
            self.respond(None)?;
        }
        Ok(())
    }

    fn planted_turn(&mut self, plant: Plant) -> io::Result<()> {
        let mut text = self.prompt_text();
        let mut output = self.corpus.output.quote(&mut self.rng, 500);
        match plant {
            Plant::LiteralInPrompt => text += &format!(" It started with {RARE_LITERAL}."),
            Plant::LiteralInOutput => {
                output += &format!("\nTypeError: {RARE_LITERAL} is {COMMON_PHRASE}");
                self.tally.phrases_in_outputs += 1;
            }
            Plant::Credential => output += &format!("\nGITHUB_TOKEN={}", self.rng.id("ghp_", 36)),
            Plant::Damage => self.recorder.transcript().damage(&mut self.rng)?,
            Plant::LongLine(bytes) => {
                // Claude Code puts two copies of the output on one line, and escapes add about 5%.
                let copies = if self.plan.agent == Agent::Claude { 2 } else { 1 };
                output = self.corpus.output.quote(&mut self.rng, bytes / copies / 105 * 100);
            }
        }
        self.prompt(text, 0)?;
        let command = self.corpus.command(&mut self.rng);
        self.respond(Some(Call::Shell { command, output, failed: false }))?;
        self.respond(None)
    }

    /// The bytes left before the file is `bytes` long.
    fn room(&mut self, bytes: usize) -> usize {
        bytes.saturating_sub(self.recorder.transcript().bytes())
    }

    fn prompt_text(&mut self) -> String {
        let bytes = self.rng.size(20, 1500);
        self.corpus.prose.quote(&mut self.rng, bytes)
    }

    /// Now and then adds an image, if that leaves the file under `bytes`.
    fn prompt(&mut self, text: String, bytes: usize) -> io::Result<()> {
        let image_bytes = self.rng.size(70_000, 1_200_000);
        let has_image = self.rng.one_in(40) && image_bytes < self.room(bytes);
        let image = has_image.then(|| self.corpus.base64(&mut self.rng, image_bytes));
        self.tally.turns += 1;
        self.recorder.prompt(&Prompt { text, image })
    }

    fn call(&mut self, room: usize) -> Call {
        let (corpus, rng) = (self.corpus, &mut self.rng);
        let path = self.plan.cwd.join(corpus.relative_path(rng)).display().to_string();
        let bytes = rng.size(200, 30_000).min(room.div_ceil(2));
        match rng.below(20) {
            0..9 => {
                let mut output = corpus.output.quote(rng, bytes);
                if rng.one_in(TEXTS_PER_PHRASE) {
                    output += &format!("\nTypeError: handler is {COMMON_PHRASE}");
                    self.tally.phrases_in_outputs += 1;
                }
                Call::Shell { command: corpus.command(rng), output, failed: rng.one_in(12) }
            }
            9..15 => Call::Read { path, content: corpus.code.quote(rng, bytes) },
            15..19 => {
                let [old, new] = [8, 6].map(|share| corpus.code.quote(rng, bytes.div_ceil(share)));
                Call::Edit { path, old, new }
            }
            _ => Call::Write { path, content: corpus.code.quote(rng, bytes) },
        }
    }

    fn respond(&mut self, call: Option<Call>) -> io::Result<()> {
        let (corpus, rng) = (self.corpus, &mut self.rng);
        let [summary_bytes, signature_bytes, text_bytes] =
            [(40, 1000), (500, 8000), (40, 2000)].map(|(low, high)| rng.size(low, high));
        let reasoning = rng.one_in(2).then(|| Reasoning {
            summary: corpus.prose.quote(rng, summary_bytes),
            signature: corpus.base64(rng, signature_bytes),
        });
        let mut text = (call.is_none() || rng.one_in(3)).then(|| corpus.prose.quote(rng, text_bytes));
        if let Some(text) = text.as_mut().filter(|_| rng.one_in(TEXTS_PER_PHRASE)) {
            *text += &format!(" It fails because the handler is {COMMON_PHRASE}.");
            self.tally.phrases_in_replies += 1;
        }
        let tokens = Tokens {
            input: rng.size(3, 4000) as u64,
            cache_read: rng.size(15_000, 180_000) as u64,
            cache_write: if self.plan.agent == Agent::Claude { rng.size(100, 20_000) as u64 } else { 0 },
            output: rng.size(40, 4000) as u64,
        };
        self.tally.responses += 1;
        self.tally.tool_calls += usize::from(call.is_some());
        self.tally.tokens += tokens;
        self.recorder.respond(&Response { reasoning, text, call, tokens })
    }
}

/// The lines of `text`, each after `mark`, as a diff shows them.
pub(crate) fn marked(mark: char, text: &str) -> impl Iterator<Item = String> {
    text.lines().map(move |line| format!("{mark}{line}"))
}
