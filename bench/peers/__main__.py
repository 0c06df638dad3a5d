"""Tries every peer once on a generated home: `python -m peers HOME`, from `bench/`."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import measure
from .packages import HERE, install
from .truth import Truth

_CASTS = HERE.parents[1] / "readiness" / "tests" / "casts"


def main() -> int:
    """Prints a line for each peer, and fails if any answer is wrong."""
    parser = argparse.ArgumentParser(prog="python -m peers", description="Try every peer once.")
    parser.add_argument("home", type=Path, help="a directory that `generate` wrote")
    home: Path = parser.parse_args().home
    truth = Truth.load(home)
    install()

    peers: dict[str, Callable[..., measure.Measurement]] = {
        "Node SDK, listing": partial(measure.node_sdk_listing, home, truth),
        "Python SDK, listing": partial(measure.python_sdk_listing, home, truth),
        "Node SDK, 1 MB": partial(measure.node_sdk_messages, home, truth, "one_mb"),
        "Python SDK, 1 MB": partial(measure.python_sdk_messages, home, truth, "one_mb"),
        "Node SDK, largest": partial(measure.node_sdk_messages, home, truth, "largest"),
        "Python SDK, largest": partial(measure.python_sdk_messages, home, truth, "largest"),
        "Codex, listing": partial(measure.codex_listing, home, truth),
        "ccusage": partial(measure.ccusage, home, truth),
        "ripgrep": partial(measure.ripgrep, home, truth),
        "json.loads loop": partial(measure.json_loop, home, truth),
        "xterm": partial(measure.xterm, _CASTS),
    }
    all_right = True
    for name, peer in peers.items():
        found = peer(runs=1)
        memory = f"{found.peak_bytes / 1e6:.0f} MB" if found.peak_bytes else ""
        verdict = "right" if found.is_right else f"wrong: {found.answer!s:.300}, not {found.expected!s:.300}"
        print(f"{name:<20} {found.seconds * 1000:>9.1f} ms {memory:>8}  {verdict}", flush=True)
        all_right &= found.is_right
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
