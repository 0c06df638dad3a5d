//! Running the agent, and outliving it in order to record how it ended.

use std::{
    io,
    process::{Child, ExitStatus},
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
        Err(error) => return launch.settle(AttemptOutcome::Failed).and(Err(failed(error))),
    };
    // The agent is running whether or not that can be written down, so it is still waited for.
    let unrecorded = launch.spawned(child.id()).err();
    let (status, was_stopped) = signals.wait(&mut child).map_err(failed)?;
    // An agent that is told to stop may well exit 0, with its work undone.
    let outcome = if was_stopped { AttemptOutcome::Cancelled } else { status.into() };
    launch.settle(outcome)?;
    console.findings(unrecorded.map(|error| error.warning()).as_slice())?;
    Ok((outcome, exit(status)))
}

/// The status as a shell gives it.
fn exit(status: ExitStatus) -> Exit {
    let code = status.code();
    #[cfg(unix)]
    let code = code.or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    code.and_then(|code| code.try_into().ok()).map_or(Exit::ERROR, Exit)
}

#[cfg(unix)]
struct Signals(signal_hook::iterator::Signals);

#[cfg(unix)]
impl Signals {
    fn catch() -> io::Result<Signals> {
        use signal_hook::consts::{SIGINT, SIGQUIT, SIGTERM};
        // Not SIGHUP: catching it would undo `nohup`, for the agent too.
        signal_hook::iterator::Signals::new([SIGINT, SIGQUIT, SIGTERM]).map(Signals)
    }

    /// How the agent ended, and whether SIGTERM was passed on to it.
    fn wait(mut self, child: &mut Child) -> io::Result<(ExitStatus, bool)> {
        use rustix::process::{Pid, Signal, kill_process};
        let (pid, handle) = (Pid::from_child(child), self.0.handle());
        // The terminal sends its keys' signals to the agent too. SIGTERM may have come to this process alone.
        let terminations = self.0.forever().filter(|signal| *signal == Signal::TERM.as_raw());
        std::thread::scope(|scope| {
            let forward = move || terminations.inspect(|_| kill_process(pid, Signal::TERM).unwrap_or_default()).count();
            let forwarded = scope.spawn(forward);
            let status = child.wait();
            handle.close();
            Ok((status?, forwarded.join().is_ok_and(|count| count > 0)))
        })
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
