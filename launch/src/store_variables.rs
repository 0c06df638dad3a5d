//! Pointing an agent at the store that was verified.

use std::{env, path::PathBuf};

use threadline_core::{Agent, Stores};

use crate::{Plan, agents::driver};

/// An environment variable that names one of an agent's folders.
pub(crate) struct StoreVariable {
    pub(crate) name: &'static str,
    /// The folder that the agent must use.
    pub(crate) wanted: PathBuf,
    /// The folder that the agent uses when the variable is not set, if that is known.
    pub(crate) default: Option<PathBuf>,
}

/// Sets or unsets each variable that would lead `agent` away from `stores`, unless `plan` changes it already.
///
/// A default folder is never named, because an agent may then look for its sign-in and its state in other places.
pub(crate) fn add_to_plan(plan: &mut Plan, stores: &Stores, agent: Agent) {
    let mut variables = driver(agent).extra_store_variables(stores);
    let wanted = stores.of(agent).path.clone();
    variables.push(StoreVariable { name: agent.store_variable(), wanted, default: default_store(agent) });
    for StoreVariable { name, wanted, default } in variables {
        let used = match env::var_os(name) {
            Some(inherited) if !inherited.is_empty() => Some(PathBuf::from(inherited)),
            _ => default.clone(),
        };
        if used.as_ref() == Some(&wanted) {
            continue;
        }
        let value = if default.as_ref() == Some(&wanted) { None } else { Some(wanted.to_string_lossy().into_owned()) };
        plan.env.entry(name.to_owned()).or_insert(value);
    }
}

fn default_store(agent: Agent) -> Option<PathBuf> {
    let defaults = Stores::in_home(env::home_dir()?).ok()?;
    Some(defaults.of(agent).path.clone())
}
