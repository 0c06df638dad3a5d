use std::fs;

use threadline_context_file::{ContextState, RepairAction};
use threadline_core::Code;

use crate::{Project, legacy};

#[test]
fn a_plan_changes_nothing_and_a_second_repair_has_nothing_to_do() {
    let project = Project::holding(&legacy());
    let (workspace, before) = (&project.workspace, project.text());
    fs::write(project.path("shop/.sapiom/.threadline-tmp-left"), "").unwrap();
    let plan = workspace.plan_repair(None).unwrap();
    assert!(plan.steps.iter().map(|step| step.action).eq([RepairAction::Migrate, RepairAction::Sweep]));
    assert_eq!((workspace.inspect().state, workspace.inspect().findings.len()), (ContextState::Legacy, 2));
    workspace.repair(&plan).unwrap();
    assert_eq!((workspace.inspect().state, project.copies()), (ContextState::Current, vec![before]));
    assert_eq!(workspace.plan_repair(None).unwrap().steps, []);
}

#[test]
fn a_malformed_file_is_rebuilt_only_from_known_content_and_only_if_unchanged() {
    let project = Project::holding("{");
    let unknown = project.workspace.plan_repair(None).unwrap();
    assert_eq!((unknown.steps.len(), unknown.findings[0].code), (0, Code::ContextOutdated));
    let plan = project.workspace.plan_repair(Some(&project.spec)).unwrap();
    fs::write(project.file(), "edited").unwrap();
    assert_eq!(project.workspace.repair(&plan).unwrap_err().code(), Code::Conflict);
    assert_eq!(project.text(), "edited");
}

#[test]
fn litter_alone_is_swept() {
    let project = Project::new();
    let litter = project.path("shop/.sapiom/.threadline-tmp-left");
    fs::write(&litter, "").unwrap();
    project.workspace.repair(&project.workspace.plan_repair(None).unwrap()).unwrap();
    assert!(!litter.exists());
}

#[test]
fn only_the_latest_recovery_copies_are_kept() {
    let project = Project::new();
    for round in 0..25 {
        fs::write(project.file(), format!("broken {round}")).unwrap();
        project.workspace.repair(&project.workspace.plan_repair(Some(&project.spec)).unwrap()).unwrap();
    }
    assert_eq!(project.copies().len(), 20);
    assert!(project.copies().contains(&"broken 24".to_owned()));
}
