"""Times whole processes: the job's `commands`, one after another, with their output going to files."""

import json
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import job, measure

CCUSAGE_KEYS = {
    "input": "inputTokens",
    "cacheRead": "cacheReadTokens",
    "cacheWrite": "cacheCreationTokens",
    "output": "outputTokens",
}
# A search that finds nothing exits with 1.
STATUSES = (0, 1) if job["task"] in ("search", "rg") else (0,)

outputs = [Path(f"output-{index}") for index in range(len(job["commands"]))]


def _run() -> None:
    for command, output in zip(job["commands"], outputs, strict=True):
        # Emptying a file makes ext4 write its next contents out on closing, which a new file is spared.
        output.unlink(missing_ok=True)
        with output.open("wb") as file:
            done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE)
        if done.returncode not in STATUSES:
            sys.exit(f"{command} exited with status {done.returncode}\n{done.stderr.decode(errors='replace')}")


def _answer(_: None) -> object:
    if job["task"] in ("table", "rg"):
        with outputs[0].open("rb") as lines:
            return sum(1 for _ in lines)
    if job["task"] == "start":
        return outputs[0].read_text().split()[0]
    documents = [json.loads(output.read_bytes()) for output in outputs]
    it = documents[0]
    answers: dict[str, Callable[[], object]] = {
        "list": lambda: {session["id"]: session["turns"] for session in it["sessions"]},
        "verify": lambda: it["resumable"],
        "transcript": lambda: [len(it["turns"]), sum(len(turn["toolCalls"]) for turn in it["turns"])],
        "brief": lambda: it["turnsKept"] + it["turnsDropped"],
        "context": lambda: it["outcome"],
        "readiness": lambda: sum(bool(replay["changes"]) for replay in documents),
        "usage": lambda: it["total"],
        "ccusage": lambda: {kind: sum(one["totals"][key] for one in documents) for kind, key in CCUSAGE_KEYS.items()},
        "search": lambda: it["total"],
        "doctor": lambda: it["healthy"],
    }
    return answers[job["task"]]()


# Linux counts a child from before its `exec`, so no peak is below this interpreter's own, about 12 MB.
measure(_run, _answer, lambda: resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
