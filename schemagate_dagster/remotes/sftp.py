"""fsspec's SFTP client reads no known_hosts, and waits for ever for a silent server. This one does neither."""

from collections.abc import Iterator
from contextlib import contextmanager

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

_PATIENCE_SECONDS = 30


class _Client(SFTPFileSystem):  # type: ignore[misc]
    def _connect(self) -> None:
        self.client = paramiko.SSHClient()
        self.client.load_system_host_keys()
        self.client.set_missing_host_key_policy(self.host_key_policy)
        try:
            self.client.connect(self.host, **{"timeout": _PATIENCE_SECONDS} | self.ssh_kwargs)
            self.ftp = self.client.open_sftp()
            self.ftp.get_channel().settimeout(_PATIENCE_SECONDS)
        except BaseException:
            self.client.close()
            raise


@contextmanager
def connected(url: str) -> Iterator[tuple[SFTPFileSystem, str]]:
    system = _Client(skip_instance_cache=True, **_Client._get_kwargs_from_urls(url))
    with system.client:
        yield system, system._strip_protocol(url).rstrip("/")
