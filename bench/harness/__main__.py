"""What `bench/run` does."""

import argparse
import json
import re
import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from . import programs
from .cells import DOORS
from .report import markdown
from .store import gathered, generated
from .timer import Timer

_PROFILES = ("typical", "heavy", "wide", "huge")
_WITH_PEERS = ("smoke", "typical", "heavy", "corpus")
_COLD = ("cold-list", "cold-usage")
_ONLY_FOR_TARGETS = ("stall", "scale-tenth", "scale-whole")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description="Time Threadline beside its peers.")
    add = parser.add_argument
    profiles = ("smoke", *_PROFILES, "corpus")
    add("--profile", action="append", choices=profiles, help="may be repeated (default: all but smoke)")
    add("--corpus", type=Path, metavar="DIR", help="the real transcripts of the profile corpus: a home, or several")
    add("--phrase", action="append", default=[], metavar="TEXT", help="also search for this; may be repeated")
    add("--seed", type=int, default=1, metavar="N", help="for the stores that are generated (default: 1)")
    add("--stores", type=Path, metavar="DIR", help="keep each store in DIR/PROFILE, and use any that is there")
    add("--only", type=re.compile, default="", metavar="PATTERN", help="a regex to find in PROFILE/OPERATION/DOOR")
    add("--runs", type=int, metavar="N", help="time each cell N times after a warm-up (default: as time allows)")
    add("--no-build", action="store_true", help="use what is built already")
    add("--no-peers", action="store_true", help="neither install nor time the peers")
    add("--cold", action="store_true", help="also time listing and usage on a cold page cache")
    add("--json", type=Path, metavar="FILE", help="also write every sample to FILE")
    arguments = parser.parse_args()
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be at least 1")
    arguments.profile = arguments.profile or [*_PROFILES, *["corpus"] * bool(arguments.corpus)]
    if ("corpus" in arguments.profile) != bool(arguments.corpus):
        parser.error("--profile corpus and --corpus DIR go together")
    if arguments.corpus and not arguments.corpus.is_dir():
        parser.error(f"{arguments.corpus} is not a directory")
    return arguments


def _chosen(profile: str, timer: Timer, arguments: argparse.Namespace) -> dict[str, list[str]]:
    """The doors to time, by operation."""
    judged = {name.split("/")[0] for it in timer.targets for name in (it.cell, it.against) if name}
    names = [name for name in timer.operations if name in judged or name not in _ONLY_FOR_TARGETS]
    chosen = {
        name: [door for door in DOORS if arguments.only.search(f"{profile}/{name}/{door}")]
        for name in (*names, *_COLD * arguments.cold)
        if name.removeprefix("cold-") in timer.operations
    }
    return {name: doors for name, doors in chosen.items() if doors}


def _time(timer: Timer, chosen: dict[str, list[str]], with_peers: bool) -> None:
    timer.warm()
    for name, asked in chosen.items():
        operation = timer.operations[name.removeprefix("cold-")]
        doors = [door for door in asked if door in operation.doors]
        # An SDK stands beside its own language only.
        peers = [peer for peer in operation.peers if not peer.endswith("-sdk") or peer.removesuffix("-sdk") in doors]
        beside = peers if with_peers and peers and name not in _COLD else ["read"] * bool(operation.reads)
        for door in [*doors, *beside] if doors else []:
            timer.time(f"{name}/{door}")


def main() -> int:
    """Prints the report. It fails if an answer of ours is wrong, but not if a goal is missed."""
    arguments = _arguments()
    if not arguments.no_build:
        programs.build()
    if not arguments.no_peers:
        programs.install_peers()

    stores = (arguments.stores or programs.CACHE / "stores" / f"seed-{arguments.seed}").resolve()
    timers = {}
    for profile in arguments.profile:
        with (
            gathered(arguments.corpus)
            if profile == "corpus"
            else nullcontext(generated(profile, arguments.seed, stores / profile))
        ) as store:
            timers[profile] = timer = Timer(profile, store, arguments.runs, arguments.phrase)
            if chosen := _chosen(profile, timer, arguments):
                _time(timer, chosen, with_peers=profile in _WITH_PEERS and not arguments.no_peers)

    print(markdown({profile: timer.results for profile, timer in timers.items()}))
    for problem in (problem for timer in timers.values() for problem in timer.faults + timer.notes):
        print(f"- {problem}")
    timed = {f"{profile}/{name}": asdict(it) for profile, timer in timers.items() for name, it in timer.results.items()}
    if arguments.json:
        arguments.json.write_text(json.dumps(timed, indent=2) + "\n")
    if not timed:
        print("bench/run: no cell was timed; bench/README.md lists their names", file=sys.stderr)
    return int(not timed or any(timer.faults for timer in timers.values()))


if __name__ == "__main__":
    sys.exit(main())
