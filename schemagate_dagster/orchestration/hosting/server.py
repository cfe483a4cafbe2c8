"""`dagster dev` as a child process: on loopback, reloaded when the YAML changes, and stopped with all it started."""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain.errors import Unavailable
from schemagate_dagster.orchestration.catalog import SITE_VARIABLE
from schemagate_dagster.orchestration.hosting import home
from schemagate_dagster.orchestration.hosting.standalone import DOWNSTREAM_FILE, PROJECT_VARIABLE

HOST = "127.0.0.1"
_WATCHED = ("feeds/*/feed.yaml", "schemas/*.y*ml", "schemagate.yaml", DOWNSTREAM_FILE)
_LOCATIONS = "{ workspaceOrError { ... on Workspace { locationEntries { name } } } }"
_RELOAD = "mutation($name: String!) { reloadRepositoryLocation(repositoryLocationName: $name) { __typename } }"
_POLL_SECONDS = 1
_ANSWER_SECONDS = 300
"""A reload answers only when it is done, which takes a while with many feeds."""
_STOP_SECONDS = 15
"""For Dagster to stop by itself, before it is killed."""


class Server:
    def __init__(self, root: Path, port: int, process: "subprocess.Popen[bytes]") -> None:
        self.url = f"http://{HOST}:{port}"
        self._root, self._port, self._process = root, port, process
        self._loaded = self._stamps()

    def wait_until_ready(self) -> None:
        while not self._locations():
            self._pause()

    def watch(self) -> None:
        """Until it is interrupted. Dagster itself notices no new feed."""
        while True:
            self._pause()
            home.require_no_plain_dev(self._root)
            if (stamps := self._stamps()) != self._loaded and (names := self._locations()):
                self._loaded = stamps
                for name in names:
                    self._ask(_RELOAD, name=name)

    def _pause(self) -> None:
        has_stopped = self._process.poll() is not None
        time.sleep(_POLL_SECONDS)  # also lets its last messages through
        if has_stopped:
            raise Unavailable("Dagster has stopped. Its messages above say why.")

    def _stamps(self) -> dict[Path, int]:
        stamps = {}
        for path in (path for pattern in _WATCHED for path in self._root.glob(pattern)):
            with contextlib.suppress(OSError):  # an editor is replacing it
                stamps[path] = path.stat().st_mtime_ns
        return stamps

    def _locations(self) -> list[str]:
        entries = self._ask(_LOCATIONS).get("workspaceOrError", {}).get("locationEntries", [])
        return [entry["name"] for entry in entries]

    def _ask(self, query: str, **variables: str) -> dict[str, dict[str, list[dict[str, str]]]]:
        """Empty if the server does not answer. `http.client` goes through no proxy."""
        body, headers = json.dumps({"query": query, "variables": variables}), {"Content-Type": "application/json"}
        connection = http.client.HTTPConnection(HOST, self._port, timeout=_ANSWER_SECONDS)
        try:
            with contextlib.closing(connection):
                connection.request("POST", "/graphql", body, headers)
                return json.load(connection.getresponse()).get("data") or {}
        except (OSError, ValueError, http.client.HTTPException):
            return {}


@contextlib.contextmanager
def serving(
    files: ProjectFiles, port: int, site_url: str, show: Callable[[str], None], verbose: bool = False
) -> Iterator[Server]:
    """`show` gets Dagster's warnings and errors line by line, and with `verbose` all its messages."""
    with home.exclusively(files.root):
        _require_free(port)
        with home.open_instance(files) as instance:
            home.fail_abandoned_runs(instance)
        settings = {"DAGSTER_HOME": str(home.home_of(files.root)), PROJECT_VARIABLE: str(files.root)}
        options = ["--host", HOST, "--port", str(port), "--log-level", "info" if verbose else "warning"]
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.dagster_cli", "dev", "-w", "workspace.yaml", *options],
            cwd=files.root,
            env=os.environ | settings | {SITE_VARIABLE: site_url},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        threading.Thread(target=_relay, args=(process.stdout, show, verbose), daemon=True).start()
        try:
            yield Server(files.root, port, process)
        finally:
            _stop(process)


def _relay(lines: Iterable[bytes], show: Callable[[str], None], verbose: bool) -> None:
    """Runs print every event, whatever the servers' log level is."""
    for line in lines:
        text = re.sub(r"\x1b\[[0-9;]*m", "", line.decode(errors="replace")).rstrip()
        if verbose or not re.search(" - (DEBUG|INFO) - ", text):
            show(text)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    try:
        if process.stdin:
            process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
    finally:
        if sys.platform == "win32":
            process.kill()
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise Unavailable(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Pass --port N.") from None
