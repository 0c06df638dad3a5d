"""Installs the pinned peers into the checkout's cache."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = HERE.parents[1] / ".cache" / "bench"
NODE_MODULES = CACHE / "node_modules"
PYTHON = CACHE / "venv" / "bin" / "python"


def install() -> None:
    """Installs what `package.json` and `requirements.txt` name, unless that is done already."""
    pins = (HERE / "package.json").read_text() + (HERE / "requirements.txt").read_text()
    installed = CACHE / "installed-pins"
    if installed.exists() and installed.read_text() == pins:
        return
    CACHE.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "package.json", CACHE)
    _run("npm", "install", "--prefix", CACHE, "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error")
    ccusage_binary().chmod(0o755)
    _run(sys.executable, "-m", "venv", CACHE / "venv")
    _run(PYTHON, "-m", "pip", "install", "--quiet", "--requirement", HERE / "requirements.txt")
    installed.write_text(pins)


def ccusage_binary() -> Path:
    """The native program, whose npm launcher would add Node's start-up time and memory."""
    [binary] = NODE_MODULES.glob("@ccusage/ccusage-*/bin/ccusage")
    return binary


def program(name: str) -> Path:
    """Finds a program that the machine must provide."""
    found = shutil.which(name)
    if found is None:
        raise FileNotFoundError(f"the benchmarks need `{name}` on the PATH")
    return Path(found)


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)
