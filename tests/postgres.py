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


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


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
        self.port = free_port()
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


@pytest.fixture
def pooled_url(postgres, postgres_url):
    """The same database behind PgBouncer in transaction mode, whose clients share a few sessions."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is not installed")
    port, folder = free_port(), postgres.folder
    (folder / "users").write_text(f'"tester" "{postgres.password}"\n')
    (folder / "pool.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = plain\nauth_file = users\n"
        "pool_mode = transaction\ndefault_pool_size = 3\nlog_connections = 0\nlog_disconnections = 0\n"
    )
    command = [program, "pool.ini"]
    with subprocess.Popen(command, cwd=folder, user=postgres.user, stderr=subprocess.PIPE, text=True) as pool:
        try:
            assert any("listening on" in line for line in pool.stderr), "PgBouncer did not start"
            yield postgres_url.replace(f":{postgres.port}/", f":{port}/")
        finally:
            pool.kill()
