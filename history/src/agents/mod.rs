//! The agents' stores. Each agent has one module, which implements [`Store`] and is the only place that knows its
//! formats.

mod claude;
mod codex;
mod native;
mod parts;
mod store;

use threadline_core::{Agent, Stores};

pub(crate) use self::{
    native::NativeConversation,
    parts::FileParts,
    store::{Ownership, PromptLog, Scope, Store, StoreQuery, is_uuid},
};

/// One store for each agent, in the order of [`Agent::ALL`].
pub(crate) type AgentStores = [Box<dyn Store>; Agent::ALL.len()];

/// The table of stores. Nothing is read yet.
pub(crate) fn agent_stores(stores: &Stores) -> AgentStores {
    [Box::new(claude::ClaudeStore::new(stores)), Box::new(codex::CodexStore::new(stores))]
}
