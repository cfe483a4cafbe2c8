"""Serving the site on a port."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from schemagate_dagster.domain.errors import Invalid, Unavailable
from schemagate_dagster.pipeline.project import Project
from schemagate_dagster.web.app import create_app
from schemagate_dagster.web.site import LOOPBACK, Site


class Server:
    """It takes its port at once, so that `url` can be handed out before it runs."""

    def __init__(self, project: Project, host: str, port: int, dagster_url: str | None = None) -> None:
        settings = project.settings.site
        if host not in LOOPBACK and not settings.url:
            raise Invalid(f"To serve on {host}, set site.url in schemagate.yaml to the address that people will use.")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise Unavailable(f"The review site cannot use port {port} of {host}: {cause}. Name another.") from None
        own = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        self.url = (settings.url or own).rstrip("/")
        app = create_app(Site(project.files, settings.but(dagster_url=settings.dagster_url or dagster_url)))
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=5
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    @contextmanager
    def in_background(self) -> Iterator[None]:
        thread = threading.Thread(target=self.run, name="review site", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._server.should_exit = True
            thread.join()
