//! A briefing for a new conversation that picks up where earlier ones left off.

mod budget;
mod material;
mod page;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use threadline_core::{Code, Error, Finding, Places, Result};

use self::material::{Chapter, Material};
use crate::{
    catalog::{Conversation, History},
    model::{Selector, Session, SessionKind},
};

/// The characters that a token is taken to be, and the most bytes that one of those characters takes.
const CHARS_PER_TOKEN: usize = 4;
const BYTES_PER_CHAR: usize = 3;
/// The longest chain of hand-overs that a briefing covers.
const MAX_CHAIN: usize = 64;

/// How to write a briefing.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
#[must_use]
pub struct BriefOptions {
    /// The budget, at four characters a token. The default is 6,000.
    max_tokens: Option<usize>,
    /// Where the new conversation will run, if not where the old one did.
    cwd: Option<PathBuf>,
}

impl BriefOptions {
    /// The budget, unless the options say otherwise.
    pub const DEFAULT_MAX_TOKENS: usize = 6000;

    /// The budget, at four characters a token. The notice and the identity, some 300 tokens, are never cut.
    pub fn max_tokens(self, tokens: impl Into<Option<usize>>) -> BriefOptions {
        BriefOptions { max_tokens: tokens.into(), ..self }
    }

    /// Where the new conversation will run, if not where the old one did. A binding stays with its directory.
    pub fn cwd(self, directory: impl Into<Option<PathBuf>>) -> BriefOptions {
        BriefOptions { cwd: directory.into(), ..self }
    }
}

/// A partial reconstruction of a conversation, in Markdown, with credentials masked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Briefing {
    /// The briefing.
    pub text: String,
    /// The turns that it quotes, those of earlier conversations included.
    pub turns_kept: u32,
    /// The turns that it leaves out.
    pub turns_dropped: u32,
    /// What it holds, in short phrases for a person, such as `the opening request`.
    pub carried: Vec<String>,
    /// The conversation that it is about, with the binding that carries forward.
    pub session: Session,
    /// What could not be read.
    pub findings: Vec<Finding>,
}

impl History {
    /// Writes a briefing on a conversation and on those that it continues, from their transcripts and records.
    ///
    /// Fails with [`Code::NothingToCarry`] if no turn is recorded, and as [`session`](History::session) does.
    pub fn brief(&self, conversation: impl Into<Selector>, options: &BriefOptions) -> Result<Briefing> {
        let mut findings = Vec::new();
        let mut found = self.find_quickly(&conversation.into(), &mut findings)?;
        if found.session.kind == SessionKind::Subagent {
            return Err(Error::new(Code::Subagent, "a subagent's transcript holds no turn of a person's"));
        }
        if let Some(cwd) = &options.cwd {
            found.session.binding = found.records.binding_in(&cwd.to_string_lossy(), &Places::default());
        }
        let max_tokens = options.max_tokens.unwrap_or(BriefOptions::DEFAULT_MAX_TOKENS);
        let budget = max_tokens.saturating_mul(CHARS_PER_TOKEN);
        let chapters = self.chain(&found, budget.saturating_mul(BYTES_PER_CHAR), &mut findings)?;
        self.progress.check()?;
        let material = Material::new(&chapters);
        if material.opening.is_empty() {
            return Err(Error::new(Code::NothingToCarry, format!("no turn of {} is recorded", found.session.id)));
        }
        let page = budget::fit(&material, budget);
        Ok(Briefing {
            text: page.text,
            turns_kept: page.turns_kept,
            turns_dropped: material.turn_count - page.turns_kept,
            carried: page.carried,
            session: found.session,
            findings,
        })
    }

    /// The conversation `last` and those that it continues, oldest first. One that cannot be read ends the chain.
    fn chain(&self, last: &Conversation, max_text: usize, findings: &mut Vec<Finding>) -> Result<Vec<Chapter>> {
        let mut chapters = vec![self.chapter(last, max_text, findings)?];
        while let Some(earlier) = chapters.last().and_then(|chapter| chapter.session.continues.clone()) {
            if chapters.len() == MAX_CHAIN || chapters.iter().any(|chapter| chapter.session.id == earlier.id) {
                break;
            }
            let found = self.find_quickly(&Selector::from(&earlier), findings);
            match found.and_then(|found| self.chapter(&found, max_text, findings)) {
                Ok(chapter) => chapters.push(chapter),
                Err(error) => {
                    findings.push(error.warning());
                    break;
                }
            }
        }
        chapters.reverse();
        Ok(chapters)
    }

    fn chapter(&self, found: &Conversation, max_text: usize, findings: &mut Vec<Finding>) -> Result<Chapter> {
        let (turns, damage) = self.compact_turns(found, max_text)?;
        let summary = self.studio().summary(found.records.host_ids());
        let chapter = Chapter::new(found, turns, summary, !damage.is_empty());
        findings.extend(damage);
        Ok(chapter)
    }
}
