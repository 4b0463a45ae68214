"""Watches a run from outside, and whatever it starts."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path


def living_in(folder):
    """The processes whose working folder this is. A run's workers inherit its own."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            if Path(os.readlink(link)) == folder.resolve():
                found.append(int(link.parent.name))
    return found


def wait_until(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


@contextlib.contextmanager
def running(build, folder, *arguments):
    """In a process group of its own, as a shell would start it."""
    command = [str(word) for word in (build / "bin" / "opsieve", *arguments)]
    with subprocess.Popen(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A job in the background of a script would inherit it ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()
