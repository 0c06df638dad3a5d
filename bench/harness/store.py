"""The homes that are timed: generated ones with their right answers, and real ones."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from .programs import RELEASE, run

_ID_LENGTH = 36
_FOLDERS = (".claude/projects", ".codex/sessions")
_CODEX_CONFIG = """\
check_for_update_on_startup = false
analytics.enabled = false
features = { daemon_updates = false, plugins = false, remote_plugin = false, apps = false }
"""


class Store:
    """The transcripts in a home."""

    def __init__(self, home: Path, truth: dict[str, Any]) -> None:
        self.home = home
        self.truth = truth
        """Empty for real transcripts."""
        self.folders = [home / folder for folder in _FOLDERS]
        self.files = [path for folder in self.folders for path in sorted(folder.rglob("*.jsonl"))]
        self.by_id = {id_of(path): path for path in self.files}

    def end(self) -> datetime:
        """The time of the newest record."""
        return _time(self.truth["end"]) if self.truth else max(filter(None, map(_last_time, self.files)))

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


def generated(profile: str, seed: int, home: Path) -> Store:
    """The store at `home`, which is generated if it is missing."""
    if not (home / "truth.json").exists():
        run(RELEASE / "generate", profile, home, f"--seed={seed}")
        os.sync()
    truth = json.loads((home / "truth.json").read_bytes())
    if "searches" not in truth:
        sys.exit(f"bench/run: {home} is from an older generator; remove it")
    return Store(home, truth)


@contextmanager
def gathered(corpus: Path) -> Iterator[Store]:
    """A temporary home with the transcripts of `corpus`, which is a home or holds several."""
    is_home = any((corpus / folder).is_dir() for folder in _FOLDERS)
    with tempfile.TemporaryDirectory() as scratch:
        for folder in _FOLDERS:
            Path(scratch, folder).mkdir(parents=True)
        for home in [corpus] if is_home else sorted(corpus.glob("*/")):
            for path in Store(home, {}).files:
                _link_or_copy(path, scratch / path.relative_to(home))
        store = Store(Path(scratch), {})
        if not any(map(_last_time, store.files)):
            sys.exit(f"bench/run: there are no transcripts in {corpus}, or in the homes in it")
        yield store


def _link_or_copy(path: Path, to: Path) -> None:
    # The same name in two homes is the same conversation.
    if to.exists():
        return
    to.parent.mkdir(parents=True, exist_ok=True)
    try:
        to.hardlink_to(path.resolve())
    except OSError:
        shutil.copy2(path, to)


def _last_time(transcript: Path) -> datetime | None:
    for line in reversed(transcript.read_bytes().splitlines()):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            return _time(json.loads(line)["timestamp"])
    return None


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00")).astimezone()


def id_of(transcript: Path) -> str:
    """Both agents end a transcript's name with the conversation's id."""
    return transcript.stem[-_ID_LENGTH:]
