//! Real processes that are killed, race, or run out of room. Each is this test program, running [`writer`].

use std::{
    env, fs,
    hash::{BuildHasher, RandomState},
    io::{BufRead, BufReader},
    process::{self, Child, Command, Stdio},
    thread,
    time::Duration,
};

use threadline_context_file::ContextState;

use crate::{CURRENT, Project, open};

#[test]
#[ignore = "the child process of the other tests"]
fn writer() {
    let home = env::var_os("WRITER_HOME").expect("WRITER_HOME is set by `start`");
    let writes = env::var("WRITES").expect("WRITES is set by `start`");
    let (workspace, mut spec) = open(home.as_ref());
    eprintln!("started");
    for count in 0..writes.parse().unwrap() {
        spec.session.id = format!("{}-{count}", process::id());
        if count % 2 == 0 { workspace.write(&spec) } else { workspace.prepare(&spec) }.unwrap();
    }
}

/// Starts a writer after the shell commands in `limits`, and waits until it is about to write.
fn start(project: &Project, writes: u32, limits: &str) -> Child {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{limits} exec \"$0\" --ignored --exact --nocapture crashes::writer")]);
    command.arg(env::current_exe().unwrap()).env("WRITER_HOME", project.home.path()).env("WRITES", writes.to_string());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

fn assert_no_litter(project: &Project) {
    assert_eq!(fs::read_dir(project.path("shop/.sapiom")).unwrap().count(), 1);
}

#[test]
fn a_writer_killed_at_random_moments_leaves_a_whole_file() {
    let project = Project::holding(CURRENT);
    for round in 0..500 {
        let mut child = start(&project, 10_000, "");
        thread::sleep(Duration::from_micros(RandomState::new().hash_one(round) % 4000));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(project.workspace.inspect().state, ContextState::Current);
    }
    project.workspace.write(&project.spec).unwrap();
    assert_no_litter(&project);
}

#[test]
fn racing_writers_never_show_half_a_file() {
    let project = Project::holding(CURRENT);
    let children: Vec<_> = (0..8).map(|_| start(&project, 20, "")).collect();
    for mut child in children {
        while child.try_wait().unwrap().is_none() {
            assert_eq!(project.workspace.inspect().state, ContextState::Current);
        }
        assert!(child.wait().unwrap().success());
    }
    assert_no_litter(&project);
}

#[test]
fn a_write_with_no_room_is_an_error_and_leaves_the_old_file() {
    let project = Project::holding(CURRENT);
    let before = project.text();
    // A limit on file size fails a write as a full disk does, and needs no privilege.
    let output = start(&project, 1, "trap '' XFSZ; ulimit -f 0;").wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("FileTooLarge"), "{output:?}");
    assert_eq!(project.text(), before);
    assert_no_litter(&project);
}
