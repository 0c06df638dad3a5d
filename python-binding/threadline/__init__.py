"""Knows what Claude Code and Codex have done, and what state they are in.

Results are typed records, defined in `threadline.records`. What cannot be read is a finding beside the result, and a
request that cannot be answered at all raises `ThreadlineError`. Calls release the GIL.
"""

from . import records
from ._native import VERSION as __version__
from .audit import Audit, Table, search, usage
from .context import prepare_and_refresh_context, prepare_context, refresh_context, save_canvas, write_context
from .errors import InvalidRequestError, NotFoundError, ThreadlineError
from .history import History
from .launcher import Launch, Launcher
from .readiness import Readiness, check_action

__all__ = [
    "Audit",
    "History",
    "InvalidRequestError",
    "Launch",
    "Launcher",
    "NotFoundError",
    "Readiness",
    "Table",
    "ThreadlineError",
    "__version__",
    "check_action",
    "prepare_and_refresh_context",
    "prepare_context",
    "records",
    "refresh_context",
    "save_canvas",
    "search",
    "usage",
    "write_context",
]
