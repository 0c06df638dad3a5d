//! Outcomes follow Agent Studio 0.8.1, except where it keeps another session's file or follows a link.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
    time::Duration,
};

use threadline_context_file::{
    ContextOutcome::{self, Current, Migrated, Rewritten},
    ContextProject,
};
use threadline_core::{Code, Lock, Severity, file};

use crate::{CURRENT, Project, legacy};

fn check(content: &str, expected: ContextOutcome) -> Project {
    let project = Project::holding(content);
    let before = project.text();
    assert_eq!(project.workspace.prepare(&project.spec).unwrap().outcome, expected, "{content}");
    if expected == Current {
        assert_eq!(project.text(), before);
        assert!(!project.path(".threadline").exists(), "a current file needs no lock");
    } else {
        assert_eq!(project.copies(), [before]);
        assert_eq!(project.text().contains("triage"), expected == Rewritten);
        assert_eq!(project.workspace.prepare(&project.spec).unwrap().outcome, Current);
    }
    project
}

#[test]
fn a_valid_file_is_kept_however_it_is_spelled() {
    for (from, to) in [
        (",", ",\r\n\t"),
        (":", " : "),
        (":7", ":-1.5"),
        (":7", ":1e999"),
        (":7", ":123456789012345678901234567890"),
        (":7", ":null"),
        ("\"old\"", r#""o\ud83d""#),
        ("{\"boundAgent", "{\"agents\":\"overridden\",\"boundAgent"),
        ("agents", r"\u0061gents"),
        ("$CWD", "$CWD/"),
    ] {
        check(&CURRENT.replace(from, to), Current);
    }
}

#[test]
fn anything_else_is_rebuilt_after_a_copy() {
    for (from, to) in [
        ("\"tab\"", "\"another\""),
        ("$CWD", "/elsewhere"),
        ("codex", "claude-code"),
        ("codex", "opencode"),
        ("agents", "workflows"),
        ("[]", "[],\"workflows\":[]"),
        ("[]", "[null]"),
        ("[]", "null"),
        (":7", ":\"7\""),
        (":7", ":7,\"source\":\"scan\""),
        (",\"definitionId\":7", ""),
        ("\"then\"", "1"),
        ("\"then\"}", "\"then\"} x"),
    ] {
        check(&CURRENT.replace(from, to), Rewritten);
    }
    for content in ["", "null", "[]", &CURRENT[..40], &"[".repeat(100_000), &legacy().replace("tab", "another")] {
        check(content, Rewritten);
    }
}

#[test]
fn migration_keeps_values_and_passes_numbers_through_a_double() {
    for (from, to, kept) in [
        (":7", ":7.0", "\"definitionId\": 7\n"),
        (":7", ":9007199254740993", ": 9007199254740992\n"),
        (":7", ":1e21", ": 1e+21\n"),
        (":7", ":1e999", ": null\n"),
        ("\"old\"", r#""é\ud83d""#, r#""é\ud83d""#),
        ("{\"name\"", "{\"path\":0,\"name\"", "{\n    \"path\": \"/old\",\n    \"name\": \"old\",\n    \"def"),
    ] {
        let text = check(&legacy().replace(from, to), Migrated).text();
        assert!(text.contains(kept) && text.ends_with("\"updatedAt\": \"then\"\n}\n"), "{text}");
    }
    assert!(check(&format!("\u{feff}{CURRENT}"), Migrated).text().starts_with('{'));
}

#[test]
fn a_kept_file_with_another_binding_says_so() {
    let project = Project::holding(CURRENT);
    assert_eq!(project.workspace.prepare(&project.spec).unwrap().findings[0].code, Code::BindingDiffers);
    assert_eq!(project.workspace.refresh(&project.spec), []);
    assert_eq!(project.workspace.prepare(&project.spec).unwrap().findings, []);
    assert_eq!(project.copies(), [""; 0]);
}

#[test]
fn projects_are_sorted_as_locale_compare_sorts_them() {
    let sorted = ["_x", "a", "A", "a b", "a_b", "a-b", "a.b", "a/b", "a10", "a2", "ab", "b", "B", "é", "z", "Z"];
    let mut project = Project::new();
    let named = |name: &&str| ContextProject { name: (*name).into(), path: format!("/{name}"), definition_id: None };
    project.spec.agents = sorted.iter().rev().map(named).collect();
    project.workspace.write(&project.spec).unwrap();
    assert!(project.json()["agents"].as_array().unwrap().iter().map(|agent| &agent["name"]).eq(&sorted));
}

#[test]
fn what_is_not_a_plain_file_in_the_project_is_refused() {
    let refuses = |code, stage: &dyn Fn(&Project)| {
        let project = Project::new();
        fs::create_dir(project.path("outside")).unwrap();
        stage(&project);
        assert_eq!(project.workspace.prepare(&project.spec).unwrap_err().code(), code);
        assert_eq!(project.workspace.write(&project.spec).unwrap_err().code(), code);
        let findings = project.workspace.refresh(&project.spec);
        assert_eq!((findings[0].code, findings[0].severity), (code, Severity::Warning));
        assert_eq!(fs::read_dir(project.path("outside")).unwrap().count(), 0);
    };
    let vacated = |project: &Project| {
        fs::remove_dir(project.path("shop/.sapiom")).unwrap();
        project.path("shop/.sapiom")
    };
    refuses(Code::Symlink, &|project| symlink(project.path("outside/file"), project.file()).unwrap());
    refuses(Code::Symlink, &|project| symlink(project.path("outside"), vacated(project)).unwrap());
    refuses(Code::NotADirectory, &|project| fs::write(vacated(project), "").unwrap());
    refuses(Code::IsADirectory, &|project| fs::create_dir(project.file()).unwrap());
    refuses(Code::NotAFile, &|project| drop(Command::new("mkfifo").arg(project.file()).status()));
    refuses(Code::TooLarge, &|project| fs::File::create(project.file()).unwrap().set_len((16 << 20) + 1).unwrap());
    refuses(Code::DirectoryMissing, &|project| fs::remove_dir_all(project.path("shop")).unwrap());
}

#[test]
fn a_held_lock_stops_a_write_but_not_a_current_file() {
    let project = Project::new();
    project.workspace.write(&project.spec).unwrap();
    let lock = fs::read_dir(project.path(".threadline/locks")).unwrap().next().unwrap().unwrap().path();
    let _held = Lock::try_acquire(&lock).unwrap();
    let impatient = project.workspace.clone().with_lock_timeout(Duration::ZERO);
    assert_eq!(impatient.write(&project.spec).unwrap_err().code(), Code::LockTimeout);
    assert_eq!(impatient.prepare(&project.spec).unwrap().outcome, Current);
}

/// Whether this process can write to a read-only folder, as root can.
fn ignores_permissions() -> bool {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, PermissionsExt::from_mode(0o555)).unwrap();
    file::is_writable(folder.path())
}

/// Runs one test of this program as the user `nobody`, from a copy that that user can reach.
fn run_as_nobody(test: &str) {
    use std::{env, os::unix::process::CommandExt, process::Command};

    const NOBODY: u32 = 65534;
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
    let copy = folder.path().join("tests");
    // A file that this process has had open for writing may be too busy to run, so `cp` writes it.
    assert!(Command::new("cp").arg(env::current_exe().unwrap()).arg(&copy).status().unwrap().success());
    fs::set_permissions(&copy, PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = Command::new(copy);
    command.args(["--exact", test]).env("TMPDIR", folder.path()).current_dir(&folder).uid(NOBODY).gid(NOBODY);
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

#[test]
fn a_read_only_folder_matters_only_when_a_write_is_needed() {
    if ignores_permissions() {
        return run_as_nobody("prepare::a_read_only_folder_matters_only_when_a_write_is_needed");
    }
    for (content, expected) in [(CURRENT, Ok(Current)), (&legacy(), Err(Code::Unwritable))] {
        let project = Project::holding(content);
        let folder = project.path("shop/.sapiom");
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o555)).unwrap();
        let prepared = project.workspace.prepare(&project.spec);
        assert_eq!(prepared.map(|prepared| prepared.outcome).map_err(|error| error.code()), expected);
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o755)).unwrap();
    }
}

#[test]
fn a_resume_refreshes_the_binding_and_the_projects_in_one_step() {
    let mut project = Project::holding(CURRENT);
    let outcome = |project: &Project| project.workspace.prepare_and_refresh(&project.spec).unwrap().outcome;
    assert_eq!([outcome(&project), outcome(&project)], [Rewritten, Current]);
    project.spec.agents.push(ContextProject { name: "new".into(), path: "/a".into(), definition_id: None });
    assert_eq!([outcome(&project), outcome(&project)], [Rewritten, Current]);
    assert_eq!((project.json()["agents"][0]["name"].as_str(), project.copies().len()), (Some("new"), 0));
}

#[test]
fn a_replaced_file_says_why() {
    for (content, why) in [("{", "malformed"), (&CURRENT.replace("tab", "x"), "another session"), (&legacy(), "legacy")]
    {
        let project = Project::holding(content);
        assert!(project.workspace.prepare(&project.spec).unwrap().findings[0].message.contains(why));
    }
}
