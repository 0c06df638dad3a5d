//! The stores and the directory that a command works on.

use std::path::{Path, PathBuf};

use clap::{
    Args,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};

use threadline_core::text::shell_word;

use super::demo::Demo;
use crate::{Agent, Code, Error, History, Result, Selector, StoreOptions, Stores, audit::Home};

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub(super) struct StoreArgs {
    /// Use the stores under this home, whatever the environment says. Audits take several, each as LABEL=DIR
    #[arg(long, global = true, value_name = "DIR")]
    home: Vec<PathBuf>,
    /// Agent Studio's state root [default: HOME/.sapiom/harness]
    #[arg(long, global = true, value_name = "DIR")]
    state_root: Option<PathBuf>,
    /// Use a small built-in sample home
    #[arg(long, global = true, conflicts_with_all = ["home", "state_root"])]
    demo: bool,
}

/// One conversation, as the command line names it.
#[derive(Debug, Args)]
pub(super) struct ConversationArgs {
    /// The conversation's id, or a unique start of it
    pub(super) id: String,
    /// Look only among this agent's conversations
    #[arg(long, value_parser = agent())]
    agent: Option<Agent>,
}

impl From<&ConversationArgs> for Selector {
    fn from(conversation: &ConversationArgs) -> Selector {
        Selector::new(&conversation.id).agent(conversation.agent)
    }
}

/// One directory, or all of them.
#[derive(Debug, Args)]
pub(super) struct DirectoryArgs {
    /// The directory, which need not exist [default: the current one]
    dir: Option<PathBuf>,
    /// Every directory
    #[arg(long, short, conflicts_with = "dir")]
    all: bool,
}

impl DirectoryArgs {
    /// The chosen directory, or `None` for all of them.
    pub(super) fn directory(self, environment: &Environment) -> Option<PathBuf> {
        (!self.all).then(|| environment.directory(self.dir))
    }
}

/// Parses an agent's name or the name of its program.
pub(super) fn agent() -> impl TypedValueParser<Value = Agent> {
    let names = Agent::ALL.map(|agent| PossibleValue::new(agent.as_str()).alias(agent.program()));
    let by_program = |name: &str| Agent::ALL.into_iter().find(|agent| agent.program() == name);
    PossibleValuesParser::new(names).try_map(move |name| by_program(&name).map_or_else(|| name.parse(), Ok))
}

/// The homes and the default directory that the global options select.
#[derive(Debug)]
pub(super) struct Environment {
    arguments: StoreArgs,
    demo: Option<Demo>,
}

impl Environment {
    pub(super) fn new(mut arguments: StoreArgs) -> Result<Environment> {
        let demo = arguments.demo.then(Demo::unpack).transpose()?;
        arguments.home.extend(demo.iter().map(|demo| demo.home().to_owned()));
        Ok(Environment { arguments, demo })
    }

    pub(super) fn is_demo(&self) -> bool {
        self.demo.is_some()
    }

    pub(super) fn stores(&self) -> Result<Stores> {
        match self.arguments.home.as_slice() {
            [_, _, ..] => Err(Error::new(Code::InvalidArgument, "only audit, usage and search take several homes")),
            homes => self.stores_in(homes.first().map(|home| labelled(home).1)),
        }
    }

    pub(super) fn history(&self) -> Result<History> {
        self.stores().map(History::new)
    }

    pub(super) fn homes(&self) -> Result<Vec<Home>> {
        if self.arguments.home.is_empty() || self.is_demo() {
            return Ok(vec![Home::new(if self.is_demo() { "demo" } else { Home::LOCAL }, self.stores()?)]);
        }
        let homes = self.arguments.home.iter().map(|home| labelled(home));
        homes.map(|(label, home)| Home::open(Some(&label), &self.store_options(Some(home)))).collect()
    }

    /// The options that lead another command to the home with this label.
    pub(super) fn options_for(&self, label: &str) -> String {
        let named = self.arguments.home.iter().map(|home| labelled(home)).find(|(known, _)| known == label);
        let option = named.map(|(_, home)| format!(" --home {}", shell_word(&home.to_string_lossy())));
        if self.is_demo() { " --demo".into() } else { option.unwrap_or_default() }
    }

    /// The directory that was named, or else the current one, or the sample home's project.
    pub(super) fn directory(&self, named: Option<PathBuf>) -> PathBuf {
        named.or_else(|| self.demo.as_ref().map(Demo::project)).unwrap_or_else(|| ".".into())
    }

    fn stores_in(&self, home: Option<&Path>) -> Result<Stores> {
        Stores::new(&self.store_options(home))
    }

    fn store_options(&self, home: Option<&Path>) -> StoreOptions {
        let home = home.map(Path::to_owned);
        let state_root = self.arguments.state_root.clone();
        StoreOptions { home, state_root, ..StoreOptions::default() }
    }
}

/// Splits `LABEL=DIR`. A bare directory is its own label, even with `=` in its name.
fn labelled(home: &Path) -> (String, &Path) {
    match home.to_str().and_then(|text| text.split_once('=')).filter(|_| !home.exists()) {
        Some((label, path)) if !label.contains(std::path::is_separator) => (label.to_owned(), Path::new(path)),
        _ => (home.to_string_lossy().into_owned(), home),
    }
}
