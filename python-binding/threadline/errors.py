"""The exceptions. Each has a stable `code`, the same as in Rust and Node."""

import msgspec

from .records import Code, Finding


class ThreadlineError(Exception):
    """A request that could not be answered. Branch on `code`, never on the message."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding: Finding = finding
        """The whole problem, with its path and its remedy."""
        self.code: Code = finding.code
        """The kind of problem."""

    def __str__(self) -> str:
        path, message = self.finding.path, self.finding.message
        return message if path is None else f"{path}: {message}"


class NotFoundError(ThreadlineError, LookupError):
    """No such conversation or file."""


class InvalidRequestError(ThreadlineError, ValueError):
    """An argument, an id or a prompt is not valid, or an id is ambiguous."""


def _from_json(json: str) -> ThreadlineError:
    finding = msgspec.json.decode(json, type=Finding)
    if finding.code in ("invalid-argument", "invalid-id", "ambiguous-id", "unsafe-prompt"):
        return InvalidRequestError(finding)
    return NotFoundError(finding) if finding.code == "missing" else ThreadlineError(finding)
