"""Running the command that a stop rule demands. It is the only thing that the guard ever runs for a rule."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile

from ..action import Ran

_BYTES_SHOWN = 3000


def run(command: str, folder: str, seconds: float) -> Ran:
    """Run a command in a shell, and end it with all that it started when its time is up."""
    # With a pipe, a server that the command leaves running would keep the hook waiting.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            failure = f"it exits with {code}" if (code := process.wait(seconds)) else ""
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            failure = f"it did not finish within {seconds:.0f} s"
        skipped = output.seek(max(0, output.seek(0, os.SEEK_END) - _BYTES_SHOWN))
        text = output.read().decode(errors="replace")
    # A line that is cut off could hold the end of a secret, which masking would not know.
    return {"command": command, "failure": failure, "output": text.partition("\n")[2] if skipped else text}
