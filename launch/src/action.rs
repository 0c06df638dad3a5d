//! Which of a host's actions are allowed.

use serde::{Deserialize, Serialize};
use threadline_core::{Code, Finding};
use threadline_readiness::{BlockedReason, State};

/// Something that a host such as Agent Studio offers to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum HostAction {
    /// Type into the agent's terminal, for example to ask for a fix.
    Type,
    /// Run the project on this machine.
    LocalRun,
    /// Deploy the project.
    Deploy,
    /// Run the deployed project.
    ProdRun,
}

/// How far a project's deployment has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum DeploymentState {
    /// It exists only on this machine.
    Draft,
    /// It is linked to a remote project that has no build.
    Linked,
    /// A build is running.
    Building,
    /// The last build failed.
    Failed,
    /// A build is deployed.
    Ready,
}

/// What a host knows. A fact that is left out counts as not met.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct HostFacts {
    /// The person is signed in to the host.
    pub signed_in: bool,
    /// The state of the agent's terminal. Null when there is no live terminal.
    pub state: Option<State>,
    /// Why that terminal is blocked.
    pub reason: Option<BlockedReason>,
    /// The project has a source directory.
    pub has_source_directory: bool,
    /// The host knows the project.
    pub project_known: bool,
    /// The project's `sapiom.json` is valid.
    pub manifest_valid: bool,
    /// The project's deployment. Null when there is none.
    pub deployment: Option<DeploymentState>,
}

impl HostAction {
    /// Every action.
    pub const ALL: [HostAction; 4] = [HostAction::Type, HostAction::LocalRun, HostAction::Deploy, HostAction::ProdRun];

    /// Says whether the action is allowed.
    ///
    /// # Errors
    ///
    /// The first condition that is not met: `sign-in-required`, `not-ready` or `action-unavailable`.
    ///
    /// ```
    /// use threadline_core::Code;
    /// use threadline_launch::{HostAction, HostFacts};
    /// use threadline_readiness::State;
    ///
    /// let state = Some(State::Busy);
    /// let facts = HostFacts { signed_in: true, state, has_source_directory: true, ..HostFacts::default() };
    /// assert_eq!(HostAction::Type.check(&facts).unwrap_err().code, Code::NotReady);
    /// assert!(HostAction::LocalRun.check(&facts).is_ok());
    /// ```
    pub fn check(self, facts: &HostFacts) -> Result<(), Finding> {
        if !facts.signed_in {
            return Err(Finding::new(Code::SignInRequired, "nobody is signed in to the host"));
        }
        let (problem, remedy) = match self {
            HostAction::Type => match facts.state {
                Some(state) => return state.require_ready(facts.reason),
                None => ("there is no live terminal", "Start or resume a conversation."),
            },
            HostAction::LocalRun if !facts.has_source_directory => ("there is no source directory", "Open one."),
            HostAction::Deploy if !facts.project_known => ("the project is not known", "Open it in the host."),
            HostAction::Deploy if !facts.manifest_valid => ("sapiom.json is missing or not valid", "Correct it."),
            HostAction::LocalRun | HostAction::Deploy => return Ok(()),
            HostAction::ProdRun => match facts.deployment {
                Some(DeploymentState::Ready) => return Ok(()),
                Some(DeploymentState::Building) => ("the build is still running", "Wait for it."),
                Some(DeploymentState::Failed) => ("the last build failed", "Fix it and deploy again."),
                _ => ("the project is not deployed", "Deploy it first."),
            },
        };
        Err(Finding::new(Code::ActionUnavailable, problem).with_remedy(remedy))
    }
}
