//! `context prepare` and `repair`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use threadline_core::{file, text};

use super::{Console, Environment, Exit, doctor::print_findings, launcher};
use crate::{
    Code, Finding, Result, Severity,
    cli::console::safe,
    context_file::{ContextSpec, Workspace},
    launch::RepairRequest,
};

/// The largest spec that is read. No context file may be larger.
const MAX_SPEC: u64 = 16 << 20;

#[derive(Debug, Subcommand)]
pub(in crate::cli) enum Command {
    /// Make a directory's context file valid and this session's, as before a resume
    Prepare(PrepareArgs),
}

#[derive(Debug, Args)]
pub(in crate::cli) struct PrepareArgs {
    /// The session's directory [default: the current one]
    dir: Option<PathBuf>,
    /// A JSON file of {session, boundAgent, agents}
    #[arg(long, value_name = "FILE")]
    spec: PathBuf,
}

impl PrepareArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let workspace = Workspace::new(&environment.stores()?, environment.directory(self.dir));
        console.answer(&workspace.prepare(&read_spec(&self.spec)?)?, |console, prepared| {
            writeln!(console, "{}", text::name(&prepared.outcome))?;
            print_findings(console, &prepared.findings)
        })?;
        Ok(Exit::DONE)
    }
}

#[derive(Debug, Args)]
pub(in crate::cli) struct RepairArgs {
    /// The directory [default: the current one]
    dir: Option<PathBuf>,
    /// What a malformed context file should hold [default: what Agent Studio's registry says]
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Only say what would be done
    #[arg(long)]
    dry_run: bool,
}

impl RepairArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let context = self.spec.as_deref().map(read_spec).transpose()?;
        let request = RepairRequest { cwd: Some(environment.directory(self.dir)), context, dry_run: self.dry_run };
        let repair = launcher(environment)?.repair(&request)?;
        console.answer(&repair, |console, repair| {
            if repair.steps.is_empty() && repair.findings.is_empty() {
                writeln!(console, "Nothing needs repair.")?;
            }
            for step in &repair.steps {
                let mood = if self.dry_run { "would " } else { "" };
                writeln!(console, "{mood}{} {}", text::name(&step.action), safe(&step.path))?;
            }
            print_findings(console, &repair.findings)
        })?;
        Ok(Exit::answer(repair.findings.iter().all(|finding| finding.severity == Severity::Info)))
    }
}

fn read_spec(path: &Path) -> Result<ContextSpec> {
    serde_json::from_str(&text::of_file(&file::read(path, MAX_SPEC)?))
        .map_err(|error| Finding::new(Code::InvalidArgument, format!("not a spec: {error}")).with_path(path).into())
}
