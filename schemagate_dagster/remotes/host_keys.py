"""SSH servers' keys in `~/.ssh/known_hosts`, kept as OpenSSH's `accept-new` keeps them."""

import logging
from collections.abc import Iterator
from pathlib import Path

import paramiko
from paramiko.hostkeys import HostKeyEntry

from schemagate_dagster.domain.errors import Unavailable


def known_hosts() -> Path:
    return Path.home() / ".ssh" / "known_hosts"


def load(client: paramiko.SSHClient) -> None:
    """paramiko's own loader fails at a line with a marker, such as `@cert-authority`."""
    revoked = _revoked()
    # Backwards, so that a host's first line is the one that stays.
    for entry in _entries([line for line in reversed(_lines()) if not line.startswith(("#", "@"))]):
        if entry.key in revoked:
            continue
        for name in entry.hostnames:
            client.get_host_keys().add(name, entry.key.get_name(), entry.key)


class RecordAtFirstUse(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        if key in _revoked():
            raise Unavailable(f"The key of the SFTP server {hostname} is revoked in {known_hosts()}. Ask its owner.")
        path, line = known_hosts(), f"{hostname} {key.get_name()} {key.get_base64()}"
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with path.open("a") as file:
                file.write(f"\n{line}\n" if file.tell() else f"{line}\n")  # its last line may lack an end
        except OSError as error:
            raise Unavailable(
                f"The key of the SFTP server {hostname} cannot be recorded in {path}: {error.strerror}. "
                f"If {key.fingerprint} is its fingerprint, add this line there: {line}"
            ) from None
        logging.getLogger(__name__).warning(
            "The SFTP server %s is new. Its key, %s, is now in %s.", hostname, key.fingerprint, path
        )


def _revoked() -> list[paramiko.PKey]:
    lines = [line.removeprefix("@revoked") for line in _lines() if line.startswith("@revoked")]
    return [entry.key for entry in _entries(lines)]


def _lines() -> list[str]:
    try:
        return [line.strip() for line in known_hosts().read_text(errors="replace").splitlines()]
    except FileNotFoundError:
        return []


def _entries(lines: list[str]) -> Iterator[HostKeyEntry]:
    for line in lines:
        try:
            entry = HostKeyEntry.from_line(" ".join(line.split()))
        except Exception:  # as ssh does, it passes over a damaged line; each type of key fails in its own way
            continue
        if entry:
            yield entry
