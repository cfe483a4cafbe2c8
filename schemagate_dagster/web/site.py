"""What all requests share. Nothing here is a source of truth, and a restart loses only the sign-ins."""

import hashlib
from urllib.parse import urlsplit

from schemagate_dagster.config import ProjectFiles
from schemagate_dagster.domain import settings
from schemagate_dagster.pipeline.decisions.effects import Effect
from schemagate_dagster.pipeline.steps.mending import Trial
from schemagate_dagster.web.memory import Memory
from schemagate_dagster.web.oidc import Provider
from schemagate_dagster.web.previews import Previews
from schemagate_dagster.web.rendering import environment
from schemagate_dagster.web.sessions import Sessions
from schemagate_dagster.web.states import KnownStates
from schemagate_dagster.web.throttle import Throttle
from schemagate_dagster.web.verification import LatestVerification

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Site:
    def __init__(self, files: ProjectFiles, settings: settings.Site) -> None:
        self.files = files
        self.settings = settings
        public = urlsplit(settings.url or "")
        self.hosts = {*LOOPBACK, public.hostname} if public.hostname else set(LOOPBACK)
        # Cookies are shared by all ports of a host, so each project's has a name of its own.
        cookie = f"schemagate-{hashlib.sha256(bytes(files.root)).hexdigest()[:8]}"
        self.sessions = Sessions(cookie, public.scheme == "https", settings)
        self.throttle = Throttle()
        self.provider = Provider(settings.oidc) if settings.oidc else None
        self.templates = environment()
        self.previews = Previews()
        self.corrections: Memory[object, Trial] = Memory(16)
        self.states = KnownStates()
        self.forecasts: Memory[object, Effect] = Memory(16)
        self.check = LatestVerification()
