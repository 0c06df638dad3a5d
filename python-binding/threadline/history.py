"""Listing, verifying, reading and keeping conversations."""

import copy
from collections.abc import Iterable, Mapping
from typing import Literal

from . import _native
from ._bridge import StrPath, call, encode, options
from .records import Agent, Briefing, Kept, Listing, RegistryRow, Session, Transcript, Verification


class History:
    """The conversations of Claude Code and Codex.

    It caches what it has read, so keep one: a later listing parses only what was appended. Naming `home` switches
    the agents' environment variables off. An `id` may be a unique prefix.
    """

    def __init__(
        self,
        home: StrPath | None = None,
        *,
        claude_dir: StrPath | None = None,
        codex_dir: StrPath | None = None,
        state_root: StrPath | None = None,
        own_dir: StrPath | None = None,
    ) -> None:
        stores = options(home=home, claude_dir=claude_dir, codex_dir=codex_dir, state_root=state_root, own_dir=own_dir)
        self._native = _native.History(encode(stores))

    def with_registry(self, rows: Iterable[RegistryRow | Mapping[str, object]]) -> "History":
        """A copy of this history, with a host's live registry rows in place of its file."""
        history = copy.copy(self)
        history._native = self._native.with_registry(encode(tuple(rows)))
        return history

    def list(
        self,
        cwd: StrPath | None = None,
        *,
        agent: Agent | None = None,
        subagents: bool = False,
        worktrees: bool = False,
        scan_limit: int | Literal["all"] | None = None,
        limit: int | None = None,
    ) -> Listing:
        """Lists the conversations of `cwd`, or of every directory, newest first.

        Files of up to `scan_limit` bytes (5 MiB) are read whole, for exact turns; 0 is the fastest. `worktrees`
        adds the conversations of the other worktrees of `cwd`'s git repository.
        """
        asked = options(
            cwd=cwd, agent=agent, subagents=subagents, worktrees=worktrees, scan_limit=scan_limit, limit=limit
        )
        return call(self._native.call, "list", Listing, asked)

    def session(self, id: str, *, agent: Agent | None = None) -> Session:
        """One conversation's row."""
        return call(self._native.call, "session", Session, id, options(agent=agent))

    def verify(self, id: str, cwd: StrPath | None = None, *, agent: Agent | None = None) -> Verification:
        """Says whether the agent would resume a conversation in `cwd`, or else in its own directory."""
        return call(self._native.call, "verify", Verification, id, options(cwd=cwd, agent=agent))

    def transcript(self, id: str, *, agent: Agent | None = None) -> Transcript:
        """A conversation as turns. Credentials are not masked."""
        return call(self._native.call, "transcript", Transcript, id, options(agent=agent))

    def brief(
        self, id: str, *, max_tokens: int | None = None, cwd: StrPath | None = None, agent: Agent | None = None
    ) -> Briefing:
        """A briefing for a new conversation in `cwd`. Raises `nothing-to-carry` if no turn is recorded."""
        return call(self._native.call, "brief", Briefing, id, options(max_tokens=max_tokens, cwd=cwd, agent=agent))

    def keep(
        self,
        cwd: StrPath | None = None,
        *,
        agent: Agent | None = None,
        worktrees: bool = False,
        scan_limit: int | Literal["all"] | None = None,
        limit: int | None = None,
    ) -> Kept:
        """Saves a compact record of each conversation, which outlives the agent's own clean-up."""
        asked = options(cwd=cwd, agent=agent, worktrees=worktrees, scan_limit=scan_limit, limit=limit)
        return call(self._native.call, "keep", Kept, asked)

    def forget(self, id: str, *, agent: Agent | None = None) -> Session:
        """Removes a conversation's kept record, and nothing else."""
        return call(self._native.call, "forget", Session, id, options(agent=agent))
