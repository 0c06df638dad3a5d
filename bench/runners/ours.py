"""Times Threadline's Python package."""

import json
from pathlib import Path
from typing import Any

import msgspec

import threadline
from threadline import Audit, History, Launcher, Readiness

from . import job, measure

CHUNKS_PER_STATUS = 16


def _replay(cast: dict[str, Any]) -> int:
    readiness = Readiness(cast["agent"], cast["cols"], cast["rows"])
    for fed, (at_ms, text) in enumerate(cast["chunks"], 1):
        readiness.feed(text, at_ms)
        if fed % CHUNKS_PER_STATUS == 0:
            readiness.status(at_ms)
    return len(cast["chunks"])


match job["task"]:
    case "list":
        kept = History() if job["again"] else None
        measure(
            lambda: (kept or History()).list(job["cwd"], agent=job["agent"], scan_limit=0 if job["windows"] else None),
            lambda it: {session.id: session.turns for session in it.sessions},
        )
    case "verify":
        measure(lambda: History().verify(job["id"], job["cwd"]), lambda it: it.resumable)
    case "transcript":
        measure(
            lambda: History().transcript(job["id"]),
            lambda it: [len(it.turns), sum(len(turn.tool_calls) for turn in it.turns)],
        )
    case "brief":
        measure(lambda: History().brief(job["id"]), lambda it: it.turns_kept + it.turns_dropped)
    case "context":
        spec = json.loads(Path("spec.json").read_bytes())
        measure(lambda: threadline.prepare_context(spec), lambda it: it.outcome)
    case "readiness":
        measure(lambda: sum(map(_replay, job["casts"])), int)
    case "usage":
        measure(lambda: threadline.usage(since=job["since"]), lambda it: msgspec.to_builtins(it.total))
    case "search":
        measure(lambda: threadline.search(job["text"]), lambda it: it.total)
    case "table":
        measure(lambda: sum(1 for _ in getattr(Audit(), job["table"].replace("-", "_"))()), int)
    case "polars":
        import polars

        measure(lambda: polars.DataFrame(Audit().tool_calls()), len)
    case "doctor":
        measure(lambda: Launcher().doctor(job["cwd"]), lambda it: it.healthy)
