"""What the agents ran, changed, leaked and spent."""

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, timedelta
from typing import Generic, TypeAlias, TypeVar

import msgspec

from . import _native
from ._bridge import StrPath, call, encode, options
from .records import (
    Agent,
    Coverage,
    FileRow,
    Finding,
    GroupBy,
    PromptRow,
    SearchResult,
    SecretRow,
    SessionRow,
    ToolCallRow,
    UsageReport,
    UsageRow,
)

Row = TypeVar("Row")
Homes: TypeAlias = Iterable[StrPath] | Mapping[str, StrPath]
"""Home directories, each labelled by its key or else by its path."""
When: TypeAlias = datetime | date | timedelta | str
"""A time, a day, or an age such as `timedelta(days=7)` or `"7d"`. One without a time zone is in `tz`."""


class Table(Generic[Row]):
    """Rows that are read when they are asked for, afresh each time.

    Iterate over it for typed records, or hand it to whatever takes Arrow's C stream: `polars.DataFrame(table)`,
    `pyarrow.table(table)`, `pandas.DataFrame.from_arrow(table)` or a DuckDB query.
    """

    def __init__(self, audit: str, name: str, row: type[Row]) -> None:
        self._audit, self._name, self._row = audit, name, row
        self._latest: _native.TableReader | None = None

    def __iter__(self) -> Iterator[Row]:
        reader, decoder = self._new_reader(), msgspec.json.Decoder(self._row)
        while batch := reader.json():
            yield from decoder.decode_lines(batch)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._new_reader().stream()

    @property
    def coverage(self) -> Coverage:
        """What the latest reading has read, and what it could not. It is complete after the last row."""
        return self._summary()[0]

    @property
    def findings(self) -> list[Finding]:
        """The first thousand problems that the latest reading met."""
        return self._summary()[1]

    def __reduce__(self) -> tuple[object, ...]:
        return Table, (self._audit, self._name, self._row)

    def __repr__(self) -> str:
        return f"<threadline.Table {self._name}>"

    def _new_reader(self) -> _native.TableReader:
        self._latest = _native.TableReader(self._audit, self._name)
        return self._latest

    def _summary(self) -> tuple[Coverage, list[Finding]]:
        if (reader := self._latest) is None:
            # Before any reading, an empty coverage would pass for a clean audit.
            reader = self._new_reader()
            while reader.json():
                pass
        return msgspec.json.decode(reader.summary(), type=tuple[Coverage, list[Finding]])


class Audit:
    """The transcripts of some homes, or of this user's, with whatever is repeated among them counted once.

    `home` and the four stores name one home, as for `History`; it is read before any `homes`. `cwd` admits that
    directory and those under it. Credentials are masked unless `reveal`. An audit and its tables can be pickled, as
    units of work for other processes.
    """

    def __init__(
        self,
        homes: Homes | StrPath | None = None,
        *,
        home: StrPath | None = None,
        claude_dir: StrPath | None = None,
        codex_dir: StrPath | None = None,
        state_root: StrPath | None = None,
        own_dir: StrPath | None = None,
        since: When | None = None,
        until: When | None = None,
        tz: str | None = None,
        cwd: StrPath | None = None,
        agent: Agent | None = None,
        reveal: bool = False,
    ) -> None:
        filters = options(since=since, until=until, tz=tz, cwd=cwd, agent=agent, reveal=reveal)
        stores = options(home=home, claude_dir=claude_dir, codex_dir=codex_dir, state_root=state_root, own_dir=own_dir)
        self._request = encode(stores | options(homes=_plain_homes(homes)) | filters)

    def sessions(self) -> Table[SessionRow]:
        """The conversations, newest first."""
        return Table(self._request, "sessions", SessionRow)

    def prompts(self) -> Table[PromptRow]:
        """What people asked, including what only the agents' prompt logs still hold."""
        return Table(self._request, "prompts", PromptRow)

    def tool_calls(self, *, output: bool = False) -> Table[ToolCallRow]:
        """What the agents and their subagents ran. The `output` column is filled only on request."""
        return Table(self._request, "tool-calls-with-output" if output else "tool-calls", ToolCallRow)

    def files(self) -> Table[FileRow]:
        """The files that tools set out to change, and whether they succeeded."""
        return Table(self._request, "files", FileRow)

    def usage(self) -> Table[UsageRow]:
        """The tokens of each response."""
        return Table(self._request, "usage", UsageRow)

    def secrets(self) -> Table[SecretRow]:
        """Credentials, and where each was seen."""
        return Table(self._request, "secrets", SecretRow)

    def totals(self, by: GroupBy = "day") -> UsageReport:
        """The tokens, added up."""
        return call(_native.call, "usage", UsageReport, msgspec.Raw(self._request), by)

    def search(self, text: str, *, regex: bool = False, limit: int | None = None) -> SearchResult:
        """The newest `limit` (1,000) hits. Case matters only if `text` has a capital letter."""
        asked = options(regex=regex, limit=limit)
        return call(_native.call, "search", SearchResult, msgspec.Raw(self._request), text, asked)


def _plain_homes(homes: Homes | StrPath | None) -> list[StrPath] | dict[str, StrPath] | None:
    """Any iterable or mapping as a list or a dict, which can be written as JSON."""
    if homes is None:
        return None
    if isinstance(homes, str | os.PathLike):
        return [homes]
    return dict(homes) if isinstance(homes, Mapping) else list(homes)


def usage(
    home: StrPath | None = None,
    *,
    homes: Homes | None = None,
    claude_dir: StrPath | None = None,
    codex_dir: StrPath | None = None,
    state_root: StrPath | None = None,
    own_dir: StrPath | None = None,
    by: GroupBy = "day",
    since: When | None = None,
    until: When | None = None,
    tz: str | None = None,
    cwd: StrPath | None = None,
    agent: Agent | None = None,
    reveal: bool = False,
) -> UsageReport:
    """Short for `Audit(...).totals(by)`."""
    audit = Audit(
        homes,
        home=home,
        claude_dir=claude_dir,
        codex_dir=codex_dir,
        state_root=state_root,
        own_dir=own_dir,
        since=since,
        until=until,
        tz=tz,
        cwd=cwd,
        agent=agent,
        reveal=reveal,
    )
    return audit.totals(by)


def search(
    text: str,
    *,
    home: StrPath | None = None,
    homes: Homes | None = None,
    claude_dir: StrPath | None = None,
    codex_dir: StrPath | None = None,
    state_root: StrPath | None = None,
    own_dir: StrPath | None = None,
    regex: bool = False,
    limit: int | None = None,
    since: When | None = None,
    until: When | None = None,
    tz: str | None = None,
    cwd: StrPath | None = None,
    agent: Agent | None = None,
    reveal: bool = False,
) -> SearchResult:
    """Short for `Audit(...).search(text, ...)`."""
    audit = Audit(
        homes,
        home=home,
        claude_dir=claude_dir,
        codex_dir=codex_dir,
        state_root=state_root,
        own_dir=own_dir,
        since=since,
        until=until,
        tz=tz,
        cwd=cwd,
        agent=agent,
        reveal=reveal,
    )
    return audit.search(text, regex=regex, limit=limit)
