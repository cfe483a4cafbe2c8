"""Sign-ins, kept in the server's memory. The cookie is only a random key, and forms carry a MAC of it."""

import hmac
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Literal

from starlette.requests import Request
from starlette.responses import Response

from schemagate_dagster.domain import settings
from schemagate_dagster.domain.actor import Actor
from schemagate_dagster.domain.errors import SchemagateError
from schemagate_dagster.web.memory import Memory
from schemagate_dagster.web.refill import Sent


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Literal["good", "warn", "bad"] = "good"
    draft: dict[str, str] = field(default_factory=dict)
    """Values for the next page alone, which its template finds in `draft`."""


@dataclass(frozen=True)
class Refusal:
    """A form that was refused, kept until its page is shown again."""

    error: SchemagateError
    action: str = ""
    sent: Sent = field(default_factory=dict)


@dataclass
class Session:
    actor: Actor
    epoch: int
    """The account's, at sign-in."""
    began: float = field(default_factory=time.time)
    seen: float = field(default_factory=time.time)
    notice: Notice | None = None
    refusal: Refusal | None = None


class Sessions:
    def __init__(self, cookie: str, secure: bool, settings: settings.Site) -> None:
        self.secure = secure
        self._cookie = f"__Host-{cookie}" if secure else cookie
        self._settings = settings
        self._secret = secrets.token_bytes(32)
        self._sessions: Memory[str, Session] = Memory(10_000)

    def key(self, request: Request) -> str:
        """The browser's, or a new one that `keep` must hand to it."""
        key = request.cookies.get(self._cookie, "")
        return key if re.fullmatch("[A-Za-z0-9_-]{43}", key) else secrets.token_urlsafe(32)

    def keep(self, response: Response, key: str) -> None:
        response.set_cookie(self._cookie, key, httponly=True, samesite="lax", secure=self.secure)

    def find(self, key: str) -> Session | None:
        session, now = self._sessions.get(key), time.time()
        if session is None:
            return None
        hours, idle_minutes = (now - session.began) / 3600, (now - session.seen) / 60
        if hours > self._settings.session_hours or idle_minutes > self._settings.idle_minutes:
            return None
        session.seen = now
        return session

    def last(self, key: str) -> Session | None:
        """The browser's session even if its time is up. It admits nobody, and only keeps a form that came too late."""
        return self._sessions.get(key)

    def begin(self, response: Response, session: Session) -> None:
        """Under a new key, so that one which somebody planted before the sign-in is worth nothing."""
        key = secrets.token_urlsafe(32)
        self._sessions.put(key, session)
        self.keep(response, key)

    def end(self, key: str) -> None:
        self._sessions.pop(key)

    def form_token(self, key: str) -> str:
        return hmac.new(self._secret, key.encode(), "sha256").hexdigest()

    def is_own_form(self, request: Request, key: str, token: str) -> bool:
        # Another port of this host is "same-site", and can set our cookie.
        from_here = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
        return from_here and hmac.compare_digest(self.form_token(key).encode(), token.encode())
