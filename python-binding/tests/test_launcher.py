import gc
import os
import subprocess
import sys

import pexpect
import pytest

import threadline
from threadline import Launcher, Readiness, ThreadlineError
from threadline.records import AgentOptions, ContextSession, ContextSpec

COMPOSER = r"\033[?2004h› \r\n\r\n  gpt-5.5 · ~/app\033[1;3H"  # noqa: RUF001
WORKING = r"• Working (0s • esc to interrupt)\r\n\r\n› \r\n\r\n  gpt-5.5 · ~/app\033[3;3H"  # noqa: RUF001
DIALOG = r"\033[?25l  Trust this folder?\r\n\r\n> 1. Yes\r\n  2. No"


def refusal(launch):
    with pytest.raises(ThreadlineError) as caught:
        launch()
    return caught.value.code


def test_a_keyed_prompt_runs_once():
    options = AgentOptions(binary="true", mode="print", prompt="Deploy")
    with Launcher().resume("3f2a", options=options, key="deploy-1") as launch:
        assert refusal(lambda: Launcher().resume("3f2a")) == "in-use"
        launch.settle(launch.spawn().wait())
    assert refusal(lambda: Launcher().resume("3f2a", options=options, key="deploy-1")) == "already-completed"


def test_an_agent_that_does_not_start_or_is_signalled_is_settled():
    with pytest.raises(FileNotFoundError):
        Launcher().resume("3f2a", options=AgentOptions(binary="/no/such/agent")).spawn()
    for status in (-15, 3):
        Launcher().resume("3f2a").settle(status)
    assert [attempt.outcome for attempt in Launcher().activity().attempts] == ["failed", "cancelled", "failed"]


def test_garbage_collection_releases_no_lease():
    Launcher().resume("3f2a")
    gc.collect()
    assert len(Launcher().activity().owners) == 1


def test_a_forked_child_cannot_end_its_parents_lease():
    with Launcher().resume("3f2a") as launch:
        child = os.fork()
        if child == 0:
            status = 1
            try:
                refused = refusal(lambda: launch.settle("failed"))
                launch.release()
                launch._native.call("release", "[]")
                status = 0 if refused == "in-use" else 1
            finally:
                os._exit(status)
        assert os.waitpid(child, 0)[1] == 0
        assert refusal(lambda: Launcher().resume("3f2a")) == "in-use"
        assert [attempt.state for attempt in Launcher().activity().attempts] == ["running"]
        launch.settle("completed")


def test_a_forked_child_does_not_keep_the_lease_of_a_parent_that_crashed():
    host = """
import os, threadline
launch = threadline.Launcher().resume("3f2a", options=threadline.records.AgentOptions(binary="true"))
launch.spawn().wait()
if os.fork() == 0:
    os.write(1, b"forked\\n")
    os.read(0, 1)
os._exit(0)
"""
    with subprocess.Popen([sys.executable, "-c", host], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"forked\n"
        parent.wait()
        Launcher().resume("3f2a").settle("cancelled")


def test_a_launch_that_is_left_unsettled_can_be_resolved():
    launcher = Launcher()
    with launcher.continue_from("01a3", agent="claude-code") as launch:
        assert "Vite" in launch.details.briefing
    assert [attempt.state for attempt in launcher.activity(id="01a3").attempts] == ["unknown"]
    settled = launcher.resolve("01a3", attempt=1, outcome="cancelled", reason="never spawned", confirm_stopped=True)
    assert settled.outcome == "cancelled"


def test_the_context_file_is_prepared_examined_and_repaired(home, monkeypatch):
    cwd = home / "shop"
    monkeypatch.setenv("PATH", str(cwd))
    spec = ContextSpec(session=ContextSession(id="tab-1", cwd=str(cwd), harness="codex"))
    assert [threadline.prepare_context(spec).outcome for _ in range(2)] == ["rewritten", "current"]
    assert threadline.prepare_and_refresh_context(spec).outcome == "current"
    (cwd / ".sapiom/harness-context.json").write_text("{")
    assert Launcher().doctor(cwd).context == Launcher().report(cwd, timeout_ms=1000).context == "malformed"
    assert [step.action for step in Launcher().repair(cwd, context=spec).steps] == ["rebuild"]
    assert threadline.write_context(spec).findings == threadline.refresh_context(spec) == []
    assert threadline.save_canvas(cwd, "app", "<p>").outcome == "written"
    assert Launcher().start(agent="codex", cwd=cwd, context=spec).details.context == "rewritten"


def test_the_pexpect_example_types_into_a_composer_and_not_a_dialog(tmp_path):
    from type_when_ready import type_when_ready

    # Like an agent, the script shows the paste in its composer, and starts work after Enter.
    paste = b"\033[200~Fix it\033[201~"
    script = (
        rf"stty raw -echo; printf '{COMPOSER}'; head -c {len(paste)} >typed; printf 'Fix it'; head -c 1 >>typed; "
        rf"printf '\033[2J\033[H{WORKING}'; sleep 9"
    )
    with pexpect.spawn("sh", ["-c", script], cwd=tmp_path, encoding="utf-8") as agent:
        type_when_ready(agent, Readiness("codex"), "Fix it")
        assert (tmp_path / "typed").read_bytes() == paste + b"\r"
    with pexpect.spawn("sh", ["-c", f"printf '{DIALOG}'; read line"]) as agent:
        readiness = Readiness("codex")
        assert refusal(lambda: type_when_ready(agent, readiness, "Fix it")) == "not-ready"
    readiness.resize(100, 30)
    readiness.signal("exit")
    assert (readiness.status().state, "Trust this folder?" in readiness.exit_tail()) == ("unknown", True)


def test_the_pexpect_example_withholds_enter_from_a_dialog_that_follows_the_paste():
    from type_when_ready import type_when_ready

    script = rf"stty raw -echo; printf '{COMPOSER}'; head -c 1 >/dev/null; printf '\033[2J\033[H{DIALOG}'; sleep 9"
    with pexpect.spawn("sh", ["-c", script]) as agent, pytest.raises(ThreadlineError, match="blocked"):
        type_when_ready(agent, Readiness("codex"), "Fix it")


def test_a_refused_action_carries_its_reason():
    assert threadline.check_action("type", signed_in=True, state="ready") is None
    assert threadline.check_action("deploy", signed_in=True).code == "action-unavailable"
