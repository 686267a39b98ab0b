import re
import shlex
from itertools import count
from unittest.mock import Mock, patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvi.hooks.rules.patterns import CommandPattern, wildcard_match
from solvi.hooks.rules.programs import CommandLine
from solvi.hooks.shell import syntax
from solvi.hooks.shell.script import Script
from tests.solvi.hooks.harness import CI, KEY, RULES_FILE

DENIED = [
    "git push origin +main",
    "git -c a=b push -uf origin",
    "/usr/bin/git push --force=1",
    "A=1 B='x y' git push -f",
    "g\\it \"pu\"sh $'-\\x66'",
    "git pu\\\nsh -f",
    "git push --{force,verbose}",
    "git push >out -f 2>&1",
    "ls\n\\git push -f",
    "a | b | c\ngit push -f >out",
    "a | b | c # note\ngit push -f <<<x",
    "a=1 b=2\nif x; then git push -f; fi",
    "git push -n -f; git push -f",
    "for i do git push -f; done",
    "case x in y) git push -f;; esac",
    "f() { git push -f; }",
    "time { git push -f; }",
    "! git push -f &",
    "echo `a` `git push -f`",
    "echo `a \\`git push -f\\``",
    "echo ${x:-`git push -f`}",
    "export A=$(git push -f)",
    "diff <(git push -f) x",
    "cat > $(git push -f)",
    "cat <<EOF\n`git push -f`\nEOF",
    'cat <<EOF\n"\'$(git push "-f")\'\nEOF',
    "cat <<A <<B; git push -f\na\nA\nb\nB",
    "cat <<EOF | x && git push -f\nEOF",
    "bash <<-'EOF'\n\tgit push -f\n\tEOF",
    "sudo sh -s -- a <<EOF\ngit push -f\nEOF",
    "zsh <<< 'git push -f'",
    "bash -e -o pipefail +x -c 'git push -f' name",
    'dash -c "cd $DIR && git push -f"',
    "eval git push -f",
    "env -i -u X - A=1 git push -f",
    "env -S 'git push' -f",
    "timeout -s KILL 5 nice -n3 nohup git push -f",
    "xargs -I{} -P 4 git push -f {}",
    "find . -exec ls {} + -exec git push -f \\;",
    "uv --quiet run --with a -p 3.12 -- git push -f",
    "git push -f\necho 'unclosed",
    "git push -f\r\n",
    r"echo $'\\'; git push -f; echo 'a'",
    "sh <<EOF\necho \\$(a) 'b'\ngit \\\npush -f\nEOF",
    "sh <<EOF\ngit \\\npush $REMOTE -f\nEOF",
]
ALLOWED = [
    "",
    "# git push -f",
    "git push -- -f",
    "git push --force-with-lease",
    "git stash push -f",
    "git --git-dir=x stash push -f",
    "git push origin main; rm -f a",
    "git push -fn",
    "sudo git push -f --dry-run",
    "echo git push -f",
    "echo '$(git push -f)' \"\\$(git push -f)\" '`git push -f`'",
    "cat <<EOF\ngit push -f \\$(git push -f) it's\nEOF",
    "cat <<'EOF' >notes.md\n$(git push -f) `git push -f`\nEOF",
    "x=$(cat <<\\EOF\n$(git push -f)\nEOF)",
    "command -v git push -f",
    "bash script.sh -c 'git push -f'",
    "cat data | bash script.sh; bash < script.sh",
    "ls | xargs bash -n",
    "find . -name git -o -name push -f",
    '$HOME/bin/tool; "$(dirname a)"/tool',
    "bash -c 'echo $1' _ \"$x\"",
    "grep a$|wc; echo == $% $a/$b.c ==; echo $((1<<2))",
    "[ a \\> b ] && [[ a =~ ^b$ ]] || x=$(y) 2>/dev/null",
    "git show stash@{0} HEAD^{tree}; cat - 2>&1 <>f",
]
UNREADABLE = [
    "$CMD a",
    '"$(which git)" push',
    "bin/${x}t",
    "`a`",
    'bash -c "$X"',
    'eval "$(a)"',
    "a | sudo bash -s",
    "a | (sh)",
    "a | xargs sh -c",
    "bash <(a)",
    "sh < <(a)",
]
UNPARSED = [
    "echo 'git push -f",
    "if a; then b",
    "a &&",
    "fi",
    "(a",
    "cat <<EOF\na",
    "bash -c 'echo \"'",
    "a\0b",
]


@pytest.mark.parametrize("command", DENIED)
def test_denied(repo, command):
    assert repo.shell(command) == "deny"


@pytest.mark.parametrize("command", ALLOWED)
def test_allowed(repo, command):
    assert repo.shell(command).reason == ""


@pytest.mark.parametrize("command", UNREADABLE + UNPARSED)
def test_unreadable(repo, command):
    assert repo.shell(command) == "ask"
    repo.rule(paths="locked")
    assert repo.shell(command) == ("ask" if command in UNPARSED else "allow")


def test_wrappers_are_matched_themselves(repo):
    repo.rule(commands=["sudo", "xargs -P", "uv run"])
    assert repo.shell("env sudo ls") == repo.shell("xargs -P4 ls") == repo.shell("uv run ls") == "deny"
    assert repo.shell("xargs ls") == "allow"


def test_nesting_has_a_limit(repo):
    assert "deep" in repo.shell("eval " * 40 + "ls").reason


def test_powershell_is_only_matched(repo):
    for command in ("$x = 1; git push -f", "& C:\\Git\\git.exe push `\n -f", "if ($a) { ls }\ngit push -f"):
        assert repo.shell(command, "PowerShell") == "deny"
    for command in ("Get-Item | % { $_.Name }", f"echo x > {CI}", "& $tool 'unclosed"):
        assert repo.shell(command, "PowerShell") == "allow"


def test_monitor_needs_no_command(repo):
    assert repo.send("pre-command", repo.payload("Monitor", {})) == "allow"
    assert repo.shell("git push -f", "Monitor") == "deny"


@pytest.mark.parametrize(
    ("pattern", "command", "matches"),
    [
        ("git push", "git -C app push origin", True),
        ("git push", "git stash push", False),
        ("git push origin main", "git push origin", False),
        ("git ... main", "git main", True),
        ("git ...", "git", True),
        ("git checkout -- .", "git checkout -- .", True),
        ("git checkout -- .", "git checkout .", False),
        ("rm -r -f ... /*", "rm a -fr /etc/x", True),
        ("rm -r", "rm --recursive", False),
        ("python* -m pip", "python3.12 -m pip", True),
        ("kubectl --context=prod*", "kubectl get --context=prod-1", True),
        ("./deploy.sh", "scripts/deploy.sh", True),
        ("ls a?", "ls ab", False),
        ("dbt run -t=prod", "dbt run -s x -t prod", True),
        ("dbt run -t=prod*", "dbt run -xt production", True),
        ("dbt run -t=prod", "dbt run -s prod -t dev", False),
        ("git commit -*f*", "git commit -m fix", False),
    ],
)
def test_patterns(pattern, command, matches):
    assert CommandPattern(pattern).matches(CommandLine(command.split())) is matches


@given(st.text("ab*", max_size=6), st.text("ab", max_size=6))
def test_wildcards_match_as_a_regex_would(glob, text):
    assert wildcard_match(glob, text) == bool(re.fullmatch(glob.replace("*", ".*"), text))


WRITES = [
    "find . -exec sed -i s/a/b/ {} +",
    f"echo x 2>{CI}",
    f"echo x >| {CI}",
    f"{{ a; }} &>> {CI}",
    f"> {CI}",
    f"a | sudo tee -a out {CI}",
    f"sed -ni.bak -e p {CI}",
    f"sed --in-place s/a/b/ {CI}",
    f"sed -i '' s/a/b/ {CI}",
    f"perl -pi -e s/a/b/ {CI}",
    f"truncate -s 0 {CI}",
    f"dd if=a of={CI}",
    f"cp a {CI}",
    "cp a .github/workflows",
    'cp "$X" .github/workflows/',
    "cp -t .github/workflows a",
    "cp -r backup/workflows .github",
    "cp -r backup/. .github",
    f"install -m 644 a {CI}",
    f"ln -sf a {CI}",
    "cd .github/workflows; ln -s ../../a",
    f"mv {CI} a",
    "mv .github old",
    "rm -rf .github",
    "rm -rf .g*b/",
    "rm .github/*/[cd]i.y?l",
    "rm .github/{a,workflows/ci.yml}",
    "rm -rf ..",
    "rm -rf .solvi",
    "rm ~/project/.claude/*",
    "cd .github && cd workflows && echo > ci.yml",
    f"(cd src); cd src; cd - 2>/dev/null; pushd src; popd; echo > {CI}",
    "env -C .github sh -c 'echo > workflows/ci.yml'",
    "echo > src/new.py",
    "cp -r src copy",
    f"echo {KEY} > a.ini",
    f"python3 -c \"open('{CI}', 'w')\"",
    f"python - <<'EOF'\n# it's\nPath(\"{RULES_FILE}\").unlink()\nEOF",
    f"node -e 'fs.rmSync(`./{CI}`)'",
    "cat a | apply_patch",
    "apply_patch <<EOF\nnonsense\nEOF",
]
HARMLESS = [
    f"cat {CI} < {CI} > out.txt 2>&1 >&2",
    f"sed s/a/b/ {CI}; perl -Mstrict -ne print {CI}",
    f"sed -i -f {CI} a",
    f"truncate -r {CI} a; dd if={CI} of=a",
    f"cp {CI} a; cp -r .github backup2; ln -s {CI} link",
    "rm -rf src src/app.py .cursor .github/ISSUES",
    "mv src/app.py old.txt",
    "rm '.github/*/ci.yml'",
    f"echo > $DIR/{CI}; cd $DIR; echo > {CI}",
    f"cd src && echo > {CI}",
    "(cd .github); echo > workflows/ci.yml",
    f"echo {KEY}; echo {KEY} > notes.md 2>/dev/null",
    "python -c \"print(open('src/app.py').read(), os.listdir('.'))\"",
    f"python tool.py -c \"'{CI}'\" <<EOF\n'{CI}'\nEOF",
    f"[[ a > {CI} ]]",
]


@pytest.mark.parametrize("command", WRITES + HARMLESS)
def test_shell_writes(repo, command):
    for name in (CI, "a", "src/app.py", "backup/workflows/ci.yml"):
        repo.put(name)
    answer = repo.shell(command)
    assert answer == ("ask" if command in WRITES else "allow"), answer.reason
    assert "internal error" not in answer.reason


def test_a_shell_write_points_to_the_edit_tool(repo):
    assert "edit tool" in repo.shell("tee app.py").reason


def test_a_removed_folder_is_read_only_where_a_lock_reaches(repo, monkeypatch):
    repo.put("node_modules/a/b.js")
    monkeypatch.setattr("os.walk", None)
    assert repo.shell("rm -rf node_modules") == "allow"


def test_a_patch_in_the_shell_is_an_edit(repo):
    patch = "*** Begin Patch\n*** Add File: 1.py\n+x = 1\n*** End Patch"
    assert repo.shell(f"apply_patch <<'EOF'\n{patch}\nEOF") == "allow"
    assert repo.shell(f"cd migrations && apply_patch <<EOF\n{patch}\nEOF") == "deny"


QUOTINGS = [
    str,
    "'{}'".format,
    '"{}"'.format,
    "\\{}".format,
    "$'{}'".format,
    lambda word: f"{word[0]}''{word[1:]}",
    lambda word: f"{word[0]}\\\n{word[1:]}",
]
WRAPPERS = [
    "sudo -u x",
    "doas",
    "env A=1",
    "command",
    "exec",
    "nohup",
    "nice -n 1",
    "time",
    "timeout 5",
    "xargs -n1",
    "uv run",
]
CHAINS = [
    "a; {}",
    "{} && b",
    "a || {}",
    "a | b | {}",
    "a | b | c\n{} >out",
    "a & {}",
    "( {} )",
    "{{ {}; }}",
    "if a; then {}; fi",
    "while a\ndo\n{}\ndone",
    'echo "$( {} )"',
    "cat <( {} )",
]
_delimiters = count()


def in_here_document(script):
    delimiter = f"END{next(_delimiters)}"
    return f"( sh <<'{delimiter}'\n{script}\n{delimiter}\n)"


NESTINGS = [
    *(chain.format for chain in CHAINS),
    lambda script: f"bash -lc {shlex.quote(script)}",
    lambda script: f"eval {shlex.quote(script)}",
    lambda script: f"sh <<< {shlex.quote(script)}",
    lambda script: "echo `{}`".format(re.sub(r"[\\`$]", r"\\\g<0>", script)),
    in_here_document,
]


@given(st.data(), st.sampled_from(["-f", "--force", "-uf", "--force-with-lease"]))
def test_a_command_keeps_its_verdict_in_any_disguise(repo, data, flag):
    words = ["git", "push", *data.draw(st.permutations([flag, "-v", "origin"]))]
    quoted = [data.draw(st.sampled_from(QUOTINGS))(word) for word in words]
    script = " ".join(data.draw(st.lists(st.sampled_from(WRAPPERS), max_size=3)) + quoted)
    for nest in data.draw(st.lists(st.sampled_from(NESTINGS), max_size=3)):
        script = nest(script)
    assert repo.shell(script) == ("allow" if flag == "--force-with-lease" else "deny"), script


@given(st.lists(st.text("a1 -=$#\"'\\`{}[]()<>|&;*~%\né", max_size=4), max_size=4), st.data())
def test_quoted_words_are_read_back_exactly(words, data):
    quotings = [
        shlex.quote,
        lambda word: '"{}"'.format(re.sub(r'[$`"\\]', r"\\\g<0>", word)),
        lambda word: "".join("'\n'" if char == "\n" else "\\" + char for char in word) or "''",
    ]
    script = Script(" ".join(["x", *(data.draw(st.sampled_from(quotings))(word) for word in words)]), False)
    assert (script.unparsed, [command.words for command in script.commands]) == ([], [["x", *words]])


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("echo ${x#$(git push -f)}", "deny"),
        ('echo "${x%a`git push -f`}"', "deny"),
        ("echo ${x/$(git push -f)/b}", "deny"),
        ("echo ${x^^$(git push -f)}", "deny"),
        ("echo ${x:$(git push -f):1}", "deny"),
        ("[[ a =~ ^b$(git push -f) ]]", "deny"),
        ("[[ a == b*$(git push -f) ]]", "deny"),
        ('echo "${f#$(pwd)/}" ${f#"$(pwd)"/} "${f%$(basename "$f")}"', "allow"),
        ("[[ $a =~ ^(b$|c$) ]]", "allow"),
        ('echo ${x:$i:1} "${x:0:$((n-1))}" ${a[@]:$i} ${x:${#y}}', "allow"),
        ('echo $((10#$x)) "$(( 10#$h * 60 + 10#${m} ))"', "allow"),
    ],
)
def test_expansions_are_read_to_the_inside(repo, command, outcome):
    assert repo.shell(command) == outcome


@pytest.mark.parametrize("start", ["cd /tmp | cat;", "ls | cd /tmp;", "cd /tmp &"])
def test_a_cd_in_a_shell_of_its_own_moves_nothing(repo, start):
    assert repo.shell(f"{start} rm .claude/solvi-rules.toml") == "ask"


@pytest.mark.parametrize(
    ("reader", "body", "outcome"),
    [
        ("python3", "open('.claude/settings.json')", "ask"),
        ("uv run python -", "open('.claude/settings.json')", "ask"),
        ("python3", "f\"{open('.claude/settings.json').read()}\"", "ask"),
        ("wc -l | python3", "open('.claude/settings.json')", "allow"),
        ("apply_patch", "*** Begin Patch\n*** Add File: a.py\n+eval(x)\n*** End Patch", "deny"),
    ],
)
def test_a_here_document_is_followed_through_cat(repo, reader, body, outcome):
    assert repo.shell(f"cat <<'EOF' | {reader}\n{body}\nEOF") == outcome


def test_a_plain_word_in_a_locked_folder_is_no_path(repo):
    repo.put(".github/workflows/OWNERS")
    assert repo.shell("cd .github/workflows && python -c \"print('ok')\"") == "allow"
    assert repo.shell("cd .github/workflows && python -c \"open('OWNERS')\"") == "ask"
    assert repo.shell("cd .github/workflows && python -c \"open('new.yml', 'w')\"") == "ask"


@pytest.mark.parametrize(
    "text",
    [
        "cat <<E\n# @\nE",
        "cat <<E # a comment\n#!/bin/sh @\nE",
        "cat <<E\n$a\n  ## b @\n# c\nE",
        'echo "# @"',
        'echo "$a # @\n"',
        'echo "#@"\necho "b"',
        "echo ${a//b@/c}",
    ],
)
@pytest.mark.parametrize("form", ["$({})", "`{}`"])
def test_a_substitution_runs_where_the_grammar_sees_plain_text(repo, text, form):
    assert repo.shell(text.replace("@", form.format("git push -f"))) == "deny"
    assert repo.shell(text.replace("@", form.format("pwd"))) == "allow"


def test_operators_in_a_default_value_are_text(repo):
    assert repo.shell('echo ${url:-a?b=1&c=2} "${x:-a|b;c}"') == "allow"
    assert repo.shell("echo ${x:-a;$(git push -f)}") == "deny"


@pytest.mark.parametrize(
    ("start", "outcome"),
    [
        ("cd missing;", "ask"),
        ("cd /no/such/folder 2>/dev/null\n", "ask"),
        ("pushd missing && ls;", "ask"),
        ("cd missing || true;", "ask"),
        ("cd src; cd missing; cd ..;", "ask"),
        ("cd missing && cd other;", "ask"),
        ("cd src;", "allow"),
        ("cd src; cd /no/such/folder;", "allow"),
        ("cd missing &&", "allow"),
        ("cd missing && { ls; ls; } &&", "allow"),
        ("cd missing || exit 1;", "allow"),
        ("set -euo pipefail; cd missing;", "allow"),
        ("git clone ../missing.git; cd missing;", "allow"),
    ],
)
def test_a_cd_that_fails_leaves_the_shell_where_it_was(repo, start, outcome):
    repo.put(CI)
    repo.put("src/a")
    assert repo.shell(f"{start} rm -r .github") == repo.shell(f"{start} echo > {CI}") == outcome


def test_a_tested_cd_is_trusted(repo):
    assert repo.shell(f"if cd missing; then rm {CI}; fi") == "allow"


STATEMENTS = [
    "echo `a` `b`",
    "a=1 b=2",
    "\\ls | a | b",
    "cp $a/$b.c \\\n  d",
    "if a; then\n  b `c`\nfi",
    "echo 'a\n`b`\nc' # `d`",
    'echo "a\n`b`\n"',
    "echo `a\nb\nc`",
    "a &&\n\n  b |\n  c",
    "f()\n{\n  a\n}",
    "cat <<E\n`a`\n'\nE",
    "",
]


@given(st.lists(st.sampled_from(STATEMENTS), min_size=6, max_size=12))
@settings(max_examples=25)
def test_respelling_in_blocks_reads_the_same_commands(statements):
    def read(block_lines):
        with patch.object(syntax, "_BLOCK_LINES", block_lines):
            script = Script("\n".join(statements), False)
        return [command.words[0] for command in script.commands], script.unparsed

    assert read(2) == read(1000)


def test_a_long_script_is_not_parsed_whole_for_each_backtick():
    text = "echo `date`\n" * 300
    with patch.object(syntax, "_parser", return_value=Mock(wraps=syntax._parser())) as parser:
        assert len(Script(text, False).commands) == 600
    assert sum(len(call.args[0]) for call in parser().parse.call_args_list) < 40 * len(text)
