"""A real PostgreSQL on loopback, in a folder of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
from glob import glob
from itertools import count

import psycopg

from tests.support.programs import need


class Postgres:
    def __init__(self):
        # Debian keeps the server's programs off PATH.
        folders = [*sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True), os.environ["PATH"]]
        self._pg_ctl = need("pg_ctl", os.pathsep.join(folders))
        self._folder = tempfile.mkdtemp(prefix="dockyard-postgres-")
        self._names = count()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]

    def __enter__(self):
        self._control("initdb", "-o", "--username=yard --auth=trust --no-sync --no-locale -E UTF8")
        self.start()
        return self

    def __exit__(self, *exception):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -c unix_socket_directories="
        self._control("start", "--wait", "--log", f"{self._folder}/log", "-o", options)

    def crash(self):
        self._control("stop", "--wait", "--mode", "immediate")

    def new_database(self):
        name = f"test_{next(self._names)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://yard:swordfish@127.0.0.1:{self._port}/{database}"

    def _control(self, *arguments):
        command = [self._pg_ctl, "--silent", "--pgdata", f"{self._folder}/data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True)
