"""Programs that start another program, such as `sudo`, `xargs`, `poetry run` and `docker exec`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from ..rules.programs import CLUSTER_OPTIONS, DOCKER_OPTIONS, GIT_OPTIONS
from .command import Command, Feed, Listed, into
from .options import Arguments
from .words import Word

_UV = (
    "-p -w -i -f -P -C --python --with --with-editable --with-requirements --extra --no-extra --group "
    "--no-group --only-group --package --project --directory --env-file --index --default-index --index-url "
    "--extra-index-url --find-links --index-strategy --keyring-provider --upgrade-package --resolution "
    "--prerelease --fork-strategy --exclude-newer --exclude-newer-package --reinstall-package --link-mode "
    "--config-setting --config-settings-package --no-build-isolation-package --no-build-package "
    "--no-binary-package --cache-dir --refresh-package --color --config-file --allow-insecure-host "
    "--python-platform --python-preference --from"
)
_NODE = "-p -w -C -F --package --workspace --prefix --dir --filter --cwd"
_CONTAINER = (
    f"{DOCKER_OPTIONS} -e -u -w -v -m -h --env --user --workdir --volume --publish --name --network --net "
    "--entrypoint --mount --platform --label --index --memory --cpus --hostname --restart --add-host --gpus "
    "--cap-add --device --pull --link --volumes-from --shm-size"
)
# For each wrapper: the options that take a value, and the subcommands after which the inner command stands.
_WRAPPERS: dict[str, tuple[str, Sequence[str]]] = {
    "sudo": (
        "-u -g -h -p -a -c -C -D -R -T -U -r -t --user --group --host --prompt --close-from --chdir "
        "--chroot --command-timeout --other-user --role --type",
        (),
    ),
    "doas": ("-u -C -a", ()),
    "env": ("-u -C -S -P -a --unset --chdir --split-string --argv0", ()),
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "cross-env", "chronic"), ("", ())),
    "exec": ("-a", ()),
    "nice": ("-n --adjustment", ()),
    "ionice": ("-c -n --class --classdata", ()),
    "stdbuf": ("-i -o -e", ()),
    "flock": ("-w -E --timeout", ()),
    "watch": ("-n --interval", ()),
    "time": ("-f -o --format --output", ()),
    "timeout": ("-s -k --signal --kill-after", ()),
    "xargs": (
        "-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars "
        "--process-slot-var",
        (),
    ),
    "parallel": ("-j -n -I --jobs", ()),
    "dotenv": ("-e -f -v --file", ("run", "")),
    "uv": (_UV, ("run", "tool run")),
    "uvx": (_UV, ()),
    **dict.fromkeys(("npx", "pnpx", "bunx"), (_NODE, ())),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), (_NODE, ("exec", "dlx", "x"))),
    **dict.fromkeys(("poetry", "pipenv", "pdm", "hatch", "rye"), ("-C -P --directory --project", ("run",))),
    "pipx": ("--spec --python", ("run",)),
    **dict.fromkeys(("conda", "mamba", "micromamba", "pixi"), ("-n -p -e --name --prefix --cwd", ("run",))),
    **dict.fromkeys(("bundle", "composer", "direnv", "mise", "asdf", "aws-vault"), ("", ("exec",))),
    **dict.fromkeys(("op", "doppler", "railway"), ("-p -c --env-file --project --config", ("run",))),
    **dict.fromkeys(
        ("docker", "podman", "nerdctl"),
        (_CONTAINER, ("exec", "run", "container exec", "container run", "compose exec", "compose run")),
    ),
    **dict.fromkeys(("docker-compose", "podman-compose"), (_CONTAINER, ("exec", "run"))),
    **dict.fromkeys(("kubectl", "oc"), (CLUSTER_OPTIONS, ("exec",))),
    "heroku": ("-a -r --app --remote", ("run",)),
    "ssh": ("-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", ()),
    "git": (GIT_OPTIONS, ("submodule foreach", "bisect run")),
}
_CONTAINERS = ("docker", "podman", "nerdctl", "docker-compose", "podman-compose")
_REMOTE = (*_CONTAINERS, "kubectl", "oc", "heroku", "ssh")
# These take one operand, such as a duration or a host, before the inner command.
_ONE_OPERAND = (*_CONTAINERS, "timeout", "flock", "direnv", "ssh", "aws-vault")
# These join their operands and hand them to a shell.
_THROUGH_A_SHELL = ("ssh", "watch", "git", "heroku")
_CHANGES_FOLDER = {"sudo": ("-D", "--chdir"), "env": ("-C", "--chdir"), "uv": ("--directory",)}
# `yarn prisma` starts an installed tool, while `yarn install` starts no `install`.
_NODE_TOOLS = "prisma drizzle-kit knex sequelize typeorm supabase rimraf lerna changeset vercel wrangler cdk"
FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def wrapped(command: Command) -> Iterator[Command]:
    """Each command that a wrapper starts."""
    program, words = command.program, command.words
    if program == "find":
        rest = iter(words)
        for word in rest:
            if word in FIND_ACTIONS:
                yield from _started(command, _with_names(find_action(rest), "{}", command))
    elif program.rstrip("0123456789.") == "python":
        at = next((at for at, word in enumerate(words) if at and (word == "-m" or word[:1] != "-")), 0)
        yield from _started(command, words[at + 1 :] if words[at] == "-m" else [])
    elif program == "su" and (script := Arguments(words[1:], "-c -s --command").get("-c", "--command")):
        yield from _started(command, [Word("sh"), Word("-c"), script])
    elif program in _WRAPPERS and (given := _own_arguments(command)):
        step = given.get(*_CHANGES_FOLDER.get(program, ()))
        yield from _started(command, _inner_words(command, given), step)


def _started(wrapper: Command, words: list[Word], step: Word | None = None) -> Iterator[Command]:
    settings = list(takewhile(is_assignment, words))
    if words := words[len(settings) :]:
        remote = wrapper.remote or wrapper.program in _REMOTE
        yield Command(
            words,
            None if remote else into(wrapper.folder, step),
            Feed() if wrapper.program in ("xargs", "parallel") else wrapper.stdin,
            [*wrapper.env, *settings],
            remote=remote,
        )


def _own_arguments(command: Command) -> Arguments | None:
    """The wrapper's options, with what follows its subcommand as operands. None for another subcommand."""
    valued, subcommands = _WRAPPERS[command.program]
    attached = "-i -l -e" if command.program == "xargs" else ""
    for subcommand in subcommands or ("",):
        given = Arguments(command.words[1:], valued, attached=attached, ordered=True)
        for name in subcommand.split():
            if given.operands[:1] != [name]:
                break
            earlier, given = given, Arguments(given.operands[1:], valued, ordered=True)
            given.options = earlier.options | given.options
        else:
            return given
    given = Arguments(command.words[1:], valued, ordered=True)
    runs_a_tool = valued is _NODE and set(given.operands[:1]) & set(_NODE_TOOLS.split())
    return given if runs_a_tool else None


def _inner_words(command: Command, given: Arguments) -> list[Word]:
    program, words, inner = command.program, command.words, given.operands
    if program == "command" and given.has("-v", "-V"):
        return []
    if program in ("kubectl", "oc", "mise", "aws-vault") and "--" in words:
        return words[words.index(Word("--")) + 1 :]
    if program in ("xargs", "parallel"):
        mark = given.get("-I", "-J", "-i", "--replace")
        lister = None if given.has("-a", "--arg-file") else command.stdin.source
        if mark is None and inner and not any("{}" in word for word in inner):
            return [*inner, Listed.by(lister)]
        return _with_names(inner, mark or "{}", lister)
    if program == "env" and (line := given.get("-S", "--split-string")):
        # The words of the line take its place among the arguments.
        at = next(at for at, word in enumerate(words) if at and word.endswith(line))
        return [words[0], *(Word(word.strip("'\"")) for word in line.split()), *words[at + 1 :]]
    if program == "env" and inner[:1] == ["-"]:
        return [words[0], *inner[1:]]
    if program == "env" and inner and ".env" in (inner[0].substitution or ""):
        return inner[1:]  # `env $(cat .env) pytest` gives settings, and no program
    if program in _ONE_OPERAND:
        inner = Arguments(inner[1:], _WRAPPERS[program][0], ordered=True).operands
    if program in _THROUGH_A_SHELL and inner:
        return [Word("sh"), Word("-c"), Word(" ".join(word.shape for word in inner))]
    if program == "ssh" and command.stdin.text:
        return [Word("sh")]
    if inner and "@" in inner[0][1:] and inner[0].is_literal and not is_assignment(inner[0]):
        return [Word(inner[0].rpartition("@")[0]), *inner[1:]]  # as in `npx prisma@5`
    return inner


def _with_names(words: list[Word], mark: str, lister: Command | None) -> list[Word]:
    """The words with the mark that find or xargs replaces. Inside a longer word its value stays unknown."""
    unknown = Word.expansion("${found}").shape
    return [
        Listed.by(lister) if word == mark else Word(word.replace(mark, unknown)) if mark in word else word
        for word in words
    ]


def find_action(rest: Iterator[Word]) -> list[Word]:
    """Take the words of one `-exec` from the rest of a `find` command."""
    words: list[Word] = []
    # `+` ends the command only after `{}`.
    words.extend(takewhile(lambda word: word != ";" and (word != "+" or words[-1:] != ["{}"]), rest))
    return words


def is_assignment(word: str) -> bool:
    """Whether a word has the form `NAME=value`."""
    name, has_value, _ = word.partition("=")
    return bool(has_value) and name.isidentifier()
