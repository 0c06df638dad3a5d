"""The right answers about a generated home."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    """One conversation in the busiest directory."""

    id: str
    path: Path
    bytes: int
    turns: int
    tool_calls: int


@dataclass(frozen=True)
class Truth:
    """The parts of `truth.json` that answers are checked against. The agents are `claude` and `codex`."""

    busiest_directory: Path
    turns: dict[str, dict[str, int]]
    """For the busiest directory, by agent and conversation id."""
    tokens: dict[str, dict[str, int]]
    """By agent and kind: `input`, `cache_read`, `cache_write` and `output`."""
    tool_calls: int
    rare_literal: str
    rare_literal_files: int
    samples: dict[str, Sample]
    """`one_mb` and `largest` of Claude Code, and `largest_codex`."""

    @staticmethod
    def load(home: Path) -> "Truth":
        """Reads the home's `truth.json`."""
        truth = json.loads((home / "truth.json").read_bytes())
        return Truth(
            busiest_directory=Path(truth["busiest"]["directory"]),
            turns=truth["busiest"]["turns"],
            tokens={agent: totals["tokens"] for agent, totals in truth["totals"].items()},
            tool_calls=truth["tool_calls"],
            rare_literal=truth["rare_literal"]["text"],
            rare_literal_files=truth["rare_literal"]["files"],
            samples={name: Sample(**it | {"path": Path(it["path"])}) for name, it in truth["samples"].items()},
        )
