"""Telling from a terminal's output whether typing is safe."""

import time

import msgspec

from . import _native
from ._bridge import call, encode, options
from .records import (
    Agent,
    BlockedReason,
    DeploymentState,
    DraftPolicy,
    Finding,
    HostAction,
    HostSignal,
    InputWrite,
    State,
    Status,
)


def _now_or(at_ms: float | None) -> float:
    return time.monotonic() * 1000 if at_ms is None else at_ms


class Readiness:
    """Watches one terminal. Times are milliseconds on any clock that does not go back; the default is monotonic."""

    def __init__(self, agent: Agent, cols: int = 80, rows: int = 24) -> None:
        self._native = _native.Readiness(encode((agent, cols, rows)))

    def feed(self, data: bytes | bytearray | memoryview | str, at_ms: float | None = None) -> None:
        """Takes the terminal's next output, split anywhere."""
        self._native.feed(data.encode(errors="replace") if isinstance(data, str) else bytes(data), _now_or(at_ms))

    def resize(self, cols: int, rows: int) -> None:
        """Follows a change of the terminal's size."""
        call(self._native.call, "resize", type(None), cols, rows)

    def signal(self, signal: HostSignal, at_ms: float | None = None) -> None:
        """Takes what the host knows besides the screen. It never overrides a visible dialog."""
        call(self._native.call, "signal", type(None), signal, _now_or(at_ms))

    def status(self, at_ms: float | None = None) -> Status:
        """The state now. Ask again after more output, or at `next_change_at`."""
        return call(self._native.call, "status", Status, _now_or(at_ms))

    def require_ready(self, at_ms: float | None = None) -> Status:
        """The state now, if typing is safe. Otherwise it raises `not-ready` with the reason."""
        return call(self._native.call, "requireReady", Status, _now_or(at_ms))

    def submit(
        self, text: str, at_ms: float | None = None, *, draft: DraftPolicy = "refuse", queue: bool = False
    ) -> InputWrite:
        """The next step of sending `text` as one prompt.

        Write its `data`, go on feeding output, and call again after `again_in_ms`, until that is None: the agent has
        then taken the prompt. `draft` says what to do with text that is already in the composer, and `queue` allows
        typing while the agent works.

        Raises `not-ready`, `draft-present`, `unsafe-prompt` or `not-delivered` if nothing was sent, and
        `delivery-unknown` if the screen does not say.
        """
        return call(self._native.call, "submit", InputWrite, text, options(draft=draft, queue=queue), _now_or(at_ms))

    def cancel_submit(self) -> bool:
        """Gives up the prompt that is being typed. Returns False, and changes nothing, if Enter was already given."""
        cancelled: bool = msgspec.json.decode(self._native.call("cancelSubmit", ""))
        return cancelled

    def draft_text(self) -> str | None:
        """The visible text in the composer, or None if there is none."""
        text: str | None = msgspec.json.decode(self._native.call("draftText", ""))
        return text

    def exit_tail(self) -> str | None:
        """The last of the screen as a person would read it, to explain an exit."""
        tail: str | None = msgspec.json.decode(self._native.call("exitTail", ""))
        return tail


def check_action(
    action: HostAction,
    *,
    signed_in: bool = False,
    state: State | None = None,
    reason: BlockedReason | None = None,
    has_source_directory: bool = False,
    project_known: bool = False,
    manifest_valid: bool = False,
    deployment: DeploymentState | None = None,
) -> Finding | None:
    """Why a host's action is not allowed, or None if it is."""
    facts = options(signed_in=signed_in, state=state, reason=reason, has_source_directory=has_source_directory)
    facts |= options(project_known=project_known, manifest_valid=manifest_valid, deployment=deployment)
    refusal: Finding | None = msgspec.json.decode(
        _native.call("checkAction", encode((action, facts))), type=Finding | None
    )
    return refusal
