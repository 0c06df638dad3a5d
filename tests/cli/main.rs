//! The command, end to end.
#[cfg(unix)]
mod context;
#[cfg(unix)]
mod launch;
#[cfg(unix)]
mod launch_doctor;
#[cfg(unix)]
mod launch_recovery;
#[cfg(unix)]
mod launch_scene;
#[cfg(unix)]
mod places;
#[cfg(unix)]
mod reading;
