"""A generated home, and the right answers about it."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .programs import RELEASE, run

_ID_LENGTH = 36
_CODEX_CONFIG = """\
check_for_update_on_startup = false
analytics.enabled = false
features = { daemon_updates = false, plugins = false, remote_plugin = false, apps = false }
"""


class Store:
    """The home at `home`, which is generated if it is missing."""

    def __init__(self, profile: str, seed: int, home: Path) -> None:
        if not (home / "truth.json").exists():
            run(RELEASE / "generate", profile, home, f"--seed={seed}")
            os.sync()
        self.home = home
        self.truth: dict[str, Any] = json.loads((home / "truth.json").read_bytes())
        self.folders = [home / ".claude" / "projects", home / ".codex" / "sessions"]
        self.files = [path for folder in self.folders for path in sorted(folder.rglob("*.jsonl"))]
        self.by_id = {id_of(path): path for path in self.files}

    def total(self, key: str) -> int:
        """One of the truth's totals, for both agents together."""
        return sum(totals[key] for totals in self.truth["totals"].values())

    def rollouts(self) -> list[Path]:
        """Codex's transcripts."""
        return [path for path in self.files if path.name.startswith("rollout-")]

    def evict(self) -> None:
        """Drops the contents of the store's files from the page cache. Folders and inodes stay cached."""
        for path in [*self.files, *self.home.glob(".codex/*.sqlite*")]:
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    @contextmanager
    def linked(self, paths: list[Path]) -> Iterator[Path]:
        """A home with only these files."""
        with tempfile.TemporaryDirectory(dir=self.home.parent) as home:
            for path in paths:
                link = home / path.relative_to(self.home)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.hardlink_to(path)
            yield Path(home)

    @contextmanager
    def copied_for_codex(self) -> Iterator[Path]:
        """Codex writes to its home and accepts no database but its own, so it gets a copy of the rollouts."""
        with tempfile.TemporaryDirectory() as home:
            shutil.copytree(self.home / ".codex", Path(home, ".codex"), ignore=shutil.ignore_patterns("*.sqlite*"))
            Path(home, ".codex", "config.toml").write_text(_CODEX_CONFIG)
            yield Path(home)


def id_of(transcript: Path) -> str:
    """Both agents end a transcript's name with the conversation's id."""
    return transcript.stem[-_ID_LENGTH:]
