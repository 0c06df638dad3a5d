"""Typing a prompt. The logic is tested in Rust; this checks that the options and the errors cross."""

import pytest

from threadline import InvalidRequestError, Readiness, ThreadlineError


def showing(draft: str, above: str = "") -> Readiness:
    readiness = Readiness("codex")
    readiness.feed(f"{above}\u203a {draft}\x1b7\r\n\r\n  gpt-5.5 · ~/app\x1b8", 0)
    return readiness


def test_a_draft_is_refused_or_cleared() -> None:
    readiness = showing("half")
    with pytest.raises(ThreadlineError, match="half") as refusal:
        readiness.submit("go", 1000)
    assert refusal.value.code == "draft-present"
    assert readiness.draft_text() == "half"
    assert "\x15" in readiness.submit("go", 1000, draft="clear").data


def test_a_prompt_can_be_queued() -> None:
    readiness = showing("", above="• Working (0s • esc to interrupt)\r\n\r\n")
    assert "go" in readiness.submit("go", 1000, queue=True).data


def test_a_shell_command_is_an_invalid_request() -> None:
    with pytest.raises(InvalidRequestError):
        showing("").submit("!ls", 1000)
