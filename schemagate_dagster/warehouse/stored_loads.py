"""Loads as the ledger keeps them, and which of them can overwrite each other's rows."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from typing import Self

from schemagate_dagster.domain.errors import Refused
from schemagate_dagster.domain.loads import Load, Mark
from schemagate_dagster.warehouse.columns import NEW_TABLE, fold

_TURNS_A_DAY, _LOADS_A_TURN = 10**8, 10**4
"""They pack the three parts of a rank into one BIGINT. Ledgers hold such numbers, so these cannot change."""


@dataclass(frozen=True)
class StoredLoad:
    """A load with enough to refill from it when only another feed's loads are at hand."""

    delivery: int
    feed: str
    spec: int
    rank: int
    typed: str
    key: list[str]
    key_group: str
    """Loads with the same one overwrite each other's rows by key. Empty if all the load's rows stay."""
    crs: dict[str, str]
    source_file: str
    content_hash: str
    ingested_at: str
    marks: dict[str, Mark] = field(default_factory=dict)
    """No part of its identity: the rows stay where they are when one changes."""

    @classmethod
    def of(cls, load: Load) -> Self:
        key = [] if load.key_scope == "delivery" else sorted(map(fold, load.contract.key))
        fields = set(map(fold, load.contract.by_name))
        day, turn, tie = load.rank
        scope = load.feed if load.key_scope == "feed" else None
        return cls(
            delivery=load.delivery,
            feed=load.feed,
            spec=load.spec,
            rank=(day.toordinal() * _TURNS_A_DAY + turn) * _LOADS_A_TURN + tie,
            typed=load.typed,
            key=key,
            key_group=json.dumps([scope, *key]) if key else "",
            crs={f.name: f.crs for f in load.contract.fields if f.crs and f.type == "geometry"},
            source_file=load.source_file.encode(errors="backslashreplace").decode(),
            content_hash=load.content_hash,
            ingested_at=load.ingested_at.isoformat(),
            marks={name: mark for name, mark in load.marks.items() if name not in fields},
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        details = json.loads(text)
        details["key_group"] = details.pop("contest")
        return cls(**details)

    def to_json(self) -> str:
        """The ledger's name for a key group is `contest`."""
        details = asdict(self)
        details["contest"] = details.pop("key_group")
        return json.dumps(details)

    @property
    def shares_keys_across_feeds(self) -> bool:
        return bool(self.key_group) and json.loads(self.key_group)[0] is None

    @property
    def identity(self) -> tuple[int, str, int, str]:
        return self.rank, self.typed, self.spec, self.key_group


def by_key_group(loads: Iterable[StoredLoad]) -> dict[str, list[StoredLoad]]:
    """Highest rank first."""
    groups = defaultdict(list)
    for load in sorted(loads, key=lambda load: -load.rank):
        groups[load.key_group].append(load)
    return groups


def require_one_key(loads: Iterable[StoredLoad], dropped: Collection[str]) -> None:
    """Rows under different keys could not replace each other, and would count twice."""
    first: dict[str | None, StoredLoad] = {}
    gone = set(map(fold, dropped))
    for load in (load for load in loads if load.key_group):
        if lost := gone.intersection(load.key):
            raise Refused(f"'{min(lost)}' cannot be dropped: it is in the key of delivery {load.delivery}.")
        scopes = (load.feed, None) if load.shares_keys_across_feeds else (load.feed,)
        for scope in scopes:
            other = first.setdefault(scope, load)
            if other.key_group != load.key_group:
                raise Refused(
                    f"Deliveries {other.delivery} and {load.delivery} differ in their key or its scope, so their "
                    f"rows cannot share a table. {NEW_TABLE}"
                )
