"""What is timed. A cell is one operation through one door, or by one peer, with its right answer."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from .programs import CODEX, OUR_PYTHON, RELEASE, ROOT, ccusage, on_path
from .store import Store, id_of

DOORS = ("rust", "command", "node", "python")
LISTINGS = {
    "list": (None, False, False),
    "list-claude": ("claude-code", False, False),
    "list-claude-windows": ("claude-code", True, False),
    "list-claude-again": ("claude-code", False, True),
    "list-codex-windows": ("codex", True, False),
}
"""The agent, whether only windows are read, and whether the `History` has listed before."""
TABLES = ("sessions", "prompts", "tool-calls", "files", "usage", "secrets")

_RUNNERS = {"rust": "rust", "node": "ours.mjs", "python": "ours.py"}
_CORPUS_SEARCHES = {"rare": "segfault", "common": "not a function", "absent": "not the other function"}
_ABSENT_WORD = "wombat_trellis_4826"
_SCAN_LIMIT = 5 << 20
_TOKENS = {"input": "input", "cacheRead": "cache_read", "cacheWrite": "cache_write", "output": "output"}


@dataclass(frozen=True)
class Cell:
    """One thing to time."""

    runner: str
    job: dict[str, Any]
    expected: object
    """The right answer, a function that recognises it, or `None` if the doors need only agree on it."""
    stores: Callable[[], AbstractContextManager[Path]] | None = None
    """Makes the home to use in place of the generated one."""
    is_first_call: bool = False
    """Whether each run gets a new process."""


@dataclass(frozen=True)
class Operation:
    """The cells of one operation."""

    doors: dict[str, Cell]
    peers: dict[str, Callable[[], Cell]] = field(default_factory=dict)
    """Made on demand, because the peers may not be installed."""
    reads: list[Path] = field(default_factory=list)
    """The files that it is about."""


def operations(store: Store, phrases: list[str]) -> dict[str, Operation]:
    """By name, in the order of the report. Real transcripts have only those that read the whole store."""
    audits = [*_usage(store), *_searches(store, phrases), *_tables(store)]
    return dict([*_listings(store), *_conversations(store), *audits, *_others()] if store.truth else audits)


def floor(paths: list[Path]) -> Cell:
    """Only reading the files, on all cores."""
    return Cell("rust", {"task": "read", "paths": paths}, sum(path.stat().st_size for path in paths))


def _doors(job: dict[str, Any], arguments: list[str], expected: object, without: str = "") -> dict[str, Cell]:
    cells = {door: Cell(runner, job, expected) for door, runner in _RUNNERS.items()}
    cells["command"] = _process(job["task"], [[RELEASE / "threadline", *arguments]], expected)
    return {door: cell for door, cell in cells.items() if door != without}


def _process(task: str, commands: list[list[Any]], expected: object) -> Cell:
    return Cell("process.py", {"task": task, "commands": commands}, expected)


def _sdks(job: dict[str, Any], expected: object) -> dict[str, Callable[[], Cell]]:
    runners = {"node-sdk": "claude_sdk.mjs", "python-sdk": "claude_sdk.py"}
    return {name: partial(Cell, runner, job, expected) for name, runner in runners.items()}


def _listings(store: Store) -> Iterator[tuple[str, Operation]]:
    cwd, by_agent = store.truth["busiest"]["directory"], store.truth["busiest"]["turns"]
    both = by_agent["claude"] | by_agent["codex"]

    def is_right(turns: dict[str, int], windows: bool, answer: dict[str, int | None]) -> bool:
        may_lack_turns = {id for id in turns if windows or store.by_id[id].stat().st_size > _SCAN_LIMIT}
        filled = {id: turns[id] if it is None and id in may_lack_turns else it for id, it in answer.items()}
        return filled == turns

    for name, (agent, windows, again) in LISTINGS.items():
        turns = {"claude-code": by_agent["claude"], "codex": by_agent["codex"], None: both}[agent]
        job = {"task": "list", "cwd": cwd, "agent": agent, "windows": windows, "again": again}
        arguments = ["history", cwd, "--json", *([f"--agent={agent}"] if agent else []), *["--scan-limit=0"] * windows]
        doors = _doors(job, arguments, partial(is_right, turns, windows), without="command" if again else "")
        peers = _sdks({"task": "list", "cwd": cwd}, sorted(turns)) if agent == "claude-code" else {}
        if agent == "codex":
            request = {"codex": CODEX, "cwd": cwd}
            peers["thread-list"] = partial(Cell, "codex.mjs", request, sorted(turns), store.copied_for_codex)
        yield name, Operation(doors, peers, [store.by_id[id] for id in turns])

    cell = Cell("first.mjs", {"cwd": cwd}, partial(is_right, both, False), is_first_call=True)
    yield "list-first", Operation({"node": cell}, reads=[store.by_id[id] for id in both])
    yield "stall", Operation({"node": Cell("ours.mjs", {"task": "stall", "cwd": cwd}, partial(is_right, both, False))})
    for name, paths in {"scale-tenth": store.rollouts()[::10], "scale-whole": store.rollouts()}.items():
        cell = Cell("ours.mjs", {"task": "list"}, partial(_lists, paths), partial(store.linked, paths))
        yield name, Operation({"node": cell})

    doors = _doors({"task": "doctor", "cwd": cwd}, ["doctor", cwd, "--json"], True)
    yield "doctor", Operation(doors, reads=[store.by_id[id] for id in both])


def _lists(paths: list[Path], answer: dict[str, object]) -> bool:
    return answer.keys() == set(map(id_of, paths))


def _conversations(store: Store) -> Iterator[tuple[str, Operation]]:
    cwd, samples = store.truth["busiest"]["directory"], store.truth["samples"]
    for name, sample in {"transcript-1mb": samples["one_mb"], "transcript-largest": samples["largest"]}.items():
        job, counts = {"task": "transcript", "id": sample["id"], "cwd": cwd}, [sample["turns"], sample["tool_calls"]]
        doors = _doors(job, ["show", sample["id"], "--json"], counts)
        yield name, Operation(doors, _sdks(job, counts), [Path(sample["path"])])

    id, turns, reads = samples["largest"]["id"], samples["largest"]["turns"], [Path(samples["largest"]["path"])]
    doors = _doors({"task": "verify", "id": id, "cwd": cwd}, ["verify", id, cwd, "--json"], True)
    yield "verify", Operation(doors, reads=reads)
    yield "brief", Operation(_doors({"task": "brief", "id": id}, ["brief", id, "--json"], turns), reads=reads)


def _usage(store: Store) -> Iterator[tuple[str, Operation]]:
    tokens = None
    if store.truth:
        totals = store.truth["totals"].values()
        tokens = {kind: sum(it["tokens"][key] for it in totals) for kind, key in _TOKENS.items()}

    def daily_reports() -> Cell:
        commands = [[ccusage(), agent, "daily", "--offline", "--json"] for agent in ("claude", "codex")]
        return _process("ccusage", commands, tokens)

    doors = _doors({"task": "usage", "since": None}, ["usage", "--json"], tokens)
    yield "usage", Operation(doors, {"ccusage": daily_reports}, store.files)

    since = (store.end() - timedelta(hours=1)).isoformat()
    yield (
        "usage-hour",
        Operation(_doors({"task": "usage", "since": since}, ["usage", "--since", since, "--json"], None)),
    )


def _searches(store: Store, phrases: list[str]) -> Iterator[tuple[str, Operation]]:
    searches = store.truth.get("searches") or {name: {"text": text} for name, text in _CORPUS_SEARCHES.items()}
    given: dict[str, Any] = {f"phrase-{number}": {"text": text} for number, text in enumerate(phrases, 1)}
    for name, it in (searches | given).items():
        text = it["text"]
        doors = _doors({"task": "search", "text": text}, ["search", "--all", "--json", "--", text], it.get("hits"))
        yield f"search-{name}", Operation(doors, {"rg": partial(_ripgrep, store, text, it.get("files"))}, store.files)


def _ripgrep(store: Store, text: str, files: int | None) -> Cell:
    command = [on_path("rg"), "-l", "-F", "--no-ignore", "--", text, *store.folders]
    # It matches raw bytes where we match decoded text, so its answer cannot be held to that of the doors.
    return _process("rg", [command], (lambda _: True) if files is None else files)


def _tables(store: Store) -> Iterator[tuple[str, Operation]]:
    rows = {}
    if store.truth:
        rows = {
            "sessions": store.total("conversations"),
            "tool-calls": store.truth["tool_calls"] + store.truth["scripts"],
            "usage": store.total("responses"),
            "secrets": store.truth["credentials"],
        }
    for table in TABLES:
        doors = _doors({"task": "table", "table": table}, ["audit", table, "--format=jsonl"], rows.get(table), "node")
        operation = Operation(doors, reads=store.files)
        if table == "secrets":
            operation.peers["rg"] = partial(_ripgrep, store, _ABSENT_WORD, 0)
        yield f"table-{table}", operation

    doors = {"python": Cell("ours.py", {"task": "polars"}, rows.get("tool-calls"))}
    # The loop does not look into Codex's scripts.
    calls = store.truth.get("tool_calls")
    yield "polars", Operation(doors, {"json-loop": partial(Cell, "json_loop.py", {}, calls)}, store.files)


def _others() -> Iterator[tuple[str, Operation]]:
    arguments = ["context", "prepare", "--spec=spec.json", "--json"]
    yield "context", Operation(_doors({"task": "context"}, arguments, "current"))

    casts = {path: _cast(path) for path in sorted(ROOT.glob("readiness/tests/casts/*.cast"))}
    job = {"task": "readiness", "casts": list(casts.values())}
    chunks = sum(len(cast["chunks"]) for cast in casts.values())
    replays = [
        [RELEASE / "threadline", "readiness", path, "--agent", it["agent"], "--json"] for path, it in casts.items()
    ]
    doors = _doors(job, [], chunks) | {"command": _process("readiness", replays, len(casts))}
    yield "readiness", Operation(doors, {"xterm": partial(Cell, "xterm.mjs", job, chunks)})

    starts: dict[str, list[str | Path]] = {
        "command": [RELEASE / "threadline"],
        "node": [on_path("node"), ROOT / "node-binding" / "dist" / "cli.js"],
        "python": [OUR_PYTHON, "-m", "threadline"],
    }
    yield (
        "start",
        Operation({door: _process("start", [[*it, "--version"]], "threadline") for door, it in starts.items()}),
    )


def _cast(path: Path) -> dict[str, Any]:
    header, *events = map(json.loads, path.read_bytes().splitlines())
    return {
        "agent": "codex" if path.name.startswith("codex") else "claude-code",
        "cols": header["width"],
        "rows": header["height"],
        "chunks": [(round(at * 1000), text) for at, kind, text in events if kind == "o"],
    }
