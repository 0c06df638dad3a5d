import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def copy_sample(home):
    shutil.copytree(CHECKOUT / "demo", home)
    for path in home.rglob("*.jsonl"):
        path.write_text(path.read_text().replace("/home/dev", str(home)))
    (home / "shop").mkdir()
    return home


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch copy of the sample home, which is also this process's home."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "CODEX_SQLITE_HOME", "THREADLINE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.syspath_prepend(CHECKOUT / "python-binding/examples")
    return copy_sample(tmp_path / "home")


@pytest.fixture
def backup(tmp_path):
    """An older copy of that home, which lacks Claude Code's last turn."""
    copy = copy_sample(tmp_path / "backup")
    (path,) = copy.rglob("3f2a*.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-5]))
    return copy
