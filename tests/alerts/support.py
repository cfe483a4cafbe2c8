"""A webhook on loopback, and a project that alerts it."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.pipeline.alerting.dispatch import send_due
from tests.support import sales

SECRET = "s3cr3t-t0ken"
GOOD, BAD = sales(("A", 10), ("B", 20)), sales(("A", 11), ("B", "lots"))


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.posts, self.answering = 200, [], threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, name):
        return f"json://127.0.0.1:{self.server_port}/{SECRET}/{name}"

    def take(self, name="ops"):
        """The messages that the route has got since the last call."""
        taken = [post for path, post in self.posts if path.endswith(name)]
        self.posts = [(path, post) for path, post in self.posts if not path.endswith(name)]
        return taken


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        post, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.status
        if not self.server.answering.is_set():
            self.server.answering.wait()
            return
        if status == 200:
            self.server.posts.append((self.path, post))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


def set_routes(desk, *routes, **settings):
    path = desk.root / "schemagate.yaml"
    routes = [{"url_env": route["name"].upper(), **route} for route in routes or [{"name": "ops"}]]
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"alerts": {"routes": routes, **settings}}))


def send(desk, days=0, **options):
    """As it would be so many days from now."""
    return send_due(ProjectFiles(desk.root), datetime.now(UTC) + timedelta(days), **options)
