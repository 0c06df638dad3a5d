//! One pass over every source, joined by agent and id.

use foldhash::HashSet;
use threadline_core::{Agent, Finding, Result};

use crate::{
    agents::{Scope, StoreQuery, is_uuid},
    catalog::{Conversation, History, HostAndKeptRecords, RecordsById},
    records::link_continuations,
};

impl History {
    /// Every conversation in the request's scope, listed or not.
    pub(super) fn gather(
        &self,
        request: StoreQuery<'_>,
        agent: Option<Agent>,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Conversation>> {
        let mut by_id = self.records_by_id(&request, findings);
        let is_claimed = |id: &str, records: &HostAndKeptRecords| match request.scope {
            Scope::Id { prefix, .. } => id.starts_with(prefix),
            _ => request.covers(records.cwd()),
        };
        let mut conversations = Vec::new();
        for store in self.stores_of(agent) {
            let agent = store.agent();
            let ours = by_id.iter().filter(|((owner, id), records)| *owner == agent && is_claimed(id, records));
            let mut claimed: Vec<String> = ours.map(|((_, id), _)| id.clone()).collect();
            if let Scope::Id { prefix, .. } = request.scope {
                claimed.extend(hosted_as(&by_id, agent, prefix));
            }
            let natives = store.conversations(
                &StoreQuery { claimed: &claimed.iter().map(String::as_str).collect(), ..request },
                findings,
            );
            for native in natives {
                let key = (agent, native.session.id.clone());
                let records = by_id.remove(&key).unwrap_or_default();
                conversations.push(Conversation::new(agent, &key.1, Some(native), records, request.places));
            }
            for id in claimed {
                let records = by_id.remove(&(agent, id.clone()));
                conversations
                    .extend(records.map(|records| Conversation::new(agent, &id, None, records, request.places)));
            }
            let sessions = conversations.iter_mut().map(|found| &mut found.session);
            link_continuations(&self.stores().own_dir.path, agent, sessions.filter(|session| session.agent == agent));
            // Agents do not share UUIDs, so there is no need to walk the other stores.
            if matches!(request.scope, Scope::Id { prefix, .. } if is_uuid(prefix)) && !conversations.is_empty() {
                break;
            }
        }
        self.progress.check()?;
        conversations.retain(|found| request.covers(found.session.cwd.as_deref()));
        Ok(conversations)
    }

    /// What the host and the kept records know.
    fn records_by_id(&self, request: &StoreQuery<'_>, findings: &mut Vec<Finding>) -> RecordsById {
        let studio = self.studio();
        let mut by_id = RecordsById::default();
        for row in self.registry.clone().unwrap_or_else(|| studio.registry(findings)).iter() {
            if let Some((agent, id)) = row.conversation() {
                by_id.entry((agent, id.to_owned())).or_default().rows.push(row.clone());
            }
        }
        for (key, record) in studio.records(&self.progress, findings) {
            by_id.entry(key).or_default().studio = Some(record);
        }
        let hosted: HashSet<String> = match request.scope {
            Scope::Id { prefix, .. } => {
                Agent::ALL.into_iter().filter_map(|agent| hosted_as(&by_id, agent, prefix)).collect()
            }
            _ => HashSet::default(),
        };
        for (key, record) in self.kept_store().records(|id| request.admits(id) || hosted.contains(id), findings) {
            by_id.entry(key).or_default().kept = Some(record);
        }
        by_id
    }
}

/// The conversation that the host's session `host_id` last held with `agent`.
fn hosted_as(by_id: &RecordsById, agent: Agent, host_id: &str) -> Option<String> {
    let held =
        by_id.iter().filter(|((owner, _), records)| *owner == agent && records.host_ids().any(|id| id == host_id));
    let latest = held.max_by_key(|(_, records)| {
        (
            records.rows.iter().any(|row| row.id == host_id),
            records.studio.as_ref().map(|studio| studio.summary.last_active_at),
        )
    });
    latest.map(|((_, id), _)| id.clone())
}
