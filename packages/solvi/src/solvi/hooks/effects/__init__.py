"""What a shell command would do to the files on disk. Nothing here runs the command.

`gather` walks the commands that `shell` found and builds the action. `places` turns their words into paths,
with `listing` for the names that `find` and its like would print. `writes`, `reads` and `git_commands` know
which operands a program changes or shows. `losses` asks git which of those changes could not be undone.
"""
