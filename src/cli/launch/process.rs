//! Running the agent, and outliving it in order to record how it ended.

use std::{
    io,
    process::{Child, ExitStatus},
};

#[cfg(unix)]
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use super::{Console, Exit};
use crate::{
    Code, Error, Result,
    launch::{AttemptOutcome, Launch},
};

/// Runs the launch to its end and settles it. The agent's exit status becomes ours.
pub(super) fn run(launch: &mut Launch, console: &mut Console) -> Result<(AttemptOutcome, Exit)> {
    let mut command = launch.plan().to_command();
    if console.json {
        command.stdout(io::stderr());
    }
    let program = launch.plan().command.clone();
    let failed = |error: io::Error| Error::new(Code::SpawnFailed, format!("cannot run {program}: {error}"));
    // The signals are caught first, so that none can end this process while the agent lives.
    let (signals, mut child) = match Signals::catch().and_then(|signals| Ok((signals, command.spawn()?))) {
        Ok(started) => started,
        Err(error) => {
            console.findings(launch.record_spawn(None).as_slice())?;
            return Err(failed(error));
        }
    };
    // The agent is running whether or not that can be written down, so it is still waited for.
    let unrecorded = launch.record_spawn(Some(child.id()));
    let (status, was_stopped) = signals.wait(&mut child).map_err(failed)?;
    // An agent that is told to stop may well exit 0, with its work undone.
    let outcome = if was_stopped { AttemptOutcome::Cancelled } else { status.into() };
    launch.settle(outcome)?;
    console.findings(unrecorded.as_slice())?;
    Ok((launch.outcome().unwrap_or(outcome), exit(status)))
}

/// The status as a shell gives it.
fn exit(status: ExitStatus) -> Exit {
    let code = status.code();
    #[cfg(unix)]
    let code = code.or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    code.and_then(|code| code.try_into().ok()).map_or(Exit::ERROR, Exit)
}

/// The signals that would end this process, caught so that it outlives the agent.
#[cfg(unix)]
struct Signals {
    arrivals: signal_hook::iterator::Signals,
    was_signalled: Arc<AtomicBool>,
}

#[cfg(unix)]
impl Signals {
    fn catch() -> io::Result<Signals> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
        let mut caught = vec![SIGINT, SIGQUIT, SIGTERM];
        // Catching SIGHUP under `nohup` would undo it, for the agent too.
        if !threadline_core::Process::ignores_hangup() {
            caught.push(SIGHUP);
        }
        let was_signalled = Arc::new(AtomicBool::new(false));
        for signal in &caught {
            signal_hook::flag::register(*signal, was_signalled.clone())?;
        }
        Ok(Signals { arrivals: signal_hook::iterator::Signals::new(caught)?, was_signalled })
    }

    /// How the agent ended, and whether a signal told this process to stop meanwhile.
    fn wait(mut self, child: &mut Child) -> io::Result<(ExitStatus, bool)> {
        use rustix::process::{Pid, Signal, kill_process};
        let pid = Pid::from_child(child);
        let handle = self.arrivals.handle();
        // The terminal sends its keys' signals to the agent too. These two may have come to this process alone.
        let to_pass_on = |number| [Signal::TERM, Signal::HUP].into_iter().find(|signal| signal.as_raw() == number);
        let signals = self.arrivals.forever().filter_map(to_pass_on);
        let status = std::thread::scope(|scope| {
            scope.spawn(move || signals.for_each(|signal| kill_process(pid, signal).unwrap_or_default()));
            let status = child.wait();
            handle.close();
            status
        })?;
        Ok((status, self.was_signalled.load(Ordering::SeqCst)))
    }
}

/// On Windows, Ctrl+C outside the agent's own screen ends this process too, and the outcome is unknown.
#[cfg(not(unix))]
struct Signals;

#[cfg(not(unix))]
impl Signals {
    fn catch() -> io::Result<Signals> {
        Ok(Signals)
    }

    fn wait(self, child: &mut Child) -> io::Result<(ExitStatus, bool)> {
        Ok((child.wait()?, false))
    }
}
