import sys
from datetime import datetime
from pathlib import Path

from threadline import Audit, History

home = Path(sys.argv[1])
for session in History(home=home).list().sessions:
    at: datetime = session.last_active_at
    print(at.date(), session.title)
commands: list[str | None] = [call.command for call in Audit(homes=[home]).tool_calls()]
assert "cat .env" in commands
