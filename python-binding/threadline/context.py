"""A host's files under `<cwd>/.sapiom/`. `home` or `own_dir` says where locks and recovery copies are kept."""

from collections.abc import Mapping
from typing import TypeAlias

from ._bridge import StrPath, call, options
from .history import History
from .records import ContextSpec, Finding, PreparedContext, SavedCanvas

Spec: TypeAlias = ContextSpec | Mapping[str, object]
"""A `ContextSpec`, or its JSON form: `{"session": ..., "boundAgent": ..., "agents": ...}`."""


def prepare_context(spec: Spec, *, home: StrPath | None = None, own_dir: StrPath | None = None) -> PreparedContext:
    """Makes the context file valid and this session's. If it raises, do not launch."""
    return call(History(home, own_dir=own_dir)._native.call, "prepareContext", PreparedContext, spec)


def prepare_and_refresh_context(
    spec: Spec, *, home: StrPath | None = None, own_dir: StrPath | None = None
) -> PreparedContext:
    """Prepares the context file and replaces an out-of-date binding or list of projects, as a resume needs."""
    return call(History(home, own_dir=own_dir)._native.call, "prepareAndRefreshContext", PreparedContext, spec)


def write_context(spec: Spec, *, home: StrPath | None = None, own_dir: StrPath | None = None) -> PreparedContext:
    """Writes the context file whatever it holds, before a new launch. If it raises, do not launch."""
    return call(History(home, own_dir=own_dir)._native.call, "writeContext", PreparedContext, spec)


def refresh_context(spec: Spec, *, home: StrPath | None = None, own_dir: StrPath | None = None) -> list[Finding]:
    """Writes the context file while the agent runs. A failure to write is only a finding."""
    return call(History(home, own_dir=own_dir)._native.call, "refreshContext", list[Finding], spec)


def save_canvas(
    cwd: StrPath,
    project: StrPath,
    html: str,
    *,
    failed: bool = False,
    retry: bool = False,
    home: StrPath | None = None,
    own_dir: StrPath | None = None,
) -> SavedCanvas:
    """Saves a project's render. A page that `failed` replaces an earlier one only on an explicit `retry`."""
    page = options(project=project, html=html, failed=failed, retry=retry)
    return call(History(home, own_dir=own_dir)._native.call, "saveCanvas", SavedCanvas, cwd, page)
