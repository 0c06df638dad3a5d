//! The handle on a set of stores.

use std::sync::Arc;

use threadline_core::{Agent, Progress, Result, Stores};

use crate::{
    agents::{AgentStores, NativeConversation, Store, agent_stores},
    catalog::{Conversation, TurnSource},
    model::{Selector, Session, Wanted},
    read::{Cursor, Events, FilePart, ReadOptions},
    records::{KeptStore, RegistryRow, Studio},
};

/// The conversations in a set of [`Stores`].
///
/// It caches what it has read, so keep one: a later listing only looks at each file's stamp and parses what was
/// appended. Clones share that cache, and any thread may use them.
#[derive(Clone, Debug)]
pub struct History {
    shared: Arc<Shared>,
    pub(super) registry: Option<Arc<[RegistryRow]>>,
    pub(crate) progress: Progress,
}

#[derive(Debug)]
struct Shared {
    stores: Stores,
    agents: AgentStores,
    studio: Studio,
    kept_store: KeptStore,
}

impl History {
    /// A history of `stores`. Nothing is read yet.
    pub fn new(stores: Stores) -> History {
        let agents = agent_stores(&stores);
        let studio = Studio::new(&stores.state_root.path);
        let kept_store = KeptStore::new(&stores);
        History {
            shared: Arc::new(Shared { stores, agents, studio, kept_store }),
            registry: None,
            progress: Progress::default(),
        }
    }

    /// The same history, with a host's live registry rows in place of its file.
    #[must_use]
    pub fn with_registry(&self, rows: impl Into<Arc<[RegistryRow]>>) -> History {
        History { registry: Some(rows.into()), ..self.clone() }
    }

    /// The same history, reporting to `progress` and stopping when that is cancelled.
    #[must_use]
    pub fn with_progress(&self, progress: Progress) -> History {
        History { progress, ..self.clone() }
    }

    /// The stores that it reads.
    pub fn stores(&self) -> &Stores {
        &self.shared.stores
    }

    /// One conversation's row. Fails if the id is invalid, unknown or ambiguous.
    pub fn session(&self, conversation: impl Into<Selector>) -> Result<Session> {
        Ok(self.find_quickly(&conversation.into(), &mut Vec::new())?.session)
    }

    /// One conversation's events, through any history that it builds on. Fails as [`session`](History::session) does.
    pub fn events(&self, conversation: impl Into<Selector>, wanted: Wanted) -> Result<Events> {
        let found = self.find_quickly(&conversation.into(), &mut Vec::new())?;
        self.events_of(&found, found.turn_source, &self.read_options(wanted))
    }

    /// The events that follow `cursor`, for a conversation that may still be growing.
    ///
    /// A last line without a newline is withheld until it is finished. If the transcript no longer starts with the
    /// lines that the cursor was taken from, [`EventKind::Reset`](crate::EventKind::Reset) comes first and then every
    /// event. [`Events::cursor`] gives the cursor for the next call. Fails as [`session`](History::session) does.
    pub fn events_after(&self, conversation: impl Into<Selector>, wanted: Wanted, cursor: Cursor) -> Result<Events> {
        let found = self.find_quickly(&conversation.into(), &mut Vec::new())?;
        let options = ReadOptions { after: Some(cursor), ..self.read_options(wanted) };
        self.events_of(&found, found.turn_source, &options)
    }

    /// The events of one of a conversation's sources.
    pub(crate) fn events_of(
        &self,
        found: &Conversation,
        turn_source: Option<TurnSource>,
        options: &ReadOptions,
    ) -> Result<Events> {
        let Conversation { native, records, session, .. } = found;
        if let (Some(TurnSource::Kept), Some(kept)) = (turn_source, &records.kept) {
            return Ok(kept.events(options));
        }
        if let (Some(TurnSource::Studio), Some(record)) = (turn_source, &records.studio) {
            return self.studio().events(&session.id, record, options);
        }
        if let Some(NativeConversation { parts, obstacle: Some(obstacle), .. }) = native
            && parts.is_empty()
        {
            return Err(obstacle.clone().into());
        }
        let parts: Vec<FilePart> =
            native.iter().flat_map(|native| &native.parts).map(|(part, _)| part.clone()).collect();
        Ok(self.store(session.agent).events(&session.id, &parts, options))
    }

    /// The options for reading a whole transcript.
    pub(crate) fn read_options(&self, wanted: Wanted) -> ReadOptions {
        ReadOptions { wanted, after: None, text_filter: None, progress: self.progress.clone() }
    }

    pub(crate) fn store(&self, agent: Agent) -> &dyn Store {
        self.shared.agents[agent.index()].as_ref()
    }

    /// The store of `agent`, or with `None`, every agent's.
    pub(crate) fn stores_of(&self, agent: Option<Agent>) -> impl Iterator<Item = &dyn Store> {
        let stores = self.shared.agents.iter().map(Box::as_ref);
        stores.filter(move |store| agent.is_none_or(|agent| agent == store.agent()))
    }

    /// How the ids of subagents start, for the agents that mark them so.
    pub(crate) fn subagent_prefixes(&self) -> impl Iterator<Item = &'static str> {
        self.stores_of(None).filter_map(Store::subagent_prefix)
    }

    pub(crate) fn studio(&self) -> &Studio {
        &self.shared.studio
    }

    pub(crate) fn kept_store(&self) -> &KeptStore {
        &self.shared.kept_store
    }
}
