//! What outlives a transcript: Agent Studio's registry, log and archive, and Threadline's own records.

pub(crate) mod kept;
mod launches;
mod studio;
mod summary;

pub use self::studio::RegistryRow;
pub(crate) use self::{
    kept::{KeptRecord, KeptStore},
    launches::link_continuations,
    studio::{Studio, StudioRecord},
    summary::RecordSummary,
};
