"""The two databases, each with the Meltano loader that fills it."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import duckdb
import psycopg
from psycopg.rows import dict_row

NO_DOWNLOADS = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(command, log, ready, stop=signal.SIGKILL, **options):
    """A server, from when its log holds `ready`."""
    with (
        log.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out, env={}, **options) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while ready not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield
        finally:
            server.send_signal(stop)


def postgres_programs():
    """Debian keeps them off the PATH."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = shutil.which("initdb") or max(debian, key=lambda path: float(path.parts[-3]))
    return Path(initdb).resolve().parent


@contextmanager
def postgres_cluster():
    """Yields the connection settings of a new cluster, which is gone afterwards."""
    programs = postgres_programs()
    # Not under pytest's folder, which no other user may enter.
    with tempfile.TemporaryDirectory(prefix="interop-postgres-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

        password = uuid.uuid4().hex
        Path(folder, "password").write_text(password)
        Path(folder, "password").chmod(0o644)
        create = [programs / "initdb", "-D", "data", "--username=loader", "--pwfile=password"]
        create += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(create, env={}, check=True, stdout=subprocess.DEVNULL, **options)

        port = free_port()
        serve = [programs / "postgres", "-D", "data", f"--port={port}", "--timezone=UTC"]
        serve += ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
        log = Path(folder, "log")
        with running(serve, log, "ready to accept connections", signal.SIGINT, **options):
            yield {"host": "127.0.0.1", "port": port, "user": "loader", "password": password}


class Postgres:
    """A new database in the cluster. Its target stamps each row with its load time by default."""

    name = "postgres"
    stamping = {}

    def __init__(self, cluster):
        self.cluster = cluster
        self.database = f"warehouse_{uuid.uuid4().hex}"
        with psycopg.connect(**cluster, dbname="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {self.database}")
        self.loader = {
            "name": "target-postgres",
            "namespace": "target_postgres",
            "executable": os.environ["TARGET_POSTGRES"],
            "config": cluster | {"database": self.database, "default_target_schema": "landing"},
        }

    def connect(self):
        return psycopg.connect(**self.cluster, dbname=self.database, row_factory=dict_row)

    def execute(self, sql):
        with self.connect() as connection:
            connection.execute(sql)

    def query(self, sql):
        with self.connect() as connection:
            return connection.execute(sql).fetchall()

    @contextmanager
    def refusing(self, table):
        self.execute(f"ALTER TABLE {table} ADD CONSTRAINT refuse CHECK (false) NOT VALID")
        yield
        self.execute(f"ALTER TABLE {table} DROP CONSTRAINT refuse")


class DuckDB:
    name = "duckdb"
    stamping = {"add_metadata_columns": True}

    def __init__(self, folder):
        self.path = folder / "warehouse.duckdb"
        self.loader = {
            "name": "target-duckdb",
            "namespace": "target_duckdb",
            "executable": str(Path(sys.executable).with_name("target-duckdb")),
            "config": {
                "path": str(self.path),
                "default_target_schema": "landing",
                "settings": NO_DOWNLOADS,
            },
        }

    def connect(self):
        return duckdb.connect(self.path, config=NO_DOWNLOADS)

    def execute(self, sql):
        with self.connect() as connection:
            connection.execute(sql)

    def query(self, sql):
        with self.connect() as connection:
            rows = connection.execute(sql).fetchall()
            names = [column[0] for column in connection.description]
        return [dict(zip(names, row)) for row in rows]

    def refusing(self, table):
        """Only one process can have the file open."""
        return self.connect()
