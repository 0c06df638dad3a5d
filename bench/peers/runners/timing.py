"""What the Python runners share. A runner's first argument is the number of runs."""

import json
import sys
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

ARGUMENTS = sys.argv[2:]


def repeat(work: Callable[[], T]) -> tuple[list[float], T]:
    """Warms up, then returns each run's seconds and the last run's result."""
    result = work()
    seconds = []
    for _ in range(int(sys.argv[1])):
        del result  # Freeing it is no part of the next run.
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return seconds, result


def report(seconds: list[float], answer: object, peak_bytes: int | None = None) -> None:
    """Prints what the sandbox reads."""
    print(json.dumps({"seconds": seconds, "answer": answer, "peak_bytes": peak_bytes}))
