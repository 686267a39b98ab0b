"""The `solvi` command."""

import gc
import os
import sys

# An agent waits for these on every edit, command and prompt, so they bypass the CLI's imports.
_HOOK_VERBS = ("pre-edit", "pre-command", "pre-tool", "turn-start", "post-command", "pre-stop", "pick-skill")


def main() -> None:
    """Run the command line in `sys.argv`."""
    if len(sys.argv) > 2 and sys.argv[1] == "hook" and sys.argv[2] in _HOOK_VERBS:
        # The process is short: looking for garbage would only cost time.
        gc.disable()
        from .hooks.entry import run

        run(sys.argv[2], sys.argv[3:])
        # The log is closed by now, so taking the interpreter apart would only keep the agent waiting.
        sys.stdout.flush()
        os._exit(0)
    else:
        from . import cli

        cli.main()


if __name__ == "__main__":
    main()
