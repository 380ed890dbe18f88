"""usage: meter.py FILE COMMAND...   Runs it, and writes its seconds and peak MB to FILE."""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT), f"{seconds} {megabytes}".encode())
sys.exit(os.waitstatus_to_exitcode(status))
