//! A conversation as its agent's store has it.

use std::sync::Arc;

use threadline_core::{Code, Finding, Result, Severity};

use crate::{
    agents::FileParts,
    model::{Session, SessionKind, SessionSource, TranscriptFile},
    read::{FilePart, FileScan},
};

/// A conversation as its agent has it.
#[derive(Debug)]
pub(crate) struct NativeConversation {
    pub(crate) session: Session,
    /// Why the agent would not resume it, wherever it was asked to.
    pub(crate) obstacle: Option<Finding>,
    pub(crate) may_be_prompted: bool,
    /// Whether it goes on in another conversation, which a listing shows in its place.
    pub(crate) is_superseded: bool,
    /// Its files, earliest first, as they were when read.
    pub(crate) parts: FileParts,
    pub(crate) findings: Vec<Finding>,
}

impl NativeConversation {
    /// What one file's scan says. The store adds its own rules.
    pub(crate) fn new(file: &TranscriptFile, scan: &Result<Arc<FileScan>>) -> NativeConversation {
        let path = Some(file.path.to_string_lossy().into_owned());
        let row = Session { path, sources: vec![SessionSource::Native], ..Session::new(file.agent, &file.id) };
        let scan = match scan {
            Ok(scan) => scan,
            Err(error) => {
                let obstacle = Some(Finding::new(Code::Unreadable, error.finding().message).with_path(&file.path));
                return NativeConversation {
                    session: row,
                    obstacle,
                    may_be_prompted: false,
                    is_superseded: false,
                    parts: FileParts::default(),
                    findings: vec![error.warning()],
                };
            }
        };
        let digest = &scan.digest;
        let is_subagent = digest.is_subagent()
            || (digest.has_subagent_record && !digest.has_loadable_record && digest.prompts.sent() == 0);
        let nickname = digest.header.as_ref().map_or(&None, |header| &header.nickname);
        let titles = [&digest.named, &digest.generated, &digest.first_prompt, &digest.task, nickname];
        let session = Session {
            cwd: digest.cwd().map(str::to_owned),
            title: titles.into_iter().find_map(Option::clone),
            last_active_at: scan.last_active_at(),
            branch: digest.branch.clone(),
            turns: (scan.is_whole || is_subagent).then_some(digest.prompts.in_effect()),
            kind: if is_subagent { SessionKind::Subagent } else { SessionKind::Conversation },
            created_at: digest.first_at,
            continues: digest.continues.clone(),
            ..row
        };
        NativeConversation {
            session,
            obstacle: None,
            may_be_prompted: scan.may_be_prompted(),
            is_superseded: false,
            parts: FileParts::default().followed_by(FilePart::whole(file.path.clone()), scan.stamp),
            findings: digest.findings.as_slice().to_vec(),
        }
    }

    /// Notes why it cannot be resumed if `condition` holds, unless a reason is known already.
    pub(crate) fn refuse_if(&mut self, condition: bool, code: Code, message: &str) {
        if condition && self.obstacle.is_none() {
            let finding = Finding::new(code, message).with_severity(Severity::Error);
            self.obstacle = Some(finding.with_path(self.session.path.as_deref().unwrap_or_default()));
        }
    }

    pub(crate) fn refuse_if_subagent(&mut self) {
        self.refuse_if(self.session.kind == SessionKind::Subagent, Code::Subagent, "it is a subagent's transcript");
    }

    pub(crate) fn refuse_if_unprompted(&mut self) {
        self.refuse_if(!self.may_be_prompted, Code::Empty, "it holds no prompt from a person");
    }
}
