"""The goals, and the cells that each is judged by."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from .cells import DOORS, TABLES

BINDINGS = ("node", "python")
_EVERY_PROFILE = ("typical", "heavy", "wide", "huge", "corpus")
_HEAVY_AND_CORPUS = ("heavy", "corpus")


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


def targets(profile: str, operations: Iterable[str]) -> list[Target]:
    """The goals that are set on these operations of a profile. `smoke` has them all, to try the harness."""
    searches = [name for name in operations if name.startswith("search-")]
    return [target for target in _all(searches) if profile in (*target.profiles, "smoke")]


def _all(searches: list[str]) -> Iterator[Target]:
    for operation, times in {"list-claude": 4, "list-claude-windows": 15, "list-claude-again": 50}.items():
        yield from (Target(f"{operation}/{door}", "faster", times, f"{operation}/{door}-sdk") for door in BINDINGS)
    yield Target("list-first/node", None)
    # A quarter of the time and half the memory of a listing that walks every name and row, on two cores.
    yield Target("list/rust", "under", 0.060, profiles=("wide",))
    yield Target("list/rust", "under", 30e6, quantity="peak", profiles=("wide",))
    yield from (Target(f"list-codex-windows/{it}", "faster", 2, "list-codex-windows/thread-list") for it in BINDINGS)
    yield from (Target(f"list/{door}", "within", 2.5, "list/read") for door in BINDINGS)
    for operation in ("transcript-1mb", "transcript-largest"):
        yield from (Target(f"{operation}/{door}", "faster", 5, f"{operation}/{door}-sdk") for door in BINDINGS)
    yield Target("readiness/node", "faster", 2, "readiness/xterm")
    for door in DOORS:
        yield Target(f"usage/{door}", "faster", 6, "usage/ccusage")
        yield Target(f"usage/{door}", "faster", 8, "usage/ccusage", profiles=("corpus",))
    yield Target("usage/command", "within", 0.5, "usage/ccusage", "peak")
    yield from (Target(f"usage-hour/{it}", "faster", 5, f"usage/{it}", profiles=_HEAVY_AND_CORPUS) for it in DOORS)
    for name in searches:
        yield from (Target(f"{name}/{it}", "within", 1.5, f"{name}/rg", profiles=_HEAVY_AND_CORPUS) for it in DOORS)
    yield Target("polars/python", "faster", 15, "polars/json-loop", profiles=_HEAVY_AND_CORPUS)
    for door in ("rust", "command", "python"):
        yield Target(f"table-secrets/{door}", "within", 6, "table-secrets/rg", profiles=("corpus",))
    for door in BINDINGS:
        yield Target(f"list/{door}", "under", 64e6, quantity="above_bare", profiles=("heavy", "huge"))
    for table in TABLES:
        for door in ("command", "python"):
            yield Target(f"table-{table}/{door}", "under", 256e6, quantity="peak", profiles=_EVERY_PROFILE)
    yield Target("stall/node", "under", 0.010, profiles=("wide",))
    yield Target("scale-whole/node", "within", 10, "scale-tenth/node", profiles=("wide",))
    yield from (Target(f"start/{door}", None) for door in ("command", *BINDINGS))
