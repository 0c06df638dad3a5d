//! `doctor`.

use std::path::PathBuf;

use clap::Args;
use threadline_core::text::name;

use super::{Console, Environment, Exit, launcher, resolve::print_attempt};
use crate::{
    Finding, Result, Severity,
    cli::console::{BAD, BOLD, DIM, GOOD, NOTABLE, count, safe},
    launch::{Diagnosis, DoctorRequest},
};

#[derive(Debug, Args)]
pub(in crate::cli) struct DoctorArgs {
    /// The project's directory [default: the current one]
    dir: Option<PathBuf>,
    /// Print a report that is safe to share: versions, codes and counts only
    #[arg(long)]
    report: bool,
    /// Check that a host could listen on this port
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    port: Option<i64>,
    /// How long a program gets to answer --version [default: 5000]
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<u64>,
}

impl DoctorArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let cwd = Some(environment.directory(self.dir));
        let port = self.port;
        let timeout_ms = self.timeout_ms;
        let diagnosis = launcher(environment)?.doctor(&DoctorRequest { cwd, port, timeout_ms })?;
        if self.report {
            console.answer(&diagnosis.report(), |console, report| {
                console.stream(|out| Ok(serde_json::to_writer_pretty(out, report)?))?;
                writeln!(console)
            })?;
        } else {
            console.answer(&diagnosis, print_diagnosis)?;
        }
        Ok(Exit::answer(diagnosis.healthy))
    }
}

fn print_diagnosis(console: &mut Console, diagnosis: &Diagnosis) -> Result<()> {
    writeln!(console, "{}", console.paint(BOLD, "Programs"))?;
    for program in &diagnosis.programs {
        let unnumbered = if program.ok {
            "ok"
        } else if program.path.is_some() {
            "broken"
        } else {
            "not found"
        };
        let state = format!("{:10}", program.version.as_deref().unwrap_or(unnumbered));
        let state = console.paint(if program.ok { GOOD } else { NOTABLE }, state);
        writeln!(console, "  {:13} {state} {}", program.name, safe(program.path.as_deref().unwrap_or_default()))?;
    }
    writeln!(console, "{} with their rows for this directory only", console.paint(BOLD, "Stores"))?;
    for store in &diagnosis.stores {
        let rows = if store.exists { count(store.rows, "row") } else { "not there".into() };
        writeln!(console, "  {:13} {rows:10} {} ({})", name(&store.store), safe(&store.path), name(&store.chosen_by))?;
    }
    writeln!(console, "{} {}", console.paint(BOLD, "Workspace"), safe(&diagnosis.cwd))?;
    writeln!(console, "  context file  {}", name(&diagnosis.context))?;
    diagnosis.attempts.iter().try_for_each(|attempt| print_attempt(console, attempt))?;
    writeln!(console)?;
    print_findings(console, &diagnosis.findings)?;
    let (style, verdict) = if diagnosis.healthy { (GOOD, "Healthy.") } else { (BAD, "Not healthy.") };
    writeln!(console, "{}", console.paint(style, verdict))
}

/// Every finding with its remedy, for a command whose answer they are.
pub(super) fn print_findings(console: &mut Console, findings: &[Finding]) -> Result<()> {
    findings.iter().try_for_each(|finding| {
        let style = match finding.severity {
            Severity::Error => BAD,
            Severity::Warning => NOTABLE,
            Severity::Info => DIM,
        };
        let label = console.paint(style, format_args!("{}[{}]", name(&finding.severity), finding.code));
        writeln!(console, "{label}: {}\n  {}", safe(&finding.to_string()), safe(&finding.remedy))
    })
}
