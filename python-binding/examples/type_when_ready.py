"""Starts an agent under pexpect and types a prompt once that is safe: `python type_when_ready.py codex "Fix it"`."""

import sys
import time

import pexpect

from threadline import Readiness

ROWS, COLS = 40, 120


def watch(agent: "pexpect.spawn[str]", readiness: Readiness, seconds: float) -> None:
    """Feeds the agent's output for a while."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        try:
            readiness.feed(agent.read_nonblocking(65536, timeout=left))
        except pexpect.TIMEOUT:
            return
        except pexpect.EOF:
            readiness.signal("exit")
            readiness.require_ready()


def type_when_ready(agent: "pexpect.spawn[str]", readiness: Readiness, prompt: str) -> None:
    """Returns once the agent has taken the prompt, and otherwise raises `ThreadlineError` with the reason."""
    deadline = time.monotonic() + 30
    while readiness.status().state not in ("ready", "blocked") and time.monotonic() < deadline:
        watch(agent, readiness, 0.05)
    while True:
        step = readiness.submit(prompt)
        agent.send(step.data)
        if step.again_in_ms is None:
            return
        watch(agent, readiness, step.again_in_ms / 1000)


if __name__ == "__main__":
    _, program, text = sys.argv
    child = pexpect.spawn(program, encoding="utf-8", codec_errors="replace", dimensions=(ROWS, COLS))
    child.delaybeforesend = None  # The screen could change during pexpect's pause.
    child.logfile_read = sys.stdout
    type_when_ready(child, Readiness("codex" if program == "codex" else "claude-code", COLS, ROWS), text)
    child.logfile_read = None
    child.interact()
