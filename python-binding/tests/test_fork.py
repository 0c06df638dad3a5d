"""A child that is forked while other threads use the package."""

import json
import multiprocessing
import threading

import pytest

from threadline import Audit, History, InvalidRequestError

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*fork"),
    pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork"),
]


def run_in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    status = child.exitcode
    child.kill()
    assert status == 0


def test_a_child_can_use_a_history_that_other_threads_were_using():
    history = History()
    expected = history.list()
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            history.list()
            next(iter(Audit().tool_calls()))

    def check():
        assert history.list() == expected
        assert list(Audit().tool_calls())

    threads = [threading.Thread(target=keep_busy) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(50):
            run_in_child(check)
    finally:
        done.set()
        for thread in threads:
            thread.join()


def test_a_reading_begun_before_a_fork_fails_in_the_child_and_goes_on_in_the_parent(home):
    (path,) = home.glob(".claude/**/3f2a*.jsonl")
    with path.open("a") as file:
        for number in range(3000):
            call = {"type": "tool_use", "id": f"call-{number}", "name": "Bash", "input": {"command": "x" * 2000}}
            print(json.dumps({"type": "assistant", "uuid": f"u{number}", "message": {"content": [call]}}), file=file)
    table = Audit().tool_calls()
    count = len(list(table))
    rows = iter(table)
    next(rows)

    def check():
        with pytest.raises(InvalidRequestError, match="before a fork"):
            list(rows)
        assert len(list(table)) == count

    run_in_child(check)
    assert len(list(rows)) == count - 1
