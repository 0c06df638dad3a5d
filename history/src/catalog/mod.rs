//! Every source joined into one catalog of conversations: listing, lookup, verification, transcripts and keeping.

mod conversation;
mod drift;
mod files;
mod gather;
mod history;
mod keep;
mod listing;
mod lookup;
mod sources;
mod transcript;
mod verify;

pub(crate) use self::{
    conversation::{Conversation, TurnSource},
    lookup::FindOptions,
    sources::{HostAndKeptRecords, RecordsById},
};
pub use self::{
    drift::Drift,
    files::StoreFiles,
    history::History,
    keep::Kept,
    verify::{Verification, VerifiedFiles},
};
