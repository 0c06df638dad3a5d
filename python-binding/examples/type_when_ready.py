"""Starts an agent under pexpect and types a prompt once that is safe: `python type_when_ready.py codex "Fix it"`."""

import contextlib
import sys
import time

import pexpect

from threadline import Readiness

ROWS, COLS = 40, 120


def type_when_ready(agent: "pexpect.spawn[str]", readiness: Readiness, prompt: str) -> None:
    """Raises `not-ready`, with the reason, if a dialog opens first or half a minute passes."""
    deadline = time.monotonic() + 30
    while readiness.status().state not in ("ready", "blocked") and time.monotonic() < deadline:
        with contextlib.suppress(pexpect.TIMEOUT):
            readiness.feed(agent.read_nonblocking(65536, timeout=0.05))
    for write in readiness.submit(prompt):
        time.sleep(write.delay_ms / 1000)
        agent.send(write.data)


if __name__ == "__main__":
    _, program, text = sys.argv
    child = pexpect.spawn(program, encoding="utf-8", codec_errors="replace", dimensions=(ROWS, COLS))
    child.logfile_read = sys.stdout
    type_when_ready(child, Readiness("codex" if program == "codex" else "claude-code", COLS, ROWS), text)
    child.logfile_read = None
    child.interact()
