import contextlib
import os
import pickle
import signal
import threading
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import duckdb
import msgspec
import pandas
import polars
import pyarrow
import pytest
from distributed import Client

import threadline
from threadline import Audit

TABLES = {"sessions": 4, "prompts": 8, "tool_calls": 11, "files": 4, "usage": 18, "secrets": 1}


@pytest.mark.parametrize(("name", "rows"), TABLES.items())
def test_a_table_is_the_same_as_records_and_as_arrow(name, rows):
    table = getattr(Audit(), name)()
    records = [msgspec.structs.asdict(row) for row in table]
    assert len(records) == rows
    assert pyarrow.table(table).to_pylist() == records
    assert table.coverage.files >= 4
    assert [msgspec.structs.asdict(row) for row in pickle.loads(pickle.dumps(table))] == records


def test_data_frame_libraries_take_a_table_directly():
    calls = Audit().tool_calls()
    assert polars.DataFrame(calls)["at"].dtype == polars.Datetime("ms", "UTC")
    assert len(pandas.DataFrame.from_arrow(calls)) == 11
    assert duckdb.sql("select count(*) from calls where status <> 'ok'").fetchall() == [(2,)]


def test_an_empty_table_keeps_its_columns():
    frame = polars.DataFrame(Audit(since="2100-01-01").files())
    assert (frame.height, "succeeded" in frame.columns) == (0, True)


def test_output_comes_on_request_and_masked():
    def outputs(**options):
        return "".join(call.output or "" for call in Audit(**options).tool_calls(output=True))

    assert {call.output for call in Audit().tool_calls()} == {None}
    assert "shop:[masked]@" in outputs()
    assert "shop:s4mple" in outputs(reveal=True)


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"since": date(2026, 12, 29), "tz": "UTC"}, 5),
        ({"until": datetime(2026, 12, 1, tzinfo=timezone.utc)}, 1),
        ({"since": timedelta(days=36500)}, 8),
        ({"agent": "codex"}, 3),
        ({"cwd": Path(__file__).parent}, 0),
    ],
)
def test_filters(options, rows):
    assert len(list(Audit(**options).prompts())) == rows


def test_homes_are_labelled_and_copies_count_once(home, backup):
    calls = Audit({"old": backup, "new": home}).tool_calls()
    assert [call.home for call in calls if call.tool == "Write"] == ["new"]
    assert calls.coverage.copies == 10
    assert threadline.usage(homes=[home, backup]).total == threadline.usage(home=home).total
    assert [hit.role for hit in threadline.search('"café"', homes=[home, backup]).hits] == ["prompt"]


def test_coverage_before_any_reading_is_not_empty():
    assert Audit().files().coverage.files == 4


def test_a_mistyped_home_is_an_error(home):
    with pytest.raises(threadline.InvalidRequestError, match="nowhere"):
        polars.DataFrame(Audit([home / "nowhere"]).secrets())


@pytest.mark.parametrize("scan", [threadline.usage, lambda: polars.DataFrame(Audit().files())])
def test_ctrl_c_stops_a_scan(home, scan):
    # Sparse files cost no disk, and reading these to their ends would take many minutes.
    for number in range(100):
        with (home / f".claude/projects/-home-dev-shop/{number}.jsonl").open("wb") as sparse:
            sparse.truncate(1 << 36)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt), contextlib.suppress(Exception):
        scan()


def test_dask_gives_the_single_process_answer(home, backup):
    from dask_usage import usage_by_model

    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        spread = usage_by_model(client, [str(backup), str(home)]).rows()
    whole = threadline.usage(homes=[backup, home], by="model").rows
    assert spread == sorted((row.key, row.input, row.cache_read, row.cache_write, row.output) for row in whole)
