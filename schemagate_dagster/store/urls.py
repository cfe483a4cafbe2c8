"""URLs that may hold a password."""

import re


def has_password(url: str) -> bool:
    return bool(re.search(r"://[^:/]*:.+@|[?&](ssl)?password=", url))


def is_plain(url: str) -> bool:
    """Otherwise a parser could take part of the password for the host or the path, and quote it in an error."""
    return not re.search(r":.*[@/?#\[\]]", url.partition("://")[2].rpartition("@")[0])
