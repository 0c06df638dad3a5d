"""One function for each peer."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .packages import NODE_MODULES, ccusage_binary, program
from .sandbox import RUNS, Timing, time_process, time_runner
from .truth import Sample, Truth

_CCUSAGE_KEYS = {
    "input": "inputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
    "output": "outputTokens",
}

_CODEX_CONFIG = """\
check_for_update_on_startup = false
analytics.enabled = false
features = { daemon_updates = false, plugins = false, remote_plugin = false, apps = false }
"""


@dataclass(frozen=True)
class Measurement:
    """How a peer did."""

    seconds: float
    """The median of the runs after a warm-up."""
    peak_bytes: int | None
    """The most resident memory in any run, where a whole process was timed."""
    answer: object
    expected: object

    @property
    def is_right(self) -> bool:
        """Whether the peer's answer is the true one."""
        return self.answer == self.expected


def node_sdk_listing(home: Path, truth: Truth, runs: int = RUNS) -> Measurement:
    """`listSessions` for the busiest directory. Answers with the sorted ids."""
    timing = time_runner("claude_sdk.mjs", ["list", truth.busiest_directory], home, runs)
    return _checked(timing, sorted(truth.turns["claude"]))


def python_sdk_listing(home: Path, truth: Truth, runs: int = RUNS) -> Measurement:
    """`list_sessions` for the busiest directory. Answers with the sorted ids."""
    timing = time_runner("claude_sdk.py", ["list", truth.busiest_directory], home, runs)
    return _checked(timing, sorted(truth.turns["claude"]))


def node_sdk_messages(home: Path, truth: Truth, sample: str = "one_mb", runs: int = RUNS) -> Measurement:
    """`getSessionMessages` for one of the samples. Answers with its turns and tool calls."""
    return _messages("claude_sdk.mjs", home, truth.busiest_directory, truth.samples[sample], runs)


def python_sdk_messages(home: Path, truth: Truth, sample: str = "one_mb", runs: int = RUNS) -> Measurement:
    """`get_session_messages` for one of the samples. Answers with its turns and tool calls."""
    return _messages("claude_sdk.py", home, truth.busiest_directory, truth.samples[sample], runs)


def codex_listing(home: Path, truth: Truth, runs: int = RUNS) -> Measurement:
    """`thread/list` from the database of a running `codex app-server`. Answers with the sorted ids.

    Codex writes to its home and accepts no database but its own, so it gets a copy of the rollouts to index first.
    """
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        shutil.copytree(home / ".codex", copy / ".codex", ignore=shutil.ignore_patterns("*.sqlite*"))
        (copy / ".codex" / "config.toml").write_text(_CODEX_CONFIG)
        timing = time_runner("codex.mjs", [NODE_MODULES / ".bin" / "codex", truth.busiest_directory], copy, runs)
    return _checked(timing, sorted(truth.turns["codex"]))


def ccusage(home: Path, truth: Truth, runs: int = RUNS) -> Measurement:
    """Both agents' daily reports: the sum of their times and the higher peak. Answers with tokens by agent and kind."""
    seconds, peak_bytes, tokens = 0.0, 0, {}
    for agent in truth.tokens:
        timing = time_process([ccusage_binary(), agent, "daily", "--offline", "--json"], home, runs)
        seconds += timing.seconds
        peak_bytes = max(peak_bytes, timing.peak_bytes or 0)
        totals = json.loads(timing.answer)["totals"]
        tokens[agent] = {kind: totals[key] for kind, key in _CCUSAGE_KEYS.items()}
    return Measurement(seconds, peak_bytes, tokens, truth.tokens)


def ripgrep(home: Path, truth: Truth, runs: int = RUNS) -> Measurement:
    """`rg -l -F` for the rare literal in both agents' transcripts. Answers with the number of files."""
    folders = [home.resolve() / folder for folder in (".claude/projects", ".codex/sessions")]
    timing = time_process([program("rg"), "-l", "-F", "--no-ignore", truth.rare_literal, *folders], home, runs)
    return Measurement(timing.seconds, timing.peak_bytes, len(timing.answer.splitlines()), truth.rare_literal_files)


def json_loop(home: Path, truth: Truth, runs: int = 1) -> Measurement:
    """A plain `json.loads` loop that collects tool calls into Polars. Answers with the number of rows."""
    return _checked(time_runner("json_loop.py", [], home, runs), truth.tool_calls)


def xterm(casts: Path, runs: int = RUNS) -> Measurement:
    """`@xterm/headless` fed a folder of casts, its screen read after every 16th chunk. Answers with the chunks fed."""
    paths = sorted(casts.resolve().glob("*.cast"))
    chunks = sum(json.loads(event)[1] == "o" for path in paths for event in path.read_bytes().splitlines()[1:])
    return _checked(time_runner("xterm.mjs", paths, None, runs), chunks)


def _messages(runner: str, home: Path, directory: Path, sample: Sample, runs: int) -> Measurement:
    timing = time_runner(runner, ["messages", directory, sample.id], home, runs)
    return _checked(timing, {"turns": sample.turns, "tool_calls": sample.tool_calls})


def _checked(timing: Timing, expected: object) -> Measurement:
    return Measurement(timing.seconds, timing.peak_bytes, timing.answer, expected)
