"""What a sender promises besides the values: when files come, that none is missing, and what may change."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any, Literal, Self

import pydantic

from schemagate_dagster.domain.dating import Grain
from schemagate_dagster.domain.findings import Finding, Severity
from schemagate_dagster.domain.model import Model

_CRON_FIELDS = 5
"""Minute, hour, day, month and weekday."""
Change = Literal["column-added", "unmapped-column-gone", "new-category", "layout-returned"]
_DURATION = re.compile(r"(?:(?P<days>\d{1,3})d)? ?(?:(?P<hours>\d{1,4})h)? ?(?:(?P<minutes>\d{1,5})m)?")


class Guarantees(Model):
    due: str | None = None
    """When files are due: a cron schedule of five fields, in the feed's time zone."""
    grace: timedelta = timedelta(0)
    """How long after its due time a file is not yet late, such as `2d`, `6h` or `1h 30m`."""
    every: Grain | None = None
    """Each such period has a file. With `due`, only each period in which the schedule falls."""
    lag: int = pydantic.Field(default=1, ge=0, le=60)
    """With `every`: how many periods later a period's file is due. With 1, July's is due in August."""
    max_gap_days: int | None = pydantic.Field(default=None, ge=0, le=3650)
    """The most days in a row that no file covers."""
    since: date | None = pydantic.Field(default=None, ge=date(1900, 1, 1), le=date(2200, 1, 1))
    """The first day that these promises cover. By default, that of the first file."""
    hold_on: tuple[Change, ...] = ()
    """The changes that hold a file until it is released, instead of loading with a report."""
    inherit: bool = True
    """In a feed: whether what it leaves out is taken from its schema."""

    @pydantic.field_validator("due")
    @classmethod
    def _is_a_schedule(cls, due: str | None) -> str | None:
        if due is None:
            return None
        from croniter import croniter

        try:
            # croniter also takes seconds, and R for a random time, which would differ at each look.
            is_plain_cron = len(due.split()) == _CRON_FIELDS or due.startswith("@")
            if not is_plain_cron or re.search(r"(?i)\b[RH]\b", due):
                raise ValueError(due)
            croniter(due, datetime(2000, 1, 1)).get_next()
        except (ValueError, KeyError):
            raise ValueError(f"'{due}' is not a cron schedule that ever falls due, such as '0 9 5 * *'") from None
        return due

    @pydantic.field_validator("grace", mode="before")
    @classmethod
    def _read_duration(cls, given: Any) -> Any:
        if not isinstance(given, str) or given.startswith("P"):
            return given
        if given == "0":
            return timedelta()
        if not (given and (found := _DURATION.fullmatch(given))):
            raise ValueError(f"'{given}' is not a length of time such as 2d, 6h or 1h 30m")
        return timedelta(**{unit: int(count) for unit, count in found.groupdict("0").items()})

    @property
    def is_stated(self) -> bool:
        """Whether they say when files come."""
        return bool(self.due or self.every) or self.max_gap_days is not None

    def over(self, defaults: Self) -> Self:
        return defaults.but(**{name: getattr(self, name) for name in self.model_fields_set}) if self.inherit else self

    def enforce(self, findings: Iterable[Finding]) -> list[Finding]:
        return [
            finding.but(severity=Severity.VALUES, summary=f"{finding.summary} The contract holds such a change.")
            if finding.kind in self.hold_on and not finding.severity.holds
            else finding
            for finding in findings
        ]
