//! What a tool call does, whichever agent made it: its command, its directory and the files that it changes.

use std::{borrow::Cow, path::Path};

use threadline_core::{
    json_object,
    jsonl::{Json, TextOrList},
    text,
};

use crate::model::{FileAction, FileChange, ToolCall};
use threadline_secrets::mask;

/// The name given to a command that the person ran through the agent.
pub(crate) const USER_SHELL: &str = "user-shell";

const SHELLS: &[&str] = &[
    "bash",
    "powershell",
    "shell",
    "shell_command",
    "exec_command",
    "local_shell",
    "run_terminal_cmd",
    "monitor",
    USER_SHELL,
];
const EDITORS: &[&str] = &["edit", "multiedit", "notebookedit", "update", "str_replace_editor"];
const SHELL_PROGRAMS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"];
const SCRIPT_OPTIONS: &[&str] = &["-c", "-lc", "-ic", "-command", "/c"];
/// The most characters of a command or a path in a call's label.
const MAX_LABEL: usize = 100;
const PATCH_START: &str = "*** Begin Patch";

json_object! {
    struct Arguments<'a> {
        "command" => command,
        "cmd" => cmd,
        "workdir" => workdir,
        "file_path" => file_path,
        "filePath" => camel_file_path,
        "notebook_path" => notebook_path,
        "path" => path,
        "input" => input,
    }

    struct TextBlock<'a> { "text" => text }
}

impl Arguments<'_> {
    fn of(input: &str) -> Arguments<'_> {
        Json::fields_of(input)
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
            call.run(arguments.cmd.or(arguments.command));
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

    /// Its tool, and in a few masked words its command or its file if it has one.
    pub(crate) fn label(&self) -> String {
        match self.command.as_ref().or(self.files.first().map(|file| &file.path)) {
            Some(target) => format!("{}: {}", self.name, text::one_line(&mask(target), MAX_LABEL)),
            None => self.name.clone(),
        }
    }

    /// Takes a command line, or an argument vector, in which a shell's `-c SCRIPT` stands for the script.
    pub(crate) fn run(&mut self, command: Json<'_>) {
        let command = command_line(command).or_else(|| command.string());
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

/// An argument vector as a command line, or as the script that it gives a shell.
fn command_line(arguments: Json<'_>) -> Option<String> {
    let mut words = arguments.items().filter_map(Json::text);
    let program = words.next()?;
    let mut line = text::shell_word(&program);
    let mut option = None;
    let mut last = None;
    for word in words {
        line.extend([" ", &text::shell_word(&word)]);
        option = last.replace(word);
    }
    match (option, last) {
        (Some(option), Some(script)) if takes_script(&program, &option) => Some(script.into_owned()),
        _ => Some(line),
    }
}

/// Whether `program` is a shell, and `option` makes it run the next argument as a script.
fn takes_script(program: &str, option: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program).to_ascii_lowercase();
    let is_shell = SHELL_PROGRAMS.contains(&name.trim_end_matches(".exe"));
    is_shell && SCRIPT_OPTIONS.contains(&option.to_ascii_lowercase().as_str())
}

/// The text of a string, or of the text blocks in an array. Images and other binary blocks are left out.
pub(crate) fn text_of(content: Json<'_>) -> String {
    if let Some(text) = content.text() {
        return text.into_owned();
    }
    let blocks: TextOrList<'_, TextBlock<'_>> = content.parse();
    let mut joined = String::new();
    for (index, text) in blocks.items().filter_map(|block| block.text.text()).enumerate() {
        joined.extend([if index > 0 { "\n" } else { "" }, &text]);
    }
    joined
}

/// The string of [`text_of`] that comes first: `content` itself, or the text of its first block.
pub(crate) fn first_text(content: Json<'_>) -> Json<'_> {
    match content.items().next() {
        Some(block) => block.get("text"),
        None => content,
    }
}

/// What is between `<tag>` and `</tag>`.
pub(crate) fn between<'t>(text: &'t str, tag: &str) -> Option<&'t str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}
