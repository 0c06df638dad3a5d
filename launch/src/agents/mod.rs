//! What differs between agents at launch. No other module tests which agent it has.
//!
//! To add an agent, implement [`AgentDriver`] in a new module and add it to [`DRIVERS`].

mod claude_code;
mod codex;

use std::path::{Path, PathBuf};

use threadline_core::{Agent, Finding, Place, Result, Stores};
use threadline_history::Verification;

use crate::{
    AgentOptions, Plan, PlanRequest, briefing::BriefingFile, config::McpServer, launch_folder::LaunchFolder,
    store_variables::StoreVariable,
};

/// One driver for each agent, in the order of [`Agent::ALL`].
const DRIVERS: [&dyn AgentDriver; Agent::ALL.len()] = [&claude_code::ClaudeCodeDriver, &codex::CodexDriver];

/// The driver of `agent`.
pub(crate) fn driver(agent: Agent) -> &'static dyn AgentDriver {
    DRIVERS[agent.index()]
}

/// A program's major, minor and patch numbers.
pub(crate) type Version = [u32; 3];

/// The fixed facts about an agent's program.
pub(crate) struct ProgramFacts {
    /// The oldest version that hosts work with.
    pub(crate) oldest: Version,
    /// The newest version that was tested.
    pub(crate) newest_tested: Version,
    /// The npm package that installs it.
    pub(crate) package: &'static str,
    /// The folders that its own installer uses, relative to the home directory.
    pub(crate) install_folders: &'static [&'static str],
    /// The variables that it must not inherit.
    pub(crate) unset_variables: &'static [&'static str],
    /// The settings and MCP files that it reads in a project, relative to the project's directory.
    pub(crate) project_config_files: &'static [&'static str],
    /// Whether its transcript may record no end for a turn that ends in a reply.
    pub(crate) may_omit_turn_end: bool,
}

/// How to launch and examine one agent. The methods that have a default are for quirks.
pub(crate) trait AgentDriver {
    /// The fixed facts about the agent's program.
    fn facts(&self) -> &'static ProgramFacts;

    /// Appends the arguments for `request` to `plan`. It reads no file, and fails if the agent lacks the mode.
    fn add_arguments(&self, plan: &mut Plan, request: &PlanRequest) -> Result<()>;

    /// Makes `request` name a file that will hold `briefing`, under the lease of `log`. Nothing is written.
    ///
    /// The file is [`LaunchFolder::briefing_path`] or [`briefing_in_store`](AgentDriver::briefing_in_store).
    fn attach_briefing(
        &self,
        stores: &Stores,
        log: &LaunchFolder,
        briefing: &str,
        request: &mut PlanRequest,
    ) -> Result<BriefingFile>;

    /// The settings and MCP files that the agent reads in every directory.
    fn user_config_files(&self, stores: &Stores) -> Vec<PathBuf>;

    /// The MCP servers that the configuration file at `path` starts in `directory`. Fails if the file does not parse.
    fn mcp_servers(&self, path: &Path, directory: &Place) -> Result<Vec<McpServer>>;

    /// Adds what a launcher supplies by itself, such as a new conversation's id, before the plan is built.
    fn complete_request(&self, _stores: &Stores, _request: &mut PlanRequest, _has_briefing: bool) {}

    /// Fails if `options` cannot resume a verified conversation, and warns of those that a resume ignores.
    fn check_resume(
        &self,
        _verification: &Verification,
        _options: &AgentOptions,
        _has_briefing: bool,
    ) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    /// The variables besides [`Agent::store_variable`] that tell the agent where its files are.
    fn extra_store_variables(&self, _stores: &Stores) -> Vec<StoreVariable> {
        Vec::new()
    }

    /// The file directly in the agent's store to which a launch under the lease of `log` may write a briefing.
    fn briefing_in_store(&self, _stores: &Stores, _log: &LaunchFolder) -> Option<PathBuf> {
        None
    }

    /// The temporary files in the agent's store from writing a briefing there.
    fn temporary_files(&self, _stores: &Stores) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Changes the plan that asks for `--version`, so that running it leaves no file behind.
    fn isolate_version_check(&self, _plan: &mut Plan) {}

    /// After how many days the agent deletes a transcript. `None` if it never does.
    fn retention_days(&self, _stores: &Stores) -> Option<u64> {
        None
    }
}
