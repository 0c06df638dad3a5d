"""The goals, and the cells that each is judged by."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .cells import TABLES

BINDINGS = ("node", "python")


@dataclass(frozen=True)
class Target:
    """A goal for a cell, which is named `operation/door`."""

    cell: str
    goal: Literal["faster", "within", "under"] | None
    """At least `bound` times better than `against`, at most `bound` times worse, or below `bound`."""
    bound: float = 0
    against: str | None = None
    quantity: Literal["seconds", "peak", "above_bare"] = "seconds"
    profiles: tuple[str, ...] = ("heavy",)


def targets(profile: str) -> list[Target]:
    """The goals that are set on a profile. `smoke` has them all, to try the harness."""
    return [target for target in _all() if profile in (*target.profiles, "smoke")]


def _all() -> Iterator[Target]:
    for operation, times in {"list-claude-windows": 15, "list-claude": 2, "list-claude-again": 40}.items():
        yield from (Target(f"{operation}/{door}", "faster", times, f"{operation}/{door}-sdk") for door in BINDINGS)
    yield from (Target(f"list-codex-windows/{it}", "faster", 2, "list-codex-windows/thread-list") for it in BINDINGS)
    yield from (Target(f"list/{door}", "within", 2.5, "list/read") for door in BINDINGS)
    for operation in ("transcript-1mb", "transcript-largest"):
        yield from (Target(f"{operation}/{door}", "faster", 3, f"{operation}/{door}-sdk") for door in BINDINGS)
    yield Target("readiness/node", "faster", 2, "readiness/xterm")
    yield Target("usage/command", "faster", 4, "usage/ccusage")
    yield Target("usage/command", "within", 0.5, "usage/ccusage", "peak")
    yield Target("search/command", "within", 1.5, "search/rg")
    yield Target("polars/python", "faster", 10, "polars/json-loop")
    for door in BINDINGS:
        yield Target(f"list/{door}", "under", 64e6, quantity="above_bare", profiles=("heavy", "huge"))
    for table in TABLES:
        for door in ("command", "python"):
            yield Target(f"table-{table}/{door}", "under", 256e6, quantity="peak", profiles=("heavy", "huge"))
    yield Target("stall/node", "under", 0.010, profiles=("wide",))
    # "About ten times" is taken as up to a tenth more.
    yield Target("scale-whole/node", "within", 11, "scale-tenth/node", profiles=("wide",))
    yield from (Target(f"start/{door}", None) for door in ("command", *BINDINGS))
