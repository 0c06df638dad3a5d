"""Runs a timed program with no network, a scratch home and nothing of the caller's environment.

The clock is always inside the sandbox, so setting that up is never counted.
"""

import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .packages import CACHE, HERE, PYTHON, program

RUNS = 5
_NAMESPACES = ("--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child")


@dataclass(frozen=True)
class Timing:
    """The median of the runs after a warm-up, with the last run's answer."""

    seconds: float
    answer: Any
    peak_bytes: int | None
    """The most resident memory in any run, where a whole process was timed."""


def time_process(command: Sequence[str | Path], home: Path, runs: int = RUNS) -> Timing:
    """Times a command from start to exit, with the agents' stores set to those in `home`. It answers with stdout."""
    return time_runner("process.py", command, home, runs)


def time_runner(name: str, arguments: Sequence[str | Path], home: Path | None, runs: int) -> Timing:
    """Starts a script in `runners/`, which times its own work and prints one JSON report."""
    node = program("node")
    runner = (node, HERE / "runners" / name) if name.endswith(".mjs") else (PYTHON, "-m", f"runners.{Path(name).stem}")
    command = [program("unshare"), *_NAMESPACES, *runner, str(runs), *arguments]
    with tempfile.TemporaryDirectory() as scratch:
        stores = home.resolve() if home else Path(scratch)
        environment = {
            "HOME": scratch,
            "PATH": f"{node.parent}:{os.defpath}",
            "LANG": "C.UTF-8",
            "CLAUDE_CONFIG_DIR": str(stores / ".claude"),
            "CODEX_HOME": str(stores / ".codex"),
            "PYTHONPATH": str(HERE),
            "PEER_PACKAGES": str(CACHE),
        }
        output = subprocess.check_output(command, env=environment, cwd=scratch, stdin=subprocess.DEVNULL)
    report = json.loads(output)
    return Timing(statistics.median(report["seconds"]), report["answer"], report.get("peak_bytes"))
