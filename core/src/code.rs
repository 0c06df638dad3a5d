//! Every code that a finding or an error can carry, with its meaning and its usual remedy.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Worth knowing; nothing is wrong.
    Info,
    /// The answer stands, but something was skipped or needs attention.
    Warning,
    /// What was asked for cannot be done.
    Error,
}

/// One row a code, so that the enum, its names and the manual's table cannot drift apart.
macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $meaning:literal $remedy:literal;)*) => {
        /// A stable name for a kind of problem: the same in Rust, Node's `error.code` and Python's exceptions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            /// The stable name.
            pub fn as_str(self) -> &'static str {
                match self { $(Code::$variant => $name),* }
            }

            /// What the code means, in one sentence.
            pub fn meaning(self) -> &'static str {
                match self { $(Code::$variant => $meaning),* }
            }

            /// What usually helps. A finding may carry a more exact remedy.
            pub fn remedy(self) -> &'static str {
                match self { $(Code::$variant => $remedy),* }
            }

            pub(crate) fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity),* }
            }
        }
    };
}

codes! {
    // Why a conversation cannot be resumed. Readers use some of these too.
    Missing "missing" Error "No such conversation or file was found."
        "Run `threadline history --all` to see what is there and where it looked.";
    Empty "empty" Error "The conversation holds no prompt from a person."
        "Start a new conversation.";
    Unreadable "unreadable" Warning "A file or folder could not be read."
        "Check its owner and permissions, then try again.";
    Damaged "damaged" Warning "A line or file is not what its format requires."
        "Leave the file in place: intact records are still read, and `threadline continue` can carry them over.";
    OtherDirectory "other-directory" Error "The conversation belongs to another directory."
        "Resume it in the directory that `resumeIn` names.";
    DirectoryMissing "directory-missing" Error "The directory does not exist."
        "Restore the directory, or run `threadline continue ID DIR` to carry the work to another.";
    Archived "archived" Error "The agent has archived the conversation."
        "Unarchive it in the agent, or run `threadline continue`.";
    Subagent "subagent" Error "The transcript is a subagent's, not a person's conversation."
        "Resume the conversation that started it.";
    UnsupportedFormat "unsupported-format" Error "The current agent cannot load this generation of transcript."
        "Run `threadline continue` to start a new conversation with a briefing.";
    BaseMissing "base-missing" Error "The earlier history that a fork or revert builds on is gone or cut short."
        "Restore the earlier file, or run `threadline continue` to carry over what remains.";
    InUse "in-use" Error "A live process has the conversation open."
        "Switch to that process, or close it normally and try again.";
    HeldByDaemon "held-by-daemon" Info "The agent's background server is idle, and still has the conversation loaded."
        "Resume it interactively with no further settings, or close its terminal and try again in a minute.";
    InvalidId "invalid-id" Error "The id is not one that the agent accepts."
        "Use an id from `threadline history`, exactly as printed.";

    // Requests.
    AmbiguousId "ambiguous-id" Error "Several conversations match the id."
        "Give more of the id, or name the agent.";
    InvalidArgument "invalid-argument" Error "An argument is not valid."
        "Correct the argument that the message names.";
    NothingToCarry "nothing-to-carry" Error "No turn is recorded, so there is no briefing."
        "Start a new conversation.";
    Cancelled "cancelled" Error "The caller stopped the work."
        "Run it again.";
    Internal "internal" Error "Threadline has a bug."
        "Report the message, with the output of `threadline doctor --report`.";

    // Files.
    LineTooLong "line-too-long" Warning "A line is over 128 MiB and was skipped."
        "Nothing is needed: the rest of the file was read.";
    TooLarge "too-large" Error "An input is over a stated limit."
        "See the limit in the message. Move the file aside if it is not what it should be.";
    WindowExhausted "window-exhausted" Info "A large transcript's windows ended before every field was found."
        "Raise the scan limit to read the whole file.";
    NotAFile "not-a-file" Warning "A FIFO, socket or device is where a file should be."
        "Move it aside.";
    IsADirectory "is-a-directory" Error "A directory is where a file should be."
        "Move the directory aside.";
    NotADirectory "not-a-directory" Error "A file is where a directory should be."
        "Move the file aside.";
    Symlink "symlink" Error "A file or folder to be written is a symbolic link."
        "Replace the link with a real file or folder, so that writes stay inside the project.";
    Unwritable "unwritable" Error "A file or folder could not be written."
        "Check its owner and permissions, and that its file system is writable.";
    DiskFull "disk-full" Error "The disk or quota is full."
        "Free some space and try again. The previous file is intact.";
    LockTimeout "lock-timeout" Error "Another process held a lock for too long."
        "Wait for that process or close it normally, then try again. Leave the lock file in place.";
    NewerFormat "newer-format" Error "A newer version of Threadline wrote this file."
        "Upgrade Threadline. The file was left as it is.";
    Conflict "conflict" Error "A file changed after it was examined."
        "Run the command again. Both versions are intact.";

    // The context file.
    BindingDiffers "binding-differs" Info "The context file is valid but its binding is not the host's."
        "Nothing is needed: a launch refreshes it.";
    ContextRebuilt "context-rebuilt" Info "The context file was replaced, and a recovery copy saved."
        "Nothing is needed. The message names the copy.";
    ContextOutdated "context-outdated" Warning "The context file has legacy keys or is malformed."
        "Run `threadline repair`, or launch from the host, which rebuilds it.";
    Litter "litter" Info "An interrupted write left a temporary file."
        "Run `threadline repair`.";

    // Typing and a host's actions.
    NotReady "not-ready" Error "The agent's screen is not a live composer."
        "Answer the dialog in the terminal, or wait until the state is `ready`.";
    DraftPresent "draft-present" Error "The composer already holds text."
        "Send or delete that text in the terminal, or submit with the `draft` option `append` or `clear`.";
    UnsafePrompt "unsafe-prompt" Error "The agent would run the text in a shell, or exit, instead of reading it."
        "Put a word before the text.";
    NotDelivered "not-delivered" Error "The prompt was typed, but the agent did not take it."
        "Submit it again, or submit other text with the `draft` option `clear`.";
    DeliveryUnknown "delivery-unknown" Error "Enter was pressed, but the screen does not show what took it."
        "Look at the terminal or the transcript before you submit the prompt again.";
    SignInRequired "sign-in-required" Error "The action needs the host's sign-in."
        "Sign in, then try again.";
    ActionUnavailable "action-unavailable" Error "A condition of the action is not met."
        "Meet the condition that the message names.";

    // Attempts.
    Orphaned "orphaned" Error "The host is gone but the agent that it started still runs."
        "Wait for that agent, or close it normally.";
    OutcomeUnknown "outcome-unknown" Warning "A launch ended without recording its outcome."
        "Check the work, then settle it with `threadline resolve`.";
    AlreadyCompleted "already-completed" Error "An attempt with this key has completed."
        "Use a new key to run the work again.";
    AlreadySettled "already-settled" Error "The attempt has an outcome, which never changes."
        "Nothing is needed.";
    SystemPromptIgnored "system-prompt-ignored" Warning "The agent may not give the model a system prompt that is new on a resume."
        "Put the text in the first prompt, or start a new conversation with `threadline continue`.";
    BriefingIndirect "briefing-indirect" Warning "The agent is told where its briefing is, and must read it itself."
        "Allow the agent to read that file, or remove the project's own instructions.";
    SpawnFailed "spawn-failed" Error "The agent could not be started."
        "Run `threadline doctor`.";

    // The doctor's checks.
    NodeUnusable "node-unusable" Warning "Node 20 or newer was not found."
        "Install Node 20 or newer. Agent Studio and the agents' npm packages need it.";
    AgentNotFound "agent-not-found" Error "No coding agent is on this PATH."
        "Install one: `npm i -g @anthropic-ai/claude-code` or `npm i -g @openai/codex`.";
    AgentOffPath "agent-off-path" Warning "An agent is installed in a folder that is not on this PATH."
        "Add that folder to PATH, then start the host again.";
    AgentTooOld "agent-too-old" Warning "The agent is older than hosts need."
        "Upgrade it with the command that installed it.";
    AgentHangs "agent-hangs" Warning "The program did not answer `--version` in time."
        "Run it with `--version` in a terminal to see what it waits for, or install it again.";
    AgentCrashes "agent-crashes" Warning "The program failed when asked for `--version`."
        "Run it with `--version` in a terminal to see the error, or install it again.";
    AgentUntested "agent-untested" Info "The agent is newer than any that Threadline was tested with."
        "Nothing is needed. If something is misread, report it with `threadline doctor --report`.";
    UnknownRecords "unknown-records" Warning "An agent wrote records that this version does not understand."
        "Upgrade Threadline. Until then, whatever those records hold is missing from its answers.";
    PortUnavailable "port-unavailable" Error "The port is taken or out of range."
        "Choose another port from 1 to 65535.";
    ConfigInvalid "config-invalid" Error "A settings or MCP file does not parse."
        "Correct the file at the line and column given.";
    McpCommandMissing "mcp-command-missing" Warning "An MCP server's command was not found."
        "Install the command, or correct its path in that file.";
    SavedElsewhere "saved-elsewhere" Info "Conversations are saved under a related directory."
        "Run `threadline history` in that directory.";
    CleanupNear "cleanup-near" Warning "Claude Code will soon delete transcripts that are not kept."
        "Run `threadline keep`, or raise `cleanupPeriodDays` in Claude Code's settings.";
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
