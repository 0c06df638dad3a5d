//! What a tool call does, whichever agent made it: its command, its directory and the files that it changes.

use std::{borrow::Cow, path::Path};

use serde::Deserialize;
use threadline_core::jsonl::Json;

use crate::{FileAction, FileChange, ToolCall};

/// The name given to a command that the person ran through the agent.
pub(crate) const USER_SHELL: &str = "user-shell";

const SHELLS: &[&str] =
    &["bash", "powershell", "shell", "shell_command", "exec_command", "local_shell", "run_terminal_cmd", USER_SHELL];
const EDITORS: &[&str] = &["edit", "multiedit", "notebookedit", "update", "str_replace_editor"];
const PATCH_START: &str = "*** Begin Patch";

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Arguments<'a> {
    command: Json<'a>,
    cmd: Json<'a>,
    workdir: Json<'a>,
    file_path: Json<'a>,
    #[serde(rename = "filePath")]
    camel_file_path: Json<'a>,
    notebook_path: Json<'a>,
    path: Json<'a>,
    input: Json<'a>,
}

impl Arguments<'_> {
    fn of(input: &str) -> Arguments<'_> {
        if input.trim_start().starts_with('{') {
            serde_json::from_str(input).unwrap_or_default()
        } else {
            Arguments::default()
        }
    }

    fn file(&self) -> Option<String> {
        [self.file_path, self.camel_file_path, self.notebook_path, self.path].into_iter().find_map(Json::string)
    }
}

impl ToolCall {
    /// A call with its command and files worked out from `input`.
    pub(crate) fn new(id: &str, name: &str, input: String, cwd: Option<String>) -> ToolCall {
        let mut call = ToolCall { id: id.to_owned(), name: name.to_owned(), cwd, ..ToolCall::default() };
        let is = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        if is(SHELLS) {
            let arguments = Arguments::of(&input);
            if let Some(workdir) = arguments.workdir.string() {
                call.cwd = Some(call.resolve(&workdir));
            }
            call.run(if arguments.cmd.is_present() { arguments.cmd } else { arguments.command });
        } else if is(&["apply_patch"]) {
            call.patch(&Arguments::of(&input).input.text().unwrap_or(Cow::Borrowed(&input)));
        } else if let Some(action) =
            is(EDITORS).then_some(FileAction::Edit).or(is(&["write"]).then_some(FileAction::Write))
            && let Some(path) = Arguments::of(&input).file()
        {
            call.change(&path, action);
        }
        ToolCall { input, ..call }
    }

    /// What it acted on, for a summary: its file, else its command, else its input.
    pub(crate) fn target(&self) -> Cow<'_, str> {
        match (self.files.first(), &self.command) {
            (Some(file), _) => file.path.as_str().into(),
            (None, Some(command)) => command.into(),
            (None, None) => Arguments::of(&self.input).file().map_or(self.input.as_str().into(), Cow::Owned),
        }
    }

    /// Takes a command line, or an argument vector, in which `sh -c SCRIPT` stands for the script.
    pub(crate) fn run(&mut self, command: Json<'_>) {
        let words: Vec<_> = command.items().into_iter().filter_map(Json::text).collect();
        let command = match words.as_slice() {
            [] => command.string(),
            [_, flag, script] if matches!(&**flag, "-c" | "-lc" | "-Command") => Some(script.to_string()),
            words => Some(words.join(" ")),
        };
        if let Some((before, patch)) = command.as_deref().and_then(|command| command.split_once(PATCH_START))
            && before.contains("apply_patch")
        {
            self.patch(patch);
        }
        self.command = command;
    }

    pub(crate) fn change(&mut self, path: &str, action: FileAction) {
        self.files.push(FileChange { path: self.resolve(path), action });
    }

    /// A move is the deletion of the file that was just named, and the writing of another.
    pub(crate) fn move_last_to(&mut self, path: &str) {
        if let Some(source) = self.files.last_mut() {
            source.action = FileAction::Delete;
        }
        self.change(path, FileAction::Write);
    }

    fn patch(&mut self, patch: &str) {
        for (verb, path) in patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(": ")) {
            match verb {
                "Add File" => self.change(path.trim(), FileAction::Write),
                "Update File" => self.change(path.trim(), FileAction::Edit),
                "Delete File" => self.change(path.trim(), FileAction::Delete),
                "Move to" => self.move_last_to(path.trim()),
                _ => {}
            }
        }
    }

    /// The transcript may come from another system, so this goes by the look of a path.
    fn resolve(&self, path: &str) -> String {
        let is_absolute = matches!(path.as_bytes(), [b'/' | b'\\' | b'~', ..] | [_, b':', ..]);
        match &self.cwd {
            Some(cwd) if !is_absolute => {
                Path::new(cwd).join(path).components().collect::<std::path::PathBuf>().to_string_lossy().into_owned()
            }
            _ => path.to_owned(),
        }
    }
}

/// The text of a string, or of the text blocks in an array. Images and other binary blocks are left out.
pub(crate) fn text_of(content: Json<'_>) -> String {
    #[derive(Default, Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct Block<'a> {
        text: Json<'a>,
    }
    match content.text() {
        Some(text) => text.into_owned(),
        None => {
            let texts = content.items().into_iter().filter_map(|block| block.object::<Block<'_>>().text.text());
            texts.collect::<Vec<_>>().join("\n")
        }
    }
}

/// What is between `<tag>` and `</tag>`.
pub(crate) fn between<'t>(text: &'t str, tag: &str) -> Option<&'t str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}
