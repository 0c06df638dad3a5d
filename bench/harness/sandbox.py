"""Starts a runner with no network, a scratch home and nothing of the caller's environment.

The clock is always inside the sandbox, so setting that up is never counted.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .programs import BENCH, CACHE, OUR_PYTHON, PEER_PYTHON, RELEASE, on_path

_NAMESPACES = ("--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child")


def run(runner: str, job: dict[str, Any], stores: Path) -> dict[str, Any]:
    """Gives `job` to `rust` or to a script in `runners/`, with the agents' stores in `stores`. Returns its report."""
    with tempfile.TemporaryDirectory() as scratch:
        spec = {"session": {"id": "bench", "cwd": scratch, "harness": "claude-code"}}
        Path(scratch, "spec.json").write_text(json.dumps(spec))
        Path(scratch, "job.json").write_text(json.dumps(job, default=os.fspath))
        environment = {
            "HOME": scratch,
            "PATH": f"{BENCH / 'stand-ins'}:{on_path('node').parent}:{os.defpath}",
            "LANG": "C.UTF-8",
            "CLAUDE_CONFIG_DIR": str(stores / ".claude"),
            "CODEX_HOME": str(stores / ".codex"),
            "PYTHONPATH": str(BENCH),
            "PEER_PACKAGES": str(CACHE),
        }
        command = [on_path("unshare"), *_NAMESPACES, *_command(runner)]
        output = subprocess.check_output(command, env=environment, cwd=scratch, stdin=subprocess.DEVNULL)
    report: dict[str, Any] = json.loads(output)
    return report


def _command(runner: str) -> list[str | Path]:
    if runner == "rust":
        return [RELEASE / "runner"]
    if runner.endswith(".mjs"):
        return [on_path("node"), BENCH / "runners" / runner]
    python = OUR_PYTHON if runner in ("ours.py", "process.py") else PEER_PYTHON
    return [python, "-m", f"runners.{Path(runner).stem}"]
