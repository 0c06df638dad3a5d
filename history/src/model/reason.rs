//! Why a conversation cannot be resumed.

use std::fmt;

use serde::Serialize;
use threadline_core::Code;

/// Defines [`Reason`], each of whose values has the name of a [`Code`].
macro_rules! reasons {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Why a conversation cannot be resumed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum Reason {
            $($(#[$doc])* $name,)*
        }

        impl Reason {
            /// The code of the finding that explains it.
            pub fn code(self) -> Code {
                match self {
                    $(Reason::$name => Code::$name,)*
                }
            }

            /// The reason that a refusal with `code` gives. Any failure without one of its own is `Unreadable`.
            pub(crate) fn of(code: Code) -> Reason {
                match code {
                    $(Code::$name => Reason::$name,)*
                    _ => Reason::Unreadable,
                }
            }
        }
    };
}

reasons! {
    /// The agent no longer holds its transcript, or no conversation has that id.
    Missing,
    /// It holds no prompt from a person.
    Empty,
    /// Its transcript, or the sign that it is open, cannot be read.
    Unreadable,
    /// The agent would refuse to load its transcript.
    Damaged,
    /// It belongs to another directory.
    OtherDirectory,
    /// Its directory is gone.
    DirectoryMissing,
    /// The agent has archived it.
    Archived,
    /// It is a subagent's.
    Subagent,
    /// Current versions of the agent do not load its format.
    UnsupportedFormat,
    /// An earlier file that it builds on is gone.
    BaseMissing,
    /// A live process has it open.
    InUse,
    /// The id cannot name a conversation.
    InvalidId,
}

impl Reason {
    /// The stable name, which is also its code's.
    pub fn as_str(self) -> &'static str {
        self.code().as_str()
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
