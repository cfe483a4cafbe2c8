"""The sender's columns of one delivery, as a spec reads them."""

from dataclasses import dataclass, field
from functools import cached_property

from schemagate_dagster.domain.errors import Invalid
from schemagate_dagster.domain.layout import header_key
from schemagate_dagster.domain.profile import Profile
from schemagate_dagster.domain.spec import Spec
from schemagate_dagster.domain.wording import name_hint
from schemagate_dagster.values.notations import Choices, column_reading
from schemagate_dagster.values.parsing.cells import Cell
from schemagate_dagster.values.parsing.sql import kind_sql, trimmed
from schemagate_dagster.values.references import Masters, Reference, references


@dataclass(frozen=True)
class Source:
    profile: Profile
    spec: Spec
    file_name: str
    masters: Masters = field(default_factory=dict)

    @cached_property
    def references(self) -> dict[str, Reference]:
        return references(self.spec, self.masters)

    @cached_property
    def positions(self) -> dict[str, int]:
        return self.profile.layout.positions()

    def position(self, name: str) -> int:
        if (at := self.positions.get(header_key(name))) is None:
            names = [column.name for column in self.profile.columns]
            raise Invalid(f"{self.file_name} has no column '{name}'. {name_hint(name, names)}")
        return at

    def cell(self, name: str, choices: Choices | None = None) -> Cell:
        at = self.position(name)
        column = self.profile.columns[at]
        read_as = column_reading(column, choices, self.spec, self.profile).read_as if choices else None
        kind = None if self.profile.plain_text else kind_sql(at)
        from_1904 = self.profile.layout.counts_from_1904
        return Cell(trimmed(f"c{at}"), kind, read_as, column, staged=f"c{at}", from_1904=from_1904)
