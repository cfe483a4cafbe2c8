"""fsspec's SFTP client reads no known_hosts, and waits for ever for a silent server. This one does neither."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

from schemagate_dagster.domain.errors import Unavailable
from schemagate_dagster.remotes import host_keys

_SSH_PORT = 22
_TIMEOUT_SECONDS = 30
"""A silent server must be given up within the minute that Dagster allows a tick."""


class _Client(SFTPFileSystem):  # type: ignore[misc]
    def _connect(self) -> None:
        self.client = paramiko.SSHClient()
        host_keys.load(self.client)
        trusts_any = isinstance(self.host_key_policy, paramiko.AutoAddPolicy)
        self.client.set_missing_host_key_policy(host_keys.RecordAtFirstUse() if trusts_any else self.host_key_policy)
        try:
            self._sign_in()
            self._open_channel()
        except BaseException:
            self.client.close()
            raise

    def _sign_in(self) -> None:
        try:
            self.client.connect(self.host, **{"timeout": _TIMEOUT_SECONDS} | self.ssh_kwargs)
        except paramiko.BadHostKeyException as error:
            port = self.ssh_kwargs.get("port", _SSH_PORT)
            name = self.host if port == _SSH_PORT else f"[{self.host}]:{port}"
            raise Unavailable(
                f"The key of the SFTP server {name} does not match the one in {host_keys.known_hosts()}. "
                f"If its owner confirms {error.key.fingerprint}, forget the old one: ssh-keygen -R '{name}'"
            ) from None

    def _open_channel(self) -> None:
        # paramiko has no time-out for this step.
        giving_up = threading.Timer(_TIMEOUT_SECONDS, self.client.close)
        giving_up.start()
        try:
            self.ftp = self.client.open_sftp()
        finally:
            giving_up.cancel()
        self.ftp.get_channel().settimeout(_TIMEOUT_SECONDS)


@contextmanager
def connected(url: str) -> Iterator[tuple[SFTPFileSystem, str]]:
    system = _Client(skip_instance_cache=True, **_Client._get_kwargs_from_urls(url))
    with system.client:
        yield system, system._strip_protocol(url).rstrip("/")
