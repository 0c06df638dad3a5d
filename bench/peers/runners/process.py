"""Times a whole process. Arguments: COMMAND..."""

import resource
import subprocess

from .timing import ARGUMENTS, repeat, report

seconds, output = repeat(lambda: subprocess.check_output(ARGUMENTS))
# Linux counts a child from before its `exec`, so no peak is below this interpreter's own, about 12 MB.
report(seconds, output.decode(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
