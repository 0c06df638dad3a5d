"""Adds up the tokens of many homes on a Dask cluster: `python dask_usage.py HOME...`.

Each worker must be able to read the homes. A home's table is a picklable unit of work.
"""

import sys
from collections.abc import Iterable

import polars as pl
from distributed import Client

from threadline import Audit, Table
from threadline.records import UsageRow

TOKENS = ["input", "cache_read", "cache_write", "output"]


def responses(table: Table[UsageRow]) -> pl.DataFrame:
    """Runs on a worker."""
    return pl.DataFrame(table).select("agent", "response", "model", *TOKENS)


def usage_by_model(client: Client, homes: Iterable[str]) -> pl.DataFrame:
    """A worker sees one home, so responses that several homes hold are counted once here."""
    futures = [client.submit(responses, Audit(home).usage(), pure=False) for home in homes]
    everything = pl.concat([future.result() for future in futures])
    once = everything.group_by("agent", "response").agg(pl.col("model").first(), pl.col(TOKENS).max())
    return once.group_by("model").agg(pl.col(TOKENS).sum()).sort("model")


if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as local:
        print(usage_by_model(local, sys.argv[1:]))
