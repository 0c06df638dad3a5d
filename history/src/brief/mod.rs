//! A briefing for a new conversation that picks up where an earlier one left off.

mod compact;
mod gist;
mod page;

use std::path::PathBuf;

use serde::Serialize;
use threadline_core::{Code, Error, Finding, Places, Result};

pub(crate) use self::compact::compact;
use self::{gist::Gist, page::Page};
use crate::{History, Selector, Session, SessionKind, Wanted};

/// The characters that a token is taken to be.
const CHARS_PER_TOKEN: usize = 4;

/// How to write a briefing.
#[derive(Clone, Debug)]
#[must_use]
pub struct BriefOptions {
    max_tokens: usize,
    cwd: Option<PathBuf>,
}

impl BriefOptions {
    /// The budget, unless the options say otherwise.
    pub const DEFAULT_MAX_TOKENS: usize = 6000;

    /// The budget, at four characters a token. The notice and the identity, some 300 tokens, are never cut.
    pub fn max_tokens(self, tokens: impl Into<Option<usize>>) -> BriefOptions {
        BriefOptions { max_tokens: tokens.into().unwrap_or(BriefOptions::DEFAULT_MAX_TOKENS), ..self }
    }

    /// Where the new conversation will run, if not where the old one did. A binding stays with its directory.
    pub fn cwd(self, directory: impl Into<Option<PathBuf>>) -> BriefOptions {
        BriefOptions { cwd: directory.into(), ..self }
    }
}

impl Default for BriefOptions {
    fn default() -> BriefOptions {
        BriefOptions { max_tokens: BriefOptions::DEFAULT_MAX_TOKENS, cwd: None }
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
    /// The turns that it quotes.
    pub turns_kept: u32,
    /// The earlier turns that it leaves out.
    pub turns_dropped: u32,
    /// The conversation that it is about, with the binding that carries forward.
    pub session: Session,
    /// What could not be read.
    pub findings: Vec<Finding>,
}

impl History {
    /// Writes a briefing from a conversation's transcript or, failing that, from a record of it.
    ///
    /// Fails with [`Code::NothingToCarry`] if no turn is recorded, and as [`session`](History::session) does.
    pub fn brief(&self, conversation: impl Into<Selector>, options: &BriefOptions) -> Result<Briefing> {
        let mut findings = Vec::new();
        let mut found = self.find_quickly(&conversation.into(), &mut findings)?;
        if found.session.kind == SessionKind::Subagent {
            return Err(Error::new(Code::Subagent, "a subagent's transcript holds no turn of a person's"));
        }
        // A rewind comes after the turns that it takes back. Knowing them first means that none has to be held.
        let mut gist = Gist::new(self.own_events(&found, Wanted::PROMPTS)?);
        self.own_events(&found, Wanted::PROMPTS | Wanted::REPLIES | Wanted::TOOLS)?
            .for_each(|event| gist.apply(compact(event)));
        self.progress.check()?;
        if gist.prompts == 0 {
            return Err(Error::new(Code::NothingToCarry, format!("no turn of {} is recorded", found.session.id)));
        }
        if let Some(cwd) = &options.cwd {
            found.session.binding = found.elsewhere.binding_in(&cwd.to_string_lossy(), &Places::default());
        }
        let summary = self.studio().summary(found.elsewhere.host_ids());
        let page = Page::new(&found, &gist, summary).fitted(options.max_tokens.saturating_mul(CHARS_PER_TOKEN));
        findings.extend_from_slice(gist.findings.as_slice());
        Ok(Briefing {
            text: page.text(),
            turns_kept: page.turns_kept(),
            turns_dropped: page.turns_dropped(),
            session: found.session,
            findings,
        })
    }
}
