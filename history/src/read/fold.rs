//! Summing up a file, and going on from where that stopped once the file has grown.

use threadline_core::Result;

use crate::{
    model::{Event, EventKind, Wanted},
    read::{Consumed, DamageCount, DamageReport, Format, ForwardPass, Reader, Sink, Step},
};

/// A shorter file gets no checkpoint. Folding it again is quick, and checkpoints would be most of the cache.
const MIN_CHECKPOINTED: u64 = 256 << 10;

/// A summary that is built one event at a time.
pub(crate) trait Fold: Clone + Default {
    /// The events that it needs from the next line.
    fn wanted(&self) -> Wanted;
    fn apply(&mut self, event: Event);
    /// Whether it needs a finding for the next damaged line.
    fn damage_report(&self) -> DamageReport {
        DamageReport::Describe
    }
    /// Takes note of a line's damage. It is called for every line.
    fn count_damage(&mut self, _: DamageCount) {}
}

/// A fold and its format's state, as they were after a finished line.
#[derive(Clone, Debug)]
pub(crate) struct FoldCheckpoint<F> {
    fold: F,
    format: Box<dyn Format>,
    consumed: Consumed,
}

/// The result of [`fold_forward`].
#[derive(Debug)]
pub(crate) struct Folded<F> {
    pub(crate) fold: F,
    /// The offset at which the fold had enough; `None` if it read to the end.
    pub(crate) stopped_at: Option<u64>,
    /// Where to go on from if the file grows. A fold that stopped early, or of a short or compressed file, has none.
    pub(crate) checkpoint: Option<Box<FoldCheckpoint<F>>>,
}

/// Folds the events of `reader` up to the offset `end`, or until `has_enough` says so.
///
/// It goes on from `earlier` if the file still starts with the same lines. A file that grew may also have been edited.
pub(crate) fn fold_forward<F: Fold>(
    reader: &mut Reader,
    end: u64,
    earlier: Option<&FoldCheckpoint<F>>,
    has_enough: impl Fn(&F) -> bool,
) -> Result<Folded<F>> {
    let has_checkpoint = end >= MIN_CHECKPOINTED && !reader.input.is_compressed();
    let from_start = || ForwardPass::new(end, has_checkpoint.then(Consumed::default));
    let mut pass = from_start();
    let mut fold = F::default();
    if let Some(earlier) = earlier {
        if pass.skip(reader, earlier.consumed)? {
            reader.format = earlier.format.clone();
            fold = earlier.fold.clone();
        } else {
            pass = from_start();
        }
    }
    let save = |fold: &F, reader: &Reader, pass: &ForwardPass| FoldCheckpoint {
        fold: fold.clone(),
        format: reader.format.clone(),
        consumed: pass.consumed.unwrap_or_default(),
    };
    let mut before_unfinished = None;
    loop {
        match pass.step(reader, fold.wanted(), fold.damage_report())? {
            Step::Line(damage) => {
                fold.count_damage(damage);
                reader.events.drain(..).for_each(|event| fold.apply(event));
                if before_unfinished.is_none() && pass.offset() < end && has_enough(&fold) {
                    return Ok(Folded { fold, stopped_at: Some(pass.offset()), checkpoint: None });
                }
            }
            // The line counts now, and a later fold reads it again.
            Step::Unfinished => {
                before_unfinished = Some(save(&fold, reader, &pass));
                pass.accept_unfinished();
            }
            Step::End => break,
        }
    }
    if let Some(fault) = reader.input.fault() {
        Sink::new(fold.wanted(), &reader.input.path, &mut reader.events).push(EventKind::Damage(Box::new(fault)));
        reader.events.drain(..).for_each(|event| fold.apply(event));
    }
    if !has_checkpoint {
        return Ok(Folded { fold, stopped_at: None, checkpoint: None });
    }
    let checkpoint = before_unfinished.unwrap_or_else(|| save(&fold, reader, &pass));
    Ok(Folded { fold, stopped_at: None, checkpoint: Some(Box::new(checkpoint)) })
}
