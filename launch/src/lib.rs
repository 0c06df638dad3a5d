//! Plans, leases and records launches of Claude Code and Codex, and diagnoses what went wrong.
//!
//! - A [`Launcher`] prepares a [`Launch`], which holds the conversation's lease while the host runs its [`Plan`].
//! - The same launcher lists and resolves [`Attempt`]s, gives a [`Diagnosis`] and makes a [`Repair`].
//! - [`Plan::new`] only builds a command line, for a host that does the rest itself.
//! - [`HostAction`] says which of a host's actions are allowed.
//!
//! The host spawns the agent. This crate starts a program only to ask for its version.
//!
//! ```no_run
//! use threadline_core::Stores;
//! use threadline_history::History;
//! use threadline_launch::{LaunchRequest, Launcher};
//!
//! let launcher = Launcher::new(History::new(Stores::from_env()?));
//! let mut launch = launcher.resume(&LaunchRequest { id: Some("3f2a".into()), ..LaunchRequest::default() })?;
//! let mut agent = launch.plan().to_command().spawn()?;
//! launch.spawned(agent.id())?;
//! launch.settle(agent.wait()?.into())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod activity;
mod admission;
mod agents;
mod attempt;
mod briefing;
mod config;
mod doctor;
mod flags;
mod launch;
mod launch_folder;
mod launcher;
mod lease;
mod plan;
mod prepare;
mod progress;
mod repair;
mod request;
mod resolve;
mod spawn;
mod store_variables;
mod studio;
mod sweep;

pub use action::{DeploymentState, HostAction, HostFacts};
pub use activity::{Activity, ActivityQuery};
pub use attempt::{Attempt, AttemptOutcome, AttemptState, Owner};
pub use doctor::{Diagnosis, DoctorReport, DoctorRequest, ProgramCheck, ReportedFinding, ReportedStore};
pub use launch::{Launch, LaunchDetails};
pub use launcher::Launcher;
pub use plan::{AgentOptions, LaunchMode, Plan, PlanRequest};
pub use progress::AttemptProgress;
pub use repair::{Repair, RepairRequest};
pub use request::LaunchRequest;
pub use resolve::ResolveRequest;
