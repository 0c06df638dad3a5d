"""The results as Markdown."""

from collections.abc import Iterable

from .cells import DOORS
from .targets import Target, targets
from .timer import Result

Results = dict[str, Result]
"""One profile's, by cell."""

_QUANTITIES = {"seconds": "time", "peak": "peak memory", "above_bare": "memory above the runtime"}


def markdown(profiles: dict[str, Results]) -> str:
    """The targets, then every operation by profile, then the same on a cold page cache."""
    rows = [
        [profile, *_judge(target, results)]
        for profile, results in profiles.items()
        for target in targets(profile, dict.fromkeys(name.split("/")[0] for name in results))
        if target.cell in results
    ]
    heads = ["Profile", "Cell", "Measure", "Ours", "Against", "Theirs", "Ratio", "Goal", "Verdict"]
    sections = [_table("Targets", heads, rows)]
    heads = ["Operation", "Rust", "Command", "Node", "Python", "Beside"]
    for title, is_cold in {"Every operation": False, "Cold page cache": True}.items():
        for profile, results in profiles.items():
            names = dict.fromkeys(name.split("/")[0] for name in results if name.startswith("cold-") == is_cold)
            sections.append(_table(f"{title}: {profile}", heads, [_operation(name, results) for name in names]))
    return "\n".join(filter(None, sections))


def _judge(target: Target, results: Results) -> list[str]:
    show = _time if target.quantity == "seconds" else _memory
    ours: float = getattr(results[target.cell], target.quantity)
    row = [f"`{target.cell}`", _QUANTITIES[target.quantity], show(ours)]
    if target.goal == "under":
        return [*row, "", "", "", f"under {show(target.bound)}", _verdict(ours < target.bound)]
    if target.against not in results:
        return [*row, "", "", "", "", ""]
    theirs: float = getattr(results[target.against], target.quantity)
    row += [f"`{target.against}`", show(theirs)]
    if target.goal == "faster":
        ratio = theirs / ours
        return [*row, f"{ratio:.2f}x as fast", f"at least {target.bound:g}x", _verdict(ratio >= target.bound)]
    ratio = ours / theirs
    return [*row, f"{ratio:.2f}x as much", f"at most {target.bound:g}x", _verdict(ratio <= target.bound)]


def _operation(operation: str, results: Results) -> list[str]:
    cells = {name.split("/")[1]: result for name, result in results.items() if name.startswith(f"{operation}/")}
    doors = [_figures(cells[door]) if door in cells else "" for door in DOORS]
    # The peak that is known of `thread-list` is its client's, and that of `read` says nothing.
    beside = [
        f"{name} {_time(result.seconds) if name in ('read', 'thread-list') else _figures(result)}"
        for name, result in cells.items()
        if name not in DOORS
    ]
    return [f"`{operation}`", *doors, "; ".join(beside)]


def _table(title: str, heads: list[str], rows: list[list[str]]) -> str:
    lines: Iterable[list[str]] = (heads, ["---"] * len(heads), *rows)
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines) if rows else ""


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def _figures(result: Result) -> str:
    return f"{_time(result.seconds)}, {_memory(result.peak)}"


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def _memory(size: float) -> str:
    return f"{size / 1e6:.0f} MB"
