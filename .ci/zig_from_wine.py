"""Stands in for ``python -m ziglang`` under Wine, where Zig's file locks fail.

It hands the same arguments to the Linux build of the same Zig, which $LINUX_ZIG names. Wine can
start a Linux program but not wait for it, so the result comes back through a file.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def on_linux(argument: object) -> str:
    return str(argument).replace("Z:\\", "/").replace("\\", "/")


with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
    script, log, status = (Path(folder, name) for name in ("script", "log", "status"))
    command = shlex.join([os.environ["LINUX_ZIG"], *map(on_linux, sys.argv[1:])])
    lines = ['cd "$(dirname "$0")"', f"(cd .. && {command}) >log 2>&1", "echo $? >s && mv s status"]
    script.write_text("\n".join(lines), newline="\n")
    subprocess.run(["start.exe", "/unix", "/bin/sh", on_linux(script)], check=True)
    deadline = time.monotonic() + 900
    while not status.exists() and time.monotonic() < deadline:
        time.sleep(0.2)
    print(log.read_text(), file=sys.stderr)
    sys.exit(int(status.read_text()))
