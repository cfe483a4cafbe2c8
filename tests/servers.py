"""Servers of the tests' own, on loopback."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import paramiko
import pytest

PATIENCE_SECONDS = 600


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(look, explain=str):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.2)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(*words, log, **options):
    """A process in a group of its own, none of which outlives the test."""
    with log.open("ab") as out:
        process = subprocess.Popen(list(map(str, words)), stdout=out, stderr=out, start_new_session=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(120)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def postgres_bin():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), key=lambda path: float(path.parts[-3]))
    if not found:
        pytest.skip("no PostgreSQL to start: install Debian's postgresql")
    return found[-1].parent


@contextlib.contextmanager
def open_folder():
    """Under root, PostgreSQL runs as the user postgres, who cannot enter pytest's folders."""
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        yield Path(folder)


class OwnPostgres:
    """One that a test may crash."""

    def __init__(self, folder):
        self._bin, self._folder, self._port = postgres_bin(), folder, free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale", "C", "--no-sync")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        self._run("pg_ctl", "-l", self._folder / "log", "-o", options, "-t", PATIENCE_SECONDS, "start")

    def crash(self):
        self._run("pg_ctl", "-m", "immediate", "stop")

    def _run(self, program, *words):
        command = [self._bin / program, "-D", self._folder / "data", *map(str, words)]
        user = "postgres" if os.geteuid() == 0 else None
        subprocess.run(command, user=user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


class Sftp:
    """Serves one folder, to be read by the user `sender`."""

    password = "open-sesame-7"

    def __init__(self, folder):
        self.folder, self.key, self._transports = folder, paramiko.ECDSAKey.generate(), []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def url(self, password):
        return f"sftp://sender:{password}@127.0.0.1:{self.port}/drop"

    def hang_up(self):
        while self._transports:
            self._transports.pop().close()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.hang_up()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                transport = paramiko.Transport(self._listener.accept()[0])
                transport.add_server_key(self.key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, _Files, self.folder)
                self._transports.append(transport)
                transport.start_server(threading.Event(), _Door())


class _Door(paramiko.ServerInterface):
    def check_auth_password(self, username, password):
        return paramiko.AUTH_SUCCESSFUL if (username, password) == ("sender", Sftp.password) else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class _Files(paramiko.SFTPServerInterface):
    def __init__(self, server, folder):
        self._folder = folder

    def list_folder(self, path):
        return [paramiko.SFTPAttributes.from_stat(file.stat(), file.name) for file in self._folder.iterdir()]

    def stat(self, path):
        return paramiko.SFTPAttributes.from_stat((self._folder / Path(path).name).stat())

    def open(self, path, flags, attr):
        handle = paramiko.SFTPHandle()
        handle.readfile = (self._folder / Path(path).name).open("rb")
        return handle
