"""Faults that the log cannot record, because it is what is broken. Small files say who has been told of them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from schemagate_dagster.alerts import Alert
from schemagate_dagster.domain.alerting import Route
from schemagate_dagster.domain.errors import SchemagateError, Tampered


@dataclass
class Faults:
    folder: Path
    found: dict[str, Alert] = field(default_factory=dict)
    """By what was checked."""

    @contextmanager
    def checking(self, subject: str, feed: str | None = None) -> Iterator[None]:
        """Catches a fault. Once the subject is sound, its next fault is news again."""
        try:
            yield
        except Tampered as error:
            self.found[subject] = Alert("audit", feed, str(error), commands=["schemagate audit verify"])
        except Exception as error:  # whatever is wrong with one feed, the others' alerts go out
            cause = error if isinstance(error, SchemagateError | OSError) else f"An unexpected {type(error).__name__}."
            self.found[subject] = Alert("failure", feed, f"It cannot be watched. {cause}")
        else:
            for marker in self.folder.glob(f"{_digest(subject)}-*"):
                marker.unlink(missing_ok=True)

    def untold(self, route: Route) -> dict[str, Alert]:
        return {subject: alert for subject, alert in self.found.items() if not self._marker(route, subject).exists()}

    def mark_told(self, route: Route, subject: str) -> None:
        with suppress(OSError):  # on a full disk, telling twice beats not telling the other routes
            self.folder.mkdir(parents=True, exist_ok=True)
            self._marker(route, subject).touch()

    def _marker(self, route: Route, subject: str) -> Path:
        alert = self.found[subject]
        # An outage's message may differ each time, but another audit fault is another event.
        what = alert.summary if alert.topic == "audit" else alert.topic
        told = _digest(f"{route.name} {what}")
        return self.folder / f"{_digest(subject)}-{told}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
