"""The Ed25519 key that signs the log."""

import os
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.store.disk import flush


class SigningKey:
    """Stored as its 32 bytes in hexadecimal, readable only by its owner."""

    def __init__(self, private: Ed25519PrivateKey) -> None:
        self._private = private
        self.public = private.public_key().public_bytes_raw().hex()

    @classmethod
    def create(cls, path: Path) -> Self:
        private = Ed25519PrivateKey.generate()
        draft = path.with_suffix(".new")
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(private.private_bytes_raw().hex() + "\n")
        flush(draft)
        draft.replace(path)
        flush(path.parent)
        return cls(private)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls(Ed25519PrivateKey.from_private_bytes(bytes.fromhex(path.read_text())))
        except (FileNotFoundError, ValueError) as error:
            state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
            raise Invalid(
                f"The signing key {path} is {state}. Restore it from a backup, or name the team's key in "
                "SCHEMAGATE_KEY_FILE: a new key could not vouch for this log."
            ) from None

    def sign(self, text: str) -> str:
        return self._private.sign(text.encode()).hex()


def is_signed(public_key: str, text: str, signature: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(bytes.fromhex(signature), text.encode())
    except (InvalidSignature, ValueError, TypeError, AttributeError):
        return False
    return True
