"""Who acts, and how that is known."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

from schemagate_dagster.domain.errors import Invalid

KnownBy = Literal["system", "typed", "os-user", "password", "oidc", "token"]
PROOFS: tuple[KnownBy, ...] = ("password", "oidc", "token")


def person(name: str) -> str:
    """A name without case, extra spaces or invisible characters, so that one person counts once."""
    visible = "".join(char for char in name if unicodedata.category(char) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


@dataclass(frozen=True)
class Actor:
    name: str
    known_by: KnownBy = "typed"

    def __post_init__(self) -> None:
        if not person(self.name) or not self.name.isprintable():
            raise Invalid("The actor needs a printable name. Pass --actor NAME, or set SCHEMAGATE_ACTOR.")

    @property
    def person(self) -> str:
        return person(self.name)

    @property
    def is_proven(self) -> bool:
        """Then `name` is an account's, whichever way its holder came in."""
        return self.known_by in PROOFS


SYSTEM = Actor("schemagate", "system")
"""Proposes for `run`, sensors and Dagster runs. It loads, and decides nothing."""
