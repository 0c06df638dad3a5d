"""Times the cells of one store, each once, and checks their answers."""

import json
import statistics
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from . import sandbox
from .cells import Cell, floor, operations
from .store import Store
from .targets import targets

_RUNS = 21
_COLD_RUNS = 3
_BUDGET = 1.0
"""No run of a cell starts after this many seconds."""
_TARGET_BUDGET = 5.0
_NO_BUDGET = 1e9


@dataclass(frozen=True)
class Result:
    """How a cell did."""

    seconds: float
    """The median of the samples."""
    samples: list[float]
    peak: int
    """The most resident bytes up to the end of the first run."""
    above_bare: int
    """The same, less what the runtime held before Threadline was loaded."""


class Timer:
    """Cells are named `operation/door`, `operation/peer` or `operation/read`, after `cold-` for a cold page cache."""

    def __init__(self, profile: str, store: Store, runs: int | None, phrases: list[str]) -> None:
        self.operations = operations(store, phrases)
        self.results: dict[str, Result] = {}
        self.faults: list[str] = []
        """Wrong answers and failures of ours."""
        self.notes: list[str] = []
        """Those of the peers."""
        self._profile, self._store, self._runs = profile, store, runs
        self.targets = targets(profile, self.operations)
        self._judged = {name for it in self.targets if it.against for name in (it.cell, it.against)}
        self._reports: dict[str, dict[str, Any]] = {}
        self._first_answers: dict[str, object] = {}

    def warm(self) -> None:
        """Brings the store into the page cache."""
        self._run(floor(self._store.files), 1, _NO_BUDGET)

    def time(self, name: str) -> None:
        """Adds the cell to `results`, unless it fails."""
        operation, door = name.removeprefix("cold-").split("/")
        cells = self.operations[operation]
        cell = floor(cells.reads) if door == "read" else cells.doors.get(door) or cells.peers[door]()
        problems = self.notes if door in cells.peers else self.faults
        is_cold = name.startswith("cold-")
        try:
            report = (
                self._first(cell, is_cold) if is_cold or cell.is_first_call else self._warm(cell, name in self._judged)
            )
        except subprocess.CalledProcessError as error:
            problems.append(f"`{self._profile}/{name}` exited with status {error.returncode}")
            return
        answer, samples = report["answer"], report["seconds"]
        expected = self._first_answers.setdefault(operation, answer) if cell.expected is None else cell.expected
        if not (expected(answer) if callable(expected) else answer == expected):
            right = "" if callable(expected) else f", not {expected!s:.200}"
            problems.append(f"`{self._profile}/{name}` is wrong: {answer!s:.200}{right}")
        self.results[name] = Result(
            statistics.median(samples), samples, report["peak"], report["peak"] - report["bare"]
        )
        print(f"{self._profile}/{name}: {self.results[name].seconds * 1000:.2f} ms", file=sys.stderr)

    def _warm(self, cell: Cell, is_judged: bool) -> dict[str, Any]:
        # Several operations stand beside the same peer or the same files.
        key = json.dumps([cell.runner, cell.job], default=str)
        if cell.stores or key not in self._reports:
            # Where the first run does other work than the rest, there must be a rest.
            needs_more = self._runs or cell.job.get("again") or cell.job.get("task") == "context"
            budget = _NO_BUDGET if needs_more else _TARGET_BUDGET if is_judged else _BUDGET
            report = self._run(cell, 1 + (self._runs or _RUNS), budget)
            self._reports[key] = report | {"seconds": report["seconds"][1:] or report["seconds"]}
        return self._reports[key]

    def _first(self, cell: Cell, is_cold: bool) -> dict[str, Any]:
        seconds: list[float] = []
        runs = self._runs or (_COLD_RUNS if is_cold else _RUNS)
        while len(seconds) < runs and (self._runs or sum(seconds) < _TARGET_BUDGET):
            if is_cold:
                self._store.evict()
            report = self._run(cell, 1, _NO_BUDGET)
            seconds += report["seconds"]
        return report | {"seconds": seconds}

    def _run(self, cell: Cell, runs: int, budget: float) -> dict[str, Any]:
        with cell.stores() if cell.stores else nullcontext(self._store.home) as stores:
            return sandbox.run(cell.runner, cell.job | {"runs": runs, "budget": budget}, stores)
