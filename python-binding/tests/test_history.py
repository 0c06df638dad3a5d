import json
import multiprocessing
import pickle
import subprocess
import sys
from datetime import timedelta

import msgspec
import pytest

import threadline
from threadline import History, InvalidRequestError, NotFoundError, ThreadlineError

ROUNDING = "3f2a9c1e-7b4d-4e8a-9c55-1d0e6f8a2b71"


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "threadline", *arguments], capture_output=True, check=False)


def count_rows(home):
    return len(History(home).list().sessions), len(list(threadline.Audit(home).tool_calls()))


def test_a_listing_is_the_commands_as_typed_records(home):
    listing = History(home=home).list(cwd=home / "shop")
    printed = command("history", home / "shop", "--home", home, "--json").stdout
    assert listing == msgspec.json.decode(printed, type=threadline.records.Listing)
    newest = listing.sessions[0]
    assert (newest.id, newest.turns, newest.last_active_at.utcoffset()) == (ROUNDING, 3, timedelta(0))
    assert pickle.loads(pickle.dumps(listing)) == listing


def test_the_command_passes_its_exit_status_on(home):
    refused = command("verify", "01a3", home / "shop", "--json")
    assert (refused.returncode, json.loads(refused.stdout)["reason"]) == (1, "archived")


def test_options_narrow_a_listing():
    assert [row.turns for row in History().list(agent="codex", scan_limit="all", limit=1).sessions] == [2]


def test_live_registry_rows_merge_in(home):
    history = History()
    row = {"id": "tab-1", "agentSessionId": ROUNDING, "harness": "claude-code", "cwd": home / "shop"}
    assert history.with_registry([row]).session("tab-1").id == ROUNDING
    assert history.session(ROUNDING).host_session_id is None


@pytest.mark.parametrize(
    ("ask", "kind", "code"),
    [
        (lambda: History().transcript("ffff"), NotFoundError, "missing"),
        (lambda: History().transcript("01a"), InvalidRequestError, "ambiguous-id"),
        (lambda: History().list(agent="other"), InvalidRequestError, "invalid-argument"),
        (lambda: History().list("\udcff"), InvalidRequestError, "invalid-argument"),
        (lambda: threadline.Readiness("codex").submit("hi"), ThreadlineError, "not-ready"),
    ],
)
def test_errors_have_a_code_and_survive_pickling(ask, kind, code):
    with pytest.raises(kind) as caught:
        ask()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, str(copy), bool(copy.finding.remedy)) == (code, str(caught.value), True)


def test_a_kept_record_gives_the_briefing_once_the_transcript_is_gone(home):
    history = History()
    assert history.verify(ROUNDING, home).resume_in == str(home / "shop")
    assert history.transcript("3f2a").turns[0].tool_calls[0].is_error
    assert ROUNDING in history.keep().saved
    next(home.glob(".claude/**/3f2a*.jsonl")).unlink()
    assert history.brief(ROUNDING).turns_kept == 3
    assert history.forget(ROUNDING).id == ROUNDING


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_works(home):
    assert count_rows(home) == (4, 11)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(count_rows, [home] * 4).get(timeout=60) == [(4, 11)] * 4
