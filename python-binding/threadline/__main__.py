"""The `threadline` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python would only note a Ctrl-C, and act on it once the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
