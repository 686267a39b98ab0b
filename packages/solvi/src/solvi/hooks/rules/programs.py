"""What is known of common programs' command lines, so that a pattern reads them as the program would."""

from __future__ import annotations

from collections.abc import Sequence

GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"
DOCKER_OPTIONS = (
    "-H -c -f -p -l --host --context --config --log-level --file --project-name --project-directory "
    "--profile --env-file"
)
CLUSTER_OPTIONS = "-n -c -l -o -s --namespace --context --kubeconfig --container --selector --output --server"

# The options that take a value, by program or by git's subcommand.
_VALUED = {
    "git": GIT_OPTIONS,
    "git clean": "-e --exclude",
    "git commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer",
    "git merge": "-m -F -s -X --message",
    "git tag": "-m -F -u --message",
    "git stash": "-m --message",
    "git push": "-o --push-option --repo",
    "git checkout": "-b -B --orphan",
    "git switch": "-c -C --create --force-create --orphan",
    "git restore": "-s --source",
    "git branch": "-u --set-upstream-to",
    "git worktree": "-b -B",
    "git log": "-n -S -G -L --grep --author",
    "kubectl": CLUSTER_OPTIONS,
    "helm": "-n -f --namespace --values --set --kube-context",
    "psql": "-c -d -f -h -p -U -v -o -F -P --command",
    "mysql": "-e -u -h -P -D --execute",
    "curl": "-X -H -d -o -u -A -F -T -b -c -e -m -w",
    "rsync": "-e -f --exclude --include",
    "sed": "-e -f",
    "grep": "-e -f -m -A -B -C",
    "pytest": "-k -m -p -c -o -n",
}
# These take any unambiguous start of a long option for the whole of it.
_ABBREVIATING = "git rm cp mv ln chmod chown chgrp shred truncate sed tar wget psql dropdb pip pip3"
# Whole options of their own, though a longer option starts the same way.
_WHOLE = ("--all", "--set", "--no", "--form", "--tag", "--merge")
# These act on each operand separately, after this many operands that say what to do.
_TARGETS_AFTER = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "shred", "truncate", "rimraf", "trash", "cat", "kill"), 0),
    **dict.fromkeys(("chmod", "chown", "chgrp", "docker rm", "docker rmi", "helm uninstall"), 1),
    **dict.fromkeys(("git rm", "git add", "git clean", "git restore", "git branch", "git tag"), 1),
    **dict.fromkeys(("git push", "docker volume", "docker image", "docker container", "kubectl delete"), 2),
}


def program_name(word: str) -> str:
    """The base name of a program."""
    return word.rpartition("/")[2].removesuffix(".exe")


def is_flag(word: str) -> bool:
    """Whether a word is an option."""
    return word.startswith("-") and word != "-"


class Operand:
    """An operand, or what may be the value of the `flag` before it. `at` is its place among the words."""

    def __init__(self, text: str, at: int, flag: str = "", *, is_value: bool = False) -> None:
        self.text, self.at, self.flag = text, at, flag
        self.is_value = is_value  # it certainly is the flag's value


class CommandLine:
    """A simple command's words, sorted into every spelling of its flags and its operands."""

    def __init__(self, words: Sequence[str], env: Sequence[str] = ()) -> None:
        self.words, self.env, self.program = words, env, program_name(words[0])
        self.flags: set[str] = set()
        self.operands: list[Operand] = []
        self._valued = _VALUED.get(self.program, "").split()
        self._subcommand = ""
        waiting = ""  # the flag that the next word may belong to
        for at, word in enumerate(words[1:], 1):
            if waiting in self._valued or "--" in self.flags or not is_flag(word):
                self._add_operand(Operand(word, at, waiting, is_value=waiting in self._valued))
                waiting = ""
            else:
                waiting = self._add_flag(word, at)

    def _add_operand(self, operand: Operand) -> None:
        self.operands.append(operand)
        if operand.flag.startswith("--"):
            self.flags.add(f"{operand.flag}={operand.text}")
        if not operand.is_value and not self._subcommand:
            self._subcommand = f"{self.program} {operand.text}"
            if self.program == "git":
                self._valued = _VALUED.get(self._subcommand, "").split()

    def _add_flag(self, word: str, at: int) -> str:
        """Note a word of flags. Returns the flag that the next word may be the value of."""
        name, has_value, value = word.partition("=")
        self.flags |= {word, name}
        for end, letter in enumerate("" if word.startswith("--") else word[1:], 2):
            if not letter.isalnum():
                break
            self.flags.add("-" + letter)
            if "-" + letter in self._valued:
                name, has_value, value = "-" + letter, word[end:], word[end:].removeprefix("=")
                break
        if has_value:
            self.operands.append(Operand(value, at, name, is_value=True))
        return "" if has_value or word == "--" else name

    def abbreviates(self, option: str) -> bool:
        """Whether one of the flags is a start of this long option which the program takes for all of it."""
        return (
            option.startswith("--")
            and self.program in _ABBREVIATING.split()
            and any(
                # `--force` is an option of its own, and no short form of `--force-with-lease`.
                len(flag) > 2
                and flag not in _WHOLE
                and option.startswith(flag)
                and option[len(flag) :][:1] != "-"
                for flag in self.flags
            )
        )

    def targets(self) -> list[Operand]:
        """The operands that the program acts on one by one, as `rm` does; none for most programs."""
        skipped = _TARGETS_AFTER.get(self.program, _TARGETS_AFTER.get(self._subcommand))
        return [] if skipped is None else [each for each in self.operands if not each.is_value][skipped:]

    def with_only(self, target: Operand) -> CommandLine:
        """The same command for just one of its targets. `build/../src` is read as `src`."""
        from posixpath import normpath

        others = {each.at for each in self.targets()} - {target.at}
        words = list(self.words)
        words[target.at] = normpath(target.text) if ".." in target.text.split("/") else target.text
        return CommandLine([word for at, word in enumerate(words) if at not in others], self.env)
