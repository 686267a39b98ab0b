"""A real, throwaway PostgreSQL cluster on loopback, for tests and benchmarks."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


def find_binaries():
    """The folder that holds initdb and pg_ctl, or None."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
    return newest and newest.parent


class Cluster:
    """Running inside its `with` block. Unless `durable`, it skips fsync to save time."""

    def __init__(self, binaries, durable=False):
        self.binaries, self.durable = binaries, durable
        self.password = secrets.token_hex(8)
        self.user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        self.names = (f"db{number}" for number in itertools.count())

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        (self.folder / "password").write_text(self.password)
        if self.user:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self.user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.run("initdb", "-U", "tester", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *exc_info):
        self.stop()
        shutil.rmtree(self.folder)

    def run(self, program, *arguments):
        command = [self.binaries / program, "-D", "data", *arguments]
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
        done = subprocess.run(
            command, cwd=self.folder, user=self.user, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{program} failed: {done.stdout}{done.stderr}"

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' {'' if self.durable else '-F'}"
        self.run("pg_ctl", "start", "--wait", "-l", "server.log", "-o", options)

    def stop(self):
        """Stop as a crash would, with no goodbye to clients and no checkpoint."""
        self.run("pg_ctl", "stop", "--wait", "-m", "immediate")

    def url(self, database):
        return f"postgresql://tester:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of a fresh, empty database."""
        import psycopg

        name = next(self.names)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@pytest.fixture(scope="session")
def postgres():
    """The running cluster."""
    binaries = find_binaries()
    if not binaries:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("PostgreSQL is not installed: initdb is neither on PATH nor under /usr/lib/postgresql")
    with Cluster(binaries) as cluster:
        yield cluster


@pytest.fixture
def postgres_url(postgres):
    """The URL of an empty database of this test's own."""
    return postgres.new_database()


@pytest.fixture(params=["jsonl", "sqlite", "postgres"])
def location(request, tmp_path):
    """A place for a new log, on each backend in turn."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / {"jsonl": "log.jsonl", "sqlite": "log.db"}[request.param])
