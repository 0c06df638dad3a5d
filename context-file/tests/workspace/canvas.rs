use std::fs;

use threadline_context_file::{
    CanvasOutcome::{Kept, Unchanged, Written},
    CanvasPage,
};

use crate::Project;

#[test]
fn only_a_retry_replaces_a_render_with_a_failure() {
    let project = Project::new();
    for (html, failed, retry, outcome, shown) in [
        ("placeholder", true, false, Written, "placeholder"),
        ("graph", false, false, Written, "graph"),
        ("graph", false, true, Unchanged, "graph"),
        ("error", true, false, Kept, "graph"),
        ("error", true, true, Written, "error"),
    ] {
        let page = CanvasPage { project: "agents/triage".into(), html: html.into(), failed, retry };
        let saved = project.workspace.save_canvas(&page).unwrap();
        assert_eq!((saved.outcome, fs::read_to_string(saved.path).unwrap().as_str()), (outcome, shown));
    }
}

#[test]
fn the_name_is_a_slug_and_a_hash_of_the_path() {
    let project = Project::new();
    for (path, name) in
        [("/a/b/../_Order  Triage!/", "order-triage-41e03fbe.html"), ("/日本", "workflow-ff892135.html")]
    {
        let saved = project.workspace.save_canvas(&CanvasPage { project: path.into(), ..CanvasPage::default() });
        assert_eq!(saved.unwrap().path, project.path("shop/.sapiom/canvas/renders").join(name).to_str().unwrap());
    }
}
