"""Asking an OpenID Connect provider who someone is: the code flow, with state, nonce and PKCE."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from schemagate_dagster.domain.errors import Refused, Unavailable
from schemagate_dagster.domain.settings import Oidc
from schemagate_dagster.web.memory import Memory


@dataclass(frozen=True)
class Vouched:
    subject: str
    email: str | None
    """Only if the provider has verified it."""
    wanted: str
    """The page that they were going to."""


class Provider:
    def __init__(self, settings: Oidc) -> None:
        from authlib.integrations.starlette_client import OAuth

        self.settings = settings
        self._flows: Memory[str, dict[str, Any]] = Memory(10_000)
        self._client = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=os.environ.get("SCHEMAGATE_OIDC_SECRET"),
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": 15},
        )

    async def begin(self, request: Request, key: str, callback: str, wanted: str) -> Response:
        """Only the browser that holds `key` can finish, and only once."""
        request.scope["session"] = self._flows.put(key, {"wanted": wanted})
        with self._asking():
            response: Response = await self._client.authorize_redirect(request, callback)
        return response

    async def finish(self, request: Request, key: str) -> Vouched:
        flow = request.scope["session"] = self._flows.pop(key)
        if flow is None:
            raise Refused("That sign-in was not started in this browser, or is used up. Try again.")
        expected = {
            "iss": {"essential": True, "values": [self.settings.issuer]},
            "aud": {"essential": True, "values": [self.settings.client_id]},
        }
        with self._asking():
            token = await self._client.authorize_access_token(request, claims_options=expected)
        # Without an ID token, `userinfo` would be whatever the token endpoint chose to send.
        if "id_token" not in token or not (claims := token.get("userinfo")):
            raise Refused(f"{self.settings.issuer} sent no ID token. Allow this client the scope 'openid'.")
        email = claims.get("email") if claims.get("email_verified") is True else None
        return Vouched(str(claims["sub"]), email and str(email), flow["wanted"])

    @contextmanager
    def _asking(self) -> Iterator[None]:
        import httpx2
        from authlib.common.errors import AuthlibBaseError
        from joserfc.errors import JoseError

        try:
            yield
        except (AuthlibBaseError, JoseError) as error:
            raise Refused(f"The sign-in did not go through ({error.error}). Try again.") from error
        except (httpx2.HTTPError, ValueError, RuntimeError) as error:
            raise Unavailable(f"The provider {self.settings.issuer} does not answer. Try again later.") from error
