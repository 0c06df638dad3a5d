//! Finding one conversation by its id.

use foldhash::HashSet;
use threadline_core::{Code, Error, Finding, Place, Places, Result};

use crate::{
    agents::{Scope, StoreQuery},
    catalog::{Conversation, History},
    model::{Query, Selector},
};

/// What [`History::find`] needs besides the id.
pub(crate) struct FindOptions<'a> {
    pub(crate) near: Option<&'a Place>,
    pub(crate) scan_limit: u64,
    pub(crate) places: &'a Places,
}

impl History {
    /// The conversation that `selector` names, read as a default listing reads it.
    pub(crate) fn find_quickly(&self, selector: &Selector, findings: &mut Vec<Finding>) -> Result<Conversation> {
        self.find(
            selector,
            &FindOptions { near: None, scan_limit: Query::DEFAULT_SCAN_LIMIT, places: &Places::default() },
            findings,
        )
    }

    /// The conversation that `selector` names. Fails if the id is invalid, unknown or ambiguous.
    pub(crate) fn find(
        &self,
        selector: &Selector,
        lookup: &FindOptions<'_>,
        findings: &mut Vec<Finding>,
    ) -> Result<Conversation> {
        let id = selector.id.as_str();
        if !Selector::is_valid(id) {
            return Err(Error::new(Code::InvalidId, format!("{id:?} is not a conversation id")));
        }
        let request = StoreQuery {
            scope: Scope::Id { prefix: id, near: lookup.near },
            claimed: &HashSet::default(),
            // Subagents with a prefix of their own are in folders that take long to walk.
            subagents: self.subagent_prefixes().any(|prefix| id.starts_with(prefix)),
            scan_limit: lookup.scan_limit,
            shown: None,
            places: lookup.places,
            progress: &self.progress,
        };
        let mut matches = self.gather(request, selector.agent, findings)?;
        // An id is copied from a listing, so the whole id comes first, and then the rows that a listing shows.
        let rank = |found: &Conversation| (found.session.id == id, found.is_listed(false));
        let best = matches.iter().map(rank).max();
        matches.retain(|found| Some(rank(found)) == best);
        if let [first, second, ..] = matches.as_slice() {
            let (count, first, second) = (matches.len(), &first.session.id, &second.session.id);
            return Err(Error::new(
                Code::AmbiguousId,
                format!("{count} conversations match {id}, such as {first} and {second}"),
            ));
        }
        // If a store could not be read, say that and not that the conversation is missing.
        let unreadable = || findings.iter().find(|finding| finding.code == Code::Unreadable).cloned();
        matches.pop().ok_or_else(|| {
            unreadable()
                .unwrap_or_else(|| Finding::new(Code::Missing, format!("no conversation has the id {id}")))
                .into()
        })
    }
}
