"""Times the script that one would write to get both agents' tool calls into Polars. It joins no results to them."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars

from . import measure

COLUMNS = ("agent", "conversation", "time", "tool", "input")


def _records(folder: Path) -> Iterator[tuple[str, Any]]:
    for path in folder.rglob("*.jsonl"):
        conversation = path.stem
        with path.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                try:
                    yield conversation, json.loads(line)
                except json.JSONDecodeError:
                    continue


def _tool_calls() -> polars.DataFrame:
    rows = []
    for conversation, record in _records(Path(os.environ["CLAUDE_CONFIG_DIR"], "projects")):
        if record.get("type") == "assistant":
            for block in record["message"]["content"]:
                if block["type"] == "tool_use":
                    subject = block["input"].get("command") or block["input"].get("file_path")
                    rows.append(("claude", conversation, record["timestamp"], block["name"], subject))
    for conversation, record in _records(Path(os.environ["CODEX_HOME"], "sessions")):
        payload = record.get("payload", {})
        if payload.get("type") in ("function_call", "custom_tool_call"):
            subject = payload.get("arguments") or payload.get("input")
            rows.append(("codex", conversation, record["timestamp"], payload["name"], subject))
    return polars.DataFrame(rows, schema=dict.fromkeys(COLUMNS, polars.String), orient="row")


measure(_tool_calls, len)
