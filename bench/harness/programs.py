"""Where the timed programs are, and how they get there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
ROOT = BENCH.parent
CACHE = ROOT / ".cache" / "bench"
RELEASE = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
OUR_PYTHON = ROOT / ".venv" / "bin" / "python"
PEER_PYTHON = CACHE / "venv" / "bin" / "python"
CODEX = CACHE / "node_modules" / ".bin" / "codex"


def build() -> None:
    """Builds the command, this crate's binaries and both bindings."""
    run("cargo", "build", "--release", "--locked", "--package=threadline", "--package=threadline-bench")
    run("node", "node-binding/build.mjs")
    if not OUR_PYTHON.exists():
        run(sys.executable, "-m", "venv", ROOT / ".venv")
    # Both sides of the comparison get the same Polars.
    run(OUR_PYTHON, "-m", "pip", "install", "-q", "-c", BENCH / "peers" / "requirements.txt", "maturin", "polars")
    run("env", f"VIRTUAL_ENV={ROOT / '.venv'}", OUR_PYTHON.with_name("maturin"), "develop", "--release")


def install_peers() -> None:
    """Installs what the files in `peers/` name, unless that is done already."""
    package, requirements = BENCH / "peers" / "package.json", BENCH / "peers" / "requirements.txt"
    pins = package.read_text() + requirements.read_text()
    installed = CACHE / "installed-pins"
    if installed.exists() and installed.read_text() == pins:
        return
    CACHE.mkdir(parents=True, exist_ok=True)
    shutil.copy(package, CACHE)
    run("npm", "install", "--prefix", CACHE, "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error")
    ccusage().chmod(0o755)
    run(sys.executable, "-m", "venv", CACHE / "venv")
    run(PEER_PYTHON, "-m", "pip", "install", "--quiet", "--requirement", requirements)
    installed.write_text(pins)


def ccusage() -> Path:
    """The native program, whose npm launcher would add Node's start-up time and memory."""
    [binary] = CACHE.glob("node_modules/@ccusage/ccusage-*/bin/ccusage")
    return binary


def on_path(name: str) -> Path:
    """Finds a program that the machine must provide."""
    return Path(shutil.which(name) or sys.exit(f"the benchmarks need `{name}` on the PATH"))


def run(*command: str | Path) -> None:
    """Runs a step of the set-up, keeping its output out of the report."""
    subprocess.run(command, check=True, cwd=ROOT, stdout=sys.stderr)
