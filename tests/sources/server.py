"""A real PostgreSQL server, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

PASSWORD = "PASSWORD-of-the-tests"
_NUMBERS = count()


@dataclass(frozen=True)
class Server:
    programs: Path
    port: int

    def run(self, program, database, *arguments, sql=""):
        place = ("-h", "127.0.0.1", "-p", str(self.port), "-U", "owner", "-d", database)
        return subprocess.run(
            [self.programs / program, *place, *arguments],
            input=sql.encode(),
            stdout=subprocess.PIPE,
            env={"PGCLIENTENCODING": "UTF8", "PGPASSWORD": PASSWORD},
            check=True,
        ).stdout

    def create(self, sql="", like="template1"):
        name = f"db{next(_NUMBERS)}"
        Database(self, "postgres").psql(f"CREATE DATABASE {name} TEMPLATE {like}")
        database = Database(self, name)
        database.psql(sql)
        return database


@dataclass(frozen=True)
class Database:
    server: Server
    name: str

    def address(self, login=f"owner:{PASSWORD}"):
        return f"postgresql://{login}@127.0.0.1:{self.server.port}/{self.name}"

    def psql(self, sql):
        """What the statements give, as CSV."""
        return self.server.run("psql", self.name, "-qX", "--csv", "-v", "ON_ERROR_STOP=1", sql=sql)

    def dump(self, *arguments):
        return self.server.run("pg_dump", self.name, *arguments)

    def copy(self, changes=""):
        return self.server.create(changes, like=self.name)


@contextmanager
def running_server(programs):
    # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True, user=user, cwd=folder)

        Path(folder, "password").write_text(PASSWORD)
        login = ("--username=owner", "--pwfile=password", "--auth=scram-sha-256")
        run("initdb", "--no-sync", "--encoding=UTF8", "--no-locale", *login)
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield Server(programs, port)
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
