"""Runs the examples in the README and the manual, each in a scratch copy of the sample home.

Rust's are doctests. A shell block is run if it starts with `threadline`; the others install or test, as CI does.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from threadline import Launcher

CHECKOUT = Path(__file__).parents[2]
RUNNERS = {
    "sh": ["bash", "-eo", "pipefail", "-c"],
    "js": ["node", "--input-type=module", "--eval"],
    "python": [sys.executable, "-c"],
}
EXAMPLES = [
    pytest.param(language, code, id=f"{page.name}-{number}")
    for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
    for number, (language, code) in enumerate(re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S))
    if language in RUNNERS and (language != "sh" or code.startswith("threadline"))
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(language, code, home, backup):
    (home / "node_modules").mkdir()
    (home / "node_modules/threadline").symlink_to(CHECKOUT)
    (home / "backups").mkdir()
    (home / "backups/laptop").symlink_to(backup)
    for agent in ("claude", "codex"):
        (home / agent).write_text("#!/bin/sh\necho 2.1.358\n")
        (home / agent).chmod(0o755)
    if "threadline resolve" in code:
        Launcher().resume("3f2a").release()
    path = os.pathsep.join([str(home), str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = subprocess.run(
        [*RUNNERS[language], code],
        cwd=home / "shop",
        env={"HOME": str(home), "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_every_link_leads_to_a_file():
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
