"""A real PostgreSQL on loopback, in a folder of its own. The tests use it too."""

import itertools
import os
import shutil
import subprocess
import tempfile
from typing import Any, Self

import psycopg

from benchmarks.driving import free_port


def run(url: str, statements: Any) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statements)


class Postgres:
    def __init__(self, durable: bool = True) -> None:
        """Without `durable` it is quicker, and survives its own crash but no power cut."""
        self._fsync = "on" if durable else "off"

    def __enter__(self) -> Self:
        self._folder, self._port = tempfile.mkdtemp(), free_port()
        self._names = (f"test_{i}" for i in itertools.count())
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self) -> str:
        server, name = f"postgresql://postgres@127.0.0.1:{self._port}", next(self._names)
        run(f"{server}/postgres", f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        command = [shutil.which(program) or program, "--pgdata", self._folder, *arguments]
        subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )
