"""Times the Python Claude Agent SDK."""

from typing import Any

# It is installed only in the peers' own environment.
from claude_agent_sdk import get_session_messages, list_sessions  # type: ignore[import-not-found, unused-ignore]

from . import job, measure


def _first_block(content: str | list[dict[str, str]]) -> str:
    return "text" if isinstance(content, str) else content[0]["type"]


def _turns_and_calls(messages: list[Any]) -> list[int]:
    kinds = [(message.type, _first_block(message.message["content"])) for message in messages]
    turns = sum(role == "user" and block != "tool_result" for role, block in kinds)
    return [turns, kinds.count(("assistant", "tool_use"))]


if job["task"] == "list":
    measure(
        lambda: list_sessions(directory=job["cwd"], include_worktrees=False),
        lambda sessions: sorted(session.session_id for session in sessions),
    )
else:
    measure(lambda: get_session_messages(job["id"], directory=job["cwd"]), _turns_and_calls)
