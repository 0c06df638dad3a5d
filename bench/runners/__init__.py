"""Scripts that time the job in `job.json` and print one JSON report, and what the Python ones share."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def _peak_bytes() -> int:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


job: dict[str, Any] = json.loads(Path("job.json").read_bytes())
_bare = _peak_bytes()


def measure(
    work: Callable[[], T], summarise: Callable[[T], object], peak_bytes: Callable[[], int] = _peak_bytes
) -> None:
    """Times `work` and prints the report. `summarise` makes the answer, off the clock."""
    seconds: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
        if len(seconds) == 1:
            peak = peak_bytes()
        if len(seconds) >= job["runs"] or sum(seconds) >= job["budget"]:
            break
        del result  # Freeing it is no part of the next run.
    print(json.dumps({"seconds": seconds, "answer": summarise(result), "peak": peak, "bare": _bare}))
