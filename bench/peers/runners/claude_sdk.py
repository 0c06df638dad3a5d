"""Times the Python Claude Agent SDK. Arguments: `list DIRECTORY` or `messages DIRECTORY ID`."""

from claude_agent_sdk import get_session_messages, list_sessions

from .timing import ARGUMENTS, repeat, report


def _first_block(content: str | list[dict[str, str]]) -> str:
    return "text" if isinstance(content, str) else content[0]["type"]


task, directory, *ids = ARGUMENTS
if task == "list":
    seconds, sessions = repeat(lambda: list_sessions(directory=directory, include_worktrees=False))
    report(seconds, sorted(session.session_id for session in sessions))
else:
    seconds, messages = repeat(lambda: get_session_messages(ids[0], directory=directory))
    kinds = [(message.type, _first_block(message.message["content"])) for message in messages]
    turns = sum(role == "user" and block != "tool_result" for role, block in kinds)
    report(seconds, {"turns": turns, "tool_calls": kinds.count(("assistant", "tool_use"))})
