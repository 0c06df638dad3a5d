"""Times the programs that Threadline is compared with, on a home that `generate` wrote.

    home = Path("/tmp/stores/heavy")
    peers.install()
    found = peers.ripgrep(home, peers.Truth.load(home))
    print(found.seconds, found.peak_bytes, found.is_right)

Linux only: every peer runs in namespaces that have no network.
"""

from .measure import (
    Measurement,
    ccusage,
    codex_listing,
    json_loop,
    node_sdk_listing,
    node_sdk_messages,
    python_sdk_listing,
    python_sdk_messages,
    ripgrep,
    xterm,
)
from .packages import install
from .sandbox import Timing, time_process
from .truth import Sample, Truth

__all__ = [
    "Measurement",
    "Sample",
    "Timing",
    "Truth",
    "ccusage",
    "codex_listing",
    "install",
    "json_loop",
    "node_sdk_listing",
    "node_sdk_messages",
    "python_sdk_listing",
    "python_sdk_messages",
    "ripgrep",
    "time_process",
    "xterm",
]
