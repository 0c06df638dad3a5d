"""The package has every call in Rust's table, and passes on every field of each request."""

import inspect
import json
import os
import re
from pathlib import Path

import pytest

import threadline
from threadline import Audit, History, Launcher, Readiness, _bridge, _native, search, usage

TABLE = json.loads((Path(__file__).parents[2] / "src/bridge/calls.json").read_text())

# Only Node has Agent Studio's adapters.
STUDIO_CALLS = {"plan", "checkAgent", "judgeTail"}
# Arguments that are passed as one record, and not as a keyword for each field.
NOT_KEYWORDS = {"spec", "facts"}
# Fields that Rust refuses or ignores in that call.
UNUSED = {"keep": {"subagents"}, "start": {"id", "key", "maxTokens"}, "resume": {"maxTokens"}}


class Sent(Exception):
    """Stops a call, and holds the JSON that it would have sent."""


def fields_of(name):
    arguments = TABLE[name].items()
    fields = {field for argument, fields in arguments if argument not in NOT_KEYWORDS for field in fields or ()}
    return fields - UNUSED.get(name, set())


def function_for(name):
    python_name = "continue_from" if name == "continue" else re.sub("[A-Z]", r"_\g<0>", name).lower()
    owners = (threadline, History(), Launcher(), Readiness("codex"))
    (owner,) = [owner for owner in owners if hasattr(owner, python_name)]
    return getattr(owner, python_name)


def test_every_call_is_made():
    modules = [path for path in Path(threadline.__file__).parent.glob("*.py") if path.name != "records.py"]
    made = re.findall(r'(?:\.call[,(]|_launch\()\s*"(\w+)"', "".join(path.read_text() for path in modules))
    assert set(made) == set(TABLE) - STUDIO_CALLS


@pytest.mark.parametrize("name", [name for name in TABLE if name not in STUDIO_CALLS and fields_of(name)])
def test_every_field_is_passed_on(name, monkeypatch):
    class Recorder:
        def __init__(self, *_):
            pass

        def call(self, _name, request):
            raise Sent(request)

        launch = call

    monkeypatch.setattr(_native, "History", Recorder)
    monkeypatch.setattr(_native, "Readiness", Recorder)
    monkeypatch.setattr(_native, "call", Recorder().call)
    function = function_for(name)
    with pytest.raises(Sent) as sent:
        function(**{parameter: _bridge._camel_case(parameter) for parameter in inspect.signature(function).parameters})
    request = json.loads(sent.value.args[0])
    objects = [request] if isinstance(request, dict) else [item for item in request if isinstance(item, dict)]
    passed = {field: value for item in objects for field, value in item.items()}
    assert passed == {field: [field] if field == "homes" else field for field in fields_of(name)}


def test_an_audit_can_name_a_store(home, tmp_path):
    expected = usage(agent="codex").total
    moved = (home / ".codex").rename(tmp_path / "moved")
    assert usage(agent="codex").total != expected
    assert Audit(codex_dir=moved, agent="codex").totals().total == expected


def test_search_takes_a_time_zone():
    with pytest.raises(threadline.InvalidRequestError, match="Mars/Base"):
        search("rounding", tz="Mars/Base")


def test_the_environment_keeps_bytes_that_are_not_utf8():
    base = {"CLAUDECODE": "1", "ODD": os.fsdecode(b"\xff"), "CAFÉ": "я", "EMPTY": ""}
    with Launcher().resume("3f2a") as launch:
        assert launch.environment(base) == {name: value for name, value in base.items() if name != "CLAUDECODE"}
