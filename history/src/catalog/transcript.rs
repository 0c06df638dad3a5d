//! Reading one conversation whole.

use threadline_core::Result;

use crate::{
    catalog::{Conversation, History, TurnSource},
    model::{Event, EventKind, Joined, Reason, Selector, SessionKind, Transcript, TurnBuilder, Wanted},
};

impl History {
    /// Reads one conversation whole. Fails if the id is invalid, unknown or ambiguous, or its only source unreadable.
    pub fn transcript(&self, conversation: impl Into<Selector>) -> Result<Transcript> {
        let mut findings = Vec::new();
        let mut found = self.find_quickly(&conversation.into(), &mut findings)?;
        let wanted = Wanted::PROMPTS | Wanted::REPLIES | Wanted::OUTPUT | Wanted::USAGE;
        let mut turns = TurnBuilder::default();
        self.own_events(&found, found.turn_source, wanted)?.for_each(|event| turns.apply(event));
        self.progress.check()?;
        if found.turn_source == Some(TurnSource::Native) && found.session.reason != Some(Reason::BaseMissing) {
            found.session.turns = Some(turns.count());
        }
        let (turns, damage) = turns.finish();
        // What the events do not report is that an earlier file is missing.
        let missing =
            found.native.into_iter().flat_map(|native| native.findings).filter(|finding| finding.offset.is_none());
        findings.extend(missing.chain(damage));
        Ok(Transcript { session: found.session, turns, findings })
    }

    /// A conversation's events with calls joined, without those of subagents that share its file.
    pub(crate) fn own_events(
        &self,
        found: &Conversation,
        turn_source: Option<TurnSource>,
        wanted: Wanted,
    ) -> Result<impl Iterator<Item = Event> + use<>> {
        let is_subagent = found.session.kind == SessionKind::Subagent;
        let is_own =
            move |event: &Event| is_subagent || !event.by_subagent || matches!(event.kind, EventKind::Damage(_));
        Ok(Joined::new(self.events_of(found, turn_source, &self.read_options(wanted))?.filter(is_own)))
    }
}
