"""Preparing launches, and looking after what they leave behind. The host spawns the agent."""

import os
import subprocess
import warnings
from collections.abc import Mapping
from typing import Any

import msgspec

from . import _bridge, _native
from ._bridge import StrPath, call, encode
from .context import Spec
from .errors import ThreadlineError
from .history import History
from .records import (
    Activity,
    Agent,
    AgentOptions,
    Attempt,
    AttemptOutcome,
    Diagnosis,
    DoctorReport,
    Finding,
    LaunchDetails,
    Plan,
    Repair,
)


def _escape(text: str) -> str:
    """One character for each byte, because a variable need not be valid UTF-8 and JSON must be."""
    return os.fsencode(text).decode("latin-1")


def _unescape(text: str) -> str:
    return os.fsdecode(text.encode("latin-1"))


class Launch:
    """A launch that is ready: `spawn` it, and `settle` it when the agent ends.

    It holds the conversation's lease until it is settled, released or left by `with`, or the process ends. Garbage
    collection never releases it. A forked child does not share the lease: there, `release` does nothing, and `spawn`,
    `spawned` and `settle` fail with `in-use`.
    """

    def __init__(self, native: _native.Launch) -> None:
        self._native = native
        self._pid = os.getpid()
        self.details: LaunchDetails = call(native.call, "details", LaunchDetails)
        """The plan, and all else that was prepared."""
        self.plan: Plan = self.details.plan
        """The process to start. No shell is involved."""

    def environment(self, base: Mapping[str, str] = os.environ) -> dict[str, str]:
        """The whole environment to spawn it with: `base` with the plan's changes."""
        inherited = {_escape(name): _escape(value) for name, value in base.items() if value is not None}
        changes = {_escape(name): value and _escape(value) for name, value in self.plan.env.items()}
        merged = call(_native.call, "environment", dict[str, str], inherited, changes)
        return {_unescape(name): _unescape(value) for name, value in merged.items()}

    def spawn(self, **options: Any) -> "subprocess.Popen[Any]":
        """Starts the plan with `Popen(**options)` and records its process. One that does not start is `failed`."""
        self._refuse_in_child()
        try:
            arguments = [self.plan.command, *self.plan.args]
            agent = subprocess.Popen(arguments, **{"cwd": self.plan.cwd, "env": self.environment(), **options})
        except Exception:
            self._record_spawn(None)
            raise
        self._record_spawn(agent.pid)
        return agent

    def spawned(self, pid: int) -> None:
        """Records the agent's process, so that it can be found if this host dies."""
        self._refuse_in_child()
        call(self._native.call, "spawned", type(None), pid)

    def settle(self, end: AttemptOutcome | int) -> None:
        """Records how the agent ended, and releases the lease. It takes an outcome or `Popen.returncode`."""
        self._refuse_in_child()
        if isinstance(end, int):
            call(self._native.call, "exited", type(None), None if end < 0 else end)
        else:
            call(self._native.call, "settle", type(None), end)

    def release(self) -> None:
        """Releases the lease. An attempt that was not settled becomes orphaned or unknown."""
        if os.getpid() == self._pid:
            call(self._native.call, "release", type(None))

    def _record_spawn(self, pid: int | None) -> None:
        answer = self._native.call("recordSpawn", encode([pid]))
        warning: Finding | None = msgspec.json.decode(answer, type=Finding | None)
        if warning is not None:
            warnings.warn(f"the launch is not recorded: {ThreadlineError(warning)}", stacklevel=3)

    def _refuse_in_child(self) -> None:
        # The native handle is not asked: another thread may have had it locked at the fork.
        if os.getpid() != self._pid:
            message = "the lease belongs to the process that this one was forked from"
            remedy = "Use the launch in the process that prepared it."
            raise ThreadlineError(
                Finding(code="in-use", severity="error", path=None, offset=None, message=message, remedy=remedy)
            )

    def __enter__(self) -> "Launch":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class Launcher:
    """Launches the conversations of a `History`.

    `key` names a piece of work that must not run twice. `label` tells others who has the conversation. `context` is
    what the context file should say. `dry_run` makes the checks and gives the plan, and writes nothing.
    """

    def __init__(self, history: History | None = None) -> None:
        self._native = (history or History())._native

    def start(
        self,
        *,
        agent: Agent | None = None,
        cwd: StrPath | None = None,
        options: AgentOptions | None = None,
        context: Spec | None = None,
        label: str | None = None,
        dry_run: bool = False,
    ) -> Launch:
        """Prepares a new conversation."""
        return self._launch(
            "start", agent=agent, cwd=cwd, options=options, context=context, label=label, dry_run=dry_run
        )

    def resume(
        self,
        id: str,
        *,
        agent: Agent | None = None,
        cwd: StrPath | None = None,
        options: AgentOptions | None = None,
        context: Spec | None = None,
        key: str | None = None,
        label: str | None = None,
        dry_run: bool = False,
    ) -> Launch:
        """Verifies a conversation, takes its lease, prepares the context file and records the attempt."""
        return self._launch(
            "resume",
            id=id,
            agent=agent,
            cwd=cwd,
            options=options,
            context=context,
            key=key,
            label=label,
            dry_run=dry_run,
        )

    def continue_from(
        self,
        id: str,
        *,
        agent: Agent | None = None,
        cwd: StrPath | None = None,
        options: AgentOptions | None = None,
        context: Spec | None = None,
        key: str | None = None,
        label: str | None = None,
        max_tokens: int | None = None,
        dry_run: bool = False,
    ) -> Launch:
        """Prepares a new conversation in `agent` that starts with a briefing on an earlier one."""
        work = {"id": id, "key": key, "label": label, "max_tokens": max_tokens}
        return self._launch("continue", agent=agent, cwd=cwd, options=options, context=context, dry_run=dry_run, **work)

    def activity(self, *, id: str | None = None, agent: Agent | None = None, cwd: StrPath | None = None) -> Activity:
        """The hosts that hold a lease, and the attempts."""
        return call(self._native.call, "activity", Activity, _bridge.options(id=id, agent=agent, cwd=cwd))

    def resolve(
        self,
        id: str,
        *,
        attempt: int,
        outcome: AttemptOutcome,
        reason: str,
        confirm_stopped: bool,
        agent: Agent | None = None,
    ) -> Attempt:
        """Settles an attempt whose outcome is unknown, once a person has confirmed that its agent has stopped."""
        verdict = _bridge.options(outcome=outcome, reason=reason, confirm_stopped=confirm_stopped)
        return call(self._native.call, "resolve", Attempt, verdict | {"id": id, "agent": agent, "attempt": attempt})

    def doctor(
        self, cwd: StrPath | None = None, *, port: int | None = None, timeout_ms: int | None = None
    ) -> Diagnosis:
        """Examines the environment, the settings, the history and the workspace. It writes nothing."""
        return call(self._native.call, "doctor", Diagnosis, _bridge.options(cwd=cwd, port=port, timeout_ms=timeout_ms))

    def report(
        self, cwd: StrPath | None = None, *, port: int | None = None, timeout_ms: int | None = None
    ) -> DoctorReport:
        """The doctor's diagnosis in a form that is safe to share."""
        return call(
            self._native.call, "report", DoctorReport, _bridge.options(cwd=cwd, port=port, timeout_ms=timeout_ms)
        )

    def repair(self, cwd: StrPath | None = None, *, context: Spec | None = None, dry_run: bool = False) -> Repair:
        """Mends a legacy or malformed context file, keeping a copy, and removes temporary files."""
        return call(self._native.call, "repair", Repair, _bridge.options(cwd=cwd, context=context, dry_run=dry_run))

    def _launch(self, method: str, **request: object) -> Launch:
        return Launch(self._native.launch(method, encode(_bridge.options(**request))))
